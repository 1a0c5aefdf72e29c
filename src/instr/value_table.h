// The sums of one function's value sites. Nothing is cut until the end, so the result does not
// depend on the order of the inputs.
//
// Call targets outside the profiled module all have the value 0. Adding them up would invent one
// hot target, and keep a compiler from promoting a real one. They are told apart by their rank
// within each input's site instead: the hottest adds to the hottest, and so on.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "instr/record.h"

// A hash table until it is finished; then its first `count` slots are the values in order.
struct pm_value_table {
	size_t count, mask;
	struct pm_value slots[]; // a rank of 0 marks a free one
};

// Sets the ranks of one record's values, which may change their order within a site.
void pm_rank_values(struct pm_value *values, size_t count, const uint16_t *sites);

// Adds a ranked value. *table starts as NULL.
struct pm_error *pm_value_table_add(struct pm_value_table **table, struct pm_arena *arena,
				    const struct pm_value *value, uint64_t weight, bool *saturated);

// Sorts by site, then hottest first, then by value, and keeps PM_MAX_SITE_VALUES of each site. The
// others follow those in the table, in layers that would each fit a record, and have the number of
// their layer as their rank. Returns how many they are.
//
// With `unknown_first`, unknown targets stay however cold they are, and so keep their ranks.
size_t pm_value_table_finish(struct pm_value_table *table, bool unknown_first);
