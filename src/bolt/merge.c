// The kind's part in a merge. To show a profile is to merge it alone and print the result.
#include "bolt/fdata.h"
#include "bolt/show.h"
#include "bolt/yaml_profile.h"

static struct pm_error *create(const struct pm_merge_job *job, void **ret_state)
{
	if (job->encoding != PM_ENCODING_DEFAULT && job->encoding != PM_ENCODING_TEXT)
		return pm_fail(PM_USAGE, "unknown format is specified: BOLT profiles are text");
	struct pm_bolt_profile *profile;
	struct pm_error *error = pm_bolt_create(job, &profile);
	*ret_state = profile;
	return error;
}

static struct pm_error *fold(void *state, struct pm_input *input, const struct pm_source *source,
			     const struct pm_format *format)
{
	return (format == &pm_format_bolt_yaml ? pm_fold_yaml : pm_fold_fdata)(state, input,
									       source);
}

// A file that lacks its no_lbr line is full of malformed records, but they are not the cause. So
// a mismatch is all that is reported.
static struct pm_error *check(void *state)
{
	const struct pm_bolt_profile *profile = state;
	struct pm_error *error = pm_check_traits(&profile->traits);
	PM_EACH(input, &profile->job->ledger->inputs) {
		if (error && input->error && input->error->code == PM_MALFORMED) {
			pm_error_free(input->error);
			input->error = NULL;
			input->status = PM_UNREAD;
		}
	}
	return error;
}

static struct pm_error *finish(struct pm_bolt_profile *profile)
{
	struct pm_ledger *ledger = profile->job->ledger;
	if (profile->changed_input != UINT64_MAX)
		return pm_fail(PM_MALFORMED,
			       "%s: it passed its check, but then could not be read to the end; "
			       "merge again when nothing is writing to it",
			       ledger->inputs.at[profile->changed_input].path);
	PM_TRY(pm_warn_of_traits(&profile->traits, ledger));
	if (pm_bolt_is_yaml(profile)) {
		ledger->format = pm_format_bolt_yaml.name;
		ledger->version = 1;
		return pm_finish_yaml(profile);
	}
	ledger->format = pm_format_fdata.name;
	return pm_bolt_select(profile, &profile->fdata, pm_put_place_name);
}

static struct pm_error *finish_and_write(void *state, struct pm_output *output)
{
	struct pm_bolt_profile *profile = state;
	const struct pm_bolt_merge_options *options = profile->job->options;
	PM_TRY(finish(profile));
	if (options && options->listing != PM_LIST_NONE)
		PM_TRY(pm_list_bolt_functions(profile, options->listing, options->list));
	if (!pm_bolt_is_yaml(profile))
		return pm_write_fdata(profile, output);
	return options && options->omit_yaml ? NULL : pm_write_yaml(profile, output);
}

static void destroy(void *state)
{
	pm_bolt_destroy(state);
}

static struct pm_error *show(const struct pm_show_job *job, struct pm_output *output)
{
	if (job->common->format == PM_SHOW_YAML)
		return pm_fail(PM_USAGE, "%s: BOLT profiles are shown as text or JSON", job->path);
	struct pm_merge_job merge = {job->pool, job->ledger, .fails_with_any_input = true};
	struct pm_bolt_profile *profile;
	struct pm_error *error = pm_bolt_create(&merge, &profile);
	if (!error)
		error = pm_error_in(job->path,
				    fold(profile, job->ledger->inputs.at, job->source, job->format)
					    ?: finish(profile));
	if (!error)
		error = pm_print_bolt(profile, job->common, output);
	pm_bolt_destroy(profile);
	return error;
}

const struct pm_kind pm_kind_bolt = {
	.id = PM_KIND_BOLT,
	.name = "bolt",
	.unrecognized = "not a BOLT profile",
	.text_format = &pm_format_fdata,
	.create = create,
	.fold = fold,
	.check = check,
	.write = finish_and_write,
	.destroy = destroy,
	.show = show,
};
