#include "convert/perf_kind.h"

#include "convert/conversion.h"
#include "lnt/print.h"
#include "lnt/v2.h"

const struct pm_format pm_format_perf_data = {"perf-data", &pm_kind_perf, pm_is_recording},
		       pm_format_lnt_v1 = {"lnt-v1", &pm_kind_perf, pm_is_lnt_v1},
		       pm_format_lnt_v2 = {"lnt-v2", &pm_kind_perf, pm_is_lnt_v2};

static const struct pm_perf_kind_options defaults;

struct merge {
	const struct pm_merge_job *job;
	struct pm_gatherer gatherer;
	struct pm_conversion conversion; // if the gatherer has a subject
};

static struct pm_error *check_target(const struct pm_perf_kind_options *options)
{
	if (options->to == PM_TO_LNT)
		return options->binary
			       ? pm_fail(PM_USAGE, "--binary-file needs --to=fdata or --to=sample")
			       : NULL;
	if (!options->binary)
		return pm_fail(PM_USAGE,
			       "--to needs --binary-file, the program that the profile is for");
	if (options->reading.min_percent.is_given || options->reading.kallsyms)
		return pm_fail(PM_USAGE, "--min-percent and --kallsyms are for LNT profiles");
	return NULL;
}

static struct pm_error *create(const struct pm_merge_job *job, void **ret_state)
{
	const struct pm_perf_kind_options *options = job->options ?: &defaults;
	struct merge *merge = *ret_state = pm_alloc_lines(1, sizeof(*merge));
	if (!merge)
		return &pm_no_memory;
	merge->job = job;
	PM_TRY(pm_gatherer_init(&merge->gatherer, job->pool, job->ledger, &options->reading));
	merge->gatherer.counts.is_lenient = !job->fails_with_any_input;
	PM_TRY(check_target(options));
	if (options->to != PM_TO_LNT)
		return pm_conversion_start(&merge->conversion, job, &merge->gatherer);
	if (job->encoding != PM_ENCODING_DEFAULT && job->encoding != PM_ENCODING_BINARY)
		return pm_fail(PM_USAGE, "unknown format is specified: an LNT profile is binary");
	return NULL;
}

static struct pm_error *fold(void *state, struct pm_input *input, const struct pm_source *source,
			     const struct pm_format *format)
{
	struct merge *merge = state;
	if (merge->gatherer.counts.subject && format != &pm_format_perf_data)
		return pm_fail(PM_INCOMPATIBLE,
			       "it is an LNT profile; only recordings can be converted");
	return pm_gather(&merge->gatherer, input, source);
}

static struct pm_error *finish_and_write(void *state, struct pm_output *output)
{
	struct merge *merge = state;
	const struct pm_merge_job *job = merge->job;
	PM_TRY(pm_check_replaces_no_recording(output));
	if (merge->gatherer.counts.subject)
		return pm_conversion_write(&merge->conversion, &merge->gatherer, output);
	PM_TRY(pm_output_check_binary(output));
	job->ledger->format = pm_format_lnt_v2.name;
	job->ledger->version = 2;
	struct pm_lnt_profile profile = {0};
	struct pm_buf file = {0};
	struct pm_error *error =
		pm_gatherer_finish(&merge->gatherer,
				   (struct pm_lnt_request){PM_LNT_CODE, job->filter}, &profile)
			?: pm_lnt_write_v2(&profile, job->pool, &file)
			?: pm_output_write(output, &file);
	pm_lnt_free(&profile);
	free(file.at);
	return error;
}

static void destroy(void *state)
{
	struct merge *merge = state;
	pm_conversion_free(&merge->conversion);
	pm_gatherer_free(&merge->gatherer);
	free(merge);
}

static struct pm_error *load_to_show(const struct pm_show_job *job, struct pm_gatherer *gatherer,
				     struct pm_lnt_profile *ret)
{
	const struct pm_perf_kind_options *options = job->options ?: &defaults;
	const struct pm_show_options *common = job->common;
	struct pm_lnt_request request = {common->all_functions ? PM_LNT_CODE : PM_LNT_SHARES};
	if (!common->all_functions && common->function && common->function[0])
		request.asked_for = common->function;
	PM_TRY(pm_gatherer_init(gatherer, job->pool, job->ledger, &options->reading));
	PM_TRY(pm_error_in(job->path, pm_gather(gatherer, job->ledger->inputs.at, job->source)));
	return pm_gatherer_finish(gatherer, request, ret);
}

static struct pm_error *show(const struct pm_show_job *job, struct pm_output *output)
{
	if (job->common->format == PM_SHOW_YAML || job->common->detailed_summary)
		return pm_fail(PM_USAGE, "%s: %s is not supported for recordings and LNT profiles",
			       job->path,
			       job->common->detailed_summary ? "--detailed-summary"
							     : "YAML output");
	struct pm_gatherer gatherer;
	struct pm_lnt_profile profile = {0};
	struct pm_error *error = load_to_show(job, &gatherer, &profile)
					 ?: pm_lnt_show(&profile, job->common, output);
	pm_lnt_free(&profile);
	pm_gatherer_free(&gatherer);
	return error;
}

const struct pm_kind pm_kind_perf = {
	.id = PM_KIND_PERF,
	.name = "perf",
	.unrecognized = PM_PERF_UNRECOGNIZED,
	.reads_other_files = true,
	.create = create,
	.fold = fold,
	.write = finish_and_write,
	.destroy = destroy,
	.show = show,
};
