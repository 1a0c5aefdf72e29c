// `overlap`: how alike two profiles of one kind are, in llvm-profdata's measures and text.
#pragma once

#include "profile/opened.h"

enum { PM_BASE, PM_TEST, PM_SIDES };

// Counts are summed in 128 bits, so that saturated ones give true shares.
typedef unsigned __int128 pm_wide_sum;

struct pm_overlap_job {
	struct pm_pool *pool;
	struct pm_ledger *ledger;      // for notices
	const struct pm_opened *files; // one for each side

	// Which functions get figures of their own: those whose name holds this text, and those
	// with at least this count in the test profile.
	const char *function; // may be NULL or empty
	uint64_t value_cutoff;
};

static inline bool pm_overlap_has_pattern(const struct pm_overlap_job *job)
{
	return job->function && job->function[0];
}

static inline bool pm_overlap_selects(const struct pm_overlap_job *job, struct pm_str name)
{
	return pm_overlap_has_pattern(job) &&
	       memmem(name.at, name.len, job->function, strlen(job->function));
}

// 0 if the whole is.
static inline double pm_share(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

void pm_put_overlap_title(struct pm_buf *buf, const struct pm_overlap_job *job);
