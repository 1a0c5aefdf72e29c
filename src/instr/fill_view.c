// The neutral view of an indexed profile. The other formats may repeat a function, so they are
// merged first.
#include "instr/instr.h"
#include "instr/single.h"
#include "profile/view.h"

// What is kept of a record that has counts. Its values follow them.
struct kept {
	struct pm_shape shape;
	size_t value_count;
	uint64_t counts[];
};

struct filling {
	struct pm_view *view;
	struct pm_instr_single single;
	bool wants_sensitive;
	struct filling_lane {
		_Alignas(PM_CACHE_LINE)
			PM_VEC(uint64_t) md5s; // of the functions in the view's lane
	} * lanes;
};

// The view's state is a set of these: what the values refer to. Few functions are among them.
struct target {
	uint64_t md5;
	struct pm_str name; // empty if the file lacks it
};

static struct pm_error *add_value(const struct pm_set *targets, enum pm_value_kind kind,
				  const struct pm_value *value, struct pm_details *details)
{
	struct pm_detail detail = {
		{value->value}, .count = value->count, .depth = 1, .type = PM_DETAIL_VALUE};
	const struct target *found =
		kind == PM_MEMOP_SIZE ? NULL : pm_set_find(targets, value->value, NULL, NULL);
	if (kind == PM_MEMOP_SIZE) {
		pm_put_number(&details->label, "size ", value->value);
	} else if (found->name.len) {
		detail.name = found->name;
	} else {
		pm_put(&details->label, "[unknown]");
	}
	return pm_add_detail(details, detail);
}

static struct pm_error *add_sites(const struct pm_set *targets, const struct kept *kept,
				  struct pm_details *details)
{
	static const char *const titles[PM_VALUE_KINDS] = {"indirect call ", "memory operation ",
							   "vtable load "};
	const struct pm_value *value = (const void *)(kept->counts + kept->shape.counters);
	for (const struct pm_value *end = value + kept->value_count; value < end;) {
		enum pm_value_kind kind = pm_kind_of_site(kept->shape.sites, value->site);
		uint32_t site = value->site, number = site - pm_first_site(kept->shape.sites, kind);
		size_t place = details->list.len;
		pm_put(&details->label, titles[kind]);
		pm_put_decimal(&details->label, number);
		PM_TRY(pm_add_detail(details, (struct pm_detail){{pm_pack32(kind + 1, 0), number},
								 .type = PM_DETAIL_SITE}));
		for (; value < end && value->site == site; value++) {
			pm_accumulate(&details->list.at[place].count, value->count, 1);
			PM_TRY(add_value(targets, kind, value, details));
		}
		pm_sort_details(details, place + 1);
	}
	return NULL;
}

static struct pm_error *list_details(const struct pm_view *view, const void *source,
				     struct pm_details *details)
{
	const struct kept *kept = source;
	PM_TRY(PM_RESERVE(&details->list, kept->shape.counters));
	for (size_t i = 0; i < kept->shape.counters; i++)
		details->list.at[details->list.len++] =
			(struct pm_detail){{i}, .count = kept->counts[i]};
	return details->parts_only ? NULL : add_sites(view->state, kept, details);
}

static const struct kept *keep(struct pm_view *view, const struct pm_record *record)
{
	size_t value_count = view->request.depth == PM_VIEW_ALL ? record->value_count : 0;
	size_t counts_size = record->shape.counters * sizeof(uint64_t);
	size_t values_size = value_count * sizeof(struct pm_value);
	struct kept *kept =
		pm_arena_alloc(pm_view_arena(view), sizeof(*kept) + counts_size + values_size);
	if (!kept)
		return NULL;
	*kept = (struct kept){record->shape, value_count};
	void *values = mempcpy(kept->counts, record->counts, counts_size);
	if (values_size)
		memcpy(values, record->values, values_size);
	return kept;
}

static struct pm_error *note_targets(struct pm_view *view, const struct pm_record *record)
{
	for (size_t i = 0; i < record->value_count; i++) {
		const struct pm_value *value = &record->values[i];
		if (pm_kind_of_site(record->shape.sites, value->site) == PM_MEMOP_SIZE ||
		    pm_set_find(view->state, value->value, NULL, NULL))
			continue;
		struct target *target = PM_ARENA_ARRAY(pm_view_arena(view), struct target, 1);
		if (target)
			target->md5 = value->value;
		if (!target || !pm_set_insert(view->state, target, NULL, NULL))
			return &pm_no_memory;
	}
	return NULL;
}

