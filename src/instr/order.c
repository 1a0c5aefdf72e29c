// The functions that a trace has reached after 1, 2, 4, 8 ... steps form a group each. Functions
// that share groups should share pages.
#include "instr/order.h"

#include "instr/bisect.h"
#include "instr/single.h"

#include <inttypes.h>

enum { FUNCTIONS_PER_PAGE = 32, LOOK_AHEAD = 8 };

// Memberships are counted in 32 bits, and a step makes at most 32 of them.
#define MAX_STEPS (UINT32_MAX / 32)

struct function {
	uint64_t md5;
	_Atomic(const struct pm_name *) name;
	uint32_t first_time; // its least place in a trace
	uint32_t last_trace; // that had it, from 1
	uint32_t number;     // in the order in which they are first seen
	uint32_t page;
};

// A function's first place in a trace. It belongs to this group and the trace's later ones.
struct step {
	uint32_t function, first_group;
};

// Where a trace's steps and groups end.
struct trace_end {
	uint32_t step, group;
};

struct ordering {
	const struct pm_order_job *job;
	struct pm_instr_single single;
	struct pm_arena arena;
	struct pm_set set;
	PM_VEC(struct pm_keyed) functions; // by their first time, then MD5
	PM_VEC(struct step) steps;
	PM_VEC(struct trace_end) trace_ends;
	PM_VEC(uint32_t) fills; // by function: its number of memberships, then where the next goes
	PM_VEC(uint32_t) group_sizes, starts, groups, order;
};

static struct pm_error *find_function(struct ordering *ordering, uint64_t md5,
				      struct function **ret)
{
	*ret = pm_set_find(&ordering->set, md5, NULL, NULL);
	if (*ret)
		return NULL;
	struct function *function = *ret = pm_arena_alloc(&ordering->arena, sizeof(*function));
	if (!function)
		return &pm_no_memory;
	function->md5 = md5;
	function->first_time = UINT32_MAX;
	function->number = (uint32_t)ordering->functions.len;
	if (!pm_set_insert(&ordering->set, function, NULL, NULL))
		return &pm_no_memory;
	return PM_PUSH(&ordering->functions, (struct pm_keyed){md5, .item = function});
}

// Counted from the trace's first group.
static uint32_t group_at(size_t time)
{
	return time ? 64 - (uint32_t)__builtin_clzll(time) : 0;
}

static struct pm_error *add_trace(struct ordering *ordering, const struct pm_trace *trace,
				  uint32_t number)
{
	if (!trace->length)
		return NULL;
	uint32_t first = (uint32_t)ordering->group_sizes.len;
	uint32_t end = first + group_at(trace->length - 1) + 1, size = 0;
	PM_TRY(PM_RESERVE(&ordering->group_sizes, end - first));
	ordering->group_sizes.len = end;
	for (size_t time = 0; time < trace->length; time++) {
		struct function *function;
		uint32_t group = first + group_at(time);
		if (time + LOOK_AHEAD < trace->length)
			pm_set_prefetch_item(&ordering->set, trace->name_md5s[time + LOOK_AHEAD]);
		PM_TRY(find_function(ordering, trace->name_md5s[time], &function));
		function->first_time = PM_MIN(function->first_time, (uint32_t)time);
		if (function->last_trace != number) {
			function->last_trace = number;
			ordering->steps.at[ordering->steps.len++] =
				(struct step){function->number, group};
			size++;
		}
		ordering->group_sizes.at[group] = size;
	}
	return PM_PUSH(&ordering->trace_ends,
		       (struct trace_end){(uint32_t)ordering->steps.len, end});
}

static struct function *function_at(const struct ordering *ordering, size_t number)
{
	return ordering->functions.at[number].item;
}

