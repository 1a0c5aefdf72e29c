#include "merge/opened.h"

#include "merge/inputs.h"

struct pm_error *pm_open_profile(const struct pm_input *input, const struct pm_kind *kind,
				 struct pm_opened *ret)
{
	ret->path = input->path;
	PM_TRY(pm_error_in(input->path, pm_open_input(input, &ret->source)));
	struct pm_error *error = ret->source.size
					 ? pm_format_for(kind, ret->source.head, &ret->format)
					 : pm_fail(PM_TRUNCATED, "empty raw profile file");
	if (error)
		pm_source_close(&ret->source);
	return pm_error_in(input->path, error);
}
