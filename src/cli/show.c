#include "base/linux.h"
#include "cli/cli.h"
#include "cli/fit.h"
#include "cli/instr_options.h"
#include "cli/perf_options.h"
#include "cli/sample_options.h"
#include "instr/correlate.h"
#include "merge/inputs.h"

#include <sys/stat.h>

struct show_flags {
	struct pm_show_options options;
	pm_kind_set kinds;
	const char *output;
	const void *kind_options[PM_KIND_COUNT];
	const struct pm_command_line *line;
};

#define AT(field) offsetof(struct show_flags, field)

// clang-format off
static const struct pm_option table[] = {
	{"output", PM_OPTION_TEXT, AT(output), "FILE", "Where to write (default: -)", "o"},
	{"instr", PM_OPTION_SELECT, AT(kinds), NULL,
	 "It is an instrumentation profile", .selects = PM_KIND_BIT(PM_KIND_INSTR)},
	{"sample", PM_OPTION_SELECT, AT(kinds), NULL,
	 "It is a sample profile", .selects = PM_KIND_BIT(PM_KIND_SAMPLE)},
	{"all-functions", PM_OPTION_FLAG, AT(options.all_functions), NULL, "Show every function"},
	{"function", PM_OPTION_TEXT, AT(options.function), "TEXT", "Show the functions so named"},
	{"topn", PM_OPTION_NUMBER, AT(options.topn), "N", "List the N hottest functions"},
	{"detailed-summary", PM_OPTION_FLAG, AT(options.detailed_summary), NULL,
	 "Show how the counts are spread"},
	{"demangle", PM_OPTION_FLAG, AT(options.demangle), NULL, "Demangle C++ and Rust names"},
	{"show-format", PM_OPTION_CHOICE, AT(options.format), "text|json|yaml",
	 "The form of the output (default: text)"},
	{"json", PM_OPTION_SELECT, AT(options.format), NULL,
	 "The same as --show-format=json", .selects = PM_SHOW_JSON},
	{0},
};
// clang-format on

static struct pm_error *fail_same_file(const char *program)
{
	return pm_fail(PM_USAGE,
		       "%s show: Input file name cannot be the same as the output file name!",
		       program);
}

static struct pm_error *show_program(const struct show_flags *flags, struct pm_ledger *ledger)
{
	static const char *const used[] = {"debug-info",
					   "output",
					   "instr",
					   "show-format",
					   "detailed-summary",
					   "show-prof-sym-list",
					   "max-debug-info-correlation-warnings"};
	PM_TRY(pm_warn_of_all_but(flags->line, used, PM_COUNT(used), ledger));
	if (flags->line->operands.len)
		pm_say("warning: %s is not read: --debug-info shows the program instead",
		       flags->line->operands.at[0]);
	struct pm_show_job job = {.ledger = ledger,
				  .common = &flags->options,
				  .options = flags->kind_options[PM_KIND_INSTR]};
	struct pm_output output;
	PM_TRY(pm_output_open(&output, flags->output));
	struct pm_error *error =
		pm_pool_create(pm_usable_cpus(), &job.pool) ?: pm_show_probes(&job, &output);
	pm_pool_destroy(job.pool);
	return pm_output_close(&output, error);
}

static struct pm_error *show(const char *program, const struct show_flags *flags,
			     const pm_arguments *operands, struct pm_ledger *ledger)
{
	const struct pm_instr_show_options *instr = flags->kind_options[PM_KIND_INSTR];
	const char *debug_info = instr->correlation.debug_info;
	struct pm_file_id old_output = pm_identify_file(flags->output);
	if (pm_names_file(&old_output, debug_info) ||
	    pm_names_file(&old_output, instr->profiled_binary))
		return fail_same_file(program);
	if (debug_info)
		return show_program(flags, ledger);
	if (!operands->len)
		return pm_fail(PM_USAGE, "the positional argument '<profdata-file>' is required "
					 "unless '--debug-info' is provided");
	if (operands->len > 1)
		return pm_fail(PM_USAGE, "show takes one file; merge several first");
	const char *path = operands->at[0];
	if (strcmp(path, "-") != 0 && strcmp(path, flags->output) == 0)
		return fail_same_file(program);
	struct stat status;
	char *recording;
	PM_TRY(pm_recording_in_directory(path, &recording));
	bool is_recording = recording;
	free(recording);
	if (!is_recording && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return pm_fail(PM_USAGE, "%s: Is a directory", path);

	struct pm_input_list list;
	pm_input_list_init(&list, ledger, flags->output, NULL);
	PM_TRY(pm_input_list_finish(&list, pm_add_input(&list, path, 1)));
	if (list.output_is_named)
		return fail_same_file(program);
	const struct pm_kind *kind = pm_detect_kind(ledger, flags->kinds);
	ledger->kind = kind->name;
	PM_TRY(pm_check_fit(flags->line, kind));
	PM_TRY(pm_warn_of_idle_options(flags->line, ledger));
	if (flags->options.all_functions && flags->options.function && flags->options.function[0])
		pm_say("warning: -function argument ignored: showing all functions");

	struct pm_output output;
	PM_TRY(pm_output_open(&output, flags->output));
	return pm_output_close(
		&output, pm_show(ledger, kind, &flags->options, flags->kind_options, &output));
}

int pm_show_command(const struct pm_invocation *invocation)
{
	struct show_flags flags = {.kinds = invocation->kinds, .output = "-"};
	struct pm_instr_show_flags instr = {
		.options = {.hot_share = PM_HOT_SHARE, .correlation = PM_CORRELATION_DEFAULTS}};
	struct pm_perf_kind_options perf = {0};
	struct pm_sample_show_options sample = {.read = PM_SAMPLE_READ_DEFAULTS};
	const struct pm_option_group groups[] = {
		{"Options", table, &flags},
		{"Instrumentation profiles", pm_instr_show_table, &instr, PM_INSTR_ONLY},
		{"Sample profiles", pm_sample_show_table, &sample, PM_SAMPLE_ONLY},
		{"Reading sample profiles", pm_sample_read_table, &sample.read, PM_SAMPLE_ONLY},
		{PM_PERF_OPTIONS_TITLE, pm_perf_table, &perf.reading, PM_PERF_ONLY},
		{0},
	};
	struct pm_command_line line = {.usage = "show [OPTION]... FILE",
				       .about = "Prints what a profile holds. Its kind and format "
						"are told from its content.",
				       .groups = groups};
	int status;
	if (pm_start_command(invocation, &line, &status)) {
		struct pm_ledger ledger = {0};
		flags.line = &line;
		flags.kind_options[PM_KIND_INSTR] = pm_instr_show_options(&instr);
		flags.kind_options[PM_KIND_SAMPLE] = &sample;
		flags.kind_options[PM_KIND_PERF] = &perf;
		struct pm_error *error = show(invocation->program, &flags, &line.operands, &ledger);
		pm_ledger_sort(&ledger);
		pm_say_warnings(&ledger);
		status = pm_conclude(error);
		pm_ledger_free(&ledger);
	}
	pm_command_line_free(&line);
	free(instr.cutoffs.at);
	return status;
}
