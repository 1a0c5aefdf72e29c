// Lists of sums as text. In these lists, each `key` is a rank among finished keys.
#pragma once

#include "stats/keys.h"
#include "stats/stats.h"

// A JSON object in LLVM's own layout, a table or CSV.
void pm_put_stats(struct pm_buf *buf, const struct pm_stat_keys *keys, const pm_stat_list *list,
		  enum pm_stats_style style);

// Members of a JSON object, with `separator` between them.
void pm_put_stat_members(struct pm_buf *buf, const struct pm_stat_keys *keys,
			 const pm_stat_list *list, const char *separator);

// The width of the widest value in a table.
size_t pm_stats_column_width(struct pm_buf *scratch, const pm_stat_list *list);

// A table's value, aligned to the right.
void pm_put_stat_cell(struct pm_buf *buf, const struct pm_stat *stat, size_t width);

// Keeps the `count` largest, largest first; equal ones go by their `key`.
void pm_keep_largest_stats(pm_stat_list *list, uint64_t count);
