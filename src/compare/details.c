// The details of a pair of functions, side by side.
#include "compare/compare.h"

// Several functions that count as one each get a heading.
static struct pm_error *list_side(const struct pm_view *view, const struct pm_pair *pair, int side,
				  struct pm_details *details)
{
	bool has_headings = pair->member_count[side] > 1;
	pm_details_clear(details);
	for (size_t i = 0; i < pair->member_count[side]; i++) {
		const struct pm_view_function *function = pair->members[side][i].item;
		if (has_headings)
			PM_TRY(pm_add_detail(details, (struct pm_detail){{i},
									 function->name,
									 .count = function->count,
									 .type = PM_DETAIL_SITE}));
		size_t first = details->list.len;
		if (function->source)
			PM_TRY(view->list_details(view, function->source, details));
		for (size_t j = first; has_headings && j < details->list.len; j++)
			details->list.at[j].depth++;
	}
	return NULL;
}

// The deeper of two details lies below one that the other side lacks or has finished.
static int join_order(const struct pm_detail *old, const struct pm_detail *now)
{
	if (old->type == PM_DETAIL_INSTRUCTION && old->key[0] != now->key[0])
		return -1; // the code differs, so all of the old comes first
	return old->depth != now->depth ? PM_COMPARE(now->depth, old->depth)
					: pm_detail_order(old, now);
}

struct pm_error *pm_join_details(const struct pm_comparison *comparison, const struct pm_pair *pair,
				 bool parts_only, struct pm_compare_lane **ret)
{
	struct pm_compare_lane *lane = *ret = &comparison->lanes[pm_worker()];
	for (int side = 0; side < PM_SIDES; side++) {
		lane->details[side].parts_only = parts_only;
		PM_TRY(list_side(comparison->views[side], pair, side, &lane->details[side]));
	}
	const struct pm_detail *old = lane->details[PM_OLD].list.at;
	const struct pm_detail *now = lane->details[PM_NEW].list.at;
	size_t old_left = lane->details[PM_OLD].list.len, new_left = lane->details[PM_NEW].list.len;
	bool corresponds = comparison->naming == PM_BY_NAME;
	lane->joined.len = 0;
	PM_TRY(PM_RESERVE(&lane->joined, old_left + new_left));
	while (old_left || new_left) {
		int order = !old_left ? 1 : !new_left || !corresponds ? -1 : join_order(old, now);
		struct pm_joined *joined = &lane->joined.at[lane->joined.len++];
		*joined =
			(struct pm_joined){{order <= 0 ? old++ : NULL, order >= 0 ? now++ : NULL}};
		old_left -= order <= 0;
		new_left -= order >= 0;
	}
	return NULL;
}
