// The options that only instrumentation profiles have.
#pragma once

#include "cli/options.h"
#include "instr/instr.h"

struct pm_instr_merge_flags {
	struct pm_instr_merge_options options;
	bool write_prev_version;
	pm_arguments debug_directories;
};

struct pm_instr_show_flags {
	struct pm_instr_show_options options;
	PM_VEC(uint64_t) cutoffs; // the caller frees it
};

extern const struct pm_option pm_instr_merge_table[], pm_instr_show_table[];

// After parsing, these give the kind's options.
const struct pm_instr_merge_options *pm_instr_merge_options(struct pm_instr_merge_flags *flags,
							    enum pm_encoding encoding);
const struct pm_instr_show_options *pm_instr_show_options(struct pm_instr_show_flags *flags);

// Refuses an output that would replace a program that the options name.
struct pm_error *pm_check_programs(const struct pm_instr_merge_options *options,
				   const char *output_path);
