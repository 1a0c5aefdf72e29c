// The results that lit writes with -o. They are indexed, not converted, so that a copy with more
// metrics keeps every other byte.
//
//     {"tests": [{"name": "SUITE :: PATH", "code": "PASS", "metrics": {"KEY": VALUE, ...}}, ...]}
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/json.h"

struct pm_lit_metric {
	struct pm_str key;
	enum pm_json_type type;
	struct pm_str json;   // the value as it is written
	struct pm_str string; // without its escapes, if it is one; ends in a NUL
};

struct pm_lit_test {
	struct pm_str name; // without the suite's; ends in a NUL
	struct pm_str code; // empty if there is none
	size_t first_metric, metric_count;
	// The text of the object of metrics. If there is none, it is empty and follows the last
	// member.
	size_t metrics_start, metrics_end;
};

// Zeroed ones are empty.
struct pm_lit_results {
	const char *path;
	struct pm_buf text;
	PM_VEC(struct pm_lit_test) tests;
	PM_VEC(struct pm_lit_metric) metrics;
	struct pm_arena arena;
};

// Reads a file or pipe, unless its bytes are `at_hand`. The results must be freed even after an
// error, which names the path.
struct pm_error *pm_read_lit_results(struct pm_lit_results *results, const char *path,
				     const struct pm_buf *at_hand);
void pm_lit_results_free(struct pm_lit_results *results);
