// Orders items so that those which belong to the same groups lie close together, by recursive
// balanced bisection (Hoag, Lee, Mestre and Pupyrev, "Optimizing Function Layout for Mobile
// Applications", LCTES 2023).
//
// Parameters, random numbers, ties and the order of additions are those of llvm-profdata on Linux,
// so the two give the same order.
#pragma once

#include "base/pool.h"

#include <stdint.h>

// Item i belongs to groups[starts[i]] up to groups[starts[i + 1]]. Groups are numbered from 1.
struct pm_memberships {
	uint32_t items, group_count;
	uint32_t *starts;
	uint32_t *groups;
};

// Fills `ret` with the items' numbers. Where nothing speaks against it, they keep their order. The
// memberships are overwritten.
struct pm_error *pm_bisect(struct pm_pool *pool, const struct pm_memberships *memberships,
			   uint32_t *ret);
