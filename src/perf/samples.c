// The second pass. A sample's fields are those of its event's sample_type:
//
//     sample   = fixed fields, [read values], [call chain], [raw data], [branch stack], ...
//     chain    = u64 count, u64 addresses[count]
//     raw data = u32 size, bytes
//     stack    = u64 count, [u64 index], {u64 source, u64 target, u64 flags}[count], newest first
#include "base/prefetch.h"
#include "perf/recording.h"

#include <linux/perf_event.h>

enum { BRANCH_SIZE = 24, FORMAT_LOST = 1 << 4 };

struct sample {
	const struct pm_perf_event *event;
	uint64_t pid, thread, time;
	uint64_t offset;
	const struct pm_perf_object *object;
};

// Nearly every lookup is answered by the last one for that page.
static inline const struct pm_space_view *look_up(struct pm_perf_lane *lane, uint64_t pid,
						  uint64_t time, uint64_t address)
{
	uint64_t hash = ((address >> 16) + (pid << 32)) * 0x9e3779b97f4a7c15;
	struct pm_space_view *view = &lane->views[hash / (UINT64_MAX / PM_VIEW_CACHE + 1)];
	if (view->pid != pid || address < view->first_address || address > view->last_address ||
	    time < view->first_time || time > view->last_time)
		*view = pm_spaces_find(&lane->recording->spaces, pid, time, address);
	return view;
}

static inline void place(struct pm_perf_lane *lane, struct sample *sample, unsigned mode,
			 uint64_t address)
{
	if (mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL)
		return;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
	const struct pm_space_view *view =
		look_up(lane, in_kernel ? PM_KERNEL_SPACE : sample->pid, sample->time, address);
	if (view->object) {
		sample->object = view->object;
		sample->offset = address + view->bias;
	} else if (in_kernel) { // old versions of perf give the kernel's mapping a wrong size
		sample->object = lane->recording->kernel;
		sample->offset = address - sample->object->base;
	}
}

static struct pm_error *add_waiting(struct pm_perf_lane *lane)
{
	struct pm_bins bins = lane->samples; // stays in registers
	const struct pm_waiting_sample *sample = lane->waiting, *end = sample + lane->waiting_count;
	for (; sample < end; sample++)
		pm_bins_add_from(&bins, sample->home, &sample->key, 1, sample->period);
	lane->samples.used = bins.used;
	lane->waiting_count = 0;
	return pm_bins_make_room(&lane->samples);
}

static inline struct pm_error *count(struct pm_perf_lane *lane, const struct sample *sample,
				     const struct pm_perf_event *event, uint64_t period)
{
	lane->strays += !event;
	if (!event || !event->counted)
		return NULL;
	struct pm_bin_key key = {
		{sample->offset, (uintptr_t)sample->object, (uintptr_t)event->counted}};
	size_t home = pm_bins_home(&lane->samples, key);
	pm_prefetch(&lane->samples.at[home]);
	pm_prefetch(&lane->samples.at[home].amount);
	lane->waiting[lane->waiting_count++] = (struct pm_waiting_sample){key, period, home};
	return lane->waiting_count == PM_BINS_ROOM ? add_waiting(lane) : NULL;
}

// The counters that a sample has read.
struct reads {
	const uint8_t *at; // the first value
	size_t count, width, id_at;
};

// one   = u64 value, times, [u64 id], [u64 lost]
// group = u64 count, times, {u64 value, [u64 id], [u64 lost]}[count]
static struct pm_error *take_reads(struct pm_cursor *body, uint64_t format, struct reads *ret)
{
	const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	size_t time_size = 8 * (size_t)__builtin_popcountll(format & times);
	size_t width =
		8 + 8 * (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST));
	*ret = (struct reads){NULL, 1, width + time_size, 8 + time_size};
	if (format & PERF_FORMAT_GROUP) {
		const uint8_t *at;
		PM_TRY(pm_take(body, 1, 8 + time_size, "a group's size", &at));
		*ret = (struct reads){NULL, pm_load64(at, body->order), width, 8};
	}
	return pm_take(body, ret->count, ret->width, "the values of counters", &ret->at);
}

