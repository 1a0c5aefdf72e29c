// A sum of statistics, key by key. Emptying it costs nothing, so one serves for many small sums.
#pragma once

#include "base/sort.h"
#include "stats/keys.h"

// A zeroed one is empty, and so is one whose `sums.len` is set to 0.
struct pm_stat_tally {
	pm_stat_list sums;	 // one for each key, in order of arrival
	PM_VEC(uint32_t) places; // by key; it counts only if the sum there has that key
	PM_VEC(struct pm_keyed) order;
};

struct pm_error *pm_stat_tally_add(struct pm_stat_tally *tally, const struct pm_stat *terms,
				   size_t count);

// NULL if no term had that key.
const struct pm_stat *pm_stat_tally_find(const struct pm_stat_tally *tally, uint32_t key);

// Lists the sums that the filter of the keys keeps, in their order. Each `key` becomes a rank.
struct pm_error *pm_stat_tally_sort(struct pm_stat_tally *tally, const struct pm_stat_keys *keys,
				    pm_stat_list *ret);

void pm_stat_tally_free(struct pm_stat_tally *tally);
