#include "cli/side_files.h"

#include "cli/fit.h"
#include "cli/instr_options.h"
#include "merge/file_id.h"

static struct pm_error *parse_share(const char *value, void *field)
{
	char *end;
	float share = *(float *)field = strtof(value, &end);
	if (end == value || *end || !(share >= 0 && share <= 1))
		return pm_fail(PM_USAGE, "'%s' is not a number from 0 to 1", value);
	return NULL;
}

#define AT(field) offsetof(struct pm_side_files, field)

// clang-format off
const struct pm_option pm_remapping_table[] = {
	{"remapping-file", PM_OPTION_TEXT, AT(remapping_path), "FILE",
	 "Rename symbols, with OLD NEW on each line", "r"},
	{0},
};

const struct pm_option pm_supplement_table[] = {
	{"supplement-instr-with-sample", PM_OPTION_TEXT, AT(samples_path), "FILE",
	 "Warm up cold functions that are not cold in this sample profile"},
	{"zero-counter-threshold", PM_OPTION_CUSTOM, AT(supplement.zero_share), "SHARE",
	 "With more zero counters, mark them instead (default: 0.7)", .parse = parse_share},
	{"suppl-min-size-threshold", PM_OPTION_NUMBER, AT(supplement.min_counters), "N",
	 "Leave those with fewer counters alone (default: 10)"},
	{"instr-prof-cold-threshold", PM_OPTION_NUMBER, AT(supplement.cold_count), "N",
	 "Cold is up to this count (default: from the summary)"},
	{0},
};
// clang-format on

// Unlike an old profile, none of these is of any use as an output.
static struct pm_error *check_output(const struct pm_side_files *files, const char *output)
{
	const char *const paths[] = {files->remapping_path, files->samples_path,
				     files->sample->symbol_list};
	PM_TRY(pm_check_none_is_output(paths, PM_COUNT(paths), output));
	return pm_check_programs(files->instr, output);
}

struct pm_error *pm_open_side_files(void *context, struct pm_merge_flags *flags,
				    struct pm_ledger *ledger)
{
	struct pm_side_files *files = context;
	PM_TRY(check_output(files, flags->output));
	if (files->remapping_path && files->remapping_path[0]) {
		PM_TRY(pm_remapping_read(&files->remapping, files->remapping_path, ledger));
		flags->options.remapping = &files->remapping;
	}
	if (!files->samples_path || !files->samples_path[0])
		return NULL;
	files->supplement.read = &files->sample->read;
	files->supplement.samples = files->samples.files;
	files->instr->adjust = pm_supplement;
	files->instr->adjust_context = &files->supplement;
	return pm_open_operands(&files->samples, &(pm_arguments){&files->samples_path, 1},
				PM_SAMPLE_ONLY, flags->output);
}

void pm_close_side_files(struct pm_side_files *files)
{
	pm_remapping_free(&files->remapping);
	pm_close_operands(&files->samples, NULL);
}
