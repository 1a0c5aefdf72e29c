#include "stats/stats.h"
#include "cli/merging.h"
#include "cli/perf_options.h"
#include "cli/stats_lnt.h"
#include "merge/search.h"
#include "stats/lit.h"
#include "stats/suite.h"

enum { DEFAULT_TOPN = 10 };

struct stats_flags {
	struct pm_merge_flags merge; // first, so that its hook can find the rest
	struct pm_stats_options options;
	bool per_test;
	const char *into;
	struct pm_lnt_report_flags lnt;

	struct pm_suite suite;
	struct pm_lit_results results;
};

#define AT(field) offsetof(struct stats_flags, field)

// clang-format off
static const struct pm_option table[] = {
	{"format", PM_OPTION_CHOICE, AT(options.style), "json|table|csv",
	 "The form of the output (default: json)"},
	{"key", PM_OPTION_TEXT, AT(merge.options.function), "REGEX", "Keep only these keys"},
	{"no-key", PM_OPTION_TEXT, AT(merge.options.no_function), "REGEX", "Leave these out"},
	{"top", PM_OPTION_TEXT, AT(options.top_key), "KEY",
	 "List the files that contribute most to this key"},
	{"topn", PM_OPTION_NUMBER, AT(options.topn), "N", "How many of them (default: 10)"},
	{"per-test", PM_OPTION_FLAG, AT(per_test), NULL,
	 "A sum for each .test file, as lit's results"},
	{"into", PM_OPTION_TEXT, AT(into), "FILE",
	 "Add those to lit's results; in place, unless -o is given"},
	{0},
};
// clang-format on

static struct pm_error *refuse_if(bool condition, const char *message)
{
	return condition ? pm_fail(PM_USAGE, "%s", message) : NULL;
}

static struct pm_error *check_lnt(const struct stats_flags *flags)
{
	const struct pm_merge_options *options = &flags->merge.options;
	if (!flags->lnt.is_wanted)
		return refuse_if(pm_has_lnt_report_options(&flags->lnt),
				 "the options for LNT reports and recordings need --to lnt-report");
	PM_TRY(refuse_if(flags->per_test || flags->into || flags->options.top_key ||
				 flags->options.style != PM_STATS_JSON,
			 "--to lnt-report takes the results of lit as its input, and does not go "
			 "with --per-test, --into, --top or --format"));
	return refuse_if(options->no_function && !options->function,
			 "with --to lnt-report, --no-key needs --key");
}

static struct pm_error *check(const struct stats_flags *flags, const pm_arguments *operands)
{
	const struct pm_merge_flags *merge = &flags->merge;
	bool has_filter = merge->options.function || merge->options.no_function;
	PM_TRY(refuse_if(!operands->len && !merge->lists.len,
			 "no folder or file is given. See profmill stats --help"));
	PM_TRY(check_lnt(flags));
	PM_TRY(refuse_if(flags->options.topn && !flags->options.top_key, "--topn needs --top"));
	PM_TRY(refuse_if(flags->options.top_key && (has_filter || flags->per_test),
			 "--top does not go with --key, --no-key or --per-test"));
	PM_TRY(refuse_if(flags->into && !flags->per_test, "--into needs --per-test"));
	PM_TRY(refuse_if(flags->into && flags->options.style != PM_STATS_JSON,
			 "--into writes only JSON"));
	return refuse_if(flags->per_test && (operands->len != 1 || merge->lists.len),
			 "--per-test takes one build folder");
}

static struct pm_error *note_test(void *suite, const char *path)
{
	return pm_suite_add_test(suite, path);
}

static struct pm_error *sum_all(struct pm_merge_flags *merge, struct pm_ledger *ledger,
				struct pm_output *output)
{
	PM_TRY(refuse_if(!ledger->inputs.len,
			 "found no .stats files; clang writes them with -save-stats=obj"));
	return pm_merge(&merge->options, ledger, output);
}

static struct pm_error *sum_per_test(struct pm_merge_flags *merge, struct pm_ledger *ledger,
				     struct pm_output *output)
{
	struct stats_flags *flags = (struct stats_flags *)merge;
	PM_TRY(refuse_if(!flags->suite.tests.len, "found no .test files"));
	flags->options.suite = &flags->suite;
	if (flags->into) {
		PM_TRY(pm_read_lit_results(&flags->results, flags->into, NULL));
		flags->options.into = &flags->results;
	}
	return pm_merge(&merge->options, ledger, output);
}

static struct pm_error *make_lnt_report(struct pm_merge_flags *merge, struct pm_ledger *ledger,
					struct pm_output *output)
{
	return pm_make_lnt_report(&((struct stats_flags *)merge)->lnt, &merge->options, ledger,
				  output);
}

static int run(struct stats_flags *flags, const pm_arguments *operands)
{
	struct pm_merge_flags *merge = &flags->merge;
	struct pm_search search = {".stats",
				   (unsigned)PM_MIN(merge->options.threads, PM_MAX_THREADS)};
	struct pm_error *error = check(flags, operands);
	if (!error && flags->per_test) {
		error = pm_suite_init(&flags->suite, operands->at[0]);
		search.other_suffix = PM_TEST_SUFFIX;
		search.note = note_test;
		search.context = &flags->suite;
	}
	if (error)
		return pm_conclude(error);
	if (!flags->options.topn)
		flags->options.topn = DEFAULT_TOPN;
	if (!merge->output)
		merge->output = flags->into ? flags->into : "-";
	merge->options.kinds = PM_KIND_BIT(PM_KIND_STATS);
	merge->options.kind_options[PM_KIND_STATS] = &flags->options;
	merge->search = flags->lnt.is_wanted ? NULL : &search;
	merge->perform = flags->lnt.is_wanted ? make_lnt_report
			 : flags->per_test    ? sum_per_test
					      : sum_all;
	return pm_run_merge(merge, operands);
}

int pm_stats_command(const struct pm_invocation *invocation)
{
	struct stats_flags flags = {.merge = {.options = PM_MERGE_DEFAULTS}};
	const struct pm_option_group groups[] = {
		{"Options", table, &flags},
		{"Inputs and output", pm_run_table, &flags.merge},
		{"LNT reports", pm_lnt_report_table, &flags.lnt},
		{"Their perf recordings", pm_perf_table, &flags.lnt.perf},
		{0},
	};
	struct pm_command_line line = {.usage = "stats [OPTION]... DIRECTORY|FILE...",
				       .about = "Adds up the .stats files that clang "
						"-save-stats=obj leaves in a build tree.",
				       .groups = groups};
	int status;
	if (pm_start_command(invocation, &line, &status))
		status = run(&flags, &line.operands);
	pm_command_line_free(&line);
	pm_lnt_report_flags_free(&flags.lnt);
	pm_suite_free(&flags.suite);
	pm_lit_results_free(&flags.results);
	return status;
}
