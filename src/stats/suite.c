#include "stats/suite.h"

#include "base/lines.h"
#include "base/simd.h"
#include "base/source.h"

#include <sys/stat.h>
#include <unistd.h>

enum rule { RULE_UNKNOWN, RULE_WHOLE_FOLDER, RULE_BY_NAME };

// Up to the last slash, or nothing.
static struct pm_str parent_of(struct pm_str path)
{
	const char *slash = memrchr(path.at, '/', path.len);
	return (struct pm_str){path.at, slash ? (size_t)(slash - path.at) : 0};
}

static struct pm_str without_end_slashes(struct pm_str path)
{
	while (path.len && path.at[path.len - 1] == '/')
		path.len--;
	return path;
}

// "FOLDER/NAME" with a NUL after it, or NULL if memory ran out.
static const char *join(struct pm_buf *buf, struct pm_str folder, struct pm_str name)
{
	buf->len = 0;
	pm_put_str(buf, folder);
	pm_put_char(buf, '/');
	pm_put_str(buf, name);
	pm_put_char(buf, '\0');
	buf->len--;
	return buf->failed ? NULL : buf->at;
}

// lit names a test by its path from the nearest folder that has a site configuration.
static struct pm_error *find_top(struct pm_suite *suite)
{
	static const char *const configs[] = {"lit.site.cfg", "lit.site.cfg.py"};
	suite->top_len = strlen(suite->folder);
	for (struct pm_str top = pm_str(suite->folder); top.len; top = parent_of(top)) {
		for (size_t i = 0; i < PM_COUNT(configs); i++) {
			const char *path = join(&suite->scratch, top, pm_str(configs[i]));
			if (!path)
				return &pm_no_memory;
			suite->has_site_config = access(path, F_OK) == 0;
			if (suite->has_site_config) {
				suite->top_len = top.len;
				return NULL;
			}
		}
	}
	return NULL;
}

struct pm_error *pm_suite_init(struct pm_suite *suite, const char *folder)
{
	*suite = (struct pm_suite){.given_len = without_end_slashes(pm_str(folder)).len};
	struct stat status;
	suite->folder = realpath(folder, NULL);
	if (!suite->folder || stat(folder, &status) != 0)
		return pm_error_in(folder, pm_fail_errno());
	if (!S_ISDIR(status.st_mode))
		return pm_fail(PM_USAGE, "%s: it is not a folder", folder);
	suite->folder[without_end_slashes(pm_str(suite->folder)).len] = '\0';
	return find_top(suite);
}

// The configuration is Python, but the test-suite only ever assigns a constant.
static enum rule rule_in_config(struct pm_str text)
{
	enum rule rule = RULE_UNKNOWN;
	struct pm_str line;
	for (struct pm_lines lines = pm_lines_of(text); pm_lines_next_entry(&lines, &line);) {
		struct pm_str variable = pm_str_trim(pm_str_split(&line, '='));
		if (pm_str_equal(variable, pm_str("config.single_source")))
			rule = pm_str_starts(pm_str_trim(line), "True") ? RULE_BY_NAME
									: RULE_WHOLE_FOLDER;
	}
	return rule;
}

// What a folder itself says: by its lit.local.cfg, or else by its name.
static struct pm_error *own_rule(struct pm_suite *suite, struct pm_str folder, enum rule *ret)
{
	const char *path = join(&suite->scratch, folder, pm_str("lit.local.cfg"));
	if (!path)
		return &pm_no_memory;
	struct pm_buf text = {0};
	struct pm_error *error = pm_read_stream(path, &text);
	*ret = rule_in_config(pm_buf_str(&text));
	free(text.at);
	if (error && error->code != PM_NOT_FOUND)
		return pm_error_in(path, error);
	pm_error_free(error);
	struct pm_str name = pm_str_from(folder, parent_of(folder).len);
	if (!*ret && pm_str_equal(name, pm_str("/SingleSource")))
		*ret = RULE_BY_NAME;
	if (!*ret && pm_str_equal(name, pm_str("/MultiSource")))
		*ret = RULE_WHOLE_FOLDER;
	return NULL;
}

