// The keys of statistics, each stored once and known by a number.
#pragma once

#include "base/names.h"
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

// Finds or adds a key, from any thread. NULL if memory ran out.
const struct pm_name *pm_stat_key(struct pm_stat_keys *keys, struct pm_str text);

static inline uint32_t pm_stat_key_number(const struct pm_name *key)
{
	return (uint32_t)(uintptr_t)key->data;
}

// Whether JSON spells it without escapes, in ASCII.
static inline bool pm_stat_key_is_plain(const struct pm_name *key)
{
	return (uintptr_t)key->data >> 32;
}

// Ends the adding. The filter may be NULL.
struct pm_error *pm_stat_keys_finish(struct pm_stat_keys *keys, const struct pm_filter *filter);

// The place of a key in `sorted`, or PM_NO_RANK.
uint32_t pm_stat_key_rank(const struct pm_stat_keys *keys, struct pm_str text);

void pm_stat_keys_free(struct pm_stat_keys *keys);
