// Writes a sum for each test: as lit's results, new or added to existing ones, as CSV or as tables.
#pragma once

#include "stats/stats.h"
#include "stats/sums.h"

// The sums and the keys are finished.
struct pm_error *pm_write_per_test(const struct pm_merge_job *job, struct pm_stat_sums *sums,
				   const struct pm_stat_keys *keys, struct pm_output *output);
