#include "perf/walk.h"

#include <inttypes.h>
#include <zstd.h>

static struct pm_error *fail_size(uint64_t offset, size_t size)
{
	return pm_fail(PM_MALFORMED,
		       PM_PERF_MALFORMED ": the record at offset %" PRIu64 " has a size of %zu",
		       offset, size);
}

// Visits the whole records that have been unpacked, and keeps the rest.
static struct pm_error *visit_unpacked(struct pm_walk *walk)
{
	struct pm_cursor records = pm_cursor_over(
		pm_buf_str(&walk->unpacked), walk->unpacked_offset, walk->order, PM_PERF_MALFORMED);
	PM_TRY(walk->visit(walk->context, &records));
	size_t left = pm_cursor_left(&records);
	if (left >= PM_RECORD_HEADER && pm_load16(records.pos + 6, walk->order) <= left)
		return pm_fail(PM_MALFORMED,
			       PM_PERF_MALFORMED ": the zstd data at offset %" PRIu64
						 " holds something other than records",
			       walk->offset);
	memmove(walk->unpacked.at, records.pos, left);
	walk->unpacked.len = left;
	walk->unpacked_offset = pm_cursor_offset(&records);
	return NULL;
}

static struct pm_error *unpack(struct pm_walk *walk, const struct pm_cursor *packed)
{
	if (!walk->zstd) {
		walk->zstd = ZSTD_createDCtx();
		walk->unpacked_offset = walk->offset;
	}
	if (!walk->zstd)
		return &pm_no_memory;
	ZSTD_inBuffer in = {packed->pos, pm_cursor_left(packed), 0};
	ZSTD_outBuffer out = {0};
	while (in.pos < in.size || out.pos == out.size) {
		PM_TRY(PM_RESERVE(&walk->unpacked, PM_WALK_BYTES / 2));
		out = (ZSTD_outBuffer){walk->unpacked.at, walk->unpacked.cap, walk->unpacked.len};
		size_t result = ZSTD_decompressStream(walk->zstd, &out, &in);
		if (ZSTD_isError(result))
			return pm_fail(PM_MALFORMED,
				       PM_PERF_MALFORMED ": the zstd data at offset %" PRIu64
							 ": %s",
				       walk->offset, ZSTD_getErrorName(result));
		walk->unpacked.len = out.pos;
		PM_TRY(visit_unpacked(walk));
	}
	return NULL;
}

// Gives the number of bytes that follow the record.
static struct pm_error *open_envelope(struct pm_walk *walk, uint32_t type, struct pm_cursor *body,
				      uint64_t *ret_payload)
{
	const uint8_t *field;
	uint64_t size;
	struct pm_cursor packed;
	switch (type) {
	case PM_RECORD_TRACING_DATA:
		PM_TRY(pm_take(body, 1, 4, "the size of tracing data", &field));
		*ret_payload = pm_align8(pm_load32(field, walk->order));
		return NULL;
	case PM_RECORD_AUXTRACE:
		return pm_take64(body, "the size of a trace", ret_payload);
	case PM_RECORD_COMPRESSED2:
		PM_TRY(pm_take64(body, "the size of zstd data", &size));
		PM_TRY(pm_take_cursor(body, size, "zstd data", &packed));
		return unpack(walk, &packed);
	default:
		return unpack(walk, body);
	}
}

static struct pm_error *check_room(const struct pm_walk *walk, uint64_t size)
{
	if (size <= walk->end - walk->offset)
		return NULL;
	return pm_fail(PM_TRUNCATED,
		       PM_PERF_TRUNCATED ": the record at offset %" PRIu64 " needs %" PRIu64
					 " bytes, and %" PRIu64 " are left",
		       walk->offset, size, walk->end - walk->offset);
}

static size_t bytes_in_view(const struct pm_window *window, uint64_t offset)
{
	uint64_t skipped = offset - window->offset;
	return skipped < window->bytes.len ? window->bytes.len - skipped : 0;
}

// The next `size` bytes, without moving the window.
static struct pm_error *peek(struct pm_walk *walk, struct pm_window *window, size_t size,
			     struct pm_cursor *ret)
{
	struct pm_str bytes;
	PM_TRY(check_room(walk, size));
	if (size <= bytes_in_view(window, walk->offset)) {
		PM_TRY(pm_window_view(window, walk->offset, size, &bytes));
	} else {
		PM_TRY(PM_RESIZE(&walk->spare, size));
		PM_TRY(pm_source_read(window->source, walk->offset, size, walk->spare.at));
		bytes = pm_buf_str(&walk->spare);
	}
	*ret = pm_cursor_over(bytes, walk->offset, walk->order, PM_PERF_MALFORMED);
	return NULL;
}

// The careful way over one record, at which the visitor has stopped.
static struct pm_error *step(struct pm_walk *walk, struct pm_window *window)
{
	struct pm_cursor record;
	PM_TRY(peek(walk, window, PM_RECORD_HEADER, &record));
	uint32_t type = pm_load32(record.pos, walk->order);
	uint64_t size = pm_load16(record.pos + 6, walk->order), payload = 0;
	if (size < PM_RECORD_HEADER)
		return fail_size(walk->offset, size);
	PM_TRY(peek(walk, window, size, &record));
	if (pm_is_envelope(type)) {
		record.pos += PM_RECORD_HEADER;
		PM_TRY(open_envelope(walk, type, &record, &payload));
		PM_TRY(check_room(walk, pm_add_saturating(size, payload)));
	} else {
		PM_TRY(walk->visit(walk->context, &record));
	}
	walk->offset += size + payload;
	return NULL;
}

struct pm_error *pm_walk(struct pm_walk *walk, struct pm_window *window, uint64_t stop)
{
	while (walk->offset < stop) {
		size_t size = bytes_in_view(window, walk->offset) ?: PM_WALK_BYTES;
		struct pm_str bytes;
		PM_TRY(pm_window_view(window, walk->offset, PM_MIN(size, stop - walk->offset),
				      &bytes));
		struct pm_cursor records =
			pm_cursor_over(bytes, walk->offset, walk->order, PM_PERF_MALFORMED);
		PM_TRY(walk->visit(walk->context, &records));
		walk->offset = pm_cursor_offset(&records);
		if (pm_cursor_left(&records))
			PM_TRY(step(walk, window));
	}
	return NULL;
}

void pm_walk_free(struct pm_walk *walk)
{
	ZSTD_freeDCtx(walk->zstd);
	free(walk->unpacked.at);
	free(walk->spare.at);
}
