// Two views, with their functions paired up. One view alone is a comparison with nothing.
#pragma once

#include "profile/overlap.h"
#include "profile/view.h"

enum { PM_OLD = PM_BASE, PM_NEW = PM_TEST };

// A function without counts is as good as absent, so --sparse makes no function new or vanished.
enum pm_fate { PM_KEPT, PM_APPEARED, PM_VANISHED, PM_STALE, PM_FATES };
extern const char *const pm_fate_names[PM_FATES];

struct pm_pair {
	// Elements whose items are functions. A side has none or one, unless the kinds differ: then
	// it has all those that the other kind cannot tell apart.
	const struct pm_keyed *members[PM_SIDES];
	uint64_t counts[PM_SIDES];
	uint32_t member_count[PM_SIDES];
	float overlap; // within the function, from 0 to 1
	enum pm_fate fate;
};

// Shares lie between 0 and 1.
struct pm_figures {
	double overlap, function_overlap;
	struct pm_fate_figures {
		size_t functions;
		double shares[PM_SIDES];
	} fates[PM_FATES];
};

enum { PM_PAIR_PART_BITS = 6 };

// One thread's scratch space.
struct pm_compare_lane {
	_Alignas(PM_CACHE_LINE) struct pm_details details[PM_SIDES];
	struct pm_buf names[PM_SIDES];
	PM_VEC(struct pm_joined) joined;
	PM_VEC(struct pm_keyed) spare[PM_SIDES];
};

struct pm_comparison {
	struct pm_view *views[PM_SIDES]; // the second may be NULL
	bool keeps_idle;		 // pairs that have no counts at all

	// Only views of one sort go by name, and only their details correspond.
	enum { PM_BY_NAME, PM_BY_MD5, PM_BY_SYMBOL } naming;
	const char *part; // by which `overlap` is measured, or NULL if it is by function
	bool has_checksums;
	bool has_one_unit; // so the totals can be compared
	double totals[PM_SIDES];
	struct pm_figures figures;
	PM_VEC(struct pm_keyed) pairs; // its items are pairs, by falling change in share

	struct pm_pair_part {
		struct pm_keyed *functions[PM_SIDES];
		size_t function_count[PM_SIDES];
		PM_VEC(struct pm_pair) pairs;
		struct pm_figures figures;
	} parts[1 << PM_PAIR_PART_BITS];
	struct pm_compare_lane *lanes;
};

// Fills a zeroed comparison whose first two fields are set, and reorders the views' functions. It
// must be freed even after an error.
struct pm_error *pm_compare(struct pm_comparison *comparison);
void pm_comparison_free(struct pm_comparison *comparison);

// Until this is called, pairs that changed by as much are in no useful order. It puts them in order
// of their names, for the first `count` of a list that is in the order of `pairs`.
struct pm_error *pm_break_ties(struct pm_keyed *pairs, size_t len, size_t count);

static inline int pm_side_count(const struct pm_comparison *comparison)
{
	return comparison->views[PM_NEW] ? 2 : 1;
}

// NULL if the side lacks it.
static inline const struct pm_view_function *pm_function_of(const struct pm_pair *pair, int side)
{
	return pair->member_count[side] ? pair->members[side]->item : NULL;
}

static inline double pm_share_of(const struct pm_comparison *comparison, int side, uint64_t count)
{
	return pm_share((double)count, comparison->totals[side]);
}

// Neighbours in `pairs` lie far apart in memory. This fetches a few hundred before they are used.
void pm_prefetch_pairs(const struct pm_keyed *pairs, size_t count);

// The new share less the old, for counts of a function or of a detail.
double pm_change_of(const struct pm_comparison *comparison, const uint64_t *counts);

// The name as it is stored, and as it is shown.
struct pm_str pm_pair_name(const struct pm_pair *pair);
void pm_put_pair_name(const struct pm_comparison *comparison, const struct pm_pair *pair,
		      struct pm_buf *buf);

// Two details that stand for the same thing. One may be NULL.
struct pm_joined {
	const struct pm_detail *sides[PM_SIDES];
};

static inline int pm_side_of(const struct pm_joined *joined)
{
	return joined->sides[PM_OLD] ? PM_OLD : PM_NEW;
}

// Fills the calling thread's `joined`, and its `details` with those of each side. Details that do
// not correspond, as those of two kinds, come side after side.
struct pm_error *pm_join_details(const struct pm_comparison *comparison, const struct pm_pair *pair,
				 bool parts_only, struct pm_compare_lane **ret);

// A detail's label and name, as they are shown.
void pm_put_detail_label(const struct pm_detail *detail, struct pm_buf *buf);
void pm_put_detail_name(const struct pm_view *view, const struct pm_detail *detail,
			struct pm_buf *buf);

// For pm_compare(): fills one of `parts`. The context is the comparison.
pm_task pm_pair_part;

// What two functions must have in common to be a pair. It may lie in `buf`.
struct pm_str pm_matching_name(const struct pm_comparison *comparison, int side, struct pm_str name,
			       struct pm_buf *buf);
