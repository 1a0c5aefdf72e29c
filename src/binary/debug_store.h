// Debug files by build id, in folders laid out as /usr/lib/debug is, or from debuginfod servers.
#pragma once

#include "binary/elf.h"

struct pm_debug_store {
	const char *const *folders;
	size_t folder_count;
	bool asks_servers; // those of $DEBUGINFOD_URLS, if no folder has the file
};

// Errors name the file, or else the id.
struct pm_error *pm_debug_store_open(const struct pm_debug_store *store, struct pm_str id,
				     struct pm_elf *elf);
