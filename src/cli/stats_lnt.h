// stats --to lnt-report.
#pragma once

#include "cli/cli.h"
#include "stats/lnt_report.h"

struct pm_lnt_report_flags {
	bool is_wanted;
	struct pm_lnt_header header;
	struct pm_perf_options perf;
};

extern const struct pm_option pm_lnt_report_table[];

// Whether any option but --to is given.
bool pm_has_lnt_report_options(const struct pm_lnt_report_flags *flags);

// The ledger's only input is a lit result.
struct pm_error *pm_make_lnt_report(struct pm_lnt_report_flags *flags,
				    const struct pm_merge_options *options,
				    struct pm_ledger *ledger, struct pm_output *output);

void pm_lnt_report_flags_free(struct pm_lnt_report_flags *flags);
