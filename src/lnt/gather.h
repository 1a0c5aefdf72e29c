// Gathers recordings and LNT profiles into one LNT profile.
#pragma once

#include "lnt/annotate.h"

#define PM_PERF_UNRECOGNIZED "unrecognized recording or LNT profile"

// A zeroed one has the defaults.
struct pm_perf_options {
	struct pm_min_percent {
		bool is_given; // a lone LNT profile is cut only if it is
		double value;
	} min_percent;
	const char *symfs;	 // else $LNT_BINARY_CACHE_ROOT
	const char *buildid_dir; // else $PERF_BUILDID_DIR, or ~/.debug
	const char *kallsyms;
	const char *event; // the only one to count
	bool is_lenient;   // a recording that is cut short gives what it holds
};

struct pm_gatherer {
	struct pm_pool *pool;
	struct pm_ledger *ledger;
	const struct pm_perf_options *options;
	struct pm_perf_places places;
	struct pm_buf home_cache;
	struct pm_perf_counts counts;
	atomic_bool has_recordings;
	struct pm_lnt_sum sum;
};

// It must be freed even after an error.
struct pm_error *pm_gatherer_init(struct pm_gatherer *gatherer, struct pm_pool *pool,
				  struct pm_ledger *ledger, const struct pm_perf_options *options);

// As a kind's fold.
struct pm_error *pm_gather(struct pm_gatherer *gatherer, struct pm_input *input,
			   const struct pm_source *source);

// What a command wants of the result.
struct pm_lnt_request {
	enum pm_lnt_depth depth;
	const struct pm_filter *filter; // or NULL
	const char *asked_for;		// as in pm_annotation, or NULL
};

// Once, into an empty profile, which is then in order. It must be freed even after an error.
struct pm_error *pm_gatherer_finish(struct pm_gatherer *gatherer, struct pm_lnt_request request,
				    struct pm_lnt_profile *ret);

void pm_gatherer_free(struct pm_gatherer *gatherer);
