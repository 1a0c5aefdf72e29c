#include "instr/order.h"
#include "cli/operands.h"

struct order_flags {
	const char *output;
	uint64_t test_traces;
};

// clang-format off
static const struct pm_option table[] = {
	{"output", PM_OPTION_TEXT, offsetof(struct order_flags, output), "FILE",
	 "Where to write (default: -)", "o"},
	{"num-test-traces", PM_OPTION_NUMBER, offsetof(struct order_flags, test_traces), "N",
	 "Keep the last N traces aside, and rate the order by them"},
	{0},
};
// clang-format on

static struct pm_error *order(const struct order_flags *flags, const pm_arguments *paths,
			      struct pm_operands *operands)
{
	if (paths->len != 1)
		return pm_fail(PM_USAGE, "order takes one file; merge several first");
	PM_TRY(pm_open_operands(operands, paths, PM_KIND_BIT(PM_KIND_INSTR), flags->output));
	const struct pm_order_job job = {operands->pool, &operands->ledger, operands->files,
					 flags->test_traces};
	struct pm_output output;
	PM_TRY(pm_output_open(&output, flags->output));
	return pm_output_close(&output, pm_instr_order(&job, &output));
}

int pm_order_command(const struct pm_invocation *invocation)
{
	struct order_flags flags = {.output = "-"};
	struct pm_command_line line = {
		.usage = "order [OPTION]... FILE",
		.about = "Lists the functions of temporal traces in an order that touches few "
			 "pages.",
		.groups = (const struct pm_option_group[]){{"Options", table, &flags}, {0}}};
	int status;
	if (pm_start_command(invocation, &line, &status)) {
		struct pm_operands operands = {0};
		status = pm_close_operands(&operands, order(&flags, &line.operands, &operands));
	}
	pm_command_line_free(&line);
	return status;
}
