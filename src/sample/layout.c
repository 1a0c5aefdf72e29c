// Transformations that regroup functions: each adds the list to the table under other contexts.
#include "sample/passes.h"

static struct pm_error *add_without_context(void *context, struct pm_sample_function *function)
{
	return pm_sample_add(context, (struct pm_context){0}, pm_body_alone(function->body), false);
}

struct pm_error *pm_sample_add_without_contexts(struct pm_sample_profile *profile)
{
	return pm_sample_each(profile, &profile->functions, add_without_context, profile);
}

struct trimming {
	struct pm_sample_profile *profile;
	uint64_t threshold;
	const struct pm_sample_merge_options *options;
};

// A cold context has no say in the attributes or checksum of what it is merged into.
static const uint32_t cold_rank = UINT32_MAX;

static struct pm_error *add_trimmed(void *context, struct pm_sample_function *function)
{
	const struct trimming *trimming = context;
	struct pm_context kept = pm_context_of(function);
	if (function->body->total < trimming->threshold) {
		if (!trimming->options->merge_cold)
			return NULL;
		kept.depth = PM_MIN(kept.depth, trimming->options->cold_frames);
		kept.frames += function->depth - kept.depth;
		function->body->attributes = 0;
		function->body->first = cold_rank;
	}
	return pm_sample_add(trimming->profile, kept, pm_body_alone(function->body), false);
}

struct pm_error *pm_sample_trim(struct pm_sample_profile *profile, uint64_t threshold,
				const struct pm_sample_merge_options *options)
{
	struct trimming trimming = {profile, threshold, options};
	pm_functions *list = &profile->functions;
	PM_TRY(pm_sample_each(profile, list, add_trimmed, &trimming));
	PM_TRY(pm_sample_settle(profile, false));
	while (options->trim_cold && list->len && list->at[list->len - 1]->body->total < threshold)
		list->len--;
	return NULL;
}

// Each callee becomes a call, whose count stands in the caller's total for the callee's own.
static struct pm_error *build_outlined(struct pm_builder *builder, const struct pm_body *body,
				       uint32_t rank)
{
	struct pm_body header = {.total = body->total,
				 .checksum = body->checksum,
				 .name = body->name,
				 .attributes = body->attributes,
				 .first = rank};
	PM_TRY(pm_build_start(builder));
	PM_TRY(pm_build_open(builder, &header));
	PM_EACH_SITE(site, body)
		PM_TRY(pm_build_copy_site(builder, body, site));
	PM_EACH_BODY(callee, pm_callees(body)) {
		uint64_t calls = pm_body_entry_estimate(callee);
		PM_TRY(pm_build_site(builder, PM_KEY_LINE | callee->place, calls));
		PM_TRY(pm_build_target(builder, callee->name, calls));
		uint64_t *total = &pm_build_current(builder)->total;
		*total -= PM_MIN(*total, callee->total);
		builder->overflowed |= pm_accumulate(total, calls, 1);
	}
	return NULL;
}

// A function's own attributes win, and else those that it has within the hottest caller.
static struct pm_error *add_outlined(void *context, struct pm_sample_function *function)
{
	struct pm_sample_profile *profile = context;
	PM_EACH_NESTED(body, pm_body_alone(function->body)) {
		PM_TRY(build_outlined(&pm_sample_worker(profile)->builder, body,
				      body == function->body ? 0 : function->index + 1));
		PM_TRY(pm_sample_add_built(profile, (struct pm_context){0}));
	}
	return NULL;
}

static struct pm_error *flatten_callees(struct pm_sample_profile *profile)
{
	for (size_t i = 0; i < profile->functions.len; i++)
		profile->functions.at[i]->index = (uint32_t)i;
	PM_TRY(pm_sample_each(profile, &profile->functions, add_outlined, profile));
	PM_TRY(pm_sample_settle(profile, false));
	PM_EACH(function, &profile->functions)
		(*function)->body->head = pm_body_entry_estimate((*function)->body);
	return NULL;
}

struct pm_error *pm_sample_flatten(struct pm_sample_profile *profile)
{
	if (!(profile->traits & PM_HAS_CONTEXTS))
		return flatten_callees(profile);
	PM_EACH(function, &profile->functions)
		(*function)->body->attributes = 0; // they spoke of the context
	PM_TRY(pm_sample_add_without_contexts(profile));
	profile->traits &= ~PM_HAS_CONTEXTS;
	return pm_sample_settle(profile, true);
}
