// A raw file, read and checked but not yet added to anything. It has to count whole or not at all,
// so its counters wait here; most of them are zero, and only the lines that are not are kept.
#pragma once

#include "instr/file.h"
#include "instr/layout_cache.h"
#include "instr/raw_values.h"

// Where in the stage's arrays a profile's share begins or ends.
struct pm_stage_mark {
	size_t line, bitmap, group;
};

struct pm_staged_profile {
	unsigned version;
	uint64_t flags;
	struct pm_cached_layout *entry;
	size_t counter_count;
	uint64_t counter_bits; // all counters, ORed
	struct pm_stage_mark begin, end;
};

struct pm_line {
	uint64_t counts[PM_LINE_COUNTS];
};

struct pm_stamp {
	uint64_t time, name_md5;
};

// One thread's. A zeroed stage can be used for file after file, and keeps its memory.
struct pm_raw_stage {
	struct pm_layout_cache *cache;
	PM_VEC(struct pm_staged_profile) profiles;
	bool lacks_value_data; // as in continuous mode

	PM_VEC(struct pm_line) lines;
	PM_VEC(uint32_t) line_numbers;
	struct pm_buf bitmaps;
	struct pm_raw_values values;

	void *chunk;
	pm_address_list addresses;
	PM_VEC(struct pm_stamp) stamps;
};

// Reads all profiles of a cleared file. What is not a record goes into `file`. The stage must be
// released afterwards, also after an error.
struct pm_error *pm_raw_read(struct pm_raw_stage *stage, struct pm_layout_cache *cache,
			     struct pm_instr_file *file);
void pm_raw_release(struct pm_raw_stage *stage);
void pm_raw_stage_free(struct pm_raw_stage *stage);

// Fails if a counter is so large that memory must have been overwritten.
struct pm_error *pm_raw_check_counters(const struct pm_raw_stage *stage);

// Adds it all, as input number `input`.
struct pm_error *pm_raw_commit(struct pm_raw_stage *stage, size_t input, uint64_t weight);

// Or else makes it the records of `file`, in stored order. They last as long as the stage.
struct pm_error *pm_raw_list(const struct pm_raw_stage *stage, struct pm_instr_file *file);