// Each counter that has grown since it was last read makes a sample of that period.
static struct pm_error *count_reads(struct pm_perf_lane *lane, const struct sample *sample,
				    const struct reads *reads)
{
	const struct pm_recording *recording = lane->recording;
	for (size_t i = 0; i < reads->count; i++) {
		const uint8_t *at = reads->at + i * reads->width;
		uint64_t value = pm_load64(at, recording->order),
			 id = pm_load64(at + reads->id_at, recording->order);
		struct pm_bin_key key = {{id, sample->event->is_inherited ? sample->thread : 0}};
		PM_TRY(pm_bins_add(&lane->last_reads, key, 1, 0));
		uint64_t *last = &pm_bins_slot(&lane->last_reads, key)->amount;
		// A counter falls only when a new thread has an old one's number.
		uint64_t growth = value >= *last ? value - *last : value;
		*last = value;
		if (growth)
			PM_TRY(count(lane, sample, pm_event_by_id(&recording->events, id), growth));
	}
	return NULL;
}

static uint64_t offset_in_subject(struct pm_perf_lane *lane, const struct sample *sample,
				  uint64_t address)
{
	const struct pm_space_view *view = look_up(lane, sample->pid, sample->time, address);
	return view->object && view->object->is_subject ? address + view->bias : PM_ELSEWHERE;
}

