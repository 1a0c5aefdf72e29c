// The fast way through statistics that are laid out exactly as LLVM prints them. It judges nothing:
// what it does not know, it leaves to the JSON parser.
#pragma once

#include "stats/keys.h"

// Appends the members of one object or more. False if the text has another layout, or memory ran
// out; some members may have been appended then.
bool pm_scan_stats(struct pm_stat_keys *keys, struct pm_str text, pm_stat_list *to);
