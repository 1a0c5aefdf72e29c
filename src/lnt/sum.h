// Adds LNT profiles. Percentages are turned back into counts, in fixed point, so that the order of
// the inputs makes no difference.
//
// Functions are the same if their names and their instructions' addresses are. Those of another
// build stay apart, since their rows cannot be joined.
#pragma once

#include "base/set.h"
#include "lnt/profile.h"

// A zeroed sum is empty. Any thread may add to it.
struct pm_lnt_sum {
	pm_lock lock;
	struct pm_lnt_profile result; // so far only its events and format; the arena is the sum's
	size_t inputs;
	bool has_mixed_formats;
	PM_VEC(struct pm_summed_total) totals; // by event
	struct pm_set names, index, rows;
	PM_VEC(struct pm_summed_function *) functions;
};

// Adds all of it, or none.
struct pm_error *pm_lnt_sum_add(struct pm_lnt_sum *sum, const struct pm_lnt_profile *profile,
				uint64_t weight);

bool pm_lnt_sum_has(const struct pm_lnt_sum *sum, struct pm_str function);

// Moves the sum into an empty profile.
struct pm_error *pm_lnt_sum_finish(struct pm_lnt_sum *sum, struct pm_lnt_profile *ret);

void pm_lnt_sum_free(struct pm_lnt_sum *sum);
