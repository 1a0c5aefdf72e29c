// What overlap.c measures and overlap_text.c prints.
#pragma once

#include "profile/overlap.h"
#include "sample/profile.h"

// Of functions, or of lines.
struct pm_venn {
	uint64_t both, only[PM_SIDES];
};

// Of a function, or of the program.
struct pm_likeness {
	pm_wide_sum all[PM_SIDES];
	pm_wide_sum unique[PM_SIDES]; // at places that the other side lacks
	pm_wide_sum common;	      // the smaller count of each line
	double similarity;
	struct pm_venn functions, hot_functions, hot_lines;
};

struct pm_function_likeness {
	const struct pm_sample_function *function; // of the test profile
	struct pm_likeness likeness;
	bool is_listed;
};

static inline double pm_weight(const struct pm_likeness *function,
			       const struct pm_likeness *program, int side)
{
	return pm_share((double)function->all[side], (double)program->all[side]);
}

// `listed` holds such functions as its items.
struct pm_error *pm_print_sample_overlap(const struct pm_overlap_job *job,
					 const struct pm_likeness *program,
					 const pm_keyed_list *listed, struct pm_output *output);
