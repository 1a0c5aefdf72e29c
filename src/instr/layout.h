// A layout is what all runs of one program have in common: which function each counter belongs to.
// It is decoded once. After that a run is added as one block of counters, to the layout's own
// sums, with no name inflated, hashed or looked up. The sums go to the store at the end.
#pragma once

#include "instr/census.h"
#include "instr/name_table.h"
#include "instr/raw_format.h"

struct pm_layout_valued {
	uint32_t record;
	uint16_t sites[PM_VALUE_KINDS];
	uint32_t empty_size; // of its value data in a run that reached none of the sites
};

struct pm_layout {
	struct pm_layout_record {
		struct pm_function *function;
		uint64_t name_md5; // here too, since call targets are looked up in no order
		uint32_t counter, bitmap;
	} * records;
	size_t record_count;
	// The records that have value data, in order. Their sites are here too, so that checking a
	// run does not have to visit the functions.
	PM_VEC(struct pm_layout_valued) valued;
	struct pm_census census;
	struct pm_arena arena; // for all arrays but `valued`

	_Atomic(uint64_t) first; // the position of its first record in the first run that counts
	uint64_t *sums;
	pm_lock *stripes; // each guards a stretch of the sums
	uint8_t *bitmap;
	size_t bitmap_size;
	pm_lock bitmap_lock;
};

// Shared by all threads. A zeroed one can be freed.
struct pm_layout_decoder {
	struct pm_name_reader *names;
	struct pm_layout_worker {
		_Alignas(PM_CACHE_LINE) struct pm_window records;
	} * workers;
};

struct pm_error *pm_layout_decoder_init(struct pm_layout_decoder *decoder,
					struct pm_name_reader *names);
void pm_layout_decoder_free(struct pm_layout_decoder *decoder);

// Checks the records and names of a profile. `layout` starts zeroed, and must be freed even after
// an error. `names` is NULL, or has the name of each record in place of the profile's table.
struct pm_error *pm_layout_decode(struct pm_layout_decoder *decoder, struct pm_window *window,
				  const struct pm_raw_profile *profile,
				  struct pm_name *const *names, struct pm_layout *layout);
void pm_layout_free(struct pm_layout *layout);

// One run's counters, as pm_simd's pack_lines() gives them, and its bitmap.
struct pm_run {
	const uint64_t *lines;
	const uint32_t *line_numbers;
	size_t line_count;
	const uint8_t *bitmap;
};

void pm_layout_add(struct pm_layout *layout, const struct pm_run *run, uint64_t position);

// Adds the sums to the store. Nothing may be added to the layout afterwards.
void pm_layout_flush(struct pm_layout *layout, struct pm_pool *pool);
