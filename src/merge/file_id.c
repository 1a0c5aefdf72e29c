#include "merge/file_id.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static bool look_up(const char *path, struct stat *ret)
{
	return path && strcmp(path, "-") != 0 && stat(path, ret) == 0;
}

struct pm_file_id pm_identify_file(const char *path)
{
	struct stat status;
	if (!look_up(path, &status))
		return (struct pm_file_id){0};
	return (struct pm_file_id){S_ISREG(status.st_mode), status.st_dev, status.st_ino};
}

bool pm_names_file(const struct pm_file_id *id, const char *path)
{
	struct stat status;
	return id->exists && look_up(path, &status) && pm_is_file(id, &status);
}

struct pm_error *pm_fail_replaces_input(const char *output_path)
{
	return pm_fail(PM_USAGE, "%s: the output would replace an input", output_path);
}

struct pm_error *pm_check_none_is_output(const char *const *paths, size_t count,
					 const char *output_path)
{
	struct pm_file_id output = pm_identify_file(output_path);
	for (size_t i = 0; i < count; i++) {
		if (pm_names_file(&output, paths[i]))
			return pm_fail_replaces_input(output_path);
	}
	return NULL;
}

static bool look_up_directory_of(const char *path, struct stat *ret)
{
	char directory[PATH_MAX];
	int len =
		snprintf(directory, sizeof(directory), "%.*s.", (int)(basename(path) - path), path);
	return strcmp(path, "-") != 0 && len < PATH_MAX && look_up(directory, ret);
}

bool pm_is_same_output(const char *one, const char *other)
{
	struct pm_file_id file = pm_identify_file(one);
	if (strcmp(one, other) == 0 || pm_names_file(&file, other))
		return true;
	struct stat a, b;
	return strcmp(basename(one), basename(other)) == 0 && look_up_directory_of(one, &a) &&
	       look_up_directory_of(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
