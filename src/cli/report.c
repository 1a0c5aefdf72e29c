#include "report/report.h"
#include "cli/comparing.h"
#include "merge/file_id.h"
#include "merge/ledger_json.h"

#include <unistd.h>

struct report_flags {
	const char *ledger_paths[PM_SIDES];
	struct pm_buf ledgers[PM_SIDES];
};

#define AT(field) offsetof(struct report_flags, field)

// clang-format off
static const struct pm_option table[] = {
	{"ledger", PM_OPTION_TEXT, AT(ledger_paths[PM_OLD]), "FILE",
	 "What merge --report wrote when it made PROFILE"},
	{"other-ledger", PM_OPTION_TEXT, AT(ledger_paths[PM_NEW]), "FILE", "The same for OTHER"},
	{0},
};
// clang-format on

static struct pm_error *write_report(void *context, struct pm_comparison *comparison,
				     const struct pm_ledger *ledgers, struct pm_output *output)
{
	struct report_flags *flags = context;
	for (int side = 0; side < pm_side_count(comparison); side++) {
		if (!flags->ledger_paths[side] && ledgers[side].inputs.len > 1)
			pm_put_ledger_json(&flags->ledgers[side], &ledgers[side],
					   comparison->views[side]->path, NULL);
		PM_TRY(pm_buf_check(&flags->ledgers[side]));
	}
	return pm_write_report(comparison, flags->ledgers, output);
}

static struct pm_error *prepare(struct report_flags *flags, const pm_arguments *operands,
				const char *output)
{
	if (!operands->len || operands->len > PM_SIDES)
		return pm_fail(PM_USAGE, "report takes one profile, or an old and a new one");
	if (strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
		return pm_fail(PM_USAGE, "the page is for a browser; name its file with -o");
	if (flags->ledger_paths[PM_NEW] && operands->len < PM_SIDES)
		return pm_fail(PM_USAGE, "--other-ledger needs a second profile");
	PM_TRY(pm_check_none_is_output(flags->ledger_paths, PM_SIDES, output));
	for (int side = 0; side < PM_SIDES; side++) {
		const char *path = flags->ledger_paths[side];
		struct pm_buf *text = &flags->ledgers[side];
		if (path)
			PM_TRY(pm_error_in(path,
					   pm_read_stream(path, text)
						   ?: pm_check_ledger_json(pm_buf_str(text))));
	}
	return NULL;
}

int pm_report_command(const struct pm_invocation *invocation)
{
	struct pm_compare_flags flags = {
		.output = "-", .request.depth = PM_VIEW_ALL, .keeps_idle = true};
	struct report_flags own = {0};
	const struct pm_option_group groups[] = {
		{"Options", table, &own},
		{"Inputs and output", pm_compare_table, &flags},
		{PM_COMPARE_PERF_TITLE, pm_perf_table, &flags.perf.reading, PM_PERF_ONLY},
		{0},
	};
	struct pm_command_line line = {
		.usage = "report [OPTION]... PROFILE [OTHER] -o FILE.html",
		.about = "Writes one HTML page about a profile, or about two side by side. A "
			 "directory stands for the sum of its files.",
		.groups = groups};
	flags.line = &line;
	int status;
	if (pm_start_command(invocation, &line, &status))
		status = pm_conclude(prepare(&own, &line.operands, flags.output))
				 ?: !pm_run_comparison(&flags, &line.operands, write_report, &own);
	pm_command_line_free(&line);
	for (int side = 0; side < PM_SIDES; side++)
		free(own.ledgers[side].at);
	return status;
}
