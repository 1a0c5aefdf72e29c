#include "convert/activity.h"

#include "base/search.h"

#include <inttypes.h>

struct pm_error *pm_activity_open(struct pm_activity *activity, const char *path,
				  const struct pm_places *places)
{
	struct pm_elf *elf = &activity->program.elf;
	activity->subject = (struct pm_perf_subject){path, realpath(path, NULL)};
	if (!activity->subject.real_path)
		return pm_error_in(path, pm_fail_errno());
	PM_TRY(pm_error_in(path, pm_elf_open(elf, activity->subject.real_path)));
	activity->subject.id = elf->id;
	if (!elf->code_segments.len || !pm_elf_code(elf, elf->code_segments.at->p_vaddr, 1).len)
		return pm_fail(PM_INCOMPATIBLE, "%s: it holds no code that could have run", path);
	return pm_program_read_symbols(&activity->program, places);
}

struct pm_error *pm_activity_left_out(const struct pm_activity *activity, uint64_t count,
				      const char *why)
{
	static const struct pm_topic left_out = {"samples-left-out", NULL, PM_WARN};
	if (!count)
		return NULL;
	return pm_notify(activity->ledger, (struct pm_notice){&left_out, .counts_left_out = count},
			 "%s: left out %" PRIu64 " sample%s %s", activity->subject.path, count,
			 PM_PLURAL(count), why);
}

// For fdata's header.
static struct pm_error *name_events(struct pm_activity *activity, struct pm_keyed *events,
				    size_t count)
{
	PM_TRY(pm_sort_texts(events, count, pm_name_text));
	for (size_t i = 0; i < count; i++)
		pm_printf(&activity->events,
			  " %s:", ((const struct pm_name *)events[i].item)->text);
	return pm_buf_check(&activity->events);
}

// Events mean different things, but a profile has one count for each place.
static struct pm_error *report_events(const struct pm_activity *activity, size_t count)
{
	static const struct pm_topic added = {"events-added", NULL, PM_WARN};
	return count < 2 ? NULL
			 : pm_notify(activity->ledger, (struct pm_notice){&added},
				     "the samples of %zu events are added up; --event picks one",
				     count);
}

static struct pm_error *take_samples(struct pm_activity *activity, const struct pm_bins *bins,
				     size_t *ret_events)
{
	PM_VEC(struct pm_keyed) events = {0};
	struct pm_error *error = PM_RESERVE(&activity->samples, bins->used);
	PM_EACH_BIN(bin, bins) {
		const struct pm_perf_object *object = pm_sample_object(bin);
		struct pm_name *event = (struct pm_name *)pm_sample_event(bin);
		if (error || !object || !object->is_subject)
			continue;
		activity->samples.at[activity->samples.len++] = (struct pm_keyed){
			pm_elf_address_of(&activity->program.elf, bin->key.words[0]),
			.number = bin->count};
		if (!event->data) {
			event->data = event; // marks it as listed
			error = PM_PUSH(&events, (struct pm_keyed){.item = event});
		}
	}
	error = error ?: name_events(activity, events.at, events.len);
	*ret_events = events.len;
	free(events.at);
	return error ?: pm_sort_keys(activity->samples.at, activity->samples.len);
}

static struct pm_error *take_branches(struct pm_activity *activity, const struct pm_bins *bins)
{
	const struct pm_elf *elf = &activity->program.elf;
	if (bins->used && !pm_knows_flow(elf))
		return pm_fail(PM_UNSUPPORTED,
			       "%s: branch stacks are read for x86 and AArch64 only",
			       activity->subject.path);
	PM_EACH_BIN(bin, bins) {
		const uint64_t *offsets = bin->key.words;
		PM_TRY(PM_PUSH(&activity->branches,
			       (struct pm_taken_branch){pm_elf_address_of(elf, offsets[0]),
							pm_elf_address_of(elf, offsets[1]),
							pm_elf_address_of(elf, offsets[2]),
							bin->count, bin->amount}));
	}
	return NULL;
}

static struct pm_error *list_addresses(struct pm_activity *activity, const struct pm_keyed *sorted,
				       size_t count)
{
	for (size_t i = 0; i < count && sorted[i].key != PM_NO_ADDRESS; i++) {
		if (!i || sorted[i].key != sorted[i - 1].key)
			PM_TRY(PM_PUSH(&activity->addresses, sorted[i].key));
	}
	return NULL;
}

static struct pm_error *list_branch_addresses(struct pm_activity *activity)
{
	size_t count = 2 * activity->branches.len;
	struct pm_keyed *ends = calloc(count, sizeof(*ends));
	if (!ends)
		return &pm_no_memory;
	for (size_t i = 0; i < count; i++) {
		const struct pm_taken_branch *branch = &activity->branches.at[i / 2];
		ends[i].key = i % 2 ? branch->target : branch->source;
	}
	struct pm_error *error = pm_sort_keys(ends, count) ?: list_addresses(activity, ends, count);
	free(ends);
	return error;
}