static struct pm_error *take_stack(struct pm_cursor *body, const struct pm_perf_event *event,
				   const uint8_t **ret, uint64_t *ret_count)
{
	uint64_t length;
	if (event->sample_type & PERF_SAMPLE_CALLCHAIN) {
		PM_TRY(pm_take64(body, "a call chain's length", &length));
		PM_TRY(pm_take(body, length, 8, "a call chain", ret));
	}
	if (event->sample_type & PERF_SAMPLE_RAW) {
		PM_TRY(pm_take(body, 1, 4, "the size of raw data", ret));
		PM_TRY(pm_take(body, pm_load32(*ret, body->order), 1, "raw data", ret));
	}
	PM_TRY(pm_take64(body, "a branch stack's length", ret_count));
	if (event->branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		PM_TRY(pm_take64(body, "a branch stack's index", &length));
	return pm_take(body, *ret_count, BRANCH_SIZE, "a branch stack", ret);
}

static struct pm_error *note_branch_event(struct pm_perf_lane *lane, const struct pm_name *event)
{
	if (event == lane->last_branch_event)
		return NULL;
	lane->last_branch_event = event;
	return pm_bins_add(&lane->branch_events, (struct pm_bin_key){{(uintptr_t)event}}, 1, 0);
}

static struct pm_error *count_branches(struct pm_perf_lane *lane, const struct sample *sample,
				       struct pm_cursor *body)
{
	const uint8_t *at;
	uint64_t length, next = PM_ELSEWHERE;
	bool has_counted = false;
	PM_TRY(take_stack(body, sample->event, &at, &length));
	for (; length--; at += BRANCH_SIZE) {
		uint64_t source = pm_load64(at, body->order),
			 target = pm_load64(at + 8, body->order);
		if ((source | target) >> 63) // an interrupt, after which the code went straight on
			continue;
		source = offset_in_subject(lane, sample, source);
		target = offset_in_subject(lane, sample, target);
		bool was_mispredicted = at[16] & (body->order == PM_LITTLE ? 0x01 : 0x80);
		if (source != PM_ELSEWHERE || target != PM_ELSEWHERE) {
			PM_TRY(pm_bins_add(&lane->branches,
					   (struct pm_bin_key){{source, target, next}}, 1,
					   was_mispredicted));
			has_counted = true;
		}
		next = source;
	}
	return has_counted ? note_branch_event(lane, sample->event->counted) : NULL;
}

// A stack of calls only, or of some other sorts of branch, does not tell what ran in between.
static bool wants_branches(const struct pm_perf_lane *lane, const struct pm_perf_event *event)
{
	const uint64_t asked = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_CALL_STACK;
	return (event->branch_type & asked) == PERF_SAMPLE_BRANCH_ANY &&
	       lane->recording->counts->subject;
}

// For samples whose fields of varying size matter.
static struct pm_error *count_long_sample(struct pm_perf_lane *lane, struct sample sample,
					  struct pm_cursor body, uint64_t period)
{
	const struct pm_perf_event *event = sample.event;
	struct reads reads = {0};
	if (event->sample_type & PERF_SAMPLE_READ)
		PM_TRY(take_reads(&body, event->read_format, &reads));
	if (wants_branches(lane, event))
		return event->counted ? count_branches(lane, &sample, &body) : NULL;
	return event->read_format & PERF_FORMAT_ID ? count_reads(lane, &sample, &reads)
						   : count(lane, &sample, event, period);
}

static inline struct pm_error *count_sample(struct pm_perf_lane *lane, unsigned misc,
					    struct pm_cursor body, bool has_times)
{
	const struct pm_perf_events *events = &lane->recording->events;
	const struct pm_perf_event *event = events->list.at;
	const uint8_t *at = body.pos;
	if (events->list.len > 1 && (size_t)event->id_at + 8 <= pm_cursor_left(&body))
		event = pm_event_by_id(events, pm_load64(at + event->id_at, body.order));
	if (!event) {
		lane->strays++;
		return NULL;
	}
	if ((size_t)event->fixed_size > pm_cursor_left(&body))
		return pm_cursor_overrun(body, (size_t)event->fixed_size, "a sample");
	body.pos += event->fixed_size;

	struct sample sample = {event, lane->recording->only_pid, .time = body.end_offset};
	if (event->pid_at != PM_NO_FIELD) {
		sample.pid = pm_load32(at + event->pid_at, body.order);
		sample.thread = pm_load32(at + event->pid_at + 4, body.order);
	}
	if (has_times)
		sample.time = event->time_at == PM_NO_FIELD
				      ? UINT64_MAX
				      : pm_load64(at + event->time_at, body.order);
	if (event->ip_at != PM_NO_FIELD)
		place(lane, &sample, misc & PERF_RECORD_MISC_CPUMODE_MASK,
		      pm_load64(at + event->ip_at, body.order));
	uint64_t period = event->period_at == PM_NO_FIELD
				  ? event->period
				  : pm_load64(at + event->period_at, body.order);
	if (event->sample_type & PERF_SAMPLE_READ || wants_branches(lane, event))
		return count_long_sample(lane, sample, body, period);
	return count(lane, &sample, event, period);
}

struct pm_error *pm_count_records(const struct pm_recording *recording, struct pm_cursor *records)
{
	struct pm_perf_lane *lane = &recording->lanes[pm_worker()];
	if (!lane->recording) {
		lane->recording = recording;
		for (size_t i = 0; i < PM_VIEW_CACHE; i++)
			lane->views[i].pid = UINT64_MAX;
	}
	PM_TRY(pm_bins_make_room(&lane->samples));
	bool has_times = pm_events_have_times(&recording->events);
	struct pm_cursor rest = *records;
	for (struct pm_perf_record record; pm_next_record(&rest, &record);) {
		if (record.type == PERF_RECORD_SAMPLE)
			PM_TRY(count_sample(lane, record.misc, record.body, has_times));
	}
	*records = rest;
	return add_waiting(lane);
}

static struct pm_error *visit(void *recording, struct pm_cursor *records)
{
	return pm_count_records(recording, records);
}

struct pm_error *pm_count_part(const struct pm_recording *recording,
			       const struct pm_perf_part *part)
{
	struct pm_perf_lane *lane = &recording->lanes[pm_worker()];
	struct pm_walk walk = {part->start, part->end, recording->order, visit, (void *)recording};
	if (lane->window.source != part->source)
		pm_window_open(&lane->window, part->source);
	struct pm_error *error = pm_walk(&walk, &lane->window, part->end);
	pm_walk_free(&walk);
	// Each counter writes to one file.
	free(lane->last_reads.at);
	lane->last_reads = (struct pm_bins){0};
	return error;
}

void pm_clear_lane(struct pm_perf_lane *lane)
{
	free(lane->samples.at);
	free(lane->branches.at);
	free(lane->branch_events.at);
	lane->samples = lane->branches = lane->branch_events = (struct pm_bins){0};
	lane->last_branch_event = NULL;
	lane->strays = lane->waiting_count = 0;
	lane->recording = NULL;
}
