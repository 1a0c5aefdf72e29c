// One of the two profiles of an overlap, cut down to what that needs. Names are known by their MD5,
// and a function that never ran keeps no counters, so it takes a fraction of the file's size.
#pragma once

#include "base/arena.h"
#include "base/sort.h"
#include "instr/record.h"
#include "profile/overlap.h"

// What is measured apart: the counters, and each kind of value.
enum { PM_EDGES, PM_FIRST_VALUES, PM_MEASURES = PM_FIRST_VALUES + PM_VALUE_KINDS };

struct pm_side_data {
	struct pm_value *values; // by site, value and rank
	size_t value_count;
	uint64_t counts[];
};

struct pm_side_function {
	uint64_t hash;
	struct pm_shape shape;
	struct pm_side_data *data; // NULL if it has neither counts nor values
	const char *name;	   // if names are kept
	uint32_t name_len;

	// Set for the test profile, once the two are joined.
	enum { PM_ONLY_IN_TEST, PM_NAME_IN_BASE, PM_REPEAT } standing;
	const struct pm_side_function *partner; // with the same name and hash
};

struct pm_side_part {
	struct pm_side_function *functions; // in stored order
	uint64_t *md5s;
	size_t count;
	pm_wide_sum sums[PM_MEASURES];
};

// Start with a zeroed one and set the first three.
struct pm_side {
	struct pm_pool *pool;
	bool context_sensitive, keeps_names;

	PM_VEC(struct pm_side_part) parts;
	pm_wide_sum sums[PM_MEASURES];
	PM_VEC(struct pm_keyed) sorted; // the functions by MD5, which is the key, and hash

	struct pm_side_worker {
		_Alignas(PM_CACHE_LINE) struct pm_arena arena;
	} * workers;
};

// Reads the context-sensitive records, or the others. The side must be freed even after an error.
struct pm_error *pm_side_read(struct pm_side *side, const struct pm_opened *opened);

// Fills `sorted` and `sums`. Records with one name and hash are added up, as a merge would.
struct pm_error *pm_side_sort(struct pm_side *side);

void pm_side_free(struct pm_side *side);

// Adds the function's counts to `sums`.
void pm_side_sum(const struct pm_side_function *function, pm_wide_sum sums[PM_MEASURES]);

static inline int pm_value_order(const struct pm_value *a, const struct pm_value *b)
{
	if (a->site != b->site)
		return PM_COMPARE(a->site, b->site);
	return PM_COMPARE(a->value, b->value) ?: PM_COMPARE(a->rank, b->rank);
}

// Whether counters and values pair up.
static inline bool pm_shapes_pair_up(const struct pm_shape *a, const struct pm_shape *b)
{
	return a->counters == b->counters && memcmp(a->sites, b->sites, sizeof(a->sites)) == 0;
}
