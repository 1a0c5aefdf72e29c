#include "cli/fit.h"
#include "cli/instr_options.h"
#include "cli/merging.h"
#include "cli/perf_options.h"
#include "cli/reshape.h"
#include "cli/sample_options.h"
#include "cli/side_files.h"

// What --to means for the rest of the command line.
static struct pm_error *choose_target(struct pm_merge_flags *flags,
				      struct pm_perf_kind_options *perf,
				      struct pm_option_group *groups)
{
	if (!pm_is_given(flags->line, "to"))
		return NULL;
	if (perf->to == PM_TO_PPROF || perf->to == PM_TO_FOLDED) {
		flags->perform = perf->to == PM_TO_PPROF ? pm_perform_pprof : pm_perform_folded;
		perf->to = PM_TO_LNT; // which is how recordings are added up
		return pm_check_fit_of_export(flags->line);
	}
	if (pm_is_given(flags->line, "instr") || pm_is_given(flags->line, "sample"))
		return pm_fail(PM_USAGE, "--to=lnt, fdata and sample convert perf recordings, but "
					 "--instr and --sample say that the inputs are none");
	flags->options.kinds = PM_PERF_ONLY;
	for (; perf->to == PM_TO_SAMPLE && groups->options; groups++)
		groups->kinds |= groups->kinds & PM_SAMPLE_ONLY ? PM_PERF_ONLY : 0;
	return NULL;
}

int pm_merge_command(const struct pm_invocation *invocation)
{
	struct pm_merge_flags flags = {.options = PM_MERGE_DEFAULTS, .output = "-"};
	struct pm_instr_merge_flags instr = {.options = PM_INSTR_MERGE_DEFAULTS};
	struct pm_sample_merge_options sample = pm_sample_merge_defaults;
	struct pm_perf_kind_options perf = {.sample = &sample};
	struct pm_side_files side = {
		.supplement = PM_SUPPLEMENT_DEFAULTS, .instr = &instr.options, .sample = &sample};
	struct pm_option_group groups[] = {
		{"Options", pm_merge_table, &flags},
		{"Inputs and output", pm_run_table, &flags},
		{"Shares", pm_share_table, &flags},
		{"Instrumentation profiles", pm_instr_merge_table, &instr, PM_INSTR_ONLY},
		{"Supplementing them", pm_supplement_table, &side, PM_INSTR_ONLY},
		{"Renaming", pm_remapping_table, &side, PM_INSTR_ONLY | PM_SAMPLE_ONLY},
		{"Sample profiles", pm_sample_merge_table, &sample, PM_SAMPLE_ONLY},
		{"Reading sample profiles", pm_sample_read_table, &sample.read, PM_SAMPLE_ONLY},
		{PM_PERF_OPTIONS_TITLE, pm_perf_table, &perf.reading, PM_PERF_ONLY},
		{"Converting", pm_conversion_table, &perf},
		{"Without effect", pm_idle_merge_table, &flags, PM_INSTR_ONLY | PM_SAMPLE_ONLY},
		{0},
	};
	struct pm_command_line line = {
		.usage = "merge [OPTION]... [FILE|DIRECTORY]...",
		.about = "Adds profiles up, or converts one. Their kind and format are told from "
			 "their content.",
		.groups = groups};
	flags.options.kinds = invocation->kinds;
	int status;
	if (pm_start_command(invocation, &line, &status)) {
		flags.options.kind_options[PM_KIND_INSTR] =
			pm_instr_merge_options(&instr, flags.options.encoding);
		flags.options.kind_options[PM_KIND_PERF] = &perf;
		flags.options.kind_options[PM_KIND_SAMPLE] = &sample;
		perf.binary = instr.options.correlation.binary_file;
		flags.prepare = pm_open_side_files;
		flags.prepare_context = &side;
		flags.line = &line;
		status = pm_conclude(choose_target(&flags, &perf, groups))
				 ?: pm_run_merge(&flags, &line.operands);
		pm_close_side_files(&side);
	}
	pm_command_line_free(&line);
	return status;
}
