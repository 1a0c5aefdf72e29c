// From a list of inputs to the neutral view of their sum.
#pragma once

#include "merge/driver.h"
#include "profile/view.h"

// A zeroed one can be freed.
struct pm_loaded {
	struct pm_view view;
	struct pm_ledger ledger; // of the sum, if the inputs had to be merged
};

// A lone file that needs no adding is read as it is. Anything else is merged with `options` into
// memory first. `ledger` must outlive the view, and learns what became of its inputs. The view's
// request, pool and path must be set.
struct pm_error *pm_load(struct pm_loaded *loaded, struct pm_ledger *ledger,
			 const struct pm_merge_options *options);

void pm_loaded_free(struct pm_loaded *loaded);

// With as many threads as the inputs of these ledgers are worth, unless `threads` says.
struct pm_error *pm_pool_for(const struct pm_ledger *ledgers, size_t count, uint64_t threads,
			     struct pm_pool **ret);
