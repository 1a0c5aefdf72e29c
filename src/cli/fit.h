// No option is accepted and then ignored. Whether one fits is known only once the inputs are
// opened. One that does not is refused, or else, if llvm-profdata takes it, is warned of.
#pragma once

#include "cli/options.h"
#include "merge/formats.h"

// For the `kinds` of an option group.
#define PM_INSTR_ONLY PM_KIND_BIT(PM_KIND_INSTR)
#define PM_SAMPLE_ONLY PM_KIND_BIT(PM_KIND_SAMPLE)
#define PM_PERF_ONLY PM_KIND_BIT(PM_KIND_PERF)

// What llvm-profdata's merge takes although no merge has a use for it.
extern const struct pm_option pm_idle_merge_table[];

// Before the work: refuses the options that do not go with the inputs' kind.
struct pm_error *pm_check_fit(const struct pm_command_line *line, const struct pm_kind *kind);

// Refuses the options that shape a profile's file, for a merge that writes something else.
struct pm_error *pm_check_fit_of_export(const struct pm_command_line *line);

// After the work: warns of every option that had no effect on the ledger's inputs, if it
// has their kind.
struct pm_error *pm_warn_of_idle_options(const struct pm_command_line *line,
					 struct pm_ledger *ledger);

// For an option, the first of `used`, that leaves work only for the rest of those.
struct pm_error *pm_warn_of_all_but(const struct pm_command_line *line, const char *const *used,
				    size_t count, struct pm_ledger *ledger);
