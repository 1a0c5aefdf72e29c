// The sums of a merge: one for each scope of a suite, or a single one.
//
// Files come in order of their paths, so those in the same scopes come in runs. Each thread adds up
// its share of a run, and only then adds that to the scopes.
#pragma once

#include "base/pool.h"
#include "stats/keys.h"
#include "stats/suite.h"
#include "stats/tally.h"

// Zeroed ones can be freed.
struct pm_stat_sums {
	const struct pm_suite *suite; // if NULL, all files lie in scope 0
	unsigned threads;
	struct pm_sums_lane *lanes;
	size_t scope_count;
	struct pm_scope_sum {
		pm_lock lock;
		size_t count;
		struct pm_stat *sums;
	} * scopes;
};

struct pm_error *pm_stat_sums_init(struct pm_stat_sums *sums, const struct pm_suite *suite,
				   unsigned threads);
void pm_stat_sums_free(struct pm_stat_sums *sums);

// Adds a file's members to each scope that it lies in, and says whether there is one.
struct pm_error *pm_stat_sums_add(struct pm_stat_sums *sums, const char *path,
				  const pm_stat_list *members, bool *ret_has_scope);

// Ends the adding.
struct pm_error *pm_stat_sums_finish(struct pm_stat_sums *sums);

// A scope's sum, as pm_rank_stats() gives it. It lasts until the thread asks for another.
struct pm_error *pm_stat_sum_of(struct pm_stat_sums *sums, const struct pm_stat_keys *keys,
				uint32_t scope, const pm_stat_list **ret);
