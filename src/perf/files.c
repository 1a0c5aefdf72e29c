#include "perf/files.h"

#include "base/source.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool pm_is_recording(struct pm_str head)
{
	return pm_str_starts(head, "PERFILE2") || pm_str_starts(head, "2ELIFREP") ||
	       pm_str_starts(head, "PERFFILE");
}

// One that cannot be read is none, and gives its error when it is read in earnest.
static bool holds_recording(const char *path)
{
	struct stat status;
	struct pm_source source;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return false;
	pm_error_free(pm_source_open(&source, path));
	bool is_recording = pm_is_recording(source.head);
	pm_source_close(&source);
	return is_recording;
}

// A directory of inputs may well have a recording called "data", but nothing else of perf's.
static bool is_made_by_perf(const char *path)
{
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool has_more =
		faccessat(fd, "data.0", F_OK, 0) == 0 || faccessat(fd, "kcore_dir", F_OK, 0) == 0;
	close(fd);
	return has_more;
}

struct pm_error *pm_recording_in_directory(const char *path, char **ret)
{
	*ret = NULL;
	if (!is_made_by_perf(path))
		return NULL;
	char *header = pm_new_text("%s/data", path);
	if (!header)
		return &pm_no_memory;
	if (holds_recording(header))
		*ret = header;
	else
		free(header);
	return NULL;
}

struct pm_error *pm_check_replaces_no_recording(const struct pm_output *output)
{
	if (output->target && holds_recording(output->target))
		return pm_fail(PM_USAGE, "%s: the output would replace a recording", output->path);
	return NULL;
}

static struct pm_error *add_if_numbered(const char *stem, const char *name, pm_paths *paths)
{
	const char *start = basename(stem);
	if (!pm_str_starts(pm_str(name), start))
		return NULL;
	const char *number = name + strlen(start);
	if (!number[0] || number[strspn(number, "0123456789")])
		return NULL;
	PM_TRY(PM_PUSH(paths, NULL));
	paths->at[paths->len - 1] = pm_new_text("%s%s", stem, number);
	return paths->at[paths->len - 1] ? NULL : &pm_no_memory;
}

static int compare_numbers(const void *left, const void *right)
{
	return strverscmp(*(char *const *)left, *(char *const *)right);
}

struct pm_error *pm_find_numbered(const char *stem, pm_paths *ret)
{
	char *folder = pm_new_text("%.*s.", (int)(basename(stem) - stem), stem);
	if (!folder)
		return &pm_no_memory;
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, NULL);
	struct pm_error *error = count < 0 ? pm_error_in(folder, pm_fail_errno()) : NULL;
	for (int i = 0; i < count; i++) {
		error = error ?: add_if_numbered(stem, entries[i]->d_name, ret);
		free(entries[i]);
	}
	free(entries);
	free(folder);
	PM_TRY(error);
	PM_SORT(ret, compare_numbers);
	return NULL;
}

void pm_paths_free(pm_paths *paths)
{
	PM_EACH(path, paths)
		free(*path);
	free(paths->at);
}
