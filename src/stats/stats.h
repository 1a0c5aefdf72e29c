// Compiler statistics: the counters and timers of clang -save-stats, -stats-json and
// -plugin-opt=stats-file.
#pragma once

#include "profile/kind.h"

extern const struct pm_kind pm_kind_stats;
extern const struct pm_format pm_format_stats;

enum pm_stats_style { PM_STATS_JSON, PM_STATS_TABLE, PM_STATS_CSV };

// A merge without these writes one sum, as JSON. The job's filter applies to keys.
struct pm_stats_options {
	int style; // enum pm_stats_style

	// If not NULL, the result is the `topn` inputs with the largest values of this key.
	const char *top_key;
	uint64_t topn;

	// If not NULL, the result is a sum for each of its tests.
	const struct pm_suite *suite;
	const struct pm_lit_results *into; // to which those are added, or NULL
};

struct pm_error *pm_stats_show(const struct pm_show_job *job, struct pm_output *output);
