// A path as LNT takes it: an LNT profile, or a recording X together with X1, X2 and so on.
//
// Errors name the file. The ledger gets notices only, none of which refers to an input; its list of
// inputs is left alone. Threads may import at the same time, also from within a loop of `pool`.
#pragma once

#include "lnt/gather.h"

// Appends the ProfileV2 that `profmill lnt upgrade` writes. `options` may be NULL.
struct pm_error *pm_lnt_import(const char *path, const struct pm_perf_options *options,
			       struct pm_pool *pool, struct pm_ledger *ledger, struct pm_buf *ret);

// Into an empty profile, which must be freed even after an error. An LNT profile comes as the file
// has it, in any order and at any depth.
struct pm_error *pm_lnt_load(const char *path, const struct pm_perf_options *options,
			     enum pm_lnt_depth depth, struct pm_pool *pool,
			     struct pm_ledger *ledger, struct pm_lnt_profile *ret);
