// Running another program on files that exist only in memory. No shell is started.
#pragma once

#include "base/buf.h"

// Runs `words`, up to a NULL, with a path for each of `files` after them, and appends what it
// prints to `output`. If it fails, the error holds the start of what it said.
struct pm_error *pm_run_child(char *const *words, const struct pm_buf *files, size_t count,
			      struct pm_buf *output);
