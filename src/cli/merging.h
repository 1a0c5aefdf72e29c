// What merge, merge-fdata, stats, run and collect share: their options, the list of inputs, and the
// account of what became of them.
#pragma once

#include "cli/cli.h"

struct pm_merge_flags {
	struct pm_merge_options options;
	const char *output, *report;
	pm_arguments weighted_inputs, lists;
	bool dump_inputs;
	pm_arguments shares;
	const char *metric;

	const struct pm_command_line *line; // if not NULL, its options must fit the inputs
	const struct pm_search *search;	    // for the input list
	// If not NULL, called before any input is read, also for its share.
	struct pm_error *(*prepare)(void *context, struct pm_merge_flags *flags,
				    struct pm_ledger *ledger);
	void *prepare_context;
	// If not NULL, takes the place of pm_merge(), and may get no inputs.
	struct pm_error *(*perform)(struct pm_merge_flags *flags, struct pm_ledger *ledger,
				    struct pm_output *output);
};

// The options of those flags: the ones about profiles, and the ones about inputs and output.
extern const struct pm_option pm_merge_table[], pm_run_table[];

struct pm_error *pm_list_inputs(const struct pm_merge_flags *flags, const pm_arguments *operands,
				struct pm_ledger *ledger);

// Runs `work` on a new ledger, then writes the report and the messages. Returns the exit status.
typedef struct pm_error *pm_merge_work(void *context, struct pm_ledger *ledger);
int pm_merge_and_account(const struct pm_merge_flags *flags, pm_merge_work *work, void *context);

// The merge command, once its arguments are parsed.
int pm_run_merge(struct pm_merge_flags *flags, const pm_arguments *operands);
