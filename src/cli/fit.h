// No option is accepted and then ignored. The kind of the inputs is known only once they are
// opened, so whether the options fit it is checked then.
#pragma once

#include "cli/options.h"
#include "merge/formats.h"

// For the `kinds` of an option group.
#define PM_INSTR_ONLY PM_KIND_BIT(PM_KIND_INSTR)
#define PM_SAMPLE_ONLY PM_KIND_BIT(PM_KIND_SAMPLE)
#define PM_PERF_ONLY PM_KIND_BIT(PM_KIND_PERF)

// Refuses an option of another kind, and warns of one that is idle.
struct pm_error *pm_check_fit(const struct pm_command_line *line, const struct pm_kind *kind,
			      struct pm_ledger *ledger);

// The same for the kind, among `kinds`, of the ledger's inputs.
struct pm_error *pm_check_fit_of_inputs(const struct pm_command_line *line, pm_kind_set kinds,
					struct pm_ledger *ledger);
