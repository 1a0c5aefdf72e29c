// The neutral view of a sample profile. A function's count includes what is inlined into it, and
// all its contexts.
#include "profile/view.h"
#include "sample/input.h"

// A function's source: its contexts, each under a hash of its frames.
struct contexts {
	struct pm_keyed *at;
	size_t len;
};

struct state {
	struct pm_sample_profile *profile;
	pm_keyed_list by_name;
};

// The second word of a key orders what shares a place, callees as pm_name_order() does.
enum { KEY_LINE, KEY_VTABLES };

static uint64_t callee_key(const struct pm_name *name)
{
	uint64_t md5;
	return pm_parse_md5_name(pm_name_str(name), &md5) ? md5 : UINT64_MAX;
}

static void destroy(void *context)
{
	struct state *state = context;
	free(state->by_name.at);
	pm_sample_destroy(state->profile);
}

struct lister {
	struct pm_details *details;
	const char *place_name;
};

static struct pm_error *add_at(const struct lister *lister, uint64_t place, const char *remark,
			       struct pm_detail detail)
{
	struct pm_details *details = lister->details;
	if (!details->parts_only) {
		pm_put(&details->label, lister->place_name);
		pm_put_place(&details->label, place);
		pm_put(&details->label, remark);
	}
	return pm_add_detail(details, detail);
}

// Keys of places lie above those of callers.
static uint64_t place_key(uint64_t place)
{
	return PM_KEY_LINE | place;
}

static struct pm_error *add_site(const struct lister *lister, const struct pm_body *body,
				 const struct pm_count *site, uint32_t depth)
{
	struct pm_details *details = lister->details;
	bool is_line = pm_is_line(site);
	uint64_t place = pm_count_place(site);
	size_t first = details->list.len;
	PM_TRY(add_at(lister, place, is_line ? "" : " vtables",
		      (struct pm_detail){{place_key(place), is_line ? KEY_LINE : KEY_VTABLES},
					 .count = site->count,
					 .depth = depth,
					 .type = is_line ? PM_DETAIL_LINE : PM_DETAIL_SITE}));
	if (details->parts_only)
		return NULL;
	PM_EACH_TARGET(target, site, body) {
		pm_put(&details->label, is_line ? "calls" : "");
		pm_accumulate(&details->list.at[first].count, target->count, !is_line);
		PM_TRY(pm_add_detail(details,
				     (struct pm_detail){.name = pm_name_str(pm_target_name(target)),
							.count = target->count,
							.depth = depth + 1,
							.type = PM_DETAIL_VALUE}));
	}
	pm_sort_details(details, first + 1);
	return NULL;
}

// Lines, vtable sites and callees, by place. It recurses at most PM_MAX_NESTING deep.
static struct pm_error *add_body(const struct lister *lister, const struct pm_body *body,
				 uint32_t depth)
{
	const struct pm_count *line = body->counts, *end = pm_counts_end(body);
	const struct pm_count *lines_end = pm_body_vtables(body), *vtables = lines_end;
	const struct pm_body *callee = pm_callees(body).at;
	for (;;) {
		uint64_t line_place = line < lines_end ? pm_count_place(line) : UINT64_MAX;
		uint64_t vtables_place = vtables < end ? pm_count_place(vtables) : UINT64_MAX;
		const struct pm_count **site = line_place <= vtables_place ? &line : &vtables;
		uint64_t site_place = PM_MIN(line_place, vtables_place);
		if (callee < pm_callees(body).end && callee->place < site_place) {
			PM_TRY(add_at(lister, callee->place, "",
				      (struct pm_detail){
					      {place_key(callee->place), callee_key(callee->name)},
					      pm_name_str(callee->name),
					      .count = callee->total,
					      .depth = depth,
					      .type = PM_DETAIL_INLINED}));
			PM_TRY(add_body(lister, callee, depth + 1));
			callee = pm_body_after(callee);
		} else if (site_place != UINT64_MAX) {
			PM_TRY(add_site(lister, body, *site, depth));
			*site = pm_next_site(*site, end);
		} else {
			return NULL;
		}
	}
}

static struct pm_error *add_context(const struct lister *lister, const struct pm_keyed *context)
{
	const struct pm_sample_function *function = context->item;
	size_t callers = function->depth - 1U;
	pm_put(&lister->details->label, callers ? "called from" : "without a caller");
	PM_TRY(pm_add_detail(
		lister->details,
		(struct pm_detail){{context->key},
				   callers ? pm_name_str(function->frames[callers - 1].name)
					   : pm_str(""),
				   .count = function->body->total,
				   .type = PM_DETAIL_CONTEXT}));
	struct lister of_callers = {lister->details, "caller, at "};
	for (size_t i = 0; i < callers; i++)
		PM_TRY(add_at(&of_callers, function->frames[i].place, " of",
			      (struct pm_detail){{i},
						 pm_name_str(function->frames[i].name),
						 .depth = 1,
						 .type = PM_DETAIL_CALLER}));
	return add_body(lister, function->body, 1);
}

