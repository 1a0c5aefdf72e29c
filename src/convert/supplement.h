// --supplement-instr-with-sample. A training run can miss code that is busy in production, which
// the compiler would then optimize for size. So a function that is cold in the instrumentation
// profile but not in the sample profile has its counts scaled up. If most are zero, and so say
// nothing about its branches, it is marked hot or warm instead.
#pragma once

#include "instr/instr.h"
#include "profile/opened.h"
#include "sample/sample.h"

struct pm_supplement {
	const struct pm_opened *samples;
	const struct pm_sample_read_options *read;
	float zero_share;      // of its counters, above which a function is marked
	uint64_t min_counters; // a function with fewer is left alone, as it will be inlined
	uint64_t cold_count;   // 0 takes it from the instrumentation profile's summary
};

#define PM_SUPPLEMENT_DEFAULTS                         \
	{                                              \
		.zero_share = 0.7F, .min_counters = 10 \
	}

// For the `adjust` of a merge's options, with a struct pm_supplement as its context.
pm_instr_adjuster pm_supplement;
