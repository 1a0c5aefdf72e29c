// A merge whose result is stacks, for pprof and for flame graphs. A stack is a function, below the
// callers of its context and above what is inlined into it, where the profile knows of those.
#pragma once

#include "merge/driver.h"

enum pm_export_format { PM_EXPORT_PPROF, PM_EXPORT_FOLDED };

// As pm_merge(). `metric` may be NULL.
struct pm_error *pm_export(const struct pm_merge_options *options, enum pm_export_format format,
			   const char *metric, struct pm_ledger *ledger, struct pm_output *output);
