// The overlap of two instrumentation profiles. Each count is taken as a share of its profile's sum,
// and the overlap is the sum over all counters of the smaller of their two shares.
#pragma once

#include "profile/overlap.h"

// Of the context-sensitive records, or else of the others.
struct pm_error *pm_instr_overlap(const struct pm_overlap_job *job, bool context_sensitive,
				  struct pm_output *output);
