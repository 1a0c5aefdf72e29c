#include "compare/diff.h"
#include "cli/comparing.h"

#include <unistd.h>

enum { DEFAULT_TOPN = 10 };
#define UNSET UINT64_MAX

static struct pm_error *parse_gate(const char *value, void *field)
{
	struct pm_gate *gate = field;
	gate->is_set = true;
	return pm_parse_percent(value, &gate->limit);
}

#define AT(field) offsetof(struct pm_diff_options, field)

// clang-format off
static const struct pm_option table[] = {
	{"format", PM_OPTION_CHOICE, AT(format), "text|json|csv|md",
	 "The form of the output (default: text)"},
	{"topn", PM_OPTION_NUMBER, AT(topn), "N",
	 "The length of each list; 0 for all (default: 10, but all in JSON and CSV)"},
	{"function", PM_OPTION_TEXT, AT(function), "TEXT",
	 "List only the functions so named, with their details"},
	{0},
}, gate_table[] = {
	{"min-overlap", PM_OPTION_CUSTOM, AT(gates[PM_MIN_OVERLAP]), "PERCENT",
	 "The profiles must overlap this much", .parse = parse_gate},
	{"max-stale", PM_OPTION_CUSTOM, AT(gates[PM_MAX_STALE]), "PERCENT",
	 "Stale functions may hold this much of either total", .parse = parse_gate},
	{"max-total-drop", PM_OPTION_CUSTOM, AT(gates[PM_MAX_TOTAL_DROP]), "PERCENT",
	 "The total may fall this much", .parse = parse_gate},
	{0},
};
// clang-format on

static struct pm_error *write_diff(void *context, struct pm_comparison *comparison,
				   const struct pm_ledger *ledgers, struct pm_output *output)
{
	(void)ledgers;
	struct pm_diff_options *options = context;
	options->has_colour = options->format == PM_DIFF_TEXT && isatty(output->fd) &&
			      !*(getenv("NO_COLOR") ?: "") &&
			      strcmp(getenv("TERM") ?: "", "dumb") != 0;
	return pm_judge(comparison, options->gates) ?: pm_write_diff(comparison, options, output);
}

static int conclude_gates(const struct pm_gate *gates)
{
	int status = 0;
	for (int i = 0; i < PM_GATES; i++) {
		if (!gates[i].is_set || gates[i].holds)
			continue;
		struct pm_buf verdict = {0};
		pm_put_verdict(&verdict, gates, i);
		pm_say("%.*s", PM_STR_ARG(pm_buf_str(&verdict)));
		free(verdict.at);
		status = PM_EXIT_GATE_FAILED;
	}
	return status;
}

static int run(struct pm_compare_flags *flags, struct pm_diff_options *options,
	       const pm_arguments *operands)
{
	if (operands->len != PM_SIDES) {
		pm_conclude(pm_fail(PM_USAGE, "diff takes two profiles, the old and the new"));
		return PM_EXIT_COMPARE_ERROR;
	}
	if (options->topn == UNSET)
		options->topn = options->format == PM_DIFF_JSON || options->format == PM_DIFF_CSV
					? 0
					: DEFAULT_TOPN;
	flags->request.depth = options->function ? PM_VIEW_ALL : PM_VIEW_PARTS;
	flags->request.asked_for = options->function;
	return pm_run_comparison(flags, operands, write_diff, options)
		       ? conclude_gates(options->gates)
		       : PM_EXIT_COMPARE_ERROR;
}

int pm_diff_command(const struct pm_invocation *invocation)
{
	struct pm_compare_flags flags = {.output = "-"};
	struct pm_diff_options options = {.topn = UNSET};
	const struct pm_option_group groups[] = {
		{"Options", table, &options},
		{"Gates (exit status 1 if one fails, 2 on an error)", gate_table, &options},
		{"Inputs and output", pm_compare_table, &flags},
		{PM_COMPARE_PERF_TITLE, pm_perf_table, &flags.perf.reading, PM_PERF_ONLY},
		{0},
	};
	struct pm_command_line line = {
		.usage = "diff [OPTION]... OLD NEW",
		.about = "Ranks functions by the change in their share of the total. A directory "
			 "stands for the sum of its files.",
		.groups = groups};
	flags.line = &line;
	int status;
	if (pm_start_command(invocation, &line, &status))
		status = run(&flags, &options, &line.operands);
	else if (status)
		status = PM_EXIT_COMPARE_ERROR;
	pm_command_line_free(&line);
	return status;
}
