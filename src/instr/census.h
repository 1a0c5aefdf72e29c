// What an input's records give away about the compiler that made them, and about the features
// that an output must be able to hold. origin.c draws the conclusions.
#pragma once

#include "instr/record.h"

enum pm_trait {
	PM_HAS_WIDE_HASH = 1 << 0,	 // one of its top four bits is set: clang 21 or older
	PM_HAS_CLANG_6_CODE = 1 << 1,	 // a packed hash with a statement code that clang 6 added
	PM_HAS_LOGICAL_COUNTER = 1 << 2, // the extra counter that clang 12 gave && and ||
	PM_HAS_RUST = 1 << 3,
	PM_HAS_BITMAP = 1 << 4,
	PM_HAS_VTABLE_SITE = 1 << 5,
	PM_HAS_MARKER = 1 << 6,
};

struct pm_census {
	unsigned traits;
	size_t records;
	size_t narrow_md5s; // front-end hashes that are an MD5, with the top four bits clear
};

// `flags` are the file's.
void pm_census_add(struct pm_census *census, uint64_t flags, struct pm_str name, uint64_t hash,
		   const struct pm_shape *shape);

static inline void pm_census_merge(struct pm_census *census, const struct pm_census *other)
{
	census->traits |= other->traits;
	census->records += other->records;
	census->narrow_md5s += other->narrow_md5s;
}