// The nearest folder that has a rule decides. The recursion is as deep as a path.
static struct pm_error *find_rule(struct pm_suite *suite, struct pm_str folder, enum rule *ret)
{
	*ret = RULE_WHOLE_FOLDER;
	if (!folder.len || (suite->has_site_config && folder.len < suite->top_len))
		return NULL;
	struct pm_name *known = pm_intern(&suite->rules, &suite->arena, pm_hash(folder), folder);
	if (!known)
		return &pm_no_memory;
	*ret = (enum rule)(uintptr_t)known->data;
	if (!*ret)
		PM_TRY(own_rule(suite, folder, ret));
	if (!*ret)
		PM_TRY(find_rule(suite, parent_of(folder), ret));
	known->data = (void *)(uintptr_t)*ret;
	return NULL;
}

// A scope is named by what the path of a file in the test's own folder would start with:
// "FOLDER/" or "FOLDER/NAME.".
static struct pm_error *add_scope(struct pm_suite *suite, struct pm_str text, uint32_t *ret)
{
	struct pm_name *scope = pm_intern(&suite->scopes, &suite->arena, pm_hash(text), text);
	if (!scope)
		return &pm_no_memory;
	if (!scope->data)
		scope->data = (void *)(uintptr_t)++suite->scope_count;
	*ret = (uint32_t)(uintptr_t)scope->data - 1;
	return NULL;
}

struct pm_error *pm_suite_add_test(struct pm_suite *suite, const char *path)
{
	struct pm_str found = pm_str(path);
	const char *inside = path + suite->given_len + strspn(path + suite->given_len, "/");
	if (!join(&suite->scratch, pm_str(suite->folder), pm_str(inside)))
		return &pm_no_memory;
	struct pm_str real;
	PM_TRY(pm_arena_copy(&suite->arena, pm_buf_str(&suite->scratch), &real));
	enum rule rule;
	PM_TRY(find_rule(suite, parent_of(real), &rule));
	found.len = 1 + (rule == RULE_BY_NAME ? found.len - strlen(PM_TEST_SUFFIX)
					      : parent_of(found).len);
	struct pm_test test = {pm_str_from(real, suite->top_len + 1)};
	PM_TRY(add_scope(suite, found, &test.scope));
	return PM_PUSH(&suite->tests, test);
}

static int compare_tests(const void *left, const void *right)
{
	return pm_str_compare(((const struct pm_test *)left)->name,
			      ((const struct pm_test *)right)->name);
}

const struct pm_test *pm_suite_find(const struct pm_suite *suite, struct pm_str name)
{
	if (!suite->tests.len)
		return NULL;
	return bsearch(&(struct pm_test){name}, suite->tests.at, suite->tests.len,
		       sizeof(struct pm_test), compare_tests);
}

// Moves the file into one of the folders above it, and tries each start of that path which can name
// a scope.
static struct pm_error *add_scopes_in(const struct pm_suite *suite, struct pm_str folder,
				      struct pm_str name, struct pm_buf *scratch, pm_scope_list *to)
{
	if (!join(scratch, folder, name))
		return &pm_no_memory;
	for (size_t last = folder.len; last < scratch->len; last++) {
		if (last > folder.len && scratch->at[last] != '.')
			continue;
		struct pm_str start = {scratch->at, last + 1};
		const struct pm_name *scope = pm_name_find(&suite->scopes, pm_hash(start), start);
		if (scope)
			PM_TRY(PM_PUSH(to, (uint32_t)(uintptr_t)scope->data - 1));
	}
	return NULL;
}

struct pm_error *pm_suite_scopes_of(const struct pm_suite *suite, const char *path,
				    struct pm_buf *scratch, pm_scope_list *ret)
{
	ret->len = 0;
	size_t name_start = parent_of(pm_str(path)).len + 1;
	for (size_t len = suite->given_len; len < name_start; len++) {
		if (path[len] == '/')
			PM_TRY(add_scopes_in(suite, (struct pm_str){path, len},
					     pm_str(path + name_start), scratch, ret));
	}
	return NULL;
}

void pm_suite_free(struct pm_suite *suite)
{
	free(suite->tests.at);
	free(suite->folder);
	pm_set_free(&suite->scopes);
	pm_set_free(&suite->rules);
	pm_arena_free(&suite->arena);
	free(suite->scratch.at);
}
