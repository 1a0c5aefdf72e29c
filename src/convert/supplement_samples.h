// The sample side of supplementing: credits the samples of each function, inlined or not, to the
// instrumented function whose counters would have counted them.
#pragma once

#include "convert/supplement.h"

#define PM_UNIQUE_SUFFIX ".__uniq."

struct pm_credit {
	_Atomic(uint64_t) entries, max_line;
	bool is_ambiguous; // several static functions have the name
};

// Sets *ret to the credit of the instrumented function that a sampled one is, or leaves it NULL.
// `name` may be a numeral for `md5`. Any thread may call it.
typedef struct pm_error *pm_credit_finder(void *context, struct pm_str name, uint64_t md5,
					  struct pm_credit **ret);

struct pm_sampled {
	struct pm_sample_profile *profile;
	struct pm_sample_single *single;
	uint64_t hot, cold;	  // the least count that is hot, and that is not cold
	bool has_unique_suffixes; // as from -funique-internal-linkage-names
};

// Start with a zeroed one. It must be freed even after an error.
struct pm_error *pm_sampled_read(struct pm_sampled *sampled, const struct pm_supplement *supplement,
				 const struct pm_merge_job *job);
struct pm_error *pm_sampled_credit(const struct pm_sampled *sampled, pm_credit_finder *find,
				   void *context);
void pm_sampled_free(struct pm_sampled *sampled);
