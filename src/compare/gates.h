// Limits that a comparison must keep, for CI.
#pragma once

#include "compare/compare.h"

enum { PM_MIN_OVERLAP, PM_MAX_STALE, PM_MAX_TOTAL_DROP, PM_GATES };
extern const char *const pm_gate_names[PM_GATES];

// In percent.
struct pm_gate {
	bool is_set;
	double limit;

	double value;
	bool holds;
};

// Judges those of PM_GATES gates that are set. It is an error if the profiles cannot tell.
struct pm_error *pm_judge(const struct pm_comparison *comparison, struct pm_gate *gates);

// "--min-overlap 90 failed: the overlap is 81.25%".
void pm_put_verdict(struct pm_buf *buf, const struct pm_gate *gates, int gate);

// Whether the totals are in one unit, and if so by how many percent the new one is larger.
bool pm_total_change(const struct pm_comparison *comparison, double *ret);
