#include "lnt/annotate.h"

#include "binary/disassemble.h"

struct hot_function {
	const struct pm_binary *binary;
	const struct pm_code_function *function;
	struct pm_str name;
	const struct pm_hit *hits; // by address
	size_t hit_count;
	bool wants_rows;
	size_t listing; // its place in the disassembly, from 1; or 0
};

// What a thread finds in one binary.
struct finds {
	PM_VEC(struct hot_function) functions;
	size_t filtered;
	struct pm_arena names;
	struct pm_buf name;
	uint64_t *periods; // by event; scratch space
};

struct annotator {
	struct pm_annotation *job;
	struct pm_lnt_profile *profile;
	pm_binaries binaries;
	struct finds *finds; // one for each binary
	struct pm_disassembly disassembly;
};

// An event's pm_name holds its place in the profile, from 1.
static size_t event_of(const struct pm_name *event)
{
	return (uintptr_t)atomic_load_explicit(&event->data, memory_order_relaxed) - 1;
}

static struct pm_error *add_totals(struct pm_lnt_profile *profile, const struct pm_bins *samples)
{
	uint64_t totals[PM_LNT_MAX_EVENTS] = {0};
	PM_EACH_BIN(sample, samples) {
		struct pm_name *name = (struct pm_name *)pm_sample_event(sample);
		size_t place;
		if (!name->data) {
			PM_TRY(pm_lnt_event(profile, pm_name_str(name), &place));
			name->data = (void *)(place + 1);
		}
		pm_accumulate(&totals[event_of(name)], sample->amount, 1);
	}
	PM_EACH(event, &profile->events)
		*event = (struct pm_lnt_event){event->name, totals[event - profile->events.at],
					       true};
	return NULL;
}

static void add_periods(uint64_t *periods, const struct pm_hit *hits, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pm_accumulate(&periods[event_of(hits[i].event)], hits[i].periods, 1);
}

static double percent_of(uint64_t part, long double whole)
{
	return 100.0 * (double)part / (double)whole;
}

// The largest percentage of any event, which goes to *ret_event. Clears `periods`.
static double take_heat(const struct pm_lnt_profile *profile, uint64_t *periods,
			struct pm_str *ret_event)
{
	double most = 0;
	*ret_event = pm_str("");
	PM_EACH(event, &profile->events) {
		double percent = *periods ? percent_of(*periods, event->total) : 0;
		if (percent > most ||
		    (percent == most && pm_str_compare(event->name, *ret_event) < 0)) {
			most = percent;
			*ret_event = event->name;
		}
		*periods++ = 0;
	}
	return most;
}

static struct pm_error *consider(const struct annotator *annotator, struct finds *finds,
				 struct hot_function hot)
{
	const struct pm_annotation *job = annotator->job;
	add_periods(finds->periods, hot.hits, hot.hit_count);
	double heat = take_heat(annotator->profile, finds->periods, &(struct pm_str){0});
	bool is_hot = heat > job->min_percent;
	if (!is_hot && (!heat || (!job->asked_for.len && !job->others)))
		return NULL;
	finds->name.len = 0;
	pm_put_symbol(&finds->name, hot.function->symbol, true);
	PM_TRY(pm_buf_check(&finds->name));
	PM_TRY(pm_arena_copy(&finds->names, pm_buf_str(&finds->name), &hot.name));
	bool is_asked_for = pm_is_asked_for(job, hot.name);
	if (!is_hot && !is_asked_for && !(job->others && pm_lnt_sum_has(job->others, hot.name)))
		return NULL;
	if (!pm_filter_keeps(job->filter, hot.name.at)) {
		finds->filtered++;
		return NULL;
	}
	hot.wants_rows = is_asked_for || job->depth == PM_LNT_CODE;
	return PM_PUSH(&finds->functions, hot);
}

// Tells of samples that no function accounts for, loudly if one might otherwise have been kept.
static struct pm_error *report(const struct annotator *annotator, const struct pm_binary *binary,
			       uint64_t *periods)
{
	static const struct pm_topic missing = {"binary-missing", NULL, PM_WARN},
				     unnamed = {"no-symbol", NULL, PM_TELL},
				     minor = {"few-samples-unattributed", NULL, PM_REPORT_ONLY};
	struct pm_str event;
	double heat = take_heat(annotator->profile, periods, &event);
	double least = annotator->job->min_percent;
	if (!binary->absence) // nearly every library has some, such as its PLT
		least = PM_MAX(least, PM_LNT_MIN_PERCENT);
	struct pm_notice notice = {heat <= least ? &minor : binary->absence ? &missing : &unnamed};
	if (!heat)
		return NULL;
	bool is_present = binary->object && !binary->absence;
	return pm_notify(
		annotator->job->ledger, notice, "%s%s; %.2f%% of %.*s counts only in the total",
		binary->absence ? binary->absence->message
		: is_present	? binary->object->path
				: "some samples lie in no mapping",
		is_present ? ": some of its code has no symbol" : "", heat, PM_STR_ARG(event));
}

