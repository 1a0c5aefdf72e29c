// The overlap of two sample profiles. docs/llvm-profdata.md defines its measures.
#pragma once

#include "profile/overlap.h"
#include "sample/sample.h"

struct pm_sample_overlap_options {
	struct pm_sample_read_options read;
	uint64_t similarity_cutoff; // functions below it, per million, get figures of their own
	uint64_t hot_share;	    // per million
	uint64_t hot_count;	    // UINT64_MAX takes it from the share
};

#define PM_SAMPLE_OVERLAP_DEFAULTS                                          \
	{                                                                   \
		.read = PM_SAMPLE_READ_DEFAULTS, .hot_share = PM_HOT_SHARE, \
		.hot_count = UINT64_MAX                                     \
	}

struct pm_error *pm_sample_overlap(const struct pm_overlap_job *job,
				   const struct pm_sample_overlap_options *options,
				   struct pm_output *output);
