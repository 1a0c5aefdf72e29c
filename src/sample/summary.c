// Each line counts as a block, inlined or not.
#include "sample/passes.h"

struct tally {
	struct pm_sample_profile *profile;
	struct pm_summary *summaries; // one for each thread
};

static struct pm_error *tally_function(void *context, struct pm_sample_function *function)
{
	const struct tally *tally = context;
	struct pm_summary *summary = &tally->summaries[pm_worker()];
	struct pm_buf *counts = &pm_sample_worker(tally->profile)->sum;
	PM_TRY(PM_RESIZE(counts, function->size));
	uint64_t *start = (uint64_t *)counts->at, *end = start, head = 0, max;
	PM_EACH_BODY(top, pm_bodies_over(function->body, function->size)) {
		head = pm_add_saturating(head, top->head);
		for (const struct pm_body *body = top; body < pm_body_after(top);) {
			if (body != top && body->attributes & PM_DUPLICATED_INTO_BASE) {
				body = pm_body_after(body); // it is counted there
				continue;
			}
			for (size_t i = 0; i < body->count_len; i++) {
				*end = body->counts[i].count;
				end += pm_is_line(&body->counts[i]);
			}
			body = pm_callees(body).at;
		}
	}
	summary->functions++;
	summary->max_function_count = PM_MAX(summary->max_function_count, head);
	return pm_summary_add(summary, start, (size_t)(end - start), &max);
}

static struct pm_error *tally_list(struct pm_sample_profile *profile, const pm_functions *list,
				   struct pm_summary *ret)
{
	unsigned threads = pm_pool_threads(profile->pool);
	struct tally tally = {profile, pm_alloc_lines(threads, sizeof(*tally.summaries))};
	if (!tally.summaries)
		return &pm_no_memory;
	for (unsigned i = 0; i < threads; i++)
		tally.summaries[i].wants_cutoffs = true;
	struct pm_error *error = pm_sample_each(profile, list, tally_function, &tally);
	*ret = tally.summaries[0];
	for (unsigned i = 1; i < threads; i++) {
		error = error ?: pm_summary_merge(ret, &tally.summaries[i]);
		pm_summary_free(&tally.summaries[i]);
	}
	free(tally.summaries);
	return error;
}

// Contexts spread a function's counts thin, which would lower the thresholds.
static struct pm_error *tally_without_contexts(struct pm_sample_profile *profile,
					       struct pm_summary *ret)
{
	pm_functions merged = {0};
	PM_TRY(pm_sample_add_without_contexts(profile));
	struct pm_error *error =
		pm_sample_collect(profile, &merged) ?: tally_list(profile, &merged, ret);
	free(merged.at);
	return error;
}

struct pm_error *pm_sample_summarize(struct pm_sample_profile *profile, bool ignore_contexts,
				     const uint64_t *shares, size_t share_count,
				     struct pm_sample_summary *ret)
{
	PM_TRY(ignore_contexts && profile->traits & PM_HAS_CONTEXTS
		       ? tally_without_contexts(profile, &ret->totals)
		       : tally_list(profile, &profile->functions, &ret->totals));
	PM_TRY(PM_RESIZE(&ret->cutoffs, shares ? share_count : PM_DEFAULT_CUTOFFS));
	return pm_summary_cutoffs(&ret->totals, shares ? shares : pm_default_cutoffs,
				  ret->cutoffs.len, ret->cutoffs.at);
}

void pm_sample_summary_free(struct pm_sample_summary *summary)
{
	pm_summary_free(&summary->totals);
	free(summary->cutoffs.at);
}