static struct pm_error *add_record(const struct filling *filling, const struct pm_record *record)
{
	struct pm_view *view = filling->view;
	if (view->request.depth == PM_VIEW_ALL) {
		PM_TRY(PM_PUSH(&filling->lanes[pm_worker()].md5s, record->name_md5));
		PM_TRY(note_targets(view, record));
	}
	// A compiler refuses a record if either of these two differs.
	struct pm_view_function function = {
		record->name, .checksum = (pm_mix(record->hash) + record->shape.counters) ?: 1};
	unsigned __int128 sum = 0;
	for (size_t i = 0; !record->shape.is_marker && i < record->shape.counters; i++)
		sum += record->counts[i];
	function.count = (uint64_t)PM_MIN(sum, UINT64_MAX);
	function.entries = sum ? record->counts[0] : 0;
	if (sum && view->request.depth != PM_VIEW_COUNTS) {
		function.source = keep(view, record);
		if (!function.source)
			return &pm_no_memory;
	}
	return pm_view_add(view, function);
}

static struct pm_error *add_part(void *context, size_t part)
{
	const struct filling *filling = context;
	struct pm_batch *batch;
	PM_TRY(pm_single_read(&filling->single, part, &batch));
	for (size_t i = 0; i < batch->count; i++) {
		const struct pm_record *record = &batch->records[i];
		bool is_sensitive = filling->single.file->flags & PM_IR_LEVEL &&
				    record->hash & PM_HASH_CONTEXT_SENSITIVE;
		// A checkpoint repeats a record, without counts, for values that no compiler sees.
		bool is_repeat = i && record->name.at == record[-1].name.at &&
				 record->hash == record[-1].hash;
		if (is_sensitive == filling->wants_sensitive && !is_repeat)
			PM_TRY(add_record(filling, record));
	}
	return NULL;
}

static struct pm_error *name_targets(struct filling *filling)
{
	struct pm_view *view = filling->view;
	PM_EACH(vtable, &filling->single.file->vtable_names) {
		struct target *target = pm_set_find(view->state, (*vtable)->hash, NULL, NULL);
		if (target)
			PM_TRY(pm_arena_copy(pm_view_arena(view), pm_name_str(*vtable),
					     &target->name));
	}
	for (unsigned lane = 0; lane < pm_pool_threads(view->pool); lane++) {
		for (size_t i = 0; i < view->lanes[lane].functions.len; i++) {
			const struct pm_view_function *function =
				view->lanes[lane].functions.at[i].item;
			struct target *target = pm_set_find(
				view->state, filling->lanes[lane].md5s.at[i], NULL, NULL);
			if (target)
				target->name = function->name;
		}
	}
	return NULL;
}

static void destroy(void *state)
{
	pm_set_free(state);
}

// A local function is "file;symbol" or "file:symbol". An Objective-C method has colons of its own.
static struct pm_str symbol_of(struct pm_str name)
{
	const char *end_of_file = memrchr(name.at, ';', name.len);
	if (!end_of_file && !pm_str_ends(name, "]"))
		end_of_file = memrchr(name.at, ':', name.len);
	return end_of_file ? pm_str_from(name, (size_t)(end_of_file + 1 - name.at)) : name;
}

static struct pm_error *fill(struct filling *filling, const struct pm_view_input *input)
{
	struct pm_view *view = filling->view;
	PM_TRY(pm_single_load(&filling->single, view->pool, input->source, input->format));
	const struct pm_instr_file *file = filling->single.file;
	static const struct pm_topic topic = {"memprof-not-compared", NULL, PM_WARN};
	if (file->memprof_section)
		PM_TRY(pm_notify(
			view->ledger, (struct pm_notice){.topic = &topic},
			"left out the MemProf data; only `merge` and `show --memory` read it"));
	size_t metric;
	PM_TRY(PM_PUSH(&view->metrics, "counts"));
	if (file->flags & PM_CONTEXT_SENSITIVE)
		PM_TRY(PM_PUSH(&view->metrics, "cs-counts"));
	PM_TRY(pm_view_pick_metric(view, &metric));
	filling->wants_sensitive = metric;
	view->dialect = file->flags & (PM_IR_LEVEL | PM_ENTRY_FIRST | PM_LOOP_ENTRIES |
				       PM_BYTE_COVERAGE | PM_ENTRY_ONLY);
	view->has_entries = !(file->flags & PM_IR_LEVEL) || file->flags & PM_ENTRY_FIRST;
	view->state = PM_ARENA_ARRAY(pm_view_arena(view), struct pm_set, 1);
	if (!view->state)
		return &pm_no_memory;
	PM_TRY(pm_parallel(view->pool, file->parts, add_part, filling));
	return view->request.depth == PM_VIEW_ALL ? name_targets(filling) : NULL;
}

struct pm_error *pm_fill_instr_view(struct pm_view *view, const struct pm_view_input *input)
{
	view->part = "counter";
	view->has_checksums = true;
	view->symbol_of = symbol_of;
	view->list_details = list_details;
	view->destroy = destroy;
	unsigned threads = pm_pool_threads(view->pool);
	struct filling filling = {view, .lanes = pm_alloc_lines(threads, sizeof(*filling.lanes))};
	if (!filling.lanes)
		return &pm_no_memory;
	struct pm_error *error = fill(&filling, input);
	pm_single_close(&filling.single);
	for (unsigned i = 0; i < threads; i++)
		free(filling.lanes[i].md5s.at);
	free(filling.lanes);
	return error;
}
