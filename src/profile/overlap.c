#include "profile/overlap.h"

void pm_put_overlap_percent(struct pm_buf *buf, double share, int decimals)
{
	unsigned unit = decimals == 2 ? 100 : 1000;
	double percent = share * 100, scaled = percent * unit + 0.5;
	uint32_t digits = percent >= 0 && percent <= 1000 ? (uint32_t)scaled : 0;
	// printf() is slow, but only it can tell which way a near tie goes.
	if (!(scaled - digits > 1e-6 && scaled - digits < 1 - 1e-6) || percent < 0) {
		pm_printf(buf, "%.*f%%", decimals, percent);
		return;
	}
	pm_put_decimal(buf, digits / unit);
	pm_put_char(buf, '.');
	while (unit /= 10)
		pm_put_char(buf, (char)('0' + digits / unit % 10));
	pm_put_char(buf, '%');
}

void pm_put_overlap_title(struct pm_buf *buf, const struct pm_overlap_job *job)
{
	pm_printf(buf,
		  "Profile overlap information for base_profile: %s and test_profile: %s\n"
		  "Program level:\n",
		  job->files[PM_BASE].path, job->files[PM_TEST].path);
}
