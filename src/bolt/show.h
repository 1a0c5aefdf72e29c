// Printing a finished BOLT profile.
#pragma once

#include "bolt/profile.h"

struct pm_error *pm_print_bolt(struct pm_bolt_profile *profile,
			       const struct pm_show_options *options, struct pm_output *output);

// merge-fdata's --print.
struct pm_error *pm_list_bolt_functions(const struct pm_bolt_profile *profile,
					enum pm_bolt_listing listing, struct pm_buf *buf);
