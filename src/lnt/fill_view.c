// The neutral view of a recording or an LNT profile. Percentages are turned back into counts.
#include "base/simd.h"
#include "lnt/gather.h"
#include "profile/view.h"

#include <inttypes.h>

// Of an event without a total, whose counts are then percentages.
enum { PERCENT_PLACES = 4, PERCENT_TOTAL = 1000000 };

struct state {
	struct pm_lnt_profile profile;
	size_t event;
	long double total;
};

static void destroy(void *state)
{
	pm_lnt_free(&((struct state *)state)->profile);
	free(state);
}

static uint64_t to_count(long double count)
{
	return count > 0 ? (uint64_t)PM_MIN(count + 0.5L, UINT64_MAX) : 0;
}

// NULL if the event missed the function.
static const struct pm_lnt_share *share_of(const struct state *state,
					   const struct pm_lnt_function *function)
{
	for (size_t i = 0; i < function->share_count; i++) {
		if (function->shares[i].event == state->event)
			return &function->shares[i];
	}
	return NULL;
}

// The same for two builds of a function that has only moved.
static uint64_t hash_code(const struct pm_lnt_function *function)
{
	uint64_t hash = 0;
	for (size_t i = 0; i < function->row_count; i++) {
		const struct pm_lnt_row *row = &function->rows[i];
		if (pm_str_equal(row->text, pm_str(PM_LNT_NO_CODE)))
			return 0;
		struct pm_str text = pm_str_trim(row->text), mnemonic = {text.at, 0};
		while (mnemonic.len < text.len && !pm_is_space(text.at[mnemonic.len]))
			mnemonic.len++;
		hash = pm_mix(hash + pm_hash(mnemonic) + row->address - function->rows->address);
	}
	return hash;
}

static struct pm_error *list_details(const struct pm_view *view, const void *source,
				     struct pm_details *details)
{
	const struct state *state = view->state;
	const struct pm_lnt_function *function = source;
	const struct pm_lnt_share *share = share_of(state, function);
	uint64_t code = hash_code(function);
	for (size_t i = 0; i < function->row_count; i++) {
		const struct pm_lnt_row *row = &function->rows[i];
		double percent = share ? function->cells[i * function->share_count +
							 (size_t)(share - function->shares)] *
						 share->percent
				       : 0;
		pm_printf(&details->label, "%" PRIx64, row->address);
		PM_TRY(pm_add_detail(details, (struct pm_detail){{code, code ? i : row->address},
								 pm_str_trim(row->text),
								 .count = to_count(state->total *
										   percent / 10000),
								 .type = PM_DETAIL_INSTRUCTION}));
	}
	return NULL;
}

// Functions of one name are told apart as "f [a.c]" or "f #2", but only if several have samples.
static struct pm_str symbol_of(struct pm_str name)
{
	return pm_lnt_bare_name(name, &(struct pm_str){0});
}

static struct pm_str stem_of(struct pm_str name)
{
	return pm_without_lto_suffix(symbol_of(name));
}

// Time comes first, where it was recorded.
static struct pm_error *pick_event(struct pm_view *view, struct state *state)
{
	const struct pm_lnt_event *events = state->profile.events.at;
	const char *usual = NULL;
	PM_EACH(event, &state->profile.events) {
		struct pm_str name;
		PM_TRY(pm_arena_copy(pm_view_arena(view), event->name, &name));
		PM_TRY(PM_PUSH(&view->metrics, name.at));
		if (!usual && (pm_str_starts(name, "cycles") || pm_str_starts(name, "cpu-c")))
			usual = name.at;
	}
	if (!view->metrics.len)
		return pm_view_only_metric(view, "samples");
	view->request.metric = view->request.metric ?: usual;
	PM_TRY(pm_view_pick_metric(view, &state->event));
	state->total = events[state->event].total;
	if (state->total <= 0) {
		state->total = PERCENT_TOTAL;
		view->places = PERCENT_PLACES;
	}
	return NULL;
}

// What no function accounts for is listed as one, so that shares are those of the whole.
static struct pm_error *add_functions(struct pm_view *view, const struct state *state)
{
	const double rounding = 1e-3; // ProfileV2 keeps percentages as floats
	double left = 100;
	PM_EACH(function, &state->profile.functions) {
		const struct pm_lnt_share *share = share_of(state, function);
		double percent = share ? share->percent : 0;
		left -= percent;
		PM_TRY(pm_view_add(view,
				   (struct pm_view_function){
					   function->name, to_count(state->total * percent / 100),
					   .source = function->row_count ? function : NULL}));
	}
	if (left < rounding || !state->total)
		return NULL;
	return pm_view_add(view, (struct pm_view_function){pm_str("[other]"),
							   to_count(state->total * left / 100)});
}

struct pm_error *pm_fill_perf_view(struct pm_view *view, const struct pm_view_input *input)
{
	struct state *state = view->state = pm_alloc_lines(1, sizeof(*state));
	if (!state)
		return &pm_no_memory;
	view->destroy = destroy;
	view->has_code = true;
	view->symbol_of = symbol_of;
	view->stem_of = stem_of;
	view->list_details = list_details;

	bool wants_code = view->request.depth == PM_VIEW_ALL && !view->request.asked_for;
	struct pm_lnt_request request = {wants_code ? PM_LNT_CODE : PM_LNT_SHARES,
					 .asked_for = view->request.asked_for};
	struct pm_gatherer gatherer;
	struct pm_error *error =
		pm_gatherer_init(&gatherer, view->pool, view->ledger, input->options)
			?: pm_gather(&gatherer, view->ledger->inputs.at, input->source)
			?: pm_gatherer_finish(&gatherer, request, &state->profile);
	pm_gatherer_free(&gatherer);
	return error ?: pick_event(view, state) ?: add_functions(view, state);
}
