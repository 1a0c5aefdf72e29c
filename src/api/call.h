// What every call of the public API does first and last.
#pragma once

#include "convert/perf_kind.h"
#include "instr/instr.h"
#include "merge/driver.h"
#include "profmill/profmill.h"

#include <locale.h>

struct pm_call {
	struct pm_settings settings;
	struct pm_merge_options options;
	struct pm_instr_merge_options instr;
	struct pm_sample_merge_options sample;
	struct pm_perf_kind_options perf;
	struct pm_ledger ledger;
	locale_t callers_locale;
};

// Turns the settings into options, and lists the inputs. `output` may be NULL.
struct pm_error *pm_call_begin(struct pm_call *call, const struct pm_file *inputs, size_t count,
			       const struct pm_settings *settings, const char *output);

// Must follow in any case. Tells the messages, and returns `error` or one that says more.
struct pm_error *pm_call_end(struct pm_call *call, struct pm_error *error);

// The messages of a further ledger.
void pm_call_tell(const struct pm_call *call, struct pm_ledger *ledger);
