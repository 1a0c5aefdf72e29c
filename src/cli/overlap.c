#include "instr/overlap.h"
#include "cli/fit.h"
#include "cli/operands.h"
#include "cli/sample_options.h"
#include "sample/overlap.h"

struct overlap_flags {
	const char *output;
	pm_kind_set kinds;
	struct pm_overlap_job job;
	bool context_sensitive;
	struct pm_sample_overlap_options sample;
};

#define AT(field) offsetof(struct overlap_flags, field)

// clang-format off
static const struct pm_option table[] = {
	{"output", PM_OPTION_TEXT, AT(output), "FILE", "Where to write (default: -)", "o"},
	{"instr", PM_OPTION_SELECT, AT(kinds), NULL,
	 "They are instrumentation profiles", .selects = PM_KIND_BIT(PM_KIND_INSTR)},
	{"sample", PM_OPTION_SELECT, AT(kinds), NULL,
	 "They are sample profiles", .selects = PM_KIND_BIT(PM_KIND_SAMPLE)},
	{"function", PM_OPTION_TEXT, AT(job.function), "TEXT", "List the functions so named"},
	{"value-cutoff", PM_OPTION_NUMBER, AT(job.value_cutoff), "N",
	 "List those with a count of N or more in TEST"},
	{0},
};

static const struct pm_option instr_table[] = {
	{"cs", PM_OPTION_FLAG, AT(context_sensitive), NULL,
	 "Compare the context-sensitive records instead"},
	{0},
};

static const struct pm_option sample_table[] = {
	{"similarity-cutoff", PM_OPTION_NUMBER, AT(sample.similarity_cutoff), "N",
	 "List the functions that are less similar, per million"},
	{"profile-summary-cutoff-hot", PM_OPTION_NUMBER, AT(sample.hot_share), "N",
	 "Hot is within this share, per million (default: 990000)"},
	{"profile-summary-hot-count", PM_OPTION_NUMBER, AT(sample.hot_count), "N",
	 "Hot is this count or more instead"},
	{0},
};
// clang-format on

static struct pm_error *overlap(struct overlap_flags *flags, const struct pm_command_line *line,
				struct pm_operands *operands)
{
	if (line->operands.len != PM_SIDES)
		return pm_fail(PM_USAGE, "overlap takes two files, the base and the test profile");
	PM_TRY(pm_open_operands(operands, &line->operands, flags->kinds, flags->output));
	const struct pm_kind *kind = operands->files->format->kind;
	operands->ledger.kind = kind->name;
	PM_TRY(pm_check_fit(line, kind));
	PM_TRY(pm_warn_of_idle_options(line, &operands->ledger));
	struct pm_overlap_job *job = &flags->job;
	job->pool = operands->pool;
	job->ledger = &operands->ledger;
	job->files = operands->files;
	struct pm_output output;
	PM_TRY(pm_output_open(&output, flags->output));
	return pm_output_close(&output,
			       kind->id == PM_KIND_INSTR
				       ? pm_instr_overlap(job, flags->context_sensitive, &output)
				       : pm_sample_overlap(job, &flags->sample, &output));
}

int pm_overlap_command(const struct pm_invocation *invocation)
{
	struct overlap_flags flags = {.output = "-",
				      .kinds = PM_INSTR_ONLY | PM_SAMPLE_ONLY,
				      .job.value_cutoff = UINT64_MAX,
				      .sample = PM_SAMPLE_OVERLAP_DEFAULTS};
	const struct pm_option_group groups[] = {
		{"Options", table, &flags},
		{"Instrumentation profiles", instr_table, &flags, PM_INSTR_ONLY},
		{"Sample profiles", sample_table, &flags, PM_SAMPLE_ONLY},
		{"Reading sample profiles", pm_sample_read_table, &flags.sample.read,
		 PM_SAMPLE_ONLY},
		{0},
	};
	struct pm_command_line line = {.usage = "overlap [OPTION]... BASE TEST",
				       .about = "Measures how alike two profiles are.",
				       .groups = groups};
	int status;
	if (pm_start_command(invocation, &line, &status)) {
		struct pm_operands operands = {0};
		status = pm_close_operands(&operands, overlap(&flags, &line, &operands));
	}
	pm_command_line_free(&line);
	return status;
}
