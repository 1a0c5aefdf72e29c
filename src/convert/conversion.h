// From recordings to a profile of another kind. The profile is made as text, which that kind then
// reads as if it were an input, so all its writers and options apply.
#pragma once

#include "convert/activity.h"
#include "convert/perf_kind.h"

// A zeroed one can be freed.
struct pm_conversion {
	const struct pm_format *text_format;
	struct pm_merge_job job; // for the other kind
	struct pm_sample_merge_options sample_options;
	struct pm_activity activity;
};

struct pm_error *pm_conversion_start(struct pm_conversion *conversion,
				     const struct pm_merge_job *job, struct pm_gatherer *gatherer);

struct pm_error *pm_conversion_write(struct pm_conversion *conversion,
				     const struct pm_gatherer *gatherer, struct pm_output *output);

void pm_conversion_free(struct pm_conversion *conversion);
