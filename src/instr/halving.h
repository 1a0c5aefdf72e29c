// One step of the bisection: which items of a span go to its left half, and which to its right.
#pragma once

#include "base/arena.h"
#include "base/pool.h"
#include "base/sort.h"
#include "base/twister.h"
#include "base/vec.h"

enum { PM_LEFT, PM_RIGHT };

struct pm_member {
	uint32_t number, group_count;
	uint32_t *groups; // ascending, and numbered anew in each span, from 1
};

struct pm_item_span {
	struct pm_member *items;
	uint32_t count, group_count;
	uint32_t node; // in the tree of spans: 1 at the top, and 2n and 2n + 1 below n
};

// One thread's, for one span after another. Items are known by their place in the span. Start with
// a zeroed one and set the first two.
struct pm_halver {
	_Alignas(PM_CACHE_LINE) struct pm_pool *pool;
	const float *worth; // of a group with so many members on one side, from -1 up
	PM_VEC(uint8_t) sides;

	struct pm_twister random;
	PM_VEC(uint32_t) group_sizes, on_right, new_numbers; // by group
	uint32_t all_on_right;				     // to be added to each of `on_right`
	PM_VEC(float) group_gains; // by group, then by the side that a member would leave
	PM_VEC(float) gains;
	PM_VEC(struct pm_keyed) ranked;
	PM_VEC(struct pm_bundle) bundles;
	PM_VEC(struct pm_move) moves;
	PM_VEC(uint32_t) bundled, missed, strays;
};

// Sets `sides`, and drops the span's groups that cannot tell its halves apart.
struct pm_error *pm_choose_sides(struct pm_halver *halver, struct pm_item_span *span);

void pm_halver_free(struct pm_halver *halver);
