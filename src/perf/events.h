// The events of a recording: their names, and how their records are laid out.
#pragma once

#include "base/names.h"
#include "perf/bins.h"
#include "perf/walk.h"

enum { PM_NO_FIELD = -1 };

struct pm_perf_event {
	uint32_t type;
	uint64_t config, period, sample_type, read_format, branch_type;
	bool has_trailer;  // records other than samples end in some of a sample's fields
	bool is_inherited; // each thread has a counter of its own

	// Where the fields of fixed size lie in a sample's body, and where they end.
	int ip_at, pid_at, time_at, id_at, period_at, fixed_size;

	const char *name;	       // NULL until the recording gives one
	const struct pm_name *counted; // what its samples count as; NULL to pass over them
};

struct pm_perf_events {
	PM_VEC(struct pm_perf_event) list;
	struct pm_bins ids; // {id}: the event's place in `list`, from 1
	struct pm_arena arena;
};

// From a perf_event_attr and the ids that stand for it in records.
struct pm_error *pm_events_add(struct pm_perf_events *events, struct pm_cursor attr,
			       struct pm_cursor ids);

// NULL for an unknown id. Records that perf makes up have the id 0, and the first event's layout.
static inline struct pm_perf_event *pm_event_by_id(const struct pm_perf_events *events, uint64_t id)
{
	if (events->list.len == 1 || !id)
		return events->list.at;
	if (!events->ids.used)
		return NULL;
	uint64_t place = pm_bins_slot(&events->ids, (struct pm_bin_key){{id}})->count;
	return place ? &events->list.at[place - 1] : NULL;
}

// Whether all records tell when they happened. If not, their order in the file has to do.
bool pm_events_have_times(const struct pm_perf_events *events);

// Of a record that is no sample; 0 if it does not tell.
uint64_t pm_record_time(const struct pm_perf_events *events, const struct pm_cursor *body);

// The text up to the first NUL, or all of it.
struct pm_str pm_rest_as_text(const struct pm_cursor *cursor);

struct pm_error *pm_event_rename(struct pm_perf_events *events, struct pm_perf_event *event,
				 struct pm_str name);

// Names the events from an EVENT_DESC section, which may be empty, or else by their attributes.
struct pm_error *pm_events_name(struct pm_perf_events *events, struct pm_cursor descriptions);

void pm_events_free(struct pm_perf_events *events);
