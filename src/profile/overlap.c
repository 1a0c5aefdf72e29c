#include "profile/overlap.h"

void pm_put_overlap_title(struct pm_buf *buf, const struct pm_overlap_job *job)
{
	pm_printf(buf,
		  "Profile overlap information for base_profile: %s and test_profile: %s\n"
		  "Program level:\n",
		  job->files[PM_BASE].path, job->files[PM_TEST].path);
}
