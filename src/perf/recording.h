// One recording while it is read. The first pass takes in all but the samples, and finds where the
// files can be split. The second looks the samples up, on all threads.
#pragma once

#include "perf/events.h"
#include "perf/spaces.h"

// Whole records, which one thread reads.
struct pm_perf_part {
	const struct pm_source *source;
	uint64_t start, end;
};

struct pm_recorded_file {
	struct pm_build_id id;
	bool is_checked, is_replaced;
};

enum { PM_VIEW_CACHE = 256 };

// What a thread keeps.
struct pm_perf_lane {
	_Alignas(PM_CACHE_LINE) struct pm_window window;
	const struct pm_recording *recording;
	struct pm_bins samples, branches, branch_events; // as in pm_perf_counts
	const struct pm_name *last_branch_event;
	struct pm_bins last_reads; // {id, thread}: `amount` is the counter's last value
	uint64_t strays;	   // samples of no known event
	struct pm_waiting_sample {
		struct pm_bin_key key;
		uint64_t period;
		size_t home;
	} waiting[PM_BINS_ROOM]; // for their bins to reach the cache
	size_t waiting_count;
	struct pm_space_view views[PM_VIEW_CACHE];
};

struct pm_recording {
	struct pm_perf_counts *counts;
	struct pm_pool *pool;
	struct pm_perf_lane *lanes;
	enum pm_byte_order order;
	struct pm_perf_part data; // the records of the file that has the header
	bool is_pipe;
	bool is_directory;	       // more lie in data.0, data.1, ... beside it
	struct pm_error *shortfall;    // how it is cut short, if it is
	struct pm_cursor descriptions; // of the events
	struct pm_str host, release;
	struct pm_build_id kernel_id;

	struct pm_perf_events events;
	struct pm_spaces spaces;
	struct pm_set paths;			// a pm_name's data is a pm_recorded_file
	PM_VEC(struct pm_space_change) changes; // that `spaces` has yet to get
	bool has_news;				// that lookups do not know of
	PM_VEC(struct pm_perf_part) parts;
	struct pm_perf_part head; // unless there is news, all samples after this are counted
	uint64_t lost_records, lost_samples;
	const struct pm_perf_object *kernel;
	uint64_t only_pid; // for samples that name no process
	struct pm_arena arena;
};

// header.c: the header, and the sections that it points to.
struct pm_error *pm_read_perf_header(struct pm_recording *recording,
				     const struct pm_source *source);

// A section of the header, which a pipe sends as a record. The bytes need not last.
struct pm_error *pm_read_feature(struct pm_recording *recording, uint64_t feature,
				 struct pm_cursor section);

struct pm_error *pm_read_build_id(struct pm_recording *recording, struct pm_perf_record *record);

// NULL if memory ran out.
struct pm_name *pm_recorded_path(struct pm_recording *recording, struct pm_str path);

// Returns `error`, unless it says that the recording is cut short and the merge is lenient.
struct pm_error *pm_bear_shortfall(struct pm_recording *recording, struct pm_error *error);

// sideband.c.
struct pm_error *pm_read_sideband(struct pm_recording *recording, struct pm_perf_record record);

// scan.c: the first pass over one file's records.
struct pm_error *pm_scan_records(struct pm_recording *recording, const struct pm_perf_part *file);

// objects.c: tells what each event and mapping so far counts as, and indexes the mappings.
struct pm_error *pm_prepare_lookups(struct pm_recording *recording);

// Fails unless the recording has the event and the subject that were asked for.
struct pm_error *pm_check_contents(const struct pm_recording *recording);

// samples.c: the second pass, into the calling thread's lane.
struct pm_error *pm_count_part(const struct pm_recording *recording,
			       const struct pm_perf_part *part);
struct pm_error *pm_count_records(const struct pm_recording *recording, struct pm_cursor *records);

// Drops all that a lane has counted and looked up.
void pm_clear_lane(struct pm_perf_lane *lane);
