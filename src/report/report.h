// One self-contained HTML page about a profile, or about two side by side.
#pragma once

#include "compare/compare.h"

// Fails unless the text is what merge --report writes.
struct pm_error *pm_check_ledger_json(struct pm_str text);

// `ledgers` has such a text, or an empty one, for each side.
struct pm_error *pm_write_report(struct pm_comparison *comparison, const struct pm_buf *ledgers,
				 struct pm_output *output);
