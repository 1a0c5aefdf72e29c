// Which files make up a recording.
#pragma once

#include "base/output.h"

bool pm_is_recording(struct pm_str head);

// `perf record --threads` or `--kcore` makes a directory. If `path` is one, this gives the path of
// the file in it that stands for the recording, for the caller to free. Else it gives NULL.
struct pm_error *pm_recording_in_directory(const char *path, char **ret);

// A profile may be merged into itself, but a recording holds more than any profile of it does.
struct pm_error *pm_check_replaces_no_recording(const struct pm_output *output);

typedef PM_VEC(char *) pm_paths;

// The paths that are `stem` and then digits, by their numbers. Free them even after an error.
struct pm_error *pm_find_numbered(const char *stem, pm_paths *ret);

void pm_paths_free(pm_paths *paths);
