#include "cli/stats_lnt.h"

#include <sys/utsname.h>

static struct pm_error *parse_target(const char *value, void *field)
{
	*(bool *)field = strcmp(value, "lnt-report") == 0;
	return *(bool *)field ? NULL : pm_fail(PM_USAGE, "'%s' is not lnt-report", value);
}

static struct pm_error *parse_fact(const char *value, void *field)
{
	if (value[0] == '=' || !strchr(value, '='))
		return pm_fail(PM_USAGE, "'%s' is not of the form KEY=VALUE", value);
	return PM_PUSH((pm_lnt_facts *)field, value);
}

#define AT(field) offsetof(struct pm_lnt_report_flags, field)

// clang-format off
const struct pm_option pm_lnt_report_table[] = {
	{"to", PM_OPTION_CUSTOM, AT(is_wanted), "lnt-report",
	 "The input is lit's results; write an LNT report", .parse = parse_target},
	{"order", PM_OPTION_TEXT, AT(header.order), "REVISION", "By which LNT orders the runs"},
	{"machine", PM_OPTION_TEXT, AT(header.machine), "NAME", "Its name (default: this host's)"},
	{"machine-info", PM_OPTION_CUSTOM, AT(header.machine_facts), "KEY=VALUE",
	 "A fact about the machine", .parse = parse_fact},
	{"run-info", PM_OPTION_CUSTOM, AT(header.run_facts), "KEY=VALUE",
	 "A fact about the run", .parse = parse_fact},
	{0},
};
// clang-format on

bool pm_has_lnt_report_options(const struct pm_lnt_report_flags *flags)
{
	const struct pm_lnt_header *header = &flags->header;
	const struct pm_perf_options *perf = &flags->perf;
	return header->machine || header->order || header->machine_facts.len ||
	       header->run_facts.len || perf->min_percent.is_given || perf->symfs ||
	       perf->buildid_dir || perf->kallsyms || perf->event;
}

struct job {
	struct pm_lit_results results;
	struct pm_filter filter;
	struct pm_pool *pool;
	struct pm_lnt_report report;
};

static struct pm_error *run(struct job *job, const struct pm_merge_options *options,
			    struct pm_output *output)
{
	static const struct pm_topic no_order = {"no-order", NULL, PM_WARN};
	struct pm_ledger *ledger = job->report.ledger;
	struct pm_input *input = ledger->inputs.at;
	if (ledger->inputs.len != 1 || input->weight != 1)
		return pm_fail(PM_USAGE, "--to lnt-report takes one file, the results of lit -o");
	ledger->kind = input->format = "lit-results";
	ledger->format = "lnt-report";
	PM_TRY(pm_filter_init(&job->filter, options->function, options->no_function));
	PM_TRY(pm_read_lit_results(&job->results, input->path,
				   input->stream.at ? &input->stream : NULL));
	input->status = PM_MERGED;
	PM_TRY(pm_lnt_report_plan(&job->report));

	PM_TRY(pm_pool_create(pm_choose_threads(options, pm_kind_of(PM_KIND_PERF), ledger),
			      &job->pool));
	PM_TRY(pm_lnt_report_import(&job->report, job->pool));
	PM_TRY(pm_apply_failure_mode(options, ledger));
	if (!job->report.header->order)
		PM_TRY(pm_notify(ledger, (struct pm_notice){.topic = &no_order},
				 "a server with LNT's nts schema takes no report without --order"));
	return pm_lnt_report_write(&job->report, output);
}

struct pm_error *pm_make_lnt_report(struct pm_lnt_report_flags *flags,
				    const struct pm_merge_options *options,
				    struct pm_ledger *ledger, struct pm_output *output)
{
	struct utsname host;
	struct pm_lnt_header header = flags->header;
	if (!header.machine && uname(&host) != 0)
		return pm_fail_errno();
	header.machine = header.machine ?: host.nodename;
	flags->perf.is_lenient = options->failure_mode != PM_FAIL_IF_ANY;

	struct job job = {.report = {&job.results, ledger, &flags->perf, &job.filter, &header}};
	struct pm_error *error = run(&job, options, output);
	pm_lnt_report_free(&job.report);
	pm_pool_destroy(job.pool);
	pm_filter_free(&job.filter);
	pm_lit_results_free(&job.results);
	pm_ledger_sort(ledger);
	return error;
}

void pm_lnt_report_flags_free(struct pm_lnt_report_flags *flags)
{
	free(flags->header.machine_facts.at);
	free(flags->header.run_facts.at);
}
