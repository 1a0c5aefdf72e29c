// What each process had mapped where, at every moment of a recording. With the whole history at
// hand, samples can be looked up in any order and by any thread, and need no sorting.
#pragma once

#include "base/sort.h"
#include "perf/counts.h"

// Stands in for a process id.
#define PM_KERNEL_SPACE (UINT64_C(1) << 32)

struct pm_space_change {
	enum { PM_MAP, PM_FORK, PM_EXEC } type;
	uint32_t parent; // of a fork
	uint64_t pid, time;

	// Of a mapping. The last two are filled in once the build ids are known.
	uint64_t start, end, file_offset;
	const struct pm_name *path;
	struct pm_build_id id;
	const struct pm_perf_object *object;
	uint64_t bias; // an address plus this is an offset in the object
};

// The answer to a lookup, with the addresses and times for which it stays the same.
struct pm_space_view {
	uint64_t pid;
	uint64_t first_address, last_address, first_time, last_time;
	const struct pm_perf_object *object; // NULL if nothing is mapped
	uint64_t bias;
};

struct pm_spaces {
	PM_VEC(struct pm_space_change) changes; // the caller adds them, in any order
	PM_VEC(struct pm_keyed) by_time;	// a change's place here is its rank
	PM_VEC(struct pm_space) spaces;		// by process and rank
	struct pm_arena arena;
};

// Must come between a change and the next lookup.
struct pm_error *pm_spaces_index(struct pm_spaces *spaces);

struct pm_space_view pm_spaces_find(const struct pm_spaces *spaces, uint64_t pid, uint64_t time,
				    uint64_t address);

void pm_spaces_free(struct pm_spaces *spaces);
