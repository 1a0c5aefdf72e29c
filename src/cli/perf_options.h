// The options that only recordings and LNT profiles have.
#pragma once

#include "cli/options.h"
#include "convert/perf_kind.h"

// For merge, show and lnt. It fills a struct pm_perf_options.
extern const struct pm_option pm_perf_table[];

// For merge. It fills a struct pm_perf_kind_options.
extern const struct pm_option pm_conversion_table[];

#define PM_PERF_OPTIONS_TITLE "perf recordings and LNT profiles"