static struct pm_error *sort_hits(struct pm_binary *binary)
{
	size_t count = binary->hits.len;
	struct pm_keyed *order = calloc(count, sizeof(*order));
	struct pm_hit *sorted = calloc(count, sizeof(*sorted));
	struct pm_error *error = order && sorted ? NULL : &pm_no_memory;
	for (size_t i = 0; i < count && !error; i++)
		order[i] = (struct pm_keyed){binary->hits.at[i].address, .number = i};
	error = error ?: pm_sort_keys(order, count);
	for (size_t i = 0; i < count && !error; i++)
		sorted[i] = binary->hits.at[order[i].number];
	if (!error)
		memcpy(binary->hits.at, sorted, count * sizeof(*sorted));
	free(order);
	free(sorted);
	return error;
}

static struct pm_error *search_binary(void *context, size_t item)
{
	const struct annotator *annotator = context;
	const struct pm_annotation *job = annotator->job;
	struct pm_binary *binary = &annotator->binaries.at[item];
	struct finds *finds = &annotator->finds[item];
	size_t events = annotator->profile->events.len;
	finds->periods = calloc(2 * events, sizeof(uint64_t));
	if (!finds->periods)
		return &pm_no_memory;
	uint64_t *unattributed = finds->periods + events;

	add_periods(finds->periods, binary->hits.at, binary->hits.len);
	double heat = take_heat(annotator->profile, finds->periods, &(struct pm_str){0});
	if (heat <= job->min_percent && !job->asked_for.len && !job->others && !binary->absence)
		return NULL;
	PM_TRY(pm_binary_read_symbols(binary, job->places));
	PM_TRY(sort_hits(binary));
	const struct pm_hit *hit = binary->hits.at, *end = hit + binary->hits.len;
	while (hit < end) {
		struct hot_function hot = {binary,
					   pm_function_at(&binary->program.symbols, hit->address),
					   .hits = hit};
		if (!hot.function) {
			add_periods(unattributed, hit++, 1);
			continue;
		}
		for (; hit < end && hit->address < hot.function->end; hit++)
			hot.hit_count++;
		PM_TRY(consider(annotator, finds, hot));
	}
	return report(annotator, binary, unattributed);
}

// Without objdump, the shares of functions are still right.
static struct pm_error *disassemble(struct annotator *annotator)
{
	static const struct pm_topic no_code = {"no-disassembly", NULL, PM_WARN};
	struct pm_disassembly *disassembly = &annotator->disassembly;
	for (size_t i = 0; i < annotator->binaries.len; i++) {
		PM_EACH(hot, &annotator->finds[i].functions) {
			const struct pm_program *program = &hot->binary->program;
			if (!hot->wants_rows || !program->elf.handle)
				continue;
			PM_TRY(PM_PUSH(&disassembly->listings,
				       (struct pm_listing){program, hot->function->address,
							   hot->function->end}));
			hot->listing = disassembly->listings.len;
		}
	}
	struct pm_error *error = pm_disassemble(disassembly, annotator->job->pool);
	if (!error || error->code == PM_NO_MEMORY)
		return error;
	struct pm_error *outcome = pm_notify(annotator->job->ledger, (struct pm_notice){&no_code},
					     "%s; functions have addresses but no instructions. "
					     "CMAKE_OBJDUMP names the objdump.",
					     error->message);
	pm_error_free(error);
	return outcome;
}

