// One path for every kind of profile:
//
//     inputs -> detect -> fold (threads) -> apply the failure mode -> write
#pragma once

#include "merge/formats.h"

enum pm_failure_mode { PM_FAIL_IF_ANY, PM_FAIL_IF_ALL, PM_FAIL_NEVER };

struct pm_progress {
	size_t inputs_done, inputs;
	uint64_t bytes_done, bytes;
};

struct pm_merge_options {
	pm_kind_set kinds; // that the inputs may be of
	uint64_t threads;  // 0 picks a number
	int encoding;	   // enum pm_encoding
	int failure_mode;  // enum pm_failure_mode
	// A lenient merge still fails if it skips more than this many, or this share in percent.
	uint64_t max_skipped;
	double max_skipped_percent;
	const char *function, *no_function;
	const struct pm_remapping *remapping; // may be NULL
	bool is_checkpoint;		      // as in struct pm_merge_job
	const void *kind_options[PM_KIND_COUNT];

	// If not NULL, called after each input, by one thread at a time.
	void (*progress)(void *context, const struct pm_progress *progress);
	void *progress_context;
};

#define PM_MERGE_DEFAULTS                                                                    \
	{                                                                                    \
		.kinds = PM_ALL_KINDS, .max_skipped = UINT64_MAX, .max_skipped_percent = 100 \
	}

// The kind, among `kinds`, of the first input that is recognized. If none is, the first of `kinds`.
const struct pm_kind *pm_detect_kind(const struct pm_ledger *ledger, pm_kind_set kinds);

// Merges the ledger's inputs into an open output, which the caller then commits. What became of
// them is in the ledger, also after an error.
struct pm_error *pm_merge(const struct pm_merge_options *options, struct pm_ledger *ledger,
			  struct pm_output *output);

// Two of its steps, for a command that reads the ledger's inputs in a way of its own.
unsigned pm_choose_threads(const struct pm_merge_options *options, const struct pm_kind *kind,
			   const struct pm_ledger *ledger);
struct pm_error *pm_apply_failure_mode(const struct pm_merge_options *options,
				       const struct pm_ledger *ledger);

// Shows the ledger's only input, which must be of `kind`.
struct pm_error *pm_show(struct pm_ledger *ledger, const struct pm_kind *kind,
			 const struct pm_show_options *options,
			 const void *const kind_options[PM_KIND_COUNT], struct pm_output *output);
