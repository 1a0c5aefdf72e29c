#include "profile/summary.h"

#include <inttypes.h>

const uint64_t pm_default_cutoffs[PM_DEFAULT_CUTOFFS] = {
	10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

struct pm_error *pm_summary_tally(struct pm_summary *summary, const uint64_t *counts, size_t count)
{
	PM_TRY(PM_RESERVE(&summary->large, count));
	struct pm_keyed *large = summary->large.at + summary->large.len;
	for (size_t i = 0; i < count; i++) {
		bool is_large = counts[i] >= PM_COUNT(summary->small);
		summary->small[is_large ? 0 : counts[i]]++;
		*large = (struct pm_keyed){counts[i], .number = 1};
		large += is_large;
	}
	summary->large.len = (size_t)(large - summary->large.at);
	return NULL;
}

struct pm_error *pm_summary_merge(struct pm_summary *summary, const struct pm_summary *other)
{
	summary->functions += other->functions;
	summary->blocks += other->blocks;
	summary->total += other->total;
	summary->max_count = PM_MAX(summary->max_count, other->max_count);
	summary->max_function_count =
		PM_MAX(summary->max_function_count, other->max_function_count);
	summary->max_internal_count =
		PM_MAX(summary->max_internal_count, other->max_internal_count);
	for (size_t i = 0; i < PM_COUNT(summary->small); i++)
		summary->small[i] += other->small[i];
	PM_EACH(large, &other->large)
		PM_TRY(PM_PUSH(&summary->large, *large));
	return NULL;
}

uint64_t pm_summary_total(const struct pm_summary *summary)
{
	return (uint64_t)PM_MIN(summary->total, UINT64_MAX);
}

struct pm_error *pm_summary_cutoffs(struct pm_summary *summary, const uint64_t *shares,
				    size_t count, struct pm_cutoff *ret)
{
	for (size_t i = 1; i < PM_COUNT(summary->small); i++) {
		struct pm_keyed group = {i, .number = summary->small[i]};
		if (group.number)
			PM_TRY(PM_PUSH(&summary->large, group));
		summary->small[i] = 0;
	}
	PM_TRY(pm_sort_keys(summary->large.at, summary->large.len));

	// From the hottest down. Equal counts are taken together.
	const struct pm_keyed *groups = summary->large.at;
	size_t left = summary->large.len;
	unsigned __int128 sum = 0;
	struct pm_cutoff reached = {0};
	for (size_t i = 0; i < count; i++) {
		unsigned __int128 wanted = summary->total * shares[i] / PM_CUTOFF_SCALE;
		while (left && (sum < wanted || groups[left - 1].key == reached.least_count)) {
			const struct pm_keyed *group = &groups[--left];
			sum += (unsigned __int128)group->key * group->number;
			reached.least_count = group->key;
			reached.blocks += group->number;
		}
		reached.share = shares[i];
		ret[i] = reached;
	}
	return NULL;
}

void pm_put_summary(struct pm_buf *buf, const struct pm_summary *summary)
{
	// Scripts compare this text with LLVM's, whose total wraps around.
	pm_printf(buf,
		  "Total functions: %" PRIu64 "\nMaximum function count: %" PRIu64
		  "\nMaximum internal block count: %" PRIu64 "\nTotal number of blocks: %" PRIu64
		  "\nTotal count: %" PRIu64 "\n",
		  summary->functions, summary->max_function_count, summary->max_internal_count,
		  summary->blocks, (uint64_t)summary->total);
}

void pm_put_cutoffs(struct pm_buf *buf, uint64_t blocks, const struct pm_cutoff *cutoffs,
		    size_t count)
{
	pm_put(buf, "Detailed summary:\n");
	for (const struct pm_cutoff *cutoff = cutoffs; cutoff < cutoffs + count; cutoff++) {
		// In single precision, to round as LLVM does.
		float of_blocks = blocks ? 100.0F * (float)cutoff->blocks / (float)blocks : 0;
		float of_counts = 100.0F * (float)cutoff->share / PM_CUTOFF_SCALE;
		pm_printf(buf,
			  "%" PRIu64 " blocks (%.2f%%) with count >= %" PRIu64
			  " account for %.6g%% of the total counts.\n",
			  cutoff->blocks, of_blocks, cutoff->least_count, of_counts);
	}
}

void pm_put_cutoffs_json(struct pm_buf *buf, const struct pm_cutoff *cutoffs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pm_printf(buf,
			  "%s\n{\"per_million\": %" PRIu64 ", \"least_count\": %" PRIu64
			  ", \"blocks\": %" PRIu64 "}",
			  i ? "," : ", \"cutoffs\": [", cutoffs[i].share, cutoffs[i].least_count,
			  cutoffs[i].blocks);
	pm_put(buf, count ? "]" : "");
}

void pm_put_summary_json(struct pm_buf *buf, const struct pm_summary *summary,
			 const struct pm_cutoff *cutoffs, size_t count)
{
	pm_printf(buf,
		  "{\"functions\": %" PRIu64 ", \"blocks\": %" PRIu64 ", \"total_count\": %" PRIu64
		  ", \"max_function_count\": %" PRIu64 ", \"max_internal_count\": %" PRIu64,
		  summary->functions, summary->blocks, pm_summary_total(summary),
		  summary->max_function_count, summary->max_internal_count);
	pm_put_cutoffs_json(buf, cutoffs, count);
	pm_put_char(buf, '}');
}

void pm_summary_free(struct pm_summary *summary)
{
	free(summary->large.at);
}
