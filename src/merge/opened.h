// Opens the few inputs of a command that does not merge, such as `overlap`.
#pragma once

#include "merge/formats.h"
#include "profile/opened.h"

// The file must be of `kind`. Its source must be closed unless there is an error, which names it.
struct pm_error *pm_open_profile(const struct pm_input *input, const struct pm_kind *kind,
				 struct pm_opened *ret);
