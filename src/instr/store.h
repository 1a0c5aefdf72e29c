// The sums of a merge: one table, which all threads add to.
//
// A function is identified by its name, hash and shape. Records that conflict, such as two with
// different numbers of counters, are therefore summed apart, and adding is commutative. Each sum
// remembers where it first occurred, and resolve.c lets the first win at the end.
//
// A reader may look functions up while it is still checking its input. They do not count until
// something is added to them.
#pragma once

#include "base/names.h"
#include "base/pool.h"
#include "base/prefetch.h"
#include "base/vec.h"
#include "instr/value_table.h"

// Where a record occurs: the number of the input, over its place in that input.
#define PM_NOWHERE UINT64_MAX

static inline uint64_t pm_position(size_t input, size_t place)
{
	return pm_pack32((uint32_t)input, (uint32_t)PM_MIN(place, UINT32_MAX));
}

struct pm_function {
	uint64_t hash;
	struct pm_shape shape;
	_Atomic(uint64_t) first; // position
	struct pm_name *name;	 // whose `data` is the first of its functions
	struct pm_function *next;
	_Atomic(struct pm_value_table *) values; // atomic only so that it can be prefetched
	pm_lock lock;
	bool saturated;
	uint64_t counts[]; // followed by the bitmap
};

static inline size_t pm_function_size(const struct pm_shape *shape)
{
	return sizeof(struct pm_function) + shape->counters * sizeof(uint64_t) +
	       shape->bitmap_bytes;
}

struct pm_store {
	struct pm_pool *pool;
	struct pm_set names;	// by MD5; also those of call targets and vtables
	struct pm_set variants; // each name's functions after the first
	atomic_size_t bytes;	// roughly what names and functions take up
	struct pm_store_worker {
		_Alignas(PM_CACHE_LINE) struct pm_arena arena;
		size_t counted;			// how much of the arena is in `bytes`
		PM_VEC(struct pm_name *) names; // those that got their first function here
	} * workers;
};

// A zeroed store can be freed.
struct pm_error *pm_store_init(struct pm_store *store, struct pm_pool *pool);
void pm_store_free(struct pm_store *store);

// The calling thread's.
static inline struct pm_arena *pm_store_arena(struct pm_store *store)
{
	return &store->workers[pm_worker()].arena;
}

// These three return NULL if memory ran out.
static inline struct pm_name *pm_store_name(struct pm_store *store, uint64_t md5,
					    struct pm_str text)
{
	return pm_intern(&store->names, pm_store_arena(store), md5, text);
}

struct pm_function *pm_store_new_function(struct pm_store *store, struct pm_name *name,
					  uint64_t hash, const struct pm_shape *shape);

static inline bool pm_function_is(const struct pm_function *function, uint64_t hash,
				  const struct pm_shape *shape)
{
	return function->hash == hash && memcmp(&function->shape, shape, sizeof(*shape)) == 0;
}

static inline struct pm_function *pm_store_function(struct pm_store *store, struct pm_name *name,
						    uint64_t hash, const struct pm_shape *shape)
{
	struct pm_function *first = atomic_load_explicit(&name->data, memory_order_acquire);
	if (first && pm_function_is(first, hash, shape))
		return first;
	return pm_store_new_function(store, name, hash, shape);
}

// The name that a value or a trace refers to, or NULL if no input has spelled it out.
static inline const struct pm_name *pm_store_name_of(const struct pm_store *store, uint64_t md5)
{
	return pm_set_find(&store->names, md5, NULL, NULL);
}

// Appends each name that has functions, in no fixed order.
typedef PM_VEC(struct pm_name *) pm_name_list;
struct pm_error *pm_store_list(const struct pm_store *store, pm_name_list *names);

// Adds `counts` times `weight`, and ORs `bitmap` in unless it is NULL.
void pm_function_add(struct pm_function *function, const uint64_t *counts, const uint8_t *bitmap,
		     uint64_t weight);

// The values must be ranked.
struct pm_error *pm_function_add_values(struct pm_store *store, struct pm_function *function,
					const struct pm_value *values, size_t count,
					uint64_t weight);

// Adds to `function` those parts of `other` that have the same size in both, which must include
// the counters. Adds the counts of the values that do not fit to *left_out.
struct pm_error *pm_function_absorb(struct pm_store *store, struct pm_function *function,
				    const struct pm_function *other, uint64_t *left_out);

static inline uint8_t *pm_function_bitmap(const struct pm_function *function)
{
	return (uint8_t *)(function->counts + function->shape.counters);
}

// Its values must be finished.
static inline struct pm_record pm_function_record(const struct pm_function *function)
{
	return (struct pm_record){
		.name = pm_name_str(function->name),
		.name_md5 = function->name->hash,
		.hash = function->hash,
		.shape = function->shape,
		.counts = function->counts,
		.bitmap = pm_function_bitmap(function),
		.values = function->values ? function->values->slots : NULL,
		.value_count = function->values ? function->values->count : 0,
	};
}

// For a walk over names that lie all over memory: fetches one that is some way ahead, and the first
// function of a nearer one.
static inline void pm_prefetch_records(const struct pm_name *far, const struct pm_name *near)
{
	const char *function = atomic_load_explicit(&near->data, memory_order_relaxed);
	for (size_t line = 0; line < 3; line++) {
		pm_prefetch((const char *)far + line * PM_CACHE_LINE);
		pm_prefetch(function + line * PM_CACHE_LINE);
	}
}

// The same for a walk that adds to functions: fetches one, and the values of a nearer one.
static inline void pm_prefetch_sums(const struct pm_function *far, const struct pm_function *near)
{
	const char *values =
		(const char *)atomic_load_explicit(&near->values, memory_order_relaxed);
	pm_prefetch_to_write(&far->values);
	pm_prefetch_to_write((const char *)&far->values + PM_CACHE_LINE);
	for (size_t line = 0; values && line < 4; line++)
		pm_prefetch_to_write(values + line * PM_CACHE_LINE);
}

// Whether a record's counters and bitmap are all zero.
static inline bool pm_is_blank(const struct pm_shape *shape, const uint64_t *counts,
			       const uint8_t *bitmap)
{
	uint64_t bits = 0;
	for (size_t i = 0; i < shape->counters; i++)
		bits |= counts[i];
	for (size_t i = 0; i < shape->bitmap_bytes; i++)
		bits |= bitmap[i];
	return !bits;
}
