// Whether two paths are one file, however they are spelled.
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

struct pm_file_id {
	bool exists; // as a regular file
	dev_t device;
	ino_t inode;
};

// Follows links. `path` may be NULL or "-", which name no file.
struct pm_file_id pm_identify_file(const char *path);

static inline bool pm_is_file(const struct pm_file_id *id, const struct stat *status)
{
	return id->exists && id->device == status->st_dev && id->inode == status->st_ino;
}

// The same for a path, as above.
bool pm_names_file(const struct pm_file_id *id, const char *path);

struct pm_error *pm_fail_replaces_input(const char *output_path);

// That error, if one of `paths`, as above, is the output's file.
struct pm_error *pm_check_none_is_output(const char *const *paths, size_t count,
					 const char *output_path);

// Whether two outputs would go to one place, which need not exist yet.
bool pm_is_same_output(const char *one, const char *other);
