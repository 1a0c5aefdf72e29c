// A folder that others write profiles to, and the steps by which files leave it without a count
// being lost or doubled, wherever the process is killed.
//
// FOLDER/.profmill-collect-1/ holds state-N, the sum of all files deleted so far, as an ordinary
// profile. A round moves files into batch-(N+1), writes state-(N+1), and only then deletes them and
// state-N. So the highest state is the truth: a batch above it has not been counted, and any other
// has. The 1 is the version of this layout.
#pragma once

#include "base/simd.h"
#include "base/vec.h"

struct pm_spool {
	const char *folder;
	char *work;
	int lock;
	uint64_t generation; // of the state; 0 if there is none yet
};

// Only one spool that may delete is open on a folder at a time. It must be closed after an error
// too.
struct pm_error *pm_spool_open(struct pm_spool *spool, const char *folder, bool may_delete);
void pm_spool_close(struct pm_spool *spool);

// "state" or "batch", `ahead` generations from the current one. NULL if memory ran out.
char *pm_spool_path(const struct pm_spool *spool, const char *what, int ahead);

struct pm_spool_file {
	char *path;
	uint64_t size;
	bool is_link;
	struct pm_digest identity; // changes when the file does
};

typedef PM_VEC(struct pm_spool_file) pm_spool_files;

// Replaces `files` by all that the state does not count yet, in bytewise order of their paths. The
// files in `except`, up to a NULL, and links to them are left out.
struct pm_error *pm_spool_scan(const struct pm_spool *spool, const char *const *except,
			       pm_spool_files *files);
void pm_spool_files_clear(pm_spool_files *files);

// Moves a scanned file into the next batch, and gives its path there, which the caller frees.
struct pm_error *pm_spool_take(const struct pm_spool *spool, const char *path, char **ret);

// Moves it back. If its old name is in use again, or `aside` is set, it gets a suffix.
struct pm_error *pm_spool_put_back(const struct pm_spool *spool, const char *taken, bool aside);

// Finds the highest state, deletes what that makes obsolete, and puts a batch above it back.
struct pm_error *pm_spool_settle(struct pm_spool *spool);

// Deletes the state and, if that leaves it empty, the folder.
struct pm_error *pm_spool_remove(struct pm_spool *spool);
