#include "sample/single.h"

#include <inttypes.h>

struct pm_error *pm_sample_single_read(struct pm_sample_single *single,
				       struct pm_sample_profile *profile,
				       const struct pm_opened *file,
				       const struct pm_sample_read_options *options)
{
	struct pm_sample_input *input = &single->input;
	input->profile = profile;
	input->options = options;
	input->source = &file->source;
	input->weight = 1;
	PM_TRY(pm_error_in(file->path, pm_sample_read(input, file->format, false)));
	profile->traits = input->traits;
	PM_TRY(pm_sample_settle(profile, false));
	if (!input->has_summary)
		PM_TRY(pm_sample_summarize(profile, options->summary_ignores_contexts, NULL, 0,
					   &input->summary));
	single->functions = profile->functions;
	profile->functions = (pm_functions){0};
	return NULL;
}

void pm_sample_single_free(struct pm_sample_single *single)
{
	pm_sample_input_free(&single->input);
	free(single->functions.at);
}

struct pm_error *pm_sample_threshold(const struct pm_sample_single *single, uint64_t share,
				     uint64_t *ret)
{
	*ret = UINT64_MAX;
	if (!share)
		return NULL;
	PM_EACH(cutoff, &single->input.summary.cutoffs) {
		*ret = cutoff->least_count;
		if (cutoff->share >= share)
			return NULL;
	}
	return pm_fail(PM_UNSUPPORTED, "its summary has no cutoff of %" PRIu64 " or more", share);
}
