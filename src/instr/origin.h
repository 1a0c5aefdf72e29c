// Which compilers made the inputs, as far as their content tells, and what follows from that: which
// inputs go together, and which indexed version those compilers would use in full.
//
// The indexed version selects the hash function with which clang's front end looks records up, so
// a wrong version makes it ignore functions. docs/instrumentation.md has the rules.
#pragma once

#include "base/lock.h"
#include "instr/census.h"
#include "instr/instr.h"

enum { PM_OLDEST_CLANG = 4, PM_NEWEST_CLANG = 22 };

// One input, or one profile of a raw file.
struct pm_witness {
	const struct pm_input *input;
	const struct pm_format *format;
	unsigned version;
	uint64_t flags;
	bool has_old_bitmaps;
	const struct pm_census *census;
};

// The indexed versions under which an input's hashes are right.
struct pm_claim {
	unsigned least, most;
	unsigned usual; // what its compiler's own tool writes
	bool is_guess;	// it rests on so few hashes that chance could explain them
	const struct pm_input *input;
};

enum { PM_ORIGIN_FACTS = 24 };

// Start with a zeroed one and set `job`.
struct pm_origins {
	const struct pm_merge_job *job;
	pm_lock lock;
	uint64_t flags;	      // of all inputs, ORed
	uint64_t blank_flags; // the same of those without records, and their version
	unsigned blank_version;
	const struct pm_input *first_with[PM_ORIGIN_FACTS];
	PM_VEC(struct pm_claim) claims; // distinct, each with its first input
};

// Checks --for, --made-by and --indexed-version.
struct pm_error *pm_check_version_options(const struct pm_merge_job *job);

// From any thread.
struct pm_error *pm_origins_add(struct pm_origins *origins, const struct pm_witness *witness);

// For markers that the merge itself has set.
void pm_origins_add_markers(struct pm_origins *origins);

// For the first input with MemProf data, and the MemProf version that is written.
void pm_origins_add_memprof(struct pm_origins *origins, const struct pm_input *first,
			    unsigned version);

uint64_t pm_origins_flags(const struct pm_origins *origins);

// Refuses inputs that measure different things.
struct pm_error *pm_origins_check(const struct pm_origins *origins);

bool pm_origins_have_old_bitmaps(const struct pm_origins *origins);

// The first input whose hashes are older than those that text is taken to have, or NULL.
const struct pm_input *pm_origins_predate_text(const struct pm_origins *origins);

// `has_twins` is as pm_profile_resolve() gives it.
struct pm_error *pm_choose_version(struct pm_origins *origins, bool has_twins, unsigned *ret);

void pm_origins_free(struct pm_origins *origins);
