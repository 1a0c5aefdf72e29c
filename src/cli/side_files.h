// The files that a merge reads besides its inputs: a remapping file, and a sample profile that
// supplements an instrumentation profile.
#pragma once

#include "cli/merging.h"
#include "cli/operands.h"
#include "convert/supplement.h"
#include "profile/remapping.h"

struct pm_side_files {
	const char *remapping_path, *samples_path;
	struct pm_supplement supplement;

	// The command's, which the caller sets.
	struct pm_instr_merge_options *instr;
	const struct pm_sample_merge_options *sample;

	struct pm_remapping remapping;
	struct pm_operands samples;
};

extern const struct pm_option pm_remapping_table[], pm_supplement_table[];

// For the `prepare` of a merge's flags. It opens the pm_side_files and hands them to the merge.
struct pm_error *pm_open_side_files(void *context, struct pm_merge_flags *flags,
				    struct pm_ledger *ledger);
void pm_close_side_files(struct pm_side_files *files);
