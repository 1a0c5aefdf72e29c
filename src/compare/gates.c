#include "compare/gates.h"

const char *const pm_gate_names[PM_GATES] = {"min-overlap", "max-stale", "max-total-drop"};

bool pm_total_change(const struct pm_comparison *comparison, double *ret)
{
	const double *totals = comparison->totals;
	if (!comparison->has_one_unit || !totals[PM_OLD])
		return false;
	*ret = (totals[PM_NEW] - totals[PM_OLD]) / totals[PM_OLD] * 100;
	return true;
}

struct pm_error *pm_judge(const struct pm_comparison *comparison, struct pm_gate *gates)
{
	// Shares are added as doubles, which may leave a profile's overlap with itself below 100.
	const double rounding = 1e-9;
	if (gates[PM_MAX_STALE].is_set && !comparison->has_checksums)
		return pm_fail(
			PM_INCOMPATIBLE,
			"--max-stale needs two profiles of one sort that have function hashes");
	if (gates[PM_MAX_TOTAL_DROP].is_set && !comparison->has_one_unit)
		return pm_fail(PM_INCOMPATIBLE,
			       "--max-total-drop needs two profiles that count the same thing");
	const double *stale = comparison->figures.fates[PM_STALE].shares;
	double change = 0;
	pm_total_change(comparison, &change);
	gates[PM_MIN_OVERLAP].value = comparison->figures.overlap * 100;
	gates[PM_MAX_STALE].value = PM_MAX(stale[PM_OLD], stale[PM_NEW]) * 100;
	gates[PM_MAX_TOTAL_DROP].value = change < 0 ? -change : 0;
	gates[PM_MIN_OVERLAP].holds =
		gates[PM_MIN_OVERLAP].value >= gates[PM_MIN_OVERLAP].limit - rounding;
	for (int i = PM_MAX_STALE; i < PM_GATES; i++)
		gates[i].holds = gates[i].value <= gates[i].limit * (1 + rounding);
	return NULL;
}

void pm_put_verdict(struct pm_buf *buf, const struct pm_gate *gates, int gate)
{
	static const char *const subjects[PM_GATES] = {"the overlap is", "stale functions hold",
						       "the total dropped by"};
	// A value that fails must not be rounded to its limit.
	double value = gates[gate].value, gap = value - gates[gate].limit;
	bool is_close = !gates[gate].holds && gap > -0.01 && gap < 0.01;
	pm_printf(buf, "--%s %.12g %s: %s ", pm_gate_names[gate], gates[gate].limit,
		  gates[gate].holds ? "holds" : "failed", subjects[gate]);
	pm_printf(buf, is_close ? "%.12g%%" : "%.2f%%", value);
}