static struct pm_error *add_traces(struct ordering *ordering, const struct pm_trace *traces,
				   size_t count)
{
	size_t steps = 0;
	for (size_t i = 0; i < count; i++)
		steps += traces[i].length;
	if (steps > MAX_STEPS || count > MAX_STEPS)
		return pm_fail(PM_UNSUPPORTED, "%s: the traces have more than %u steps in all",
			       ordering->job->file->path, MAX_STEPS);
	PM_TRY(PM_RESERVE(&ordering->steps, steps));
	for (size_t i = 0; i < count; i++)
		PM_TRY(add_trace(ordering, &traces[i], (uint32_t)i + 1));
	PM_TRY(pm_sort_keys(ordering->functions.at, ordering->functions.len));
	PM_EACH(element, &ordering->functions)
		element->key = ((const struct function *)element->item)->first_time;
	return pm_sort_keys(ordering->functions.at, ordering->functions.len);
}

// Counts each function's memberships in `fills`, or else lists them in `groups`. A group of one, or
// of most functions, says nothing about what belongs together. A trace's groups only grow, so the
// others are a range.
static void visit_memberships(const struct ordering *ordering, uint32_t *groups)
{
	const uint32_t *sizes = ordering->group_sizes.at;
	const struct step *steps = ordering->steps.at;
	struct trace_end start = {0};
	PM_EACH(trace, &ordering->trace_ends) {
		uint32_t low = start.group, end = trace->group;
		while (low < end && sizes[low] < 2)
			low++;
		while (end > low && 2 * (size_t)sizes[end - 1] > ordering->functions.len)
			end--;
		for (size_t i = start.step; i < trace->step && steps[i].first_group < end; i++) {
			uint32_t first = PM_MAX(steps[i].first_group, low);
			uint32_t *fill = &ordering->fills.at[steps[i].function], at = *fill;
			*fill += end - first;
			for (uint32_t group = first; groups && group < end; group++)
				groups[at++] = group + 1;
		}
		start = *trace;
	}
}

static struct pm_error *list_memberships(struct ordering *ordering)
{
	size_t count = ordering->functions.len;
	PM_TRY(PM_RESIZE(&ordering->starts, count + 1));
	PM_TRY(PM_RESIZE(&ordering->fills, count + 1));
	uint32_t *starts = ordering->starts.at;
	uint32_t *fills = memset(ordering->fills.at, 0, count * sizeof(*fills));
	visit_memberships(ordering, NULL);
	starts[0] = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t *fill = &fills[function_at(ordering, i)->number];
		starts[i + 1] = starts[i] + *fill;
		*fill = starts[i];
	}
	PM_TRY(PM_RESIZE(&ordering->groups, starts[count] + 1));
	visit_memberships(ordering, ordering->groups.at);
	return NULL;
}

static struct pm_error *name_part(void *context, size_t part)
{
	struct ordering *ordering = context;
	struct pm_batch *batch;
	PM_TRY(pm_single_read(&ordering->single, part, &batch));
	for (size_t i = 0; i < batch->count; i++) {
		const struct pm_record *record = &batch->records[i];
		struct function *function =
			pm_set_find(&ordering->set, record->name_md5, NULL, NULL);
		if (!function)
			continue;
		const struct pm_name *name =
			pm_store_name(&ordering->single.store, record->name_md5, record->name);
		if (!name)
			return &pm_no_memory;
		function->name = name;
	}
	return NULL;
}

// The sum over all steps of the traces of how many pages have been touched so far.
static struct pm_error *put_area(struct ordering *ordering, const struct pm_trace *traces,
				 size_t count, struct pm_buf *buf)
{
	size_t functions = ordering->order.len;
	size_t *last_traces =
		PM_ARENA_ARRAY(&ordering->arena, size_t, functions / FUNCTIONS_PER_PAGE + 1);
	if (!last_traces)
		return &pm_no_memory;
	for (uint32_t i = 0; i < functions; i++)
		function_at(ordering, ordering->order.at[i])->page = i / FUNCTIONS_PER_PAGE;
	uint64_t area = 0;
	for (size_t i = 0; i < count; i++) {
		for (size_t time = 0, pages = 0; time < traces[i].length; time++) {
			const struct function *function =
				pm_set_find(&ordering->set, traces[i].name_md5s[time], NULL, NULL);
			if (!function)
				continue;
			pages += last_traces[function->page] != i + 1;
			last_traces[function->page] = i + 1;
			area += pages;
		}
	}
	pm_printf(buf, "# Total area under the page fault curve: %e\n", (double)(float)area);
	return NULL;
}