// The function's instructions, or else a row for each address that was hit.
static struct pm_error *make_rows(struct annotator *annotator, const struct hot_function *hot,
				  struct pm_lnt_function *function)
{
	struct pm_lnt_profile *profile = annotator->profile;
	const struct pm_listing *listing =
		hot->listing ? &annotator->disassembly.listings.at[hot->listing - 1] : NULL;
	if (listing && listing->len) {
		function->row_count = listing->len;
		PM_TRY(pm_lnt_make_room(profile, function));
		for (size_t i = 0; i < listing->len; i++) {
			struct pm_str text = listing->at[i].text;
			text.len = PM_MIN(text.len, PM_LNT_MAX_TEXT);
			function->rows[i].address = listing->at[i].address;
			PM_TRY(pm_arena_copy(&profile->arena, text, &function->rows[i].text));
		}
		return NULL;
	}
	size_t hits = function->row_count = hot->wants_rows ? hot->hit_count : 0;
	PM_TRY(pm_lnt_make_room(profile, function));
	function->row_count = 0;
	for (size_t i = 0; i < hits; i++) {
		if (!i || hot->hits[i].address != hot->hits[i - 1].address)
			function->rows[function->row_count++] =
				(struct pm_lnt_row){hot->hits[i].address, pm_str(PM_LNT_NO_CODE)};
	}
	return NULL;
}

// A hit within an instruction belongs to that instruction.
static void fill_cells(const struct hot_function *hot, struct pm_lnt_function *function,
		       const uint64_t *periods, uint64_t *in_row)
{
	const struct pm_hit *hit = hot->hits, *end = hit + hot->hit_count;
	for (size_t row = 0; row < function->row_count; row++) {
		bool is_last = row + 1 == function->row_count;
		while (hit < end && (is_last || hit->address < function->rows[row + 1].address))
			add_periods(in_row, hit++, 1);
		for (size_t i = 0; i < function->share_count; i++) {
			size_t event = function->shares[i].event;
			if (in_row[event])
				function->cells[row * function->share_count + i] =
					percent_of(in_row[event], periods[event]);
			in_row[event] = 0;
		}
	}
}

static struct pm_error *add_function(struct annotator *annotator, const struct hot_function *hot,
				     uint64_t *periods)
{
	struct pm_lnt_profile *profile = annotator->profile;
	struct pm_lnt_function function = {0};
	const char *origin = hot->function->symbol->file ?: hot->binary->object->path;
	PM_TRY(pm_arena_copy(&profile->arena, hot->name, &function.name));
	PM_TRY(pm_arena_copy(&profile->arena, pm_str(basename(origin)), &function.origin));
	size_t events = profile->events.len;
	memset(periods, 0, events * sizeof(*periods));
	add_periods(periods, hot->hits, hot->hit_count);
	for (size_t i = 0; i < events; i++)
		function.share_count += periods[i] != 0;
	PM_TRY(make_rows(annotator, hot, &function));
	for (size_t i = 0, column = 0; i < events; i++) {
		if (periods[i])
			function.shares[column++] = (struct pm_lnt_share){
				i, percent_of(periods[i], profile->events.at[i].total)};
	}
	fill_cells(hot, &function, periods, periods + events);
	return PM_PUSH(&profile->functions, function);
}

static struct pm_error *add_functions(struct annotator *annotator,
				      const struct pm_perf_counts *counts)
{
	struct pm_annotation *job = annotator->job;
	PM_TRY(pm_find_binaries(counts, job->places, &annotator->binaries));
	annotator->finds = calloc(annotator->binaries.len + 1, sizeof(struct finds));
	if (!annotator->finds)
		return &pm_no_memory;
	PM_TRY(pm_parallel(job->pool, annotator->binaries.len, search_binary, annotator));
	PM_TRY(disassemble(annotator));
	for (size_t i = 0; i < annotator->binaries.len; i++) {
		job->filtered += annotator->finds[i].filtered;
		PM_EACH(hot, &annotator->finds[i].functions)
			PM_TRY(add_function(annotator, hot, annotator->finds[i].periods));
	}
	return NULL;
}

struct pm_error *pm_annotate(struct pm_annotation *job, const struct pm_perf_counts *counts,
			     struct pm_lnt_profile *profile)
{
	profile->version = 1;
	profile->format = pm_str("raw");
	PM_TRY(add_totals(profile, &counts->samples));
	if (job->depth == PM_LNT_TOTALS)
		return NULL;
	struct annotator annotator = {job, profile};
	struct pm_error *error = add_functions(&annotator, counts);
	for (size_t i = 0; annotator.finds && i < annotator.binaries.len; i++) {
		free(annotator.finds[i].functions.at);
		free(annotator.finds[i].name.at);
		free(annotator.finds[i].periods);
		pm_arena_free(&annotator.finds[i].names);
	}
	free(annotator.finds);
	pm_disassembly_free(&annotator.disassembly);
	pm_binaries_free(&annotator.binaries);
	return error;
}