static struct pm_error *list_details(const struct pm_view *view, const void *source,
				     struct pm_details *details)
{
	unsigned traits = ((const struct state *)view->state)->profile->traits;
	const struct contexts *contexts = source;
	struct lister lister = {details, traits & PM_HAS_PROBES ? "probe " : "line +"};
	if (!(traits & PM_HAS_CONTEXTS))
		return add_body(&lister,
				((const struct pm_sample_function *)contexts->at->item)->body, 0);
	for (size_t i = 0; i < contexts->len; i++)
		PM_TRY(add_context(&lister, &contexts->at[i]));
	return NULL;
}

static int compare_keys(const void *left, const void *right)
{
	return PM_COMPARE(((const struct pm_keyed *)left)->key,
			  ((const struct pm_keyed *)right)->key);
}

// The contexts come hottest first, and the first checksum stands for all.
static struct pm_error *add_function(struct pm_view *view, struct contexts contexts)
{
	struct contexts *source = PM_ARENA_ARRAY(pm_view_arena(view), struct contexts, 1);
	if (!source)
		return &pm_no_memory;
	*source = contexts;
	const struct pm_name *name =
		((const struct pm_sample_function *)contexts.at->item)->body->name;
	struct pm_view_function sum = {pm_name_str(name), .source = source};
	PM_EACH(context, source) {
		const struct pm_sample_function *function = context->item;
		pm_accumulate(&sum.count, function->body->total, 1);
		pm_accumulate(&sum.entries, function->body->head, 1);
		sum.checksum = sum.checksum ?: function->body->checksum;
		context->key = 0;
		for (size_t i = 0; i < function->depth; i++)
			context->key =
				pm_mix(pm_mix(context->key + function->frames[i].name->hash) +
				       function->frames[i].place);
	}
	qsort(contexts.at, contexts.len, sizeof(*contexts.at), compare_keys);
	view->has_md5_names |= pm_name_is_md5(name);
	return pm_view_add(view, sum);
}

static struct pm_error *add_functions(struct pm_view *view, struct state *state)
{
	pm_keyed_list *list = &state->by_name;
	PM_EACH(function, &state->profile->functions)
		PM_TRY(PM_PUSH(list,
			       (struct pm_keyed){(uintptr_t)(*function)->body->name, {*function}}));
	PM_TRY(pm_sort_keys(list->at, list->len));
	for (size_t start = 0, end; start < list->len; start = end) {
		for (end = start; end < list->len && list->at[end].key == list->at[start].key;)
			end++;
		PM_TRY(add_function(view, (struct contexts){list->at + start, end - start}));
	}
	return NULL;
}

static struct pm_str symbol_of(struct pm_str name)
{
	return name;
}

struct pm_error *pm_fill_sample_view(struct pm_view *view, const struct pm_view_input *input)
{
	static const struct pm_sample_read_options reading = PM_SAMPLE_READ_DEFAULTS;
	struct state *state = view->state = PM_ARENA_ARRAY(pm_view_arena(view), struct state, 1);
	if (!state)
		return &pm_no_memory;
	view->destroy = destroy;
	PM_TRY(pm_view_only_metric(view, "samples"));
	PM_TRY(pm_sample_create(view->pool, view->ledger, &state->profile));
	struct pm_sample_input open = {state->profile, &reading, input->source, .weight = 1};
	struct pm_error *error =
		input->source->size ? pm_sample_read(&open, input->format, false) : NULL;
	unsigned traits = state->profile->traits = open.traits;
	pm_sample_input_free(&open);
	PM_TRY(error ?: pm_sample_settle_inputs(state->profile));

	static const char *const parts[2][2] = {{"line", "probe"},
						{"line in context", "probe in context"}};
	view->has_checksums = traits & PM_HAS_PROBES;
	view->part = parts[(traits & PM_HAS_CONTEXTS) != 0][view->has_checksums];
	view->dialect = traits & (PM_HAS_PROBES | PM_HAS_CONTEXTS);
	view->has_entries = view->has_stacks = true;
	view->symbol_of = symbol_of;
	view->list_details = list_details;
	return add_functions(view, state);
}
