// The text format. Each item has a line of its own, and lines that start with # are comments.
//
//     file   = (":" directive)* record*
//     record = name hash counter_count counter+ ["$" byte_count byte*] [kind_count kind+]
//     kind   = kind_number site_count (value_count (value ":" count)*)*
//
// The directive "temporal_prof_traces" is followed by the number of traces, the number that were
// seen, and for each a weight and a line of names with a comma after each.
#pragma once

#include "base/str.h"

// Swift's symbols start with "$" too, but go on with a letter.
static inline bool pm_starts_text_bitmap(struct pm_str line)
{
	return pm_str_starts(line, "$") &&
	       (line.len == 1 || (uint8_t)((line.at[1] | 0x20) - 'a') >= 26);
}

#define PM_TEXT_UNKNOWN_TARGET "** External Symbol **"

// The format has no directive for these two, without which its counts would be misread. To LLVM
// they are comments. They count only before the first record.
#define PM_TEXT_OLD_BITMAPS "# The MC/DC bitmaps are those of LLVM 18"
#define PM_TEXT_ENTRY_ONLY "# Only function entries are covered"
