// The name under which a compiler looks a function up in a profile.
#pragma once

#include "base/str.h"

// Without the suffix that LTO or partial inlining gives a symbol.
static inline struct pm_str pm_canonical_name(struct pm_str name)
{
	static const char *const suffixes[] = {".llvm.", ".part."};
	for (size_t i = 0; i < PM_COUNT(suffixes); i++) {
		const char *dot = memrchr(name.at, '.', name.len);
		size_t end = dot ? (size_t)(dot - name.at) + 1 : 0, len = strlen(suffixes[i]);
		if (end > len && pm_str_starts(pm_str_from(name, end - len), suffixes[i]))
			name.len = end - len;
	}
	return name;
}
