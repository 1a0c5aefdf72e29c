// What diff and report share: from one or two operands to a comparison.
#pragma once

#include "cli/cli.h"
#include "cli/fit.h"
#include "cli/perf_options.h"
#include "compare/compare.h"
#include "convert/perf_kind.h"

enum { PM_EXIT_GATE_FAILED = 1, PM_EXIT_COMPARE_ERROR = 2 };

struct pm_compare_flags {
	const struct pm_command_line *line;
	const char *output;
	uint64_t threads;
	struct pm_view_request request;
	struct pm_perf_kind_options perf;
	bool keeps_idle;
};

extern const struct pm_option pm_compare_table[];
#define PM_COMPARE_PERF_TITLE PM_PERF_OPTIONS_TITLE " (here, --min-percent is 0 unless given)"

// `ledgers` say what became of the inputs of each side.
typedef struct pm_error *pm_comparison_writer(void *context, struct pm_comparison *comparison,
					      const struct pm_ledger *ledgers,
					      struct pm_output *output);

// Loads and compares, has the output written, and prints all messages. Returns whether it could.
bool pm_run_comparison(const struct pm_compare_flags *flags, const pm_arguments *operands,
		       pm_comparison_writer *write, void *context);
