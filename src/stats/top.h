// The inputs that contribute most to one key.
#pragma once

#include "stats/stats.h"
#include "stats/value.h"

// `terms` has the value of each input that has the key, with the input's number as its `key`. It is
// cut to the largest.
void pm_put_top_inputs(struct pm_buf *buf, const struct pm_merge_job *job, pm_stat_list *terms);
