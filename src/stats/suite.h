// The tests of a build tree, and which .stats files belong to each by the rules of LLVM's
// test-suite.
//
// A test owns a scope: all files in and below its folder or, where each source is a program of its
// own, those of them whose names start with the test's name and a dot. Tests can share a scope, and
// a file can lie in several.
#pragma once

#include "base/buf.h"
#include "base/names.h"

#define PM_TEST_SUFFIX ".test"
#define PM_SUITE_PREFIX "test-suite :: "

struct pm_test {
	struct pm_str name; // its path from the top of the suite; ends in a NUL
	uint32_t scope;
};

typedef PM_VEC(uint32_t) pm_scope_list;

struct pm_suite {
	PM_VEC(struct pm_test) tests; // sorted by name
	uint32_t scope_count;

	size_t given_len;     // of the folder as it was given, without slashes at its end
	char *folder;	      // its real path, likewise
	size_t top_len;	      // of the start of that which is the top of the suite
	bool has_site_config; // there
	struct pm_set scopes, rules;
	struct pm_arena arena;
	struct pm_buf scratch;
};

// The suite must be freed even after an error.
struct pm_error *pm_suite_init(struct pm_suite *suite, const char *folder);
void pm_suite_free(struct pm_suite *suite);

// Tests must come in bytewise order. Paths start with the folder as it was given, here and below.
struct pm_error *pm_suite_add_test(struct pm_suite *suite, const char *path);

// NULL if there is no such test.
const struct pm_test *pm_suite_find(const struct pm_suite *suite, struct pm_str name);

// Lists the scopes that a .stats file lies in, from any thread.
struct pm_error *pm_suite_scopes_of(const struct pm_suite *suite, const char *path,
				    struct pm_buf *scratch, pm_scope_list *ret);
