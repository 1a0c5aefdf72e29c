// Reads a file of statistics: one flat JSON object of numbers, or several in a row.
#pragma once

#include "base/pool.h"
#include "base/source.h"
#include "stats/keys.h"

struct pm_stats_reader {
	struct pm_pool *pool;
	struct pm_stat_keys keys;
	struct pm_stats_lane *lanes; // one for each thread
};

struct pm_error *pm_stats_reader_init(struct pm_stats_reader *reader, struct pm_pool *pool);
void pm_stats_reader_free(struct pm_stats_reader *reader);

// Gives all that a file holds, in a list where a key may come more than once. The calling thread
// may change the list, which lasts until it reads again. Errors leave out the path.
struct pm_error *pm_read_stats(struct pm_stats_reader *reader, const struct pm_source *source,
			       pm_stat_list **ret);

bool pm_probe_stats(struct pm_str head);
