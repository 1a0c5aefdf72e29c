// The keys of statistics, each stored once and known by a number.
#pragma once

#include "base/names.h"
#include "base/sort.h"
#include "profile/filter.h"
#include "stats/value.h"

// Zeroed ones are empty.
struct pm_stat_keys {
	struct pm_set set;
	pm_lock lock; // for the next two
	struct pm_arena arena;
	PM_VEC(struct pm_name *) by_number;

	// From pm_stat_keys_finish().
	PM_VEC(struct pm_sorted_key) sorted; // those that the filter keeps, in bytewise order
	uint32_t *ranks;		     // by number: the place in `sorted`, or PM_NO_RANK
};

#define PM_NO_RANK UINT32_MAX

struct pm_sorted_key {
	struct pm_str text, json; // as it is, and as a JSON string
};

// Finds or adds a key, from any thread.
struct pm_error *pm_number_key(struct pm_stat_keys *keys, struct pm_str text, uint32_t *ret);

enum { PM_KEY_BATCH = 192 };

// The same for a batch of keys, whose numbers go to `members`. False unless JSON spells all of them
// as they are, in ASCII, and there is enough memory.
bool pm_number_plain_keys(struct pm_stat_keys *keys, const struct pm_str *texts, size_t count,
			  struct pm_stat *members);

// Ends the adding. The filter may be NULL.
struct pm_error *pm_stat_keys_finish(struct pm_stat_keys *keys, const struct pm_filter *filter);

// The place of a key in `sorted`, or PM_NO_RANK.
uint32_t pm_stat_key_rank(const struct pm_stat_keys *keys, struct pm_str text);

void pm_stat_keys_free(struct pm_stat_keys *keys);

// A zeroed one is ready, and can be used again and again.
struct pm_ranked_stats {
	pm_stat_list list;
	PM_VEC(struct pm_keyed) order;
};

// Lists those of the sums whose keys have a rank, in that order. Each `key` becomes its rank.
struct pm_error *pm_rank_stats(const struct pm_stat_keys *keys, const struct pm_stat *sums,
			       size_t count, struct pm_ranked_stats *ret);
void pm_ranked_stats_free(struct pm_ranked_stats *ranked);
