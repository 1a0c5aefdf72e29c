// The raw format, which is a dump of the running program's profiling sections:
//
//     file    = (profile 0x00*)+
//     profile = header binary_ids records counters bitmap uniform_counters
//               names vtables vtable_names value_data
//
// Versions differ in which fields the header and the records have; raw_format.c lists them.
#pragma once

#include "base/source.h"
#include "instr/record.h"

enum pm_raw_field {
	PM_RAW_END,
	PM_RAW_NAME_MD5,
	PM_RAW_NAME_SIZE,
	PM_RAW_NAME_POINTER,
	PM_RAW_HASH,
	PM_RAW_COUNTER_POINTER,
	PM_RAW_UNIFORM_POINTER,
	PM_RAW_BITMAP_POINTER,
	PM_RAW_FUNCTION_POINTER,
	PM_RAW_VALUES_POINTER,
	PM_RAW_COUNTER_COUNT,
	PM_RAW_CALL_SITES,
	PM_RAW_MEMOP_SITES,
	PM_RAW_VTABLE_SITES,
	PM_RAW_WAVE_SIZE,
	PM_RAW_BITMAP_BYTES,
	PM_RAW_FIELDS,
};

struct pm_extent {
	uint64_t offset, size; // in bytes, within the file
};

// One profile's header, decoded. All of its extents lie within the file.
struct pm_raw_profile {
	unsigned version;
	uint64_t flags;
	enum pm_byte_order order;
	size_t pointer_size, counter_size, record_size, vtable_size;
	struct {
		uint8_t offset, size; // 0 if this version lacks the field
	} fields[PM_RAW_FIELDS];

	// Pointers in records are addresses, or from version 8 distances from the record. The
	// deltas are what such a pointer to the start of each section would be in the first record.
	bool has_relative_pointers;
	uint64_t counters_delta, bitmap_delta, names_delta;

	size_t record_count, counter_count;
	struct pm_extent binary_ids, records, counters, bitmap, names, vtables, vtable_names;
	uint64_t values_offset;

	bool is_correlated;	 // its records and names are in the program's file
	struct pm_str binary_id; // if it has just one. The reader of the ids sets it.
};

struct pm_raw_record {
	uint64_t name_md5;
	struct pm_extent name; // version 2 has this instead, within the names
	uint64_t hash;
	struct pm_shape shape;
	uint32_t counter, bitmap; // the first of each; a timestamp lies just before the counter
};

bool pm_is_raw_magic(struct pm_str bytes);

struct pm_error *pm_raw_read_header(struct pm_window *window, uint64_t offset,
				    struct pm_raw_profile *ret);

// Decodes record number `index`, and checks that its counters and bitmap lie in their sections.
struct pm_error *pm_raw_decode_record(const struct pm_raw_profile *profile, const uint8_t *bytes,
				      size_t index, struct pm_raw_record *ret);

// 0 if this version lacks it.
static inline uint64_t pm_raw_field(const struct pm_raw_profile *profile, const uint8_t *record,
				    enum pm_raw_field which)
{
	const uint8_t *bytes = record + profile->fields[which].offset;
	switch (profile->fields[which].size) {
	case 8:
		return pm_load64(bytes, profile->order);
	case 4:
		return pm_load32(bytes, profile->order);
	case 2:
		return pm_load16(bytes, profile->order);
	default:
		return 0;
	}
}

static inline uint64_t pm_raw_pointer(const struct pm_raw_profile *profile, const void *bytes)
{
	return profile->pointer_size == 8 ? pm_load64(bytes, profile->order)
					  : pm_load32(bytes, profile->order);
}

// How many counters a function's timestamp takes the place of.
static inline uint32_t pm_raw_timestamp_counters(const struct pm_raw_profile *profile)
{
	return profile->flags & PM_TEMPORAL ? (uint32_t)(8 / profile->counter_size) : 0;
}
