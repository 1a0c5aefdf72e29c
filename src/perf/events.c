#include "perf/events.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>

#define ATTR(field) offsetof(struct perf_event_attr, field)

enum { FLAGS_AT = ATTR(read_format) + 8, INHERIT_BIT = 1, SAMPLE_ID_ALL_BIT = 18 };

// The fields that a sample starts with, 8 bytes each, in their order.
static const uint64_t fixed_fields[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	  PERF_SAMPLE_TID,
	PERF_SAMPLE_TIME,	PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,	PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD,
};

// The bytes of those before `field`.
static int size_before(uint64_t sample_type, uint64_t field)
{
	int size = 0;
	for (size_t i = 0; i < PM_COUNT(fixed_fields) && fixed_fields[i] != field; i++)
		size += sample_type & fixed_fields[i] ? 8 : 0;
	return size;
}

static int place_of(uint64_t sample_type, uint64_t field)
{
	return sample_type & field ? size_before(sample_type, field) : PM_NO_FIELD;
}

// A big-endian compiler fills each byte of bit-fields from the top.
static bool has_flag(const uint8_t *attr, enum pm_byte_order order, int bit)
{
	return attr[FLAGS_AT + bit / 8] >> (order == PM_LITTLE ? bit % 8 : 7 - bit % 8) & 1;
}

static struct pm_error *read_attr(struct pm_cursor attr, struct pm_perf_event *event)
{
	const uint8_t *at;
	bool has_branch_type = pm_cursor_left(&attr) >= PERF_ATTR_SIZE_VER2;
	PM_TRY(pm_take(&attr, 1, PERF_ATTR_SIZE_VER0, "an event's attributes", &at));
	uint64_t type = pm_load64(at + ATTR(sample_type), attr.order);
	*event = (struct pm_perf_event){
		.type = pm_load32(at + ATTR(type), attr.order),
		.config = pm_load64(at + ATTR(config), attr.order),
		.period = pm_load64(at + ATTR(sample_period), attr.order),
		.sample_type = type,
		.read_format = pm_load64(at + ATTR(read_format), attr.order),
		.branch_type = has_branch_type && type & PERF_SAMPLE_BRANCH_STACK
				       ? pm_load64(at + ATTR(branch_sample_type), attr.order)
				       : 0,
		.has_trailer = has_flag(at, attr.order, SAMPLE_ID_ALL_BIT),
		.is_inherited = has_flag(at, attr.order, INHERIT_BIT),
		.ip_at = place_of(type, PERF_SAMPLE_IP),
		.pid_at = place_of(type, PERF_SAMPLE_TID),
		.time_at = place_of(type, PERF_SAMPLE_TIME),
		.id_at = type & PERF_SAMPLE_IDENTIFIER ? 0 : place_of(type, PERF_SAMPLE_ID),
		.period_at = place_of(type, PERF_SAMPLE_PERIOD),
		.fixed_size = size_before(type, 0),
	};
	return NULL;
}

struct pm_error *pm_events_add(struct pm_perf_events *events, struct pm_cursor attr,
			       struct pm_cursor ids)
{
	struct pm_perf_event event;
	PM_TRY(read_attr(attr, &event));
	if (events->list.len &&
	    (event.id_at == PM_NO_FIELD || event.id_at != events->list.at->id_at))
		return pm_fail(PM_MALFORMED,
			       PM_PERF_MALFORMED ": the samples of the event at offset %" PRIu64
						 " cannot be told from the others'",
			       pm_cursor_offset(&attr));
	PM_TRY(PM_PUSH(&events->list, event));
	for (; pm_cursor_left(&ids) >= 8; ids.pos += 8) {
		struct pm_bin_key key = {{pm_load64(ids.pos, ids.order)}};
		PM_TRY(pm_bins_add(&events->ids, key, 1, 0));
		pm_bins_slot(&events->ids, key)->count = events->list.len;
	}
	return NULL;
}

bool pm_events_have_times(const struct pm_perf_events *events)
{
	// The first event decides, as it does for perf.
	const struct pm_perf_event *first = events->list.at;
	return first && first->has_trailer && first->time_at != PM_NO_FIELD;
}

