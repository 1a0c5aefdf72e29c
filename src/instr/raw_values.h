// The value data of a raw profile. Call targets and vtables are stored as addresses in the run
// that wrote them; here they become the MD5 of a name, or 0 if they lie outside the module.
#pragma once

#include "instr/layout.h"
#include "instr/raw_fingerprint.h"

struct pm_value_group {
	const struct pm_layout_valued *valued;
	size_t first, count;
};

struct pm_target {
	uint64_t address, name_md5;
};

struct pm_vtable {
	uint64_t address, size, name_md5;
};

typedef PM_VEC(size_t) pm_index_list;

// The values of one file. A zeroed one is empty, and keeps its memory when it is cleared.
struct pm_raw_values {
	PM_VEC(struct pm_value) values;
	// The records that have any, in order.
	PM_VEC(struct pm_value_group) groups;

	// Scratch space for one profile.
	pm_index_list calls, vtables; // of the values of those kinds
	PM_VEC(struct pm_target) targets;
	PM_VEC(struct pm_vtable) ranges;
};

// Reads the blocks at *offset, one for each of the layout's valued records, and moves it on.
// It uses `addresses` up.
struct pm_error *pm_raw_read_values(struct pm_raw_values *values, struct pm_window *window,
				    const struct pm_raw_profile *profile,
				    const struct pm_layout *layout, pm_address_list *addresses,
				    uint64_t *offset);

void pm_raw_values_free(struct pm_raw_values *values);
