// The neutral view, in a fixed order and with C strings.
#include "api/call.h"
#include "compare/load.h"

struct pm_profile {
	struct pm_profile_info info;
	struct pm_loaded loaded;
	struct pm_pool *pool;
	struct pm_profile_function *functions; // in the order of the view's
};

static struct pm_str name_of(const void *function)
{
	return ((const struct pm_view_function *)function)->name;
}

static int compare_namesakes(const void *left, const void *right)
{
	const struct pm_view_function *a = ((const struct pm_keyed *)left)->item,
				      *b = ((const struct pm_keyed *)right)->item;
	return PM_COMPARE(a->checksum, b->checksum) ?: PM_COMPARE(a->count, b->count);
}

static struct pm_error *sort_functions(struct pm_keyed *functions, size_t count)
{
	PM_TRY(pm_sort_texts(functions, count, name_of));
	for (size_t start = 0, end = 1; start < count; start = end++) {
		struct pm_str name = name_of(functions[start].item);
		while (end < count && pm_str_equal(name, name_of(functions[end].item)))
			end++;
		if (end - start > 1)
			qsort(functions + start, end - start, sizeof(*functions),
			      compare_namesakes);
	}
	return NULL;
}

static struct pm_error *list_functions(struct pm_profile *profile)
{
	struct pm_view *view = &profile->loaded.view;
	size_t count = view->functions.len;
	PM_TRY(sort_functions(view->functions.at, count));
	profile->functions = PM_ARENA_ARRAY(pm_view_arena(view), struct pm_profile_function, count);
	if (!profile->functions)
		return &pm_no_memory;
	for (size_t i = 0; i < count; i++) {
		const struct pm_view_function *function = view->functions.at[i].item;
		struct pm_str name;
		PM_TRY(pm_arena_copy(pm_view_arena(view), function->name, &name));
		profile->functions[i] = (struct pm_profile_function){
			name.at, function->count, function->entries, function->checksum};
	}
	profile->info =
		(struct pm_profile_info){view->kind->name, view->metric, count,
					 (uint64_t)PM_MIN(view->total, UINT64_MAX), view->places};
	return NULL;
}

static struct pm_error *load(struct pm_profile *profile, struct pm_call *call)
{
	PM_TRY(pm_pool_for(&call->ledger, 1, call->settings.threads, &profile->pool));
	// A checkpoint keeps everything.
	call->options.is_checkpoint =
		!call->settings.sparse && !call->settings.function && !call->settings.no_function;
	call->options.encoding = PM_ENCODING_DEFAULT;
	struct pm_view *view = &profile->loaded.view;
	*view = (struct pm_view){{call->settings.metric, PM_VIEW_ALL},
				 profile->pool,
				 .path = call->ledger.inputs.at->path};
	struct pm_error *error = pm_load(&profile->loaded, &call->ledger, &call->options);
	pm_pool_rest(profile->pool);
	view->ledger = NULL;
	view->path = NULL;
	return error ?: list_functions(profile);
}

struct pm_error *pm_profile_open(const struct pm_file *inputs, size_t count,
				 const struct pm_settings *settings, struct pm_profile **ret)
{
	struct pm_profile *profile = *ret = calloc(1, sizeof(*profile));
	if (!profile)
		return &pm_no_memory;
	struct pm_call call;
	struct pm_error *error = pm_call_end(
		&call, pm_call_begin(&call, inputs, count, settings, NULL) ?: load(profile, &call));
	if (error) {
		pm_profile_close(profile);
		*ret = NULL;
		return error;
	}
	pm_call_tell(&call, &profile->loaded.ledger);
	return NULL;
}

void pm_profile_close(struct pm_profile *profile)
{
	if (!profile)
		return;
	pm_loaded_free(&profile->loaded);
	pm_pool_destroy(profile->pool);
	free(profile);
}

const struct pm_profile_info *pm_profile_get_info(const struct pm_profile *profile)
{
	return &profile->info;
}

const struct pm_profile_function *pm_profile_get_function(const struct pm_profile *profile,
							  size_t index)
{
	return index < profile->info.functions ? &profile->functions[index] : NULL;
}

// The item's strings lie in `text`.
static struct pm_error *describe(const struct pm_detail *detail, struct pm_buf *text,
				 struct pm_profile_item *ret)
{
	text->len = 0;
	if (detail->type == PM_DETAIL_COUNTER && !detail->label.len)
		pm_put_decimal(text, detail->key[0]);
	pm_put_str(text, detail->label);
	pm_put_char(text, '\0');
	size_t name_at = text->len;
	pm_put_str(text, detail->name);
	pm_put_char(text, '\0');
	PM_TRY(pm_buf_check(text));
	*ret = (struct pm_profile_item){pm_detail_type_names[detail->type], text->at,
					text->at + name_at, detail->count, detail->depth};
	return NULL;
}

struct pm_error *pm_profile_visit(const struct pm_profile *profile, size_t index,
				  bool (*visit)(void *context, const struct pm_profile_item *item),
				  void *context)
{
	const struct pm_view *view = &profile->loaded.view;
	if (index >= profile->info.functions)
		return pm_fail(PM_USAGE, "there is no function %zu, of %zu", index,
			       profile->info.functions);
	const struct pm_view_function *function = view->functions.at[index].item;
	if (!function->source)
		return NULL;
	struct pm_details details = {0};
	struct pm_error *error = view->list_details(view, function->source, &details);
	for (size_t i = 0; i < details.list.len && !error; i++) {
		struct pm_profile_item item;
		error = describe(&details.list.at[i], &details.label, &item);
		if (!error && !visit(context, &item))
			break;
	}
	pm_details_free(&details);
	return error;
}