// trailer = [pid and tid] [time] [id] [stream id] [cpu] [identifier], 8 bytes each
uint64_t pm_record_time(const struct pm_perf_events *events, const struct pm_cursor *body)
{
	const struct pm_perf_event *event = events->list.at;
	if (event->sample_type & PERF_SAMPLE_IDENTIFIER && pm_cursor_left(body) >= 8)
		event = pm_event_by_id(events, pm_load64(body->end - 8, body->order));
	if (!event || event->time_at == PM_NO_FIELD)
		return 0;
	const uint64_t from_time = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				   PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	size_t back = 8 * (size_t)__builtin_popcountll(event->sample_type & from_time);
	uint64_t time = back <= pm_cursor_left(body) ? pm_load64(body->end - back, body->order) : 0;
	return time == UINT64_MAX ? 0 : time;
}

struct pm_str pm_rest_as_text(const struct pm_cursor *cursor)
{
	const char *text = (const char *)cursor->pos;
	return (struct pm_str){text, strnlen(text, pm_cursor_left(cursor))};
}

struct pm_error *pm_event_rename(struct pm_perf_events *events, struct pm_perf_event *event,
				 struct pm_str name)
{
	if (!event || !name.len)
		return NULL;
	PM_TRY(pm_arena_copy(&events->arena, name, &name));
	event->name = name.at;
	return NULL;
}

// section     = u32 count, u32 size of an attr, description[count]
// description = attr, u32 id count, u32 name size, name, u64 ids[id count]
static struct pm_error *read_descriptions(struct pm_perf_events *events, struct pm_cursor *section)
{
	const uint8_t *sizes, *at, *ids;
	PM_TRY(pm_take(section, 2, 4, "event descriptions", &sizes));
	for (size_t i = 0; i < pm_load32(sizes, section->order); i++) {
		struct pm_cursor name;
		PM_TRY(pm_take(section, 1, pm_load32(sizes + 4, section->order),
			       "an event's attributes", &at));
		PM_TRY(pm_take(section, 2, 4, "an event's description", &at));
		size_t id_count = pm_load32(at, section->order);
		PM_TRY(pm_take_cursor(section, pm_load32(at + 4, section->order), "an event's name",
				      &name));
		PM_TRY(pm_take(section, id_count, 8, "an event's ids", &ids));
		struct pm_perf_event *event = i < events->list.len ? &events->list.at[i] : NULL;
		if (id_count)
			event = pm_event_by_id(events, pm_load64(ids, section->order));
		if (event && !event->name)
			PM_TRY(pm_event_rename(events, event, pm_rest_as_text(&name)));
	}
	return NULL;
}

static struct pm_error *name_by_attributes(struct pm_perf_events *events,
					   struct pm_perf_event *event)
{
	static const char *const known[][10] = {
		[PERF_TYPE_HARDWARE] = {"cycles", "instructions", "cache-references",
					"cache-misses", "branch-instructions", "branch-misses",
					"bus-cycles", "stalled-cycles-frontend",
					"stalled-cycles-backend", "ref-cpu-cycles"},
		[PERF_TYPE_SOFTWARE] = {"cpu-clock", "task-clock", "page-faults",
					"context-switches", "cpu-migrations", "minor-faults",
					"major-faults", "alignment-faults", "emulation-faults"},
	};
	if (event->type < PM_COUNT(known) && event->config < PM_COUNT(known[0]))
		event->name = known[event->type][event->config];
	if (event->name)
		return NULL;
	char name[64];
	snprintf(name, sizeof(name), "unknown-%" PRIu32 "-0x%" PRIx64, event->type, event->config);
	return pm_event_rename(events, event, pm_str(name));
}

struct pm_error *pm_events_name(struct pm_perf_events *events, struct pm_cursor descriptions)
{
	if (pm_cursor_left(&descriptions))
		PM_TRY(read_descriptions(events, &descriptions));
	PM_EACH(event, &events->list) {
		if (!event->name)
			PM_TRY(name_by_attributes(events, event));
	}
	return NULL;
}

void pm_events_free(struct pm_perf_events *events)
{
	free(events->list.at);
	free(events->ids.at);
	pm_arena_free(&events->arena);
}
