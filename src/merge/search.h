// Inputs that lie scattered over a build tree, among files that are none.
#pragma once

#include "merge/inputs.h"

struct pm_search {
	const char *suffix; // of the inputs' names
	unsigned threads;   // 0 picks a number

	// If not NULL, files with this suffix go to `note`, in order of their paths.
	const char *other_suffix;
	struct pm_error *(*note)(void *context, const char *path);
	void *context;
};

// What pm_add_input() does with a directory if the list has a search. A file or folder that cannot
// be looked at becomes an input that has failed, so that the failure mode decides.
struct pm_error *pm_search_directory(struct pm_input_list *list, const char *path, uint64_t weight);
