#include "convert/conversion.h"

#include "bolt/bolt.h"

struct pm_error *pm_conversion_start(struct pm_conversion *conversion,
				     const struct pm_merge_job *job, struct pm_gatherer *gatherer)
{
	const struct pm_perf_kind_options *options = job->options;
	conversion->job = *job;
	conversion->job.options = NULL;
	conversion->text_format = &pm_format_fdata;
	if (options->to == PM_TO_SAMPLE) {
		conversion->sample_options =
			options->sample ? *options->sample : pm_sample_merge_defaults;
		conversion->job.options = &conversion->sample_options;
		conversion->text_format = &pm_format_sample_text;
	}
	struct pm_activity *activity = &conversion->activity;
	activity->pool = job->pool;
	activity->ledger = job->ledger;
	gatherer->counts.subject = &activity->subject;
	return pm_activity_open(activity, options->binary, &gatherer->places.files);
}

// The text stands in for the first input, to which the kind's notices then refer.
static struct pm_error *fold_text(const struct pm_conversion *conversion, void *state,
				  struct pm_str text)
{
	const struct pm_format *format = conversion->text_format;
	struct pm_input *input = conversion->job.ledger->inputs.at, real = *input;
	struct pm_source source;
	pm_source_from_memory(&source, text);
	input->weight = 1;
	struct pm_error *error =
		text.len ? format->kind->fold(state, input, &source, format) : NULL;
	*input = real;
	return pm_error_in(conversion->activity.subject.path, error);
}

struct pm_error *pm_conversion_write(struct pm_conversion *conversion,
				     const struct pm_gatherer *gatherer, struct pm_output *output)
{
	const struct pm_kind *kind = conversion->text_format->kind;
	struct pm_activity *activity = &conversion->activity;
	PM_TRY(pm_activity_take(activity, &gatherer->counts));
	conversion->sample_options.read.is_flow_sensitive |= pm_is_flow_sensitive(activity);
	struct pm_buf text = {0};
	void *state = NULL;
	struct pm_error *error =
		kind == &pm_kind_bolt
			? pm_put_as_fdata(&text, activity)
			: pm_put_as_sample_text(&text, activity, &gatherer->places.files);
	error = error ?: kind->create(&conversion->job, &state)
		      ?: fold_text(conversion, state, pm_buf_str(&text))
		      ?: kind->write(state, output);
	if (state)
		kind->destroy(state);
	free(text.at);
	return error;
}

void pm_conversion_free(struct pm_conversion *conversion)
{
	pm_activity_free(&conversion->activity);
}
