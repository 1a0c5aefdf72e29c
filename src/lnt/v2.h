// ProfileV2. A number is unsigned LEB128, a percentage the bits of a float as a number, and a text
// UTF-8 up to a newline.
//
//     file      = 2, {offset, size}[8], sections; a newline follows the pool's pair
//     format    = text
//     events    = count, name[count]
//     totals    = count, {event, total}[count]
//     cells     = for each row of each function, a percentage for each of its events
//     addresses = for each row, its distance from the one before in that function
//     texts     = for each row, an offset in the pool; after each function, 0
//     pool      = texts
//     functions = count, {name, rows, offsets in cells, addresses and texts,
//                         count, {event, percentage}[count]}[count]
#pragma once

#include "base/pool.h"
#include "lnt/profile.h"

enum pm_v2_section {
	PM_V2_FORMAT,
	PM_V2_EVENTS,
	PM_V2_TOTALS,
	PM_V2_CELLS, // these four are each a series of bzip2 streams
	PM_V2_ADDRESSES,
	PM_V2_TEXTS,
	PM_V2_POOL,
	PM_V2_FUNCTIONS,
	PM_V2_SECTIONS,
};

// Appends a profile that is in order, and whose addresses ascend.
struct pm_error *pm_lnt_write_v2(const struct pm_lnt_profile *profile, struct pm_pool *pool,
				 struct pm_buf *file);
