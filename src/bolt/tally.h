// Sums that threads share: under each interned name, rows of a key and two counts. Adding is
// commutative, so the result does not depend on timing.
//
// Profiles list a function's records together, in whatever order. Each name therefore has a small
// hash table of its own, which a run of records locks once and finds in a few adjacent cache lines.
#pragma once

#include "base/names.h"
#include "base/pool.h"
#include "base/sort.h"
#include "base/vec.h"

struct pm_row {
	uint64_t key[3];
	uint64_t counts[2];
};

// The row of a tally that also keeps the least of some number.
struct pm_marked_row {
	struct pm_row row;
	uint64_t least;
};

// A name's `data`. The rows follow the slots, in order of arrival.
struct pm_rows {
	uint32_t len, cap;
	bool is_saturated; // a count has stopped at 2^64-1
	_Alignas(uint64_t) uint32_t slots[];
};

// With a table so empty, most lookups end at the first slot and are predicted.
enum { PM_SLOTS_PER_ROW = 4, PM_TALLY_LOCKS = 128 };

// Tables come in so many sizes, four to a doubling, so that an outgrown one can be used again.
enum { PM_TABLE_SIZES = 4 * 29 };

// Elements whose items are names.
typedef PM_VEC(struct pm_keyed) pm_tally_names;

struct pm_tally {
	size_t width; // of a row
	struct pm_set names;
	unsigned lane_count;
	struct pm_tally_lane {
		_Alignas(PM_CACHE_LINE) struct pm_arena arena;
		pm_tally_names with_rows;
		void *outgrown[PM_TABLE_SIZES]; // each starts with a pointer to the next
	} * lanes;
	struct {
		_Alignas(PM_CACHE_LINE) pm_lock lock;
	} locks[PM_TALLY_LOCKS];
};

// The tally must be zeroed. `width` is the size of one of the two sorts of row.
struct pm_error *pm_tally_init(struct pm_tally *tally, const struct pm_pool *pool, size_t width);
void pm_tally_free(struct pm_tally *tally);

// NULL if memory ran out. A name takes no part in the result until rows are added to it.
static inline struct pm_name *pm_tally_intern(struct pm_tally *tally, uint64_t hash,
					      struct pm_str text)
{
	return pm_name_find(&tally->names, hash, text)
		       ?: pm_intern(&tally->names, &tally->lanes[pm_worker()].arena, hash, text);
}

// For adding `count` rows soon.
void pm_tally_prefetch(const struct pm_tally *tally, const struct pm_name *name, size_t count);

struct pm_error *pm_tally_add(struct pm_tally *tally, struct pm_name *name, const void *rows,
			      size_t count, uint64_t weight);

// The rest is for when all adding is done.

// The names that have rows, sorted.
struct pm_error *pm_tally_list(const struct pm_tally *tally, pm_tally_names *ret);

static inline struct pm_rows *pm_rows_of(const struct pm_name *name)
{
	return atomic_load_explicit(&name->data, memory_order_relaxed);
}

static inline void *pm_first_row(struct pm_rows *rows)
{
	return rows->slots + (size_t)rows->cap * PM_SLOTS_PER_ROW;
}

// The row with this key, which must be there.
struct pm_row *pm_tally_find(const struct pm_tally *tally, const struct pm_name *name,
			     const uint64_t key[3]);

// A word of a key may be a name.
static inline const struct pm_name *pm_name_in(uint64_t word)
{
	return (const struct pm_name *)(uintptr_t)word;
}

// Orders two elements whose items are rows with the same first word.
typedef int pm_row_order(const void *left, const void *right);

// Fills `ret` with elements whose items are the rows of `name`, by the first word of their keys and
// then by `order`.
typedef PM_VEC(struct pm_keyed) pm_row_list;
struct pm_error *pm_tally_sort(const struct pm_tally *tally, const struct pm_name *name,
			       pm_row_order *order, pm_row_list *ret);
