// LNT profiles as text and JSON.
#pragma once

#include "lnt/profile.h"
#include "profile/kind.h"

// json.c: what `lnt profile` prints, in the style of Python's json module.
void pm_put_lnt_totals(struct pm_buf *buf, const struct pm_lnt_profile *profile);
void pm_put_lnt_functions(struct pm_buf *buf, const struct pm_lnt_profile *profile,
			  bool sorts_keys);
void pm_put_lnt_code(struct pm_buf *buf, const struct pm_lnt_profile *profile,
		     const struct pm_lnt_function *function);

// Pieces of those. With `cells`, the percentages are a row's and not the function's.
void pm_put_python_string(struct pm_buf *buf, struct pm_str text);
void pm_put_lnt_counters(struct pm_buf *buf, const struct pm_lnt_profile *profile,
			 const struct pm_lnt_function *function, const double *cells);

// show.c: `profmill show`, for a profile whose names end in a NUL. It reorders the functions.
struct pm_error *pm_lnt_show(struct pm_lnt_profile *profile, const struct pm_show_options *options,
			     struct pm_output *output);
