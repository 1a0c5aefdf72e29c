// `profmill lnt`, which stands in for `lnt profile`.
#include "base/linux.h"
#include "cli/cli.h"
#include "cli/perf_options.h"
#include "lnt/import.h"
#include "lnt/print.h"

#include <sys/stat.h>

struct lnt_job {
	struct pm_perf_options options;
	bool sorts_keys;
	int failure_mode; // enum pm_failure_mode
	const char *input, *second;
	struct pm_pool *pool;
	struct pm_ledger ledger;
	struct pm_lnt_profile profile;
	struct pm_buf result;
};

static struct pm_error *load(struct lnt_job *job, enum pm_lnt_depth depth)
{
	return pm_lnt_load(job->input, &job->options, depth, job->pool, &job->ledger,
			   &job->profile);
}

static struct pm_error *print(struct lnt_job *job)
{
	pm_put_char(&job->result, '\n');
	struct pm_buf text = job->result;
	job->result = (struct pm_buf){0};
	return pm_save("-", &text);
}

static struct pm_error *upgrade(struct lnt_job *job)
{
	struct pm_output output;
	PM_TRY(pm_output_open(&output, job->second));
	struct pm_error *error = pm_check_replaces_no_recording(&output) ?: pm_output_check_binary(&output)
					 ?: pm_lnt_import(job->input, &job->options, job->pool,
							  &job->ledger, &job->result)
					 ?: pm_output_write(&output, &job->result);
	return pm_output_close(&output, error);
}

static struct pm_error *get_version(struct lnt_job *job)
{
	PM_TRY(load(job, PM_LNT_TOTALS));
	pm_put_decimal(&job->result, job->profile.version);
	return print(job);
}

static struct pm_error *get_totals(struct lnt_job *job)
{
	PM_TRY(load(job, PM_LNT_TOTALS));
	pm_put_lnt_totals(&job->result, &job->profile);
	return print(job);
}

static struct pm_error *get_functions(struct lnt_job *job)
{
	PM_TRY(load(job, PM_LNT_CODE));
	if (job->sorts_keys)
		PM_TRY(pm_lnt_put_in_order(&job->profile));
	pm_put_lnt_functions(&job->result, &job->profile, job->sorts_keys);
	return print(job);
}

static struct pm_error *get_code(struct lnt_job *job)
{
	PM_TRY(load(job, PM_LNT_CODE));
	PM_EACH(function, &job->profile.functions) {
		if (pm_str_equal(function->name, pm_str(job->second))) {
			pm_put_lnt_code(&job->result, &job->profile, function);
			return print(job);
		}
	}
	return pm_fail(PM_USAGE, "%s: it has no function '%s'; getFunctions lists them", job->input,
		       job->second);
}

static const struct subcommand {
	const char *name, *operands;
	struct pm_error *(*run)(struct lnt_job *job);
} subcommands[] = {
	{"upgrade", "INPUT OUTPUT", upgrade},
	{"getVersion", "INPUT", get_version},
	{"getTopLevelCounters", "INPUT", get_totals},
	{"getFunctions", "INPUT", get_functions},
	{"getCodeForFunction", "INPUT FUNCTION", get_code},
};

static struct pm_error *choose(struct lnt_job *job, const pm_arguments *operands,
			       const struct subcommand **ret)
{
	const char *name = operands->len ? operands->at[0] : "";
	for (*ret = subcommands; *ret < subcommands + PM_COUNT(subcommands); ++*ret) {
		size_t wanted = strchr((*ret)->operands, ' ') ? 3 : 2;
		if (strcmp(name, (*ret)->name) != 0)
			continue;
		if (operands->len != wanted)
			return pm_fail(PM_USAGE, "lnt %s takes %s", name, (*ret)->operands);
		if (job->sorts_keys && (*ret)->run != get_functions)
			return pm_fail(PM_USAGE, "--sortkeys is for getFunctions");
		job->input = operands->at[1];
		job->second = operands->at[wanted - 1];
		return stat(job->input, &(struct stat){0})
			       ? pm_error_in(job->input, pm_fail_errno())
			       : NULL;
	}
	return pm_fail(PM_USAGE, "lnt has no subcommand '%s'. Try --help.", name);
}

enum { WRONG_ARGUMENTS = 2 }; // LNT's exit status for them

static int run(struct lnt_job *job, const pm_arguments *operands)
{
	const struct subcommand *subcommand;
	if (pm_conclude(choose(job, operands, &subcommand)))
		return WRONG_ARGUMENTS;
	job->options.is_lenient = job->failure_mode != PM_FAIL_IF_ANY;
	struct pm_error *error =
		pm_pool_create(PM_MIN(pm_usable_cpus(), PM_MAX_THREADS), &job->pool)
			?: subcommand->run(job);
	pm_pool_destroy(job->pool);
	pm_ledger_sort(&job->ledger);
	return pm_conclude_merge(&job->ledger, error);
}

#define AT(field) offsetof(struct lnt_job, field)

// clang-format off
static const struct pm_option table[] = {
	{"sortkeys", PM_OPTION_FLAG, AT(sorts_keys), NULL, "Sort the keys of getFunctions"},
	{"failure-mode", PM_OPTION_CHOICE, AT(failure_mode), "any|all|warn",
	 "Unless any, a recording that is cut short gives what it holds"},
	{0},
};
// clang-format on

int pm_lnt_command(const struct pm_invocation *invocation)
{
	struct lnt_job job = {0};
	const struct pm_option_group groups[] = {
		{"Options", table, &job},
		{PM_PERF_OPTIONS_TITLE, pm_perf_table, &job.options},
		{0},
	};
	struct pm_command_line line = {
		.usage = "lnt SUBCOMMAND [OPTION]... INPUT [OUTPUT|FUNCTION]",
		.about = "As `lnt profile`. INPUT is an LNT profile, or a recording X with X1, X2 "
			 "and so on.\n\n"
			 "  upgrade INPUT OUTPUT               Write ProfileV2\n"
			 "  getVersion INPUT                   Print 1 or 2\n"
			 "  getTopLevelCounters INPUT          Print the totals\n"
			 "  getFunctions INPUT                 Print each function's share\n"
			 "  getCodeForFunction INPUT FUNCTION  Print each instruction's share",
		.groups = groups};
	int status;
	if (pm_start_command(invocation, &line, &status))
		status = run(&job, &line.operands);
	else if (status)
		status = WRONG_ARGUMENTS;
	pm_command_line_free(&line);
	pm_ledger_free(&job.ledger);
	pm_lnt_free(&job.profile);
	free(job.result.at);
	return status;
}
