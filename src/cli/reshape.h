// What merge does by way of the neutral view: --share, and --to pprof or folded.
#pragma once

#include "cli/merging.h"

// It fills a struct pm_merge_flags.
extern const struct pm_option pm_share_table[];

// Lists the inputs of --share, with the weights that give them their shares.
struct pm_error *pm_list_shares(const struct pm_merge_flags *flags, struct pm_ledger *ledger);

// For `perform` in those flags.
struct pm_error *pm_perform_pprof(struct pm_merge_flags *flags, struct pm_ledger *ledger,
				  struct pm_output *output);
struct pm_error *pm_perform_folded(struct pm_merge_flags *flags, struct pm_ledger *ledger,
				   struct pm_output *output);
