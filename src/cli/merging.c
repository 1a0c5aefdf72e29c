#include "cli/merging.h"

#include "cli/fit.h"
#include "cli/reshape.h"
#include "merge/inputs.h"
#include "merge/ledger_json.h"

#include <errno.h>
#include <inttypes.h>

static struct pm_error *parse_max_skipped(const char *value, void *field)
{
	struct pm_merge_options *options = field;
	options->max_skipped = UINT64_MAX; // the last one counts, of either form
	options->max_skipped_percent = 100;
	if (pm_parse_decimal(pm_str(value), &options->max_skipped))
		return NULL;
	char *end;
	double percent = options->max_skipped_percent = strtod(value, &end);
	if (end == value || strcmp(end, "%") != 0 || !(percent >= 0 && percent <= 100))
		return pm_fail(PM_USAGE, "'%s' is neither a whole number nor a percentage", value);
	return NULL;
}

#define AT(field) offsetof(struct pm_merge_flags, field)

// clang-format off
const struct pm_option pm_merge_table[] = {
	{"weighted-input", PM_OPTION_LIST, AT(weighted_inputs), "WEIGHT,PATH",
	 "An input whose counts are multiplied"},
	{"dump-input-file-list", PM_OPTION_FLAG, AT(dump_inputs), NULL,
	 "Print the expanded list of inputs, and stop"},
	{"instr", PM_OPTION_SELECT, AT(options.kinds), NULL,
	 "The inputs are instrumentation profiles", .selects = PM_KIND_BIT(PM_KIND_INSTR)},
	{"sample", PM_OPTION_SELECT, AT(options.kinds), NULL,
	 "The inputs are sample profiles", .selects = PM_KIND_BIT(PM_KIND_SAMPLE)},
	{"text", PM_OPTION_SELECT, AT(options.encoding), NULL,
	 "Write text", .selects = PM_ENCODING_TEXT},
	{"binary", PM_OPTION_SELECT, AT(options.encoding), NULL,
	 "Write the binary format", .selects = PM_ENCODING_BINARY},
	{"extbinary", PM_OPTION_SELECT, AT(options.encoding), NULL,
	 "Write the extensible binary format (default)", .selects = PM_ENCODING_EXTBINARY},
	{"gcc", PM_OPTION_SELECT, AT(options.encoding), NULL,
	 "Write GCC's format (sample profiles)", .selects = PM_ENCODING_GCC},
	{"function", PM_OPTION_TEXT, AT(options.function), "REGEX", "Keep only these functions"},
	{"no-function", PM_OPTION_TEXT, AT(options.no_function), "REGEX", "Leave these out"},
	{0},
};

const struct pm_option pm_run_table[] = {
	{"output", PM_OPTION_TEXT, AT(output), "FILE", "Where to write (default: -)", "o"},
	{"input-files", PM_OPTION_LIST, AT(lists), "FILE",
	 "A list of inputs, [WEIGHT,]PATH on each line", "f"},
	{"failure-mode", PM_OPTION_CHOICE, AT(options.failure_mode), "any|all|warn",
	 "Fail if any input is bad (default), if all are, or never"},
	{"max-skipped", PM_OPTION_CUSTOM, AT(options), "N[%]",
	 "Fail all the same if more inputs are bad", .parse = parse_max_skipped},
	{"report", PM_OPTION_TEXT, AT(report), "FILE", "Write what became of each input, as JSON"},
	{"num-threads", PM_OPTION_NUMBER, AT(options.threads), "N",
	 "Threads (default: the processors that it may use)", "j"},
	{0},
};
// clang-format on

struct pm_error *pm_list_inputs(const struct pm_merge_flags *flags, const pm_arguments *operands,
				struct pm_ledger *ledger)
{
	struct pm_input_list list;
	struct pm_error *error = NULL;
	pm_input_list_init(&list, ledger, flags->output, flags->report);
	list.search = flags->search;
	for (size_t i = 0; i < operands->len && !error; i++)
		error = pm_add_input(&list, operands->at[i], 1);
	for (size_t i = 0; i < flags->weighted_inputs.len && !error; i++)
		error = pm_add_weighted_input(&list, flags->weighted_inputs.at[i]);
	for (size_t i = 0; i < flags->lists.len && !error; i++)
		error = pm_add_listed_inputs(&list, flags->lists.at[i]);
	return pm_input_list_finish(&list, error);
}

