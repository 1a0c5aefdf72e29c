#include "bolt/view.h"

#include "bolt/fdata.h"
#include "bolt/yaml_profile.h"

// An fdata function has up to four places, and may be known only as the target of calls.
struct source {
	struct pm_str name;
	const struct pm_name *with_rows; // or NULL
	uint64_t entries;
};

static struct pm_error *name_of_place(struct pm_bolt_view *view, const struct pm_name *place,
				      struct pm_str *ret)
{
	*ret = pm_str_from(pm_name_str(place), 2);
	if (!memchr(ret->at, '\\', ret->len))
		return NULL;
	view->scratch.len = 0;
	pm_put_place_name(&view->scratch, pm_name_str(place));
	PM_TRY(pm_buf_check(&view->scratch));
	const struct pm_name *copy = pm_new_name(&view->arena, 0, pm_buf_str(&view->scratch));
	if (!copy)
		return &pm_no_memory;
	*ret = pm_name_str(copy);
	return NULL;
}

static struct pm_error *add_source(struct pm_bolt_view *view, struct source source)
{
	struct source *copy = PM_ARENA_ARRAY(&view->arena, struct source, 1);
	if (!copy)
		return &pm_no_memory;
	*copy = source;
	return PM_PUSH(&view->sources, (struct pm_keyed){.item = copy});
}

// As in BOLT, each branch to the start of a function is an entry.
static struct pm_error *list_entries(const struct pm_name *place, pm_row_list *ret)
{
	struct pm_rows *rows = pm_rows_of(place);
	const struct pm_row *row = pm_first_row(rows), *end = row + rows->len;
	for (; row < end && !pm_place_is_memory(place->text); row++) {
		uint64_t target = row->key[PM_FDATA_TARGET];
		if (target && !row->key[PM_FDATA_TARGET_OFFSET])
			PM_TRY(PM_PUSH(
				ret,
				(struct pm_keyed){target, .number = row->counts[PM_FDATA_COUNT]}));
	}
	return NULL;
}

static struct pm_error *add_fdata_sources(struct pm_bolt_view *view)
{
	pm_row_list *entries = &view->rows;
	PM_EACH(element, &view->profile->functions) {
		struct source source = {.with_rows = element->item};
		PM_TRY(name_of_place(view, source.with_rows, &source.name));
		PM_TRY(add_source(view, source));
		PM_TRY(list_entries(source.with_rows, entries));
	}
	PM_TRY(pm_sort_keys(entries->at, entries->len));
	for (size_t i = 0; i < entries->len;) {
		const struct pm_name *target = pm_name_in(entries->at[i].key);
		struct source source = {0};
		for (; i < entries->len && pm_name_in(entries->at[i].key) == target; i++)
			source.entries = pm_add_saturating(source.entries, entries->at[i].number);
		if (!pm_place_is_symbol(target->text))
			continue;
		PM_TRY(name_of_place(view, target, &source.name));
		PM_TRY(add_source(view, source));
	}
	return NULL;
}

static struct pm_error *add_yaml_sources(struct pm_bolt_view *view)
{
	PM_EACH(element, &view->profile->functions) {
		const struct pm_name *function = element->item;
		PM_TRY(add_source(view, (struct source){pm_name_str(function), function,
							pm_function_row(function)->counts[0]}));
	}
	return NULL;
}

static int compare_ids(const void *id, const void *function)
{
	return PM_COMPARE(*(const uint64_t *)id, ((const struct pm_keyed *)function)->key);
}

// All but the target. Returns whether the row is a record.
static bool read_yaml_row(const struct pm_row *row, struct pm_bolt_record *ret)
{
	*ret = (struct pm_bolt_record){PM_BOLT_SUCCESSOR, pm_block_of(row), row->key[1],
				       {"", 0},		  row->counts[0],   row->counts[1]};
	if (pm_sort_of(row) == PM_ROW_CALL) {
		ret->type = PM_BOLT_CALL;
		ret->to = pm_high32(row->key[1]);
		return true;
	}
	if (pm_sort_of(row) == PM_ROW_BLOCK) {
		*ret = (struct pm_bolt_record){
			PM_BOLT_BLOCK, ret->from, 0, {"", 0}, row->counts[1]};
		return ret->count;
	}
	return pm_sort_of(row) == PM_ROW_SUCCESSOR;
}

static bool read_row(const struct pm_bolt_view *view, const struct pm_name *name,
		     const struct pm_row *row, struct pm_bolt_record *ret)
{
	if (view->tally == &view->profile->yaml)
		return read_yaml_row(row, ret);
	*ret = (struct pm_bolt_record){pm_place_is_memory(name->text) ? PM_BOLT_MEMORY
				       : row->key[PM_FDATA_TARGET]    ? PM_BOLT_BRANCH
								      : PM_BOLT_SAMPLE,
				       row->key[PM_FDATA_OFFSET],
				       row->key[PM_FDATA_TARGET_OFFSET],
				       {"", 0},
				       row->counts[PM_FDATA_COUNT],
				       row->counts[PM_FDATA_MISPREDICTIONS]};
	return true;
}

