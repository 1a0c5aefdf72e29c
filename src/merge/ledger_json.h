// --report: the ledger as JSON. docs/commands.md describes the keys.
#pragma once

#include "profile/ledger.h"

// `error` is why the merge failed, or NULL.
void pm_put_ledger_json(struct pm_buf *buf, const struct pm_ledger *ledger, const char *output_path,
			const struct pm_error *error);

// Whether a file that starts so was written by that.
bool pm_is_ledger_json(struct pm_str head);
