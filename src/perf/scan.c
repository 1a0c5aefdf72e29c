// The first pass. Only the record before tells where one starts, so the threads take turns: each
// copies its piece of the file in while another hops over the records of the piece before.
//
// A long recording has mostly made all its mappings within the first megabyte. So from there on, as
// long as nothing new turns up, samples are counted at once, and the second pass may be spared.
#include "perf/recording.h"

#include <inttypes.h>
#include <linux/perf_event.h>

enum { HEAD_PIECES = 4 };

struct scan {
	struct pm_recording *recording;
	const struct pm_perf_part *file;
	atomic_size_t turn;  // the piece to hop over next
	struct pm_walk walk; // belongs to the thread whose turn it is, like the rest
	bool has_stopped;
	bool has_packed_head;
};

static bool counts_at_once(const struct scan *scan)
{
	return scan->recording->head.source && !scan->recording->has_news;
}

static struct pm_error *visit(void *context, struct pm_cursor *records)
{
	struct scan *scan = context;
	struct pm_cursor rest = *records; // stays in registers
	for (struct pm_perf_record record; pm_next_record(&rest, &record);) {
		if (record.type != PERF_RECORD_SAMPLE)
			PM_TRY(pm_read_sideband(scan->recording, record));
	}
	// What is unpacked is gone by the end of the turn.
	if (scan->has_packed_head && counts_at_once(scan))
		return pm_count_records(scan->recording, records);
	*records = rest;
	return NULL;
}

// Whether a sample means something only after those before it.
static bool has_running_counters(const struct pm_perf_events *events)
{
	PM_EACH(event, &events->list) {
		if (event->sample_type & PERF_SAMPLE_READ)
			return true;
	}
	return false;
}

static struct pm_error *end_head(struct scan *scan)
{
	struct pm_recording *recording = scan->recording;
	if (recording->is_pipe || recording->is_directory ||
	    has_running_counters(&recording->events))
		return NULL;
	recording->head = *scan->file;
	recording->head.end = scan->walk.offset;
	scan->has_packed_head = scan->walk.zstd;
	return pm_prepare_lookups(recording);
}

// Gives the records that the caller is to count now, if any.
static struct pm_error *hop(struct scan *scan, size_t piece, struct pm_window *window,
			    uint64_t stop, struct pm_perf_part *ret)
{
	struct pm_recording *recording = scan->recording;
	struct pm_perf_part part = {scan->file->source, scan->walk.offset};
	struct pm_error *error = pm_walk(&scan->walk, window, stop);
	part.end = scan->walk.offset;
	scan->has_stopped = error != NULL;
	PM_TRY(pm_bear_shortfall(recording, error));
	recording->has_news |= scan->walk.zstd && !scan->has_packed_head;
	if (counts_at_once(scan) && !scan->has_packed_head)
		*ret = part;
	if (part.end > part.start)
		PM_TRY(PM_PUSH(&recording->parts, part));
	return piece + 1 == HEAD_PIECES ? end_head(scan) : NULL;
}

static struct pm_error *scan_piece(void *context, size_t piece)
{
	enum { OVERLAP = 2 << 10 }; // usually takes in the rest of the last record
	struct scan *scan = context;
	const struct pm_perf_part *file = scan->file;
	struct pm_pool *pool = scan->recording->pool;
	struct pm_window *window = &scan->recording->lanes[pm_worker()].window;
	uint64_t start = file->start + piece * PM_WALK_BYTES, left = file->end - start;
	struct pm_perf_part to_count = {0};
	struct pm_str bytes;
	pm_window_open(window, file->source);
	struct pm_error *error =
		pm_window_view(window, start, PM_MIN(left, PM_WALK_BYTES + OVERLAP), &bytes);

	pm_pool_await(pool, &scan->turn, piece);
	if (!error && !scan->has_stopped)
		error = hop(scan, piece, window, start + PM_MIN(left, PM_WALK_BYTES), &to_count);
	scan->has_stopped |= error != NULL;
	pm_pool_advance(pool, &scan->turn);
	return error ?: to_count.source ? pm_count_part(scan->recording, &to_count) : NULL;
}

struct pm_error *pm_scan_records(struct pm_recording *recording, const struct pm_perf_part *file)
{
	struct scan scan = {recording, file,
			    .walk = {file->start, file->end, recording->order, visit, &scan}};
	size_t first = recording->parts.len;
	struct pm_error *error =
		pm_parallel(recording->pool, pm_div_up(file->end - file->start, PM_WALK_BYTES),
			    scan_piece, &scan);
	if (!error && scan.walk.unpacked.len)
		error = pm_bear_shortfall(recording,
					  pm_fail(PM_TRUNCATED,
						  PM_PERF_TRUNCATED
						  ": the zstd data ends within a record, at offset "
						  "%" PRIu64,
						  scan.walk.offset));
	if (recording->parts.len > first &&
	    (scan.walk.zstd || has_running_counters(&recording->events))) {
		recording->parts.at[first].end = scan.walk.offset;
		recording->parts.len = first + 1;
	}
	pm_walk_free(&scan.walk);
	return error;
}
