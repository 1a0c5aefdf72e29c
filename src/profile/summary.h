// LLVM's profile summary: totals, and for each cutoff how hot a count must be to belong to that
// share of the total. Compilers take their thresholds for hot and cold from it.
#pragma once

#include "base/buf.h"
#include "base/sort.h"

// Cutoffs are parts per million.
enum { PM_CUTOFF_SCALE = 1000000, PM_DEFAULT_CUTOFFS = 16 };
// By default, counts within the first share are hot, and those outside the second are cold.
enum { PM_HOT_SHARE = 990000, PM_COLD_SHARE = 999999 };
extern const uint64_t pm_default_cutoffs[PM_DEFAULT_CUTOFFS];

struct pm_cutoff {
	uint64_t share;
	uint64_t least_count;
	uint64_t blocks; // with at least that count
};

// A zeroed summary is empty. Threads fill one each, and merge them.
struct pm_summary {
	uint64_t functions, blocks;
	uint64_t max_count, max_function_count, max_internal_count;
	unsigned __int128 total;

	bool wants_cutoffs;	       // else the rest stays empty, which is faster
	uint64_t small[1024];	       // how often each small count occurs
	PM_VEC(struct pm_keyed) large; // the others: a count and how often
};

// For pm_summary_add().
struct pm_error *pm_summary_tally(struct pm_summary *summary, const uint64_t *counts, size_t count);

// Adds to `blocks`, `total` and `max_count`, and gives the largest of `counts`. The other fields
// mean something different in each kind, so they are the caller's.
static inline struct pm_error *pm_summary_add(struct pm_summary *summary, const uint64_t *counts,
					      size_t count, uint64_t *ret_max)
{
	unsigned __int128 total = 0;
	uint64_t max = 0;
	for (size_t i = 0; i < count; i++) {
		total += counts[i];
		max = PM_MAX(max, counts[i]);
	}
	summary->blocks += count;
	summary->total += total;
	summary->max_count = PM_MAX(summary->max_count, max);
	*ret_max = max;
	// Zeros never reach a cutoff.
	return max && summary->wants_cutoffs ? pm_summary_tally(summary, counts, count) : NULL;
}

struct pm_error *pm_summary_merge(struct pm_summary *summary, const struct pm_summary *other);

// The total, stopped at 2^64-1.
uint64_t pm_summary_total(const struct pm_summary *summary);

// Fills `ret`, one for each of the ascending `shares`. Nothing may be added afterwards.
struct pm_error *pm_summary_cutoffs(struct pm_summary *summary, const uint64_t *shares,
				    size_t count, struct pm_cutoff *ret);

// As llvm-profdata prints them.
void pm_put_summary(struct pm_buf *buf, const struct pm_summary *summary);
void pm_put_cutoffs(struct pm_buf *buf, uint64_t blocks, const struct pm_cutoff *cutoffs,
		    size_t count);

// A "cutoffs" key to follow others, if there are any.
void pm_put_cutoffs_json(struct pm_buf *buf, const struct pm_cutoff *cutoffs, size_t count);

// An object, with "cutoffs" only if there are any.
void pm_put_summary_json(struct pm_buf *buf, const struct pm_summary *summary,
			 const struct pm_cutoff *cutoffs, size_t count);

void pm_summary_free(struct pm_summary *summary);
