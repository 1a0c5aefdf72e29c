#pragma once

#include "profile/remapping.h"
#include "sample/profile.h"

// Renames functions, inlined callees, call targets, vtables and the frames of contexts. It takes
// the functions from the table, before they are settled, and leaves them there.
struct pm_error *pm_sample_remap(struct pm_sample_profile *profile,
				 const struct pm_remapping *remapping);
