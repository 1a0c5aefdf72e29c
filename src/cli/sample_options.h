// The options that only sample profiles have.
#pragma once

#include "cli/options.h"
#include "sample/sample.h"

// These fill a struct pm_sample_merge_options and a struct pm_sample_show_options.
extern const struct pm_option pm_sample_merge_table[], pm_sample_show_table[];

// Fills the `read` member of either.
extern const struct pm_option pm_sample_read_table[];
