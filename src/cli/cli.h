// The commands, and what they share. This folder alone prints to standard error.
#pragma once

#include "cli/manual.h"
#include "merge/driver.h"

struct pm_invocation {
	const char *program;	      // the name that it was called by
	pm_kind_set kinds;	      // that this name stands for
	const char *const *arguments; // after the command's name
	size_t count;
	const struct pm_manual *manual; // if not NULL, the command only describes itself
};

// Each returns the exit status.
int pm_merge_command(const struct pm_invocation *invocation);
int pm_run_command(const struct pm_invocation *invocation);
int pm_collect_command(const struct pm_invocation *invocation);
int pm_show_command(const struct pm_invocation *invocation);
int pm_overlap_command(const struct pm_invocation *invocation);
int pm_order_command(const struct pm_invocation *invocation);
int pm_diff_command(const struct pm_invocation *invocation);
int pm_report_command(const struct pm_invocation *invocation);
int pm_stats_command(const struct pm_invocation *invocation);
int pm_lnt_command(const struct pm_invocation *invocation);
int pm_merge_fdata_command(const struct pm_invocation *invocation);

struct pm_error *pm_print_version(void);

// Parses the arguments, and prints the help if it is asked for. Returns whether the command should
// go on; if not, *ret_status is the exit status.
bool pm_start_command(const struct pm_invocation *invocation, struct pm_command_line *line,
		      int *ret_status);

// Writes the buffer to a path, or "-", and releases it.
struct pm_error *pm_save(const char *path, struct pm_buf *buf);

// One line on standard error. Control characters, which a name or path may hold, are escaped.
PM_PRINTF(1, 2) void pm_say(const char *format, ...);

// Prints and frees the error, if there is one, and returns the exit status.
int pm_conclude(struct pm_error *error);

// What went wrong with inputs, and the notices.
void pm_say_warnings(const struct pm_ledger *ledger);

// pm_conclude() for a merge: first the warnings, then the error, last the summary.
int pm_conclude_merge(const struct pm_ledger *ledger, struct pm_error *error);

// A line of progress on standard error, if that is a terminal and the merge takes a while.
struct pm_progress_line {
	double next_time;
	bool is_shown;
};

void pm_progress_start(struct pm_progress_line *line, struct pm_merge_options *options);
void pm_progress_end(struct pm_progress_line *line);