// A function with internal linkage is named "file;name", and a linker knows only the second part.
static void put_symbol(struct pm_buf *buf, struct pm_str name)
{
	struct pm_str symbol = name, file = pm_str_split(&symbol, ';');
	if (symbol.len && file.len) {
		pm_put(buf, "# ");
		pm_put_str(buf, file);
		pm_put_char(buf, '\n');
	}
	pm_put_str(buf, symbol.len ? symbol : name);
	pm_put_char(buf, '\n');
}

static struct pm_error *put_symbols(const struct ordering *ordering, struct pm_buf *buf)
{
	static const struct pm_topic gaps = {"order-incomplete", NULL, PM_WARN};
	struct pm_ledger *ledger = ordering->job->ledger;
	struct pm_notice notice = {.topic = &gaps, .input = ledger->inputs.at};
	size_t nameless = 0;
	pm_put(buf, "# Warning: Mach-O may prefix symbols with \"_\" depending on the linkage and "
		    "this output does not take that into account. Some post-processing may be "
		    "required before passing to the linker via -order_file.\n");
	PM_EACH(number, &ordering->order) {
		const struct pm_name *name = function_at(ordering, *number)->name;
		if (name)
			put_symbol(buf, pm_name_str(name));
		nameless += !name;
	}
	if (!ordering->order.len)
		return pm_notify(ledger, notice,
				 "it has no temporal traces; compile with -ftemporal-profile");
	if (nameless)
		return pm_notify(ledger, notice,
				 "left out %zu function%s of the traces, whose name it lacks",
				 nameless, PM_PLURAL(nameless));
	return NULL;
}

static struct pm_error *put_order(struct ordering *ordering, struct pm_buf *buf)
{
	const struct pm_order_job *job = ordering->job;
	PM_TRY(pm_single_open(&ordering->single, job->pool, job->file));
	const struct pm_instr_file *file = ordering->single.file;
	if (job->test_traces && job->test_traces >= file->traces.len)
		return pm_fail(PM_USAGE,
			       "--num-test-traces must be smaller than the total number of traces: "
			       "expected: < %zu, actual: %" PRIu64,
			       file->traces.len, job->test_traces);
	size_t shaping = file->traces.len - job->test_traces;
	PM_TRY(add_traces(ordering, file->traces.at, shaping));
	PM_TRY(pm_parallel(job->pool, file->parts, name_part, ordering));
	PM_TRY(list_memberships(ordering));

	const struct pm_memberships memberships = {(uint32_t)ordering->functions.len,
						   (uint32_t)ordering->group_sizes.len,
						   ordering->starts.at, ordering->groups.at};
	PM_TRY(PM_RESIZE(&ordering->order, memberships.items));
	PM_TRY(pm_bisect(job->pool, &memberships, ordering->order.at));
	pm_printf(buf, "# Ordered %" PRIu32 " functions\n", memberships.items);
	if (job->test_traces)
		PM_TRY(put_area(ordering, file->traces.at + shaping, job->test_traces, buf));
	return put_symbols(ordering, buf);
}

struct pm_error *pm_instr_order(const struct pm_order_job *job, struct pm_output *output)
{
	struct ordering ordering = {job};
	struct pm_buf buf = {0};
	struct pm_error *error = put_order(&ordering, &buf) ?: pm_output_write(output, &buf);
	free(buf.at);
	free(ordering.functions.at);
	free(ordering.steps.at);
	free(ordering.trace_ends.at);
	free(ordering.fills.at);
	free(ordering.group_sizes.at);
	free(ordering.starts.at);
	free(ordering.groups.at);
	free(ordering.order.at);
	pm_set_free(&ordering.set);
	pm_arena_free(&ordering.arena);
	pm_single_close(&ordering.single);
	return error;
}
