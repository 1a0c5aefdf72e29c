// One function's counts, in the form that all readers give and all writers take.
#pragma once

#include "base/str.h"
#include "profile/phrases.h"

// The upper half of the version word, in raw and indexed files alike.
#define PM_LOOP_ENTRIES ((uint64_t)1 << 55)
#define PM_IR_LEVEL ((uint64_t)1 << 56)
#define PM_CONTEXT_SENSITIVE ((uint64_t)1 << 57)
#define PM_ENTRY_FIRST ((uint64_t)1 << 58)
#define PM_CORRELATED ((uint64_t)1 << 59)
#define PM_BYTE_COVERAGE ((uint64_t)1 << 60)
#define PM_ENTRY_ONLY ((uint64_t)1 << 61)
#define PM_MEMPROF ((uint64_t)1 << 62)
#define PM_TEMPORAL ((uint64_t)1 << 63)

// Set in the hash of a context-sensitive record.
#define PM_HASH_CONTEXT_SENSITIVE ((uint64_t)1 << 60)

// A first counter above the largest count is a marker: the function has no counts, but is known
// to be warm (2^64-2) or hot (2^64-1).
#define PM_MAX_COUNT (UINT64_MAX - 2)
#define PM_HOT_MARKER UINT64_MAX

enum pm_value_kind { PM_CALL_TARGET, PM_MEMOP_SIZE, PM_VTABLE, PM_VALUE_KINDS };

enum {
	PM_MAX_SITE_VALUES = 255,
	PM_MAX_SITES = UINT16_MAX, // of one kind in one function; the compilers' own limit
};

// Records add up only if their shapes are equal. It has no padding, so memcmp() compares two.
struct pm_shape {
	uint32_t counters;
	uint32_t bitmap_bytes;
	uint16_t sites[PM_VALUE_KINDS];
	uint16_t is_marker;
};

struct pm_value {
	uint64_t value; // a size, or the MD5 of a target's name, or 0 for an unknown target
	uint64_t count;
	uint32_t site; // the sites of all kinds are numbered through, in order of kind
	uint32_t rank; // see value_table.h
};

struct pm_record {
	struct pm_str name;
	uint64_t name_md5;
	uint64_t hash;
	struct pm_shape shape;
	const uint64_t *counts;
	const uint8_t *bitmap;
	const struct pm_value *values; // by site
	size_t value_count;
};

// The number of the first site of `kind`. PM_VALUE_KINDS gives the number of sites.
static inline uint32_t pm_first_site(const uint16_t *sites, int kind)
{
	uint32_t first = 0;
	for (int i = 0; i < kind; i++)
		first += sites[i];
	return first;
}

static inline enum pm_value_kind pm_kind_of_site(const uint16_t *sites, uint32_t site)
{
	return site < sites[PM_CALL_TARGET]		? PM_CALL_TARGET
	       : site < pm_first_site(sites, PM_VTABLE) ? PM_MEMOP_SIZE
							: PM_VTABLE;
}

// The values of one site.
struct pm_site {
	const struct pm_value *values;
	size_t count;
};

// Walks a record's sites. Start with a zeroed one, and ask for ascending site numbers.
static inline void pm_seek_site(struct pm_site *site, const struct pm_record *record,
				uint32_t number)
{
	if (!record->values)
		return;
	const struct pm_value *end = record->values + record->value_count;
	const struct pm_value *value = site->values ? site->values + site->count : record->values;
	while (value < end && value->site < number)
		value++;
	*site = (struct pm_site){value, 0};
	while (value + site->count < end && value[site->count].site == number)
		site->count++;
}

// The order in which functions first ran.
struct pm_trace {
	uint64_t weight;
	const uint64_t *name_md5s;
	size_t length;
};
