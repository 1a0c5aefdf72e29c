// The records that are not samples: mappings, processes, losses, and what a pipe has for a header.
#include "perf/recording.h"

#include <inttypes.h>
#include <linux/perf_event.h>

enum { UPDATE_OF_NAME = 2, MISC_FILTERED = 1 << 15 };

static struct pm_error *add_change(struct pm_recording *recording, const struct pm_cursor *body,
				   struct pm_space_change change)
{
	change.time = pm_events_have_times(&recording->events)
			      ? pm_record_time(&recording->events, body)
			      : body->end_offset;
	recording->has_news = true;
	return PM_PUSH(&recording->changes, change);
}

// mmap  = u32 pid, u32 tid, u64 start, u64 size, u64 offset, path
// mmap2 has 32 bytes more before the path, which may start with: u8 size, 3 bytes, build id
static struct pm_error *read_mapping(struct pm_recording *recording, struct pm_perf_record *record)
{
	struct pm_cursor *body = &record->body;
	bool is_long = record->type == PERF_RECORD_MMAP2;
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const uint8_t *at;
	PM_TRY(pm_take(body, 1, is_long ? 64 : 32, "a mapping", &at));
	if (record->misc & PERF_RECORD_MISC_MMAP_DATA || mode > PERF_RECORD_MISC_USER)
		return NULL;
	struct pm_space_change change = {
		.type = PM_MAP,
		.pid = mode == PERF_RECORD_MISC_KERNEL ? PM_KERNEL_SPACE
						       : pm_load32(at, body->order),
		.start = pm_load64(at + 8, body->order),
		.file_offset = pm_load64(at + 24, body->order),
		.path = pm_recorded_path(recording, pm_rest_as_text(body)),
	};
	change.end = pm_add_saturating(change.start, pm_load64(at + 16, body->order));
	if (is_long && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		change.id = pm_build_id_of(at + 36, at[32]);
	return change.path ? add_change(recording, body, change) : &pm_no_memory;
}

// fork = u32 pid, u32 parent's pid, ...
// comm = u32 pid, u32 tid, ...
static struct pm_error *read_birth(struct pm_recording *recording, struct pm_perf_record *record)
{
	const uint8_t *at;
	PM_TRY(pm_take(&record->body, 2, 4, "a process's ids", &at));
	struct pm_space_change change = {.type = PM_EXEC,
					 .pid = pm_load32(at, recording->order),
					 .parent = pm_load32(at + 4, recording->order)};
	if (record->type == PERF_RECORD_COMM && !(record->misc & PERF_RECORD_MISC_COMM_EXEC))
		return NULL;
	if (record->type == PERF_RECORD_FORK) {
		// A new thread, or perf's account of a process that was running already.
		if (change.pid == change.parent || record->misc & PERF_RECORD_MISC_FORK_EXEC)
			return NULL;
		change.type = PM_FORK;
	}
	return add_change(recording, &record->body, change);
}

// body = perf_event_attr, whose second u32 is its size, then u64 ids[]
static struct pm_error *read_attr(struct pm_recording *recording, struct pm_cursor *body)
{
	struct pm_cursor attr = *body;
	const uint8_t *at;
	PM_TRY(pm_take(&attr, 2, 4, "an event's attributes", &at));
	PM_TRY(pm_take_cursor(body, pm_load32(at + 4, body->order) ?: PERF_ATTR_SIZE_VER0,
			      "an event's attributes", &attr));
	return pm_events_add(&recording->events, attr, *body);
}

// body = u64 what changes, u64 id, value
static struct pm_error *read_update(struct pm_perf_events *events, struct pm_cursor *body)
{
	uint64_t what, id;
	PM_TRY(pm_take64(body, "an event's update", &what));
	PM_TRY(pm_take64(body, "an event's id", &id));
	if (what != UPDATE_OF_NAME)
		return NULL;
	return pm_event_rename(events, pm_event_by_id(events, id), pm_rest_as_text(body));
}

static struct pm_error *read_loss(struct pm_cursor *body, uint64_t *sum)
{
	uint64_t lost;
	PM_TRY(pm_take64(body, "the number lost", &lost));
	*sum = pm_add_saturating(*sum, lost);
	return NULL;
}

struct pm_error *pm_read_sideband(struct pm_recording *recording, struct pm_perf_record record)
{
	struct pm_cursor *body = &record.body;
	uint64_t number;
	switch (record.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return read_mapping(recording, &record);
	case PERF_RECORD_FORK:
	case PERF_RECORD_COMM:
		return read_birth(recording, &record);
	case PERF_RECORD_LOST:
		PM_TRY(pm_take64(body, "an event's id", &number));
		return read_loss(body, &recording->lost_records);
	case PERF_RECORD_LOST_SAMPLES:
		return record.misc & MISC_FILTERED ? NULL
						   : read_loss(body, &recording->lost_samples);
	case PM_RECORD_ATTR:
		return recording->is_pipe ? read_attr(recording, body) : NULL;
	case PM_RECORD_BUILD_ID:
		recording->has_news = true;
		return pm_read_build_id(recording, &record);
	case PM_RECORD_EVENT_UPDATE:
		recording->has_news = true;
		return read_update(&recording->events, body);
	case PM_RECORD_FEATURE:
		recording->has_news = true;
		PM_TRY(pm_take64(body, "a section's number", &number));
		return pm_read_feature(recording, number, *body);
	default:
		return NULL;
	}
}
