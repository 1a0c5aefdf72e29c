// Folds the profiles in a folder as their writers finish. Each round is an ordinary merge of the
// state and a batch of files, and so is the output; nothing here knows a format.
//
// Neither a dead process id nor a close proves a file finished: a forked child reopens its
// parent's file, and a name can come back. A file is first moved away, so that nobody can open it
// any more, and then read under a lease, which the kernel grants only if nobody has it open for
// writing. A later writer makes a new file.
#pragma once

#include "base/set.h"
#include "collect/spool.h"
#include "merge/driver.h"

// The kinds that programs write as they exit.
#define PM_COLLECTED_KINDS (PM_KIND_BIT(PM_KIND_INSTR) | PM_KIND_BIT(PM_KIND_BOLT))

// A notice of an earlier round.
struct pm_past_notice {
	struct pm_notice notice;
	size_t input; // in the history, or SIZE_MAX
};

// Start with a zeroed one, and set the first group.
struct pm_collector {
	const char *folder, *output_path, *report_path; // the last may be NULL
	const struct pm_merge_options *options;
	const struct pm_ledger *extra_inputs; // for the output alone
	bool may_delete;
	bool owns_folder; // so a damaged file may be renamed, out of the way of later writers
	bool needs_files; // the extra inputs alone make no output

	struct pm_spool spool;
	pm_spool_files files;
	struct pm_set seen; // the identities of finished files that stay
	struct pm_arena arena;
	bool had_state;	   // when it was opened
	bool has_news;	   // for the output
	size_t file_count; // at the last look
	double due;	   // when to fold what is waiting, however little; 0 if nothing is
	double look_seconds,
		round_seconds;	  // of processor time for the last look; of all for a round
	struct pm_ledger history; // its inputs are the files that have been deleted
	PM_VEC(struct pm_past_notice) notices;
};

// Also checks the options and the output's path. It must be closed after an error too.
struct pm_error *pm_collector_open(struct pm_collector *collector);
void pm_collector_close(struct pm_collector *collector);

// Looks at the folder once. If files may be deleted, and enough have gathered or this is the `last`
// look, folds them into the state and deletes them. After an error, they are still there.
struct pm_error *pm_collect(struct pm_collector *collector, bool last);

// Writes the output durably, from the state and the files that remain. `ledger` starts zeroed, and
// gets the account of all files since the collector was opened, and last of the extra inputs. With
// no inputs at all, it stays empty and nothing is written.
struct pm_error *pm_collector_publish(struct pm_collector *collector, struct pm_ledger *ledger);
