// From the counts of recordings to an LNT profile: which functions are hot, and then, for those
// alone, their instructions.
#pragma once

#include "lnt/sum.h"
#include "perf/binaries.h"
#include "profile/filter.h"

#define PM_LNT_MIN_PERCENT 0.5

// How much of a profile a command needs.
enum pm_lnt_depth {
	PM_LNT_TOTALS,
	PM_LNT_SHARES, // functions have no rows, unless they are `asked_for`
	PM_LNT_CODE,
};

struct pm_annotation {
	struct pm_pool *pool;
	struct pm_ledger *ledger;
	const struct pm_perf_places *places;
	const struct pm_filter *filter;
	enum pm_lnt_depth depth;
	double min_percent;

	// However cold they are, functions are kept if their name holds this text, or is in this
	// sum. The text may be empty, and the sum NULL.
	struct pm_str asked_for;
	const struct pm_lnt_sum *others;

	size_t filtered; // a result: how many hot functions the filter took out
};

static inline bool pm_is_asked_for(const struct pm_annotation *job, struct pm_str name)
{
	return job->asked_for.len &&
	       memmem(name.at, name.len, job->asked_for.at, job->asked_for.len);
}

// Into an empty profile, which must be freed even after an error.
struct pm_error *pm_annotate(struct pm_annotation *job, const struct pm_perf_counts *counts,
			     struct pm_lnt_profile *profile);