static struct pm_error *dump_inputs(const struct pm_ledger *ledger)
{
	struct pm_buf text = {0};
	PM_EACH(input, &ledger->inputs)
		pm_printf(&text, "%" PRIu64 ",%s\n", input->weight, input->path);
	return pm_save("-", &text);
}

struct plain_merge {
	struct pm_merge_flags *flags;
	const pm_arguments *operands;
};

static struct pm_error *merge(void *context, struct pm_ledger *ledger)
{
	const struct plain_merge *plain = context;
	struct pm_merge_flags *flags = plain->flags;
	PM_TRY(pm_list_inputs(flags, plain->operands, ledger));
	if (flags->prepare)
		PM_TRY(flags->prepare(flags->prepare_context, flags, ledger));
	PM_TRY(pm_list_shares(flags, ledger));
	if (!ledger->inputs.len && !flags->perform)
		return pm_fail(PM_USAGE, "no input files specified. See %s merge -help",
			       program_invocation_short_name);
	if (flags->dump_inputs)
		return dump_inputs(ledger);
	if (flags->line) {
		const struct pm_kind *kind = pm_detect_kind(ledger, flags->options.kinds);
		flags->options.kinds = PM_KIND_BIT(kind->id); // so that it is not detected again
		ledger->kind = kind->name;
		PM_TRY(pm_check_fit(flags->line, kind));
	}
	struct pm_output output;
	struct pm_progress_line progress;
	PM_TRY(pm_output_open(&output, flags->output));
	pm_progress_start(&progress, &flags->options);
	struct pm_error *error = flags->perform ? flags->perform(flags, ledger, &output)
						: pm_merge(&flags->options, ledger, &output);
	pm_progress_end(&progress);
	return pm_output_close(&output, error);
}

static bool holds_profile(const char *path)
{
	if (!pm_identify_file(path).exists)
		return false;
	struct pm_source source;
	struct pm_error *error = pm_open_input(&(struct pm_input){.path = (char *)path}, &source);
	if (error) {
		pm_error_free(error);
		return false;
	}
	// Any JSON passes for statistics, an old report too.
	bool is_profile =
		pm_recognize(source.head, PM_ALL_KINDS) && !pm_is_ledger_json(source.head);
	pm_source_close(&source);
	return is_profile;
}

static struct pm_error *check_report(const struct pm_merge_flags *flags)
{
	if (pm_is_same_output(flags->report, flags->output))
		return pm_fail(PM_USAGE, "--report and --output are both '%s'", flags->report);
	if (holds_profile(flags->report))
		return pm_fail(PM_USAGE, "%s: --report would replace this profile", flags->report);
	return NULL;
}

// The report is opened first, so that a wrong path stops the merge before it replaces anything.
// It is written whether the merge succeeds or not.
int pm_merge_and_account(const struct pm_merge_flags *flags, pm_merge_work *work, void *context)
{
	struct pm_output report;
	if (flags->report) {
		struct pm_error *error =
			check_report(flags) ?: pm_output_open(&report, flags->report);
		if (error)
			return pm_conclude(error);
	}
	struct pm_ledger ledger = {0};
	struct pm_error *error = work(context, &ledger), *report_error = NULL;
	if (!error && flags->line)
		error = pm_warn_of_idle_options(flags->line, &ledger);
	if (flags->report) {
		struct pm_buf json = {0};
		pm_put_ledger_json(&json, &ledger, flags->output, error);
		report_error = pm_output_close(&report, pm_output_drain(&report, &json));
	}
	int status = pm_conclude(report_error);
	if (flags->dump_inputs && !error) // no input was read, so there is nothing to sum up
		pm_say_warnings(&ledger);
	else
		status |= pm_conclude_merge(&ledger, error);
	pm_ledger_free(&ledger);
	return status;
}

int pm_run_merge(struct pm_merge_flags *flags, const pm_arguments *operands)
{
	return pm_merge_and_account(flags, merge, &(struct plain_merge){flags, operands});
}
