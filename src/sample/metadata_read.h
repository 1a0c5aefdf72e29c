// The checksums and attributes of an extensible binary file, which lie apart from its functions.
#pragma once

#include "sample/binary_read.h"

struct pm_metadata {
	struct pm_cursor section;
	uint64_t flags;
	bool covers_callees;
	uint64_t place_mask;
	const struct pm_sample_names *names;
	PM_VEC(size_t) starts; // by name or context; 0 if it has none
	atomic_size_t excess;  // bytes read for functions that are smaller than their metadata
};

// Checks the section and fills `starts`, given the other fields.
struct pm_error *pm_index_metadata(struct pm_metadata *metadata, size_t key_count);

// Gives a function and its callees what the section has for them. Threads may do so at once.
struct pm_error *pm_apply_metadata(struct pm_metadata *metadata, size_t key, struct pm_body *body);
