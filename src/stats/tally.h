// A sum of statistics, key by key. Emptying it costs nothing, so one serves for many small sums.
#pragma once

#include "stats/value.h"

// A zeroed one is empty, and so is one whose `sums.len` is set to 0.
struct pm_stat_tally {
	pm_stat_list sums;	 // one for each key, in order of arrival
	PM_VEC(uint32_t) places; // by key; it counts only if the sum there has that key
};

struct pm_error *pm_stat_tally_add(struct pm_stat_tally *tally, const struct pm_stat *terms,
				   size_t count);

void pm_stat_tally_free(struct pm_stat_tally *tally);
