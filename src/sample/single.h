// One sample profile, read whole for a command that looks at it without writing it.
#pragma once

#include "profile/opened.h"
#include "sample/input.h"

// Start with a zeroed one.
struct pm_sample_single {
	struct pm_sample_input input; // its summary is the file's own, or else worked out
	pm_functions functions;	      // hottest first
};

// Several may be read into one profile, and then share their names. Errors name the file. It must
// be freed even after one.
struct pm_error *pm_sample_single_read(struct pm_sample_single *single,
				       struct pm_sample_profile *profile,
				       const struct pm_opened *file,
				       const struct pm_sample_read_options *options);
void pm_sample_single_free(struct pm_sample_single *single);

// The least count that belongs to this share of the samples, per million, going by the summary.
struct pm_error *pm_sample_threshold(const struct pm_sample_single *single, uint64_t share,
				     uint64_t *ret);
