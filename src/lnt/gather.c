#include "lnt/gather.h"

struct pm_error *pm_gatherer_init(struct pm_gatherer *gatherer, struct pm_pool *pool,
				  struct pm_ledger *ledger, const struct pm_perf_options *options)
{
	*gatherer = (struct pm_gatherer){pool, ledger, options};
	gatherer->counts.event = options->event;
	gatherer->counts.is_lenient = options->is_lenient;
	struct pm_places *files = &gatherer->places.files;
	gatherer->places.kallsyms = options->kallsyms;
	files->root = options->symfs ?: getenv("LNT_BINARY_CACHE_ROOT") ?: "";
	files->cache = options->buildid_dir ?: getenv("PERF_BUILDID_DIR");
	const char *home = getenv("HOME");
	if (!files->cache && home) {
		pm_printf(&gatherer->home_cache, "%s/.debug%c", home, '\0');
		files->cache = gatherer->home_cache.at;
	}
	return pm_buf_check(&gatherer->home_cache);
}

struct pm_error *pm_gather(struct pm_gatherer *gatherer, struct pm_input *input,
			   const struct pm_source *source)
{
	if (pm_is_recording(source->head)) {
		PM_TRY(pm_perf_add(&gatherer->counts, gatherer->pool, gatherer->ledger, input,
				   source));
		gatherer->has_recordings = true;
		return NULL;
	}
	if (!pm_is_lnt_v1(source->head) && !pm_is_lnt_v2(source->head))
		return pm_fail(PM_UNRECOGNIZED, PM_PERF_UNRECOGNIZED);
	if (gatherer->options->event)
		return pm_fail(PM_INCOMPATIBLE,
			       "--event is for recordings; this is an LNT profile");
	struct pm_lnt_profile profile = {0};
	struct pm_error *error = pm_lnt_read(&profile, source)
					 ?: pm_lnt_sum_add(&gatherer->sum, &profile, input->weight);
	input->version = profile.version;
	pm_lnt_free(&profile);
	return error;
}

// Of a sum, whose names end in a NUL.
static void cut(struct pm_lnt_profile *profile, struct pm_annotation *job)
{
	size_t kept = 0;
	PM_EACH(function, &profile->functions) {
		if (pm_lnt_heat(function) <= job->min_percent &&
		    !pm_is_asked_for(job, function->name))
			continue;
		if (pm_filter_keeps(job->filter, function->name.at))
			profile->functions.at[kept++] = *function;
		else
			job->filtered++;
	}
	profile->functions.len = kept;
}

static struct pm_error *finish_sum(struct pm_gatherer *gatherer, struct pm_annotation *job,
				   struct pm_lnt_profile *ret)
{
	struct pm_lnt_sum *sum = &gatherer->sum;
	if (gatherer->has_recordings) {
		struct pm_lnt_profile recorded = {0};
		struct pm_annotation unfiltered = *job;
		unfiltered.filter = &(struct pm_filter){0};
		unfiltered.others = sum;
		struct pm_error *error = pm_annotate(&unfiltered, &gatherer->counts, &recorded)
						 ?: pm_lnt_sum_add(sum, &recorded, 1);
		pm_lnt_free(&recorded);
		PM_TRY(error);
	}
	if (sum->inputs == 1 && !gatherer->options->min_percent.is_given)
		job->min_percent = -1;
	PM_TRY(pm_lnt_sum_finish(sum, ret));
	cut(ret, job);
	return NULL;
}

struct pm_error *pm_gatherer_finish(struct pm_gatherer *gatherer, struct pm_lnt_request request,
				    struct pm_lnt_profile *ret)
{
	static const struct pm_filter keep_all;
	const struct pm_min_percent *least = &gatherer->options->min_percent;
	struct pm_annotation job = {
		gatherer->pool,
		gatherer->ledger,
		&gatherer->places,
		request.filter ?: &keep_all,
		request.depth,
		least->is_given ? least->value : PM_LNT_MIN_PERCENT,
		pm_lnt_bare_name(pm_str(request.asked_for ?: ""), &(struct pm_str){0})};
	PM_TRY(gatherer->sum.inputs ? finish_sum(gatherer, &job, ret)
				    : pm_annotate(&job, &gatherer->counts, ret));
	PM_TRY(pm_filter_notify(job.filter, gatherer->ledger, job.filtered,
				job.filtered + ret->functions.len));
	return pm_lnt_put_in_order(ret);
}

void pm_gatherer_free(struct pm_gatherer *gatherer)
{
	free(gatherer->home_cache.at);
	pm_perf_counts_free(&gatherer->counts);
	pm_lnt_sum_free(&gatherer->sum);
}
