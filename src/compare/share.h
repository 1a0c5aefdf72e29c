// merge --share. Shares become whole-number weights, so counts are only ever multiplied: none is
// rounded, none becomes zero, and what flows into a block still equals what flows out.
#pragma once

#include "merge/driver.h"

// A run of a ledger's inputs that together are to have one share.
struct pm_share {
	const char *path; // as the user named them
	double share;	  // relative to the others
	size_t first_input, input_count;
};

// Measures the total of each, as a merge with these options would add it, and sets the weights.
struct pm_error *pm_weigh_shares(const struct pm_share *shares, size_t count,
				 const struct pm_merge_options *options, const char *metric,
				 struct pm_ledger *ledger);
