// Finds a few sorts of file in a large tree, such as a build folder. Threads share the folders of
// each level, and only the files that are wanted cost a system call.
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <sys/types.h>

struct pm_found {
	const char *path; // starts with the top folder as it was given
	int errnum;	  // if not 0, it could not be looked at, and may be a folder
	mode_t mode;
	dev_t device;
	ino_t inode;
	uint64_t size;
};

// Zero all but the first three.
struct pm_tree_walk {
	const char *top;
	const char *const *suffixes; // of the names that are wanted, then NULL
	unsigned threads;	     // 0 picks a number

	PM_VEC(struct pm_found) found; // in bytewise order of their paths
	struct pm_tree_walk_lane *lanes;
};

// Links to files are followed. Links to folders are not, as they would show files twice. The walk
// must be freed even after an error.
struct pm_error *pm_tree_walk(struct pm_tree_walk *walk);
void pm_tree_walk_free(struct pm_tree_walk *walk);