static struct pm_error *find_target(struct pm_bolt_view *view, const struct pm_row *row,
				    struct pm_bolt_record *record)
{
	if (record->type == PM_BOLT_BRANCH || record->type == PM_BOLT_MEMORY)
		return name_of_place(view, pm_name_in(row->key[PM_FDATA_TARGET]), &record->target);
	if (record->type != PM_BOLT_CALL)
		return NULL;
	const pm_tally_names *functions = &view->profile->functions;
	uint64_t id = pm_low32(row->key[1]); // 0 is no function
	const struct pm_keyed *callee =
		bsearch(&id, functions->at, functions->len, sizeof(*functions->at), compare_ids);
	if (id && callee)
		record->target = pm_name_str(callee->item);
	return NULL;
}

static void add_rows(const struct pm_bolt_view *view, const struct pm_name *name,
		     struct pm_bolt_function *function)
{
	struct pm_rows *rows = pm_rows_of(name);
	const char *row = pm_first_row(rows);
	for (size_t i = 0; i < rows->len; i++, row += view->tally->width) {
		struct pm_bolt_record record;
		if (!read_row(view, name, (const struct pm_row *)row, &record))
			continue;
		function->records++;
		bool is_memory = record.type == PM_BOLT_MEMORY;
		pm_accumulate(is_memory ? &function->memory_accesses : &function->count,
			      record.count, 1);
		pm_accumulate(&function->mispredictions, record.mispredictions, 1);
		if (record.type == PM_BOLT_BRANCH || record.type == PM_BOLT_SUCCESSOR)
			pm_accumulate(&function->branches, record.count, 1);
	}
}

static struct pm_str name_of_source(const void *source)
{
	return ((const struct source *)source)->name;
}

struct pm_error *pm_bolt_view_init(struct pm_bolt_view *view, const struct pm_bolt_profile *profile)
{
	bool is_yaml = pm_bolt_is_yaml(profile);
	view->profile = profile;
	view->tally = is_yaml ? &profile->yaml : &profile->fdata;
	PM_TRY(is_yaml ? add_yaml_sources(view) : add_fdata_sources(view));
	PM_TRY(pm_sort_texts(view->sources.at, view->sources.len, name_of_source));
	for (size_t i = 0; i < view->sources.len;) {
		struct pm_bolt_function function = {name_of_source(view->sources.at[i].item),
						    .first_source = i};
		for (; i < view->sources.len; i++, function.source_count++) {
			const struct source *source = view->sources.at[i].item;
			if (!pm_str_equal(source->name, function.name))
				break;
			pm_accumulate(&function.entries, source->entries, 1);
			if (source->with_rows)
				add_rows(view, source->with_rows, &function);
		}
		PM_TRY(PM_PUSH(&view->functions, function));
	}
	return NULL;
}

void pm_bolt_view_free(struct pm_bolt_view *view)
{
	free(view->functions.at);
	free(view->sources.at);
	free(view->scratch.at);
	free(view->rows.at);
	pm_arena_free(&view->arena);
}

struct pm_error *pm_bolt_each_record(struct pm_bolt_view *view,
				     const struct pm_bolt_function *function,
				     pm_bolt_visitor *visit, void *context)
{
	pm_row_order *order =
		view->tally == &view->profile->yaml ? pm_compare_yaml_rows : pm_compare_fdata_rows;
	for (size_t i = 0; i < function->source_count; i++) {
		const struct source *source = view->sources.at[function->first_source + i].item;
		if (!source->with_rows)
			continue;
		PM_TRY(pm_tally_sort(view->tally, source->with_rows, order, &view->rows));
		PM_EACH(element, &view->rows) {
			struct pm_bolt_record record;
			if (!read_row(view, source->with_rows, element->item, &record))
				continue;
			PM_TRY(find_target(view, element->item, &record));
			PM_TRY(visit(context, &record));
		}
	}
	return NULL;
}

struct pm_error *pm_bolt_rank(const struct pm_bolt_view *view, size_t field, bool ties_reversed,
			      pm_row_list *ret)
{
	size_t count = view->functions.len;
	PM_TRY(PM_RESIZE(ret, count));
	for (size_t i = 0; i < count; i++) {
		char *function = (char *)&view->functions.at[ties_reversed ? count - 1 - i : i];
		ret->at[i] = (struct pm_keyed){~pm_load64(function + field, PM_LITTLE), {function}};
	}
	return pm_sort_keys(ret->at, count);
}
