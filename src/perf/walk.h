// The way through the records of a perf.data file, whether plain or packed with zstd.
//
//     record = u32 type, u16 misc, u16 size of all of it, body
#pragma once

#include "base/cursor.h"
#include "base/source.h"

#define PM_PERF_MALFORMED "malformed recording"
#define PM_PERF_TRUNCATED "truncated recording"

enum { PM_RECORD_HEADER = 8, PM_WALK_BYTES = 256 << 10 };

// The types that perf adds to the kernel's.
enum {
	PM_RECORD_ATTR = 64,
	PM_RECORD_TRACING_DATA = 66,
	PM_RECORD_BUILD_ID = 67,
	PM_RECORD_AUXTRACE = 71,
	PM_RECORD_EVENT_UPDATE = 78,
	PM_RECORD_FEATURE = 80,
	PM_RECORD_COMPRESSED = 81,
	PM_RECORD_COMPRESSED2 = 83,
};

struct pm_perf_record {
	uint32_t type;
	uint16_t misc;
	struct pm_cursor body;
};

// Whether a record holds others, or is followed by bytes that its size leaves out.
static inline bool pm_is_envelope(uint32_t type)
{
	return type > PM_RECORD_ATTR &&
	       (type == PM_RECORD_TRACING_DATA || type == PM_RECORD_AUXTRACE ||
		type == PM_RECORD_COMPRESSED || type == PM_RECORD_COMPRESSED2);
}

// Takes the next record, unless it is not all there or is one that pm_walk() deals with.
static inline bool pm_next_record(struct pm_cursor *records, struct pm_perf_record *ret)
{
	if (pm_cursor_left(records) < PM_RECORD_HEADER)
		return false;
	const uint8_t *at = records->pos;
	size_t size = pm_load16(at + 6, records->order);
	ret->type = pm_load32(at, records->order);
	if (size < PM_RECORD_HEADER || size > pm_cursor_left(records) || pm_is_envelope(ret->type))
		return false;
	ret->misc = pm_load16(at + 4, records->order);
	records->pos += size;
	ret->body = *records;
	ret->body.pos = at + PM_RECORD_HEADER;
	ret->body.end = records->pos;
	ret->body.end_offset = pm_cursor_offset(records);
	return true;
}

// Calls pm_next_record() until that fails.
typedef struct pm_error *pm_record_visitor(void *context, struct pm_cursor *records);

struct pm_walk {
	uint64_t offset; // of the next record
	uint64_t end;	 // of all records in the file
	enum pm_byte_order order;
	pm_record_visitor *visit;
	void *context;

	// The packed records of a file are one zstd stream, which may break off within a record.
	struct ZSTD_DCtx_s *zstd;
	struct pm_buf unpacked;
	uint64_t unpacked_offset;
	struct pm_buf spare; // for a record that the window cuts in two
};

// Visits the records that start before `stop`. After an error, `offset` is at the record at fault;
// the code is PM_TRUNCATED if that runs past `end`.
struct pm_error *pm_walk(struct pm_walk *walk, struct pm_window *window, uint64_t stop);

void pm_walk_free(struct pm_walk *walk);