struct pm_error *pm_activity_take(struct pm_activity *activity, const struct pm_perf_counts *counts)
{
	static const struct pm_topic idle = {"no-samples", NULL, PM_WARN};
	size_t events;
	PM_TRY(take_samples(activity, &counts->samples, &events));
	PM_TRY(take_branches(activity, &counts->branches));
	PM_TRY(report_events(activity,
			     activity->branches.len ? counts->branch_events.used : events));
	if (!activity->branches.len && !activity->samples.len)
		return pm_notify(activity->ledger, (struct pm_notice){&idle},
				 "%s: no sample lies in it", activity->subject.path);
	if (!activity->branches.len)
		return list_addresses(activity, activity->samples.at, activity->samples.len);
	uint64_t plain = 0;
	PM_EACH(sample, &activity->samples)
		plain = pm_add_saturating(plain, sample->number);
	activity->samples.len = 0;
	PM_TRY(pm_activity_left_out(activity, plain,
				    "without a branch stack, since others have one"));
	return list_branch_addresses(activity);
}

struct pm_step *pm_step_at(const struct pm_activity *activity, uint64_t address)
{
	size_t past = PM_COUNT_UP_TO(&activity->steps, address);
	return past && activity->steps.at[past - 1].address == address
		       ? &activity->steps.at[past - 1]
		       : NULL;
}

static struct pm_error *disassemble(struct pm_activity *activity,
				    struct pm_disassembly *disassembly)
{
	enum { LONGEST_INSTRUCTION = 16, SHORT_GAP = 64 };
	const struct pm_program *program = &activity->program;
	const struct pm_code_function *last = NULL;
	PM_EACH(address, &activity->addresses) {
		const struct pm_code_function *function =
			pm_function_at(&program->symbols, *address);
		if (!function)
			continue;
		// Of plain samples, only the size of the instructions that they hit is needed.
		uint64_t start = function->address, end = function->end;
		if (!activity->branches.len) {
			start = *address;
			end = PM_MIN(end, start + LONGEST_INSTRUCTION);
		}
		// A new listing costs objdump less than the code in a long gap.
		if (function != last || start > address[-1] + SHORT_GAP)
			PM_TRY(PM_PUSH(&disassembly->listings,
				       (struct pm_listing){program, start}));
		disassembly->listings.at[disassembly->listings.len - 1].end = end;
		last = function;
	}
	return pm_disassemble(disassembly, activity->pool);
}

static struct pm_error *add_steps(struct pm_activity *activity, const struct pm_listing *listing)
{
	const struct pm_program *program = &activity->program;
	struct pm_step step = {.function = pm_function_at(&program->symbols, listing->address)};
	for (size_t i = 0; i < listing->len; i++) {
		step.address = listing->at[i].address;
		step.size = (i + 1 < listing->len ? listing->at[i + 1].address : listing->end) -
			    step.address;
		if (activity->branches.len)
			step.flow = pm_flow_of(&program->elf, listing->at[i].text);
		PM_TRY(PM_PUSH(&activity->steps, step));
	}
	return NULL;
}

// All from a branch's target to the next one's source has run, unless something in between would
// have left: then the hardware missed a branch. `stops` gives the first such step from each.
static void follow_branches(struct pm_activity *activity, size_t *stops)
{
	struct pm_step *steps = activity->steps.at;
	for (size_t i = activity->steps.len; i--;) {
		bool goes_on = steps[i].flow.type <= PM_FLOW_BRANCH &&
			       i + 1 < activity->steps.len &&
			       steps[i + 1].function == steps[i].function;
		stops[i] = goes_on ? stops[i + 1] : i;
	}
	// At first, `runs` counts the stretches that start at a step and `passes` those that end.
	PM_EACH(branch, &activity->branches) {
		struct pm_step *first = pm_step_at(activity, branch->target),
			       *last = pm_step_at(activity, branch->next);
		if (first && last && first <= last && last <= &steps[stops[first - steps]]) {
			first->runs = pm_add_saturating(first->runs, branch->count);
			last->passes = pm_add_saturating(last->passes, branch->count);
		}
	}
	uint64_t running = 0;
	PM_EACH(step, &activity->steps) {
		step->runs = running = pm_add_saturating(running, step->runs);
		step->passes = running -= PM_MIN(running, step->passes);
	}
}

struct pm_error *pm_activity_trace(struct pm_activity *activity)
{
	struct pm_disassembly disassembly = {0};
	struct pm_error *error = disassemble(activity, &disassembly);
	PM_EACH(listing, &disassembly.listings)
		error = error ?: add_steps(activity, listing);
	pm_disassembly_free(&disassembly);
	PM_TRY(error);
	PM_EACH(sample, &activity->samples) {
		size_t past = PM_COUNT_UP_TO(&activity->steps, sample->key);
		struct pm_step *step = past ? &activity->steps.at[past - 1] : NULL;
		if (step && sample->key - step->address < step->size)
			step->runs = pm_add_saturating(step->runs, sample->number);
	}
	if (!activity->branches.len)
		return NULL;
	size_t *stops = calloc(activity->steps.len + 1, sizeof(*stops));
	if (!stops)
		return &pm_no_memory;
	follow_branches(activity, stops);
	free(stops);
	return NULL;
}

void pm_activity_free(struct pm_activity *activity)
{
	pm_program_close(&activity->program);
	free((char *)activity->subject.real_path);
	free(activity->events.at);
	free(activity->samples.at);
	free(activity->branches.at);
	free(activity->addresses.at);
	free(activity->steps.at);
}
