// The kind of perf recordings and LNT profiles. It lies here, above the other kinds, because a
// merge of recordings may end as a profile of theirs.
#pragma once

#include "lnt/gather.h"
#include "sample/sample.h"

extern const struct pm_kind pm_kind_perf;
extern const struct pm_format pm_format_perf_data, pm_format_lnt_v1, pm_format_lnt_v2;

enum pm_perf_target { PM_TO_LNT, PM_TO_FDATA, PM_TO_SAMPLE, PM_TO_PPROF, PM_TO_FOLDED };

// For merge and for show. A job may have none.
struct pm_perf_kind_options {
	struct pm_perf_options reading;
	int to;					      // enum pm_perf_target
	const char *binary;			      // that a conversion is for
	const struct pm_sample_merge_options *sample; // for PM_TO_SAMPLE
};
