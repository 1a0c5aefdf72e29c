// The neutral view of a BOLT profile.
#include "base/simd.h"
#include "bolt/fdata.h"
#include "bolt/view.h"
#include "bolt/yaml_profile.h"
#include "profile/view.h"

struct state {
	struct pm_merge_job job;
	struct pm_bolt_profile *profile;
	struct pm_bolt_view functions;
};

struct listing {
	const struct pm_bolt_function *function;
	struct pm_details *details;
};

static void destroy(void *context)
{
	struct state *state = context;
	pm_bolt_view_free(&state->functions);
	pm_bolt_destroy(state->profile);
}

static void put_offset(struct pm_buf *buf, uint64_t offset)
{
	pm_put_short_hex(buf, "+0x", offset, PM_LOWER_HEX);
}

static void put_block(struct pm_buf *buf, uint64_t block)
{
	pm_put_number(buf, "block ", block);
}

// The name of another function follows it.
static void put_label(struct pm_buf *buf, const struct pm_bolt_record *record, bool leaves)
{
	(record->type >= PM_BOLT_BLOCK ? put_block : put_offset)(buf, record->from);
	if (record->type == PM_BOLT_SUCCESSOR) {
		pm_put(buf, " -> ");
		put_block(buf, record->to);
	} else if (record->type == PM_BOLT_CALL) {
		put_offset(buf, record->to);
		pm_put(buf, leaves ? " calls" : " calls [unknown]");
	} else if (record->type == PM_BOLT_BRANCH || record->type == PM_BOLT_MEMORY) {
		pm_put(buf, record->type == PM_BOLT_BRANCH ? " ->" : " accesses");
		if (leaves && !record->to)
			return;
		pm_put_char(buf, ' ');
		put_offset(buf, record->to);
		pm_put(buf, leaves ? " in" : "");
	}
}

static struct pm_error *add_record(void *context, const struct pm_bolt_record *record)
{
	const struct listing *listing = context;
	struct pm_details *details = listing->details;
	struct pm_detail detail = {{record->from, record->to << 3 | record->type},
				   .count = record->count,
				   .mispredictions = record->mispredictions,
				   .type = record->type == PM_BOLT_MEMORY ? PM_DETAIL_VALUE
									  : PM_DETAIL_EDGE};
	if (record->target.len && (record->type == PM_BOLT_CALL ||
				   !pm_str_equal(record->target, listing->function->name)))
		PM_TRY(pm_arena_copy(&details->text, record->target, &detail.name));
	if (!details->parts_only)
		put_label(&details->label, record, detail.name.len);
	return pm_add_detail(details, detail);
}

static struct pm_error *list_details(const struct pm_view *view, const void *source,
				     struct pm_details *details)
{
	// A copy with scratch space of its own, which other threads leave alone.
	const struct pm_bolt_view *shared = &((const struct state *)view->state)->functions;
	struct pm_bolt_view own = {
		.profile = shared->profile, .tally = shared->tally, .sources = shared->sources};
	size_t first = details->list.len;
	struct pm_error *error =
		pm_bolt_each_record(&own, source, add_record, &(struct listing){source, details});
	own.sources.at = NULL;
	pm_bolt_view_free(&own);
	pm_sort_details(details, first);
	return error;
}

static struct pm_error *read_profile(struct state *state, const struct pm_view_input *input)
{
	PM_TRY(pm_bolt_create(&state->job, &state->profile));
	struct pm_bolt_profile *profile = state->profile;
	PM_TRY(pm_kind_bolt.fold(profile, state->job.ledger->inputs.at, input->source,
				 input->format));
	PM_TRY(pm_bolt_is_yaml(profile)
		       ? pm_finish_yaml(profile)
		       : pm_bolt_select(profile, &profile->fdata, pm_put_place_name));
	return pm_bolt_view_init(&state->functions, profile);
}

struct pm_error *pm_fill_bolt_view(struct pm_view *view, const struct pm_view_input *input)
{
	struct state *state = view->state = PM_ARENA_ARRAY(pm_view_arena(view), struct state, 1);
	if (!state)
		return &pm_no_memory;
	view->destroy = destroy;
	state->job = (struct pm_merge_job){view->pool, view->ledger, .fails_with_any_input = true};
	PM_TRY(read_profile(state, input));

	bool is_yaml = pm_bolt_is_yaml(state->profile);
	bool has_branches = !pm_trait_is(&state->profile->traits, PM_TRAIT_NO_LBR, PM_WITH);
	view->part = is_yaml ? "block edge" : has_branches ? "edge" : "address";
	view->dialect = 2U * is_yaml + has_branches;
	view->stem_of = pm_without_lto_suffix;
	view->has_entries = has_branches;
	view->has_checksums = is_yaml;
	view->symbol_of = pm_bolt_symbol_of;
	view->list_details = list_details;
	PM_TRY(pm_view_only_metric(view, "counts"));
	PM_EACH(function, &state->functions.functions) {
		uint64_t checksum = 0;
		if (is_yaml)
			checksum = pm_function_row(pm_name_find(&state->profile->yaml.names,
								pm_hash(function->name),
								function->name))
					   ->key[2];
		PM_TRY(pm_view_add(view, (struct pm_view_function){function->name, function->count,
								   function->entries, checksum,
								   function}));
	}
	return NULL;
}
