// An LNT report, format 2, from lit's results: the metrics of LNT's nts schema, and each test's
// recordings as its profile.
#pragma once

#include "lnt/import.h"
#include "profile/kind.h"
#include "stats/lit.h"

// Each is "KEY=VALUE".
typedef PM_VEC(const char *) pm_lnt_facts;

// Set the first five, and zero the rest.
struct pm_lnt_report {
	const struct pm_lit_results *results;
	struct pm_ledger *ledger;
	const struct pm_perf_options *perf_options;
	const struct pm_filter *extras; // further metrics that it carries, if it has a `keep`
	struct pm_lnt_header {
		const char *machine;
		const char *order; // may be NULL
		pm_lnt_facts machine_facts, run_facts;
	} * header;

	struct pm_pool *pool;
	size_t first_recording;		     // among the ledger's inputs
	PM_VEC(struct pm_lnt_entry) entries; // one for each test
	PM_VEC(struct pm_buf) profiles;	     // one for each recording
};

// Checks the results, and adds their recordings to the ledger's inputs. The report must be freed
// even after an error.
struct pm_error *pm_lnt_report_plan(struct pm_lnt_report *report);

// A recording that cannot be imported is marked as skipped, and its test gets no profile.
struct pm_error *pm_lnt_report_import(struct pm_lnt_report *report, struct pm_pool *pool);

struct pm_error *pm_lnt_report_write(const struct pm_lnt_report *report, struct pm_output *output);

void pm_lnt_report_free(struct pm_lnt_report *report);
