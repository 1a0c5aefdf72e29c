#include "collect/spool.h"

#include "base/linux.h"
#include "base/output.h"
#include "merge/file_id.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORK_PREFIX ".profmill-collect-"
#define WORK_NAME WORK_PREFIX "1"

char *pm_spool_path(const struct pm_spool *spool, const char *what, int ahead)
{
	return pm_new_text("%s/%s-%" PRIu64, spool->work, what,
			   spool->generation + (uint64_t)ahead);
}

static struct pm_error *find_generation(struct pm_spool *spool)
{
	spool->generation = 0;
	DIR *work = opendir(spool->work);
	if (!work)
		return errno == ENOENT ? NULL : pm_error_in(spool->work, pm_fail_errno());
	for (const struct dirent *entry; (entry = readdir(work));) {
		struct pm_str name = pm_str(entry->d_name);
		uint64_t number;
		if (pm_str_equal(pm_str_split(&name, '-'), pm_str("state")) &&
		    pm_parse_decimal(name, &number))
			spool->generation = PM_MAX(spool->generation, number);
	}
	closedir(work);
	return NULL;
}

struct pm_error *pm_spool_open(struct pm_spool *spool, const char *folder, bool may_delete)
{
	*spool = (struct pm_spool){.folder = folder};
	spool->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (spool->lock < 0)
		return pm_error_in(folder, pm_fail_errno());
	spool->work = pm_new_text("%s/" WORK_NAME, folder);
	if (!spool->work)
		return &pm_no_memory;
	if (flock(spool->lock, (may_delete ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0 &&
	    errno == EWOULDBLOCK)
		return pm_fail(PM_USAGE, "%s: another profmill is collecting from it", folder);
	if (may_delete && !pm_sees_all_writers(spool->lock))
		return pm_fail(PM_USAGE,
			       "%s: files cannot be deleted safely here: on a network or FUSE file "
			       "system, one that is still being written cannot be told from a "
			       "finished one",
			       folder);
	return may_delete ? pm_spool_settle(spool) : find_generation(spool);
}

void pm_spool_close(struct pm_spool *spool)
{
	if (spool->folder && spool->lock >= 0)
		close(spool->lock);
	free(spool->work);
}

typedef struct pm_error *visitor(void *context, FTS *walk, FTSENT *entry);

// Files come and go meanwhile, so one that has vanished is no error.
static struct pm_error *walk_tree(const char *top, visitor *visit, void *context)
{
	FTS *walk = fts_open((char *[]){(char *)top, NULL},
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	if (!walk)
		return pm_error_in(top, pm_fail_errno());
	struct pm_error *error = NULL;
	for (FTSENT *entry; !error && (entry = fts_read(walk));) {
		int info = entry->fts_info;
		errno = entry->fts_errno;
		if (info != FTS_NS && info != FTS_DNR && info != FTS_ERR)
			error = visit(context, walk, entry);
		else if (errno != ENOENT)
			error = pm_error_in(entry->fts_path, pm_fail_errno());
	}
	fts_close(walk);
	return error;
}

struct scan {
	const char *open_batch; // its last component
	struct pm_file_id except[4];
	size_t except_count;
	pm_spool_files *files;
};

static struct pm_error *add_file(struct scan *scan, const FTSENT *entry)
{
	const struct stat *status = entry->fts_statp;
	bool is_link = entry->fts_info == FTS_SL;
	for (size_t i = 0; i < scan->except_count; i++) {
		if (is_link ? pm_names_file(&scan->except[i], entry->fts_path)
			    : pm_is_file(&scan->except[i], status))
			return NULL;
	}
	const uint64_t identity[] = {status->st_dev, status->st_ino, status->st_size,
				     status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
	PM_TRY(PM_RESERVE(scan->files, 1));
	struct pm_spool_file file = {strdup(entry->fts_path), status->st_size, is_link,
				     pm_digest_of(identity, sizeof(identity))};
	scan->files->at[scan->files->len++] = file;
	return file.path ? NULL : &pm_no_memory;
}

static struct pm_error *scan_entry(void *context, FTS *walk, FTSENT *entry)
{
	struct scan *scan = context;
	struct pm_str name = pm_str(entry->fts_name);
	if (entry->fts_level && pm_str_starts(name, WORK_PREFIX) &&
	    (entry->fts_level > 1 || !pm_str_equal(name, pm_str(WORK_NAME))))
		return pm_fail(PM_UNSUPPORTED,
			       "%s: it is the state of another collection, or of a newer profmill",
			       entry->fts_path);
	bool in_work = entry->fts_level == 2 && strcmp(entry->fts_parent->fts_name, WORK_NAME) == 0;
	if (in_work && strcmp(entry->fts_name, scan->open_batch) != 0) {
		fts_set(walk, entry, FTS_SKIP);
		return NULL;
	}
	bool is_file = entry->fts_info == FTS_F || entry->fts_info == FTS_SL;
	return is_file && !pm_str_starts(name, PM_TEMPORARY_MARK) ? add_file(scan, entry) : NULL;
}

static int compare_paths(const void *left, const void *right)
{
	const struct pm_spool_file *a = left, *b = right;
	return strcmp(a->path, b->path);
}

void pm_spool_files_clear(pm_spool_files *files)
{
	while (files->len)
		free(files->at[--files->len].path);
}

struct pm_error *pm_spool_scan(const struct pm_spool *spool, const char *const *except,
			       pm_spool_files *files)
{
	char *batch = pm_spool_path(spool, "batch", 1);
	if (!batch)
		return &pm_no_memory;
	struct scan scan = {.open_batch = basename(batch), .files = files};
	for (; *except && scan.except_count < PM_COUNT(scan.except); except++)
		scan.except[scan.except_count++] = pm_identify_file(*except);
	pm_spool_files_clear(files);
	struct pm_error *error = walk_tree(spool->folder, scan_entry, &scan);
	free(batch);
	if (!error)
		PM_SORT(files, compare_paths);
	return error;
}

// Never over another file. The folders above the new name are made as needed, from `base` bytes on.
static bool move(const char *from, char *to, size_t base)
{
	if (pm_rename_to_new(from, to) == 0)
		return true;
	if (errno != ENOENT)
		return false;
	for (char *slash = to + base; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		bool made = mkdir(to, 0777) == 0 || errno == EEXIST;
		*slash = '/';
		if (!made)
			return false;
	}
	return pm_rename_to_new(from, to) == 0;
}

// A batch has the same subfolders as the folder, so that a file's old name is never lost.
struct pm_error *pm_spool_take(const struct pm_spool *spool, const char *path, char **ret)
{
	size_t base = strlen(spool->folder);
	const char *relative = path + base + (path[base] == '/');
	*ret = pm_new_text("%s/batch-%" PRIu64 "/%s", spool->work, spool->generation + 1, relative);
	if (!*ret)
		return &pm_no_memory;
	if (move(path, *ret, base))
		return NULL;
	struct pm_error *error = pm_error_in(path, pm_fail_errno());
	free(*ret);
	*ret = NULL;
	return error;
}

struct pm_error *pm_spool_put_back(const struct pm_spool *spool, const char *taken, bool aside)
{
	const char *relative = strchr(taken + strlen(spool->work) + 1, '/') + 1;
	for (unsigned attempt = aside;; attempt++) {
		char *path =
			attempt ? pm_new_text("%s/%s.kept-%u", spool->folder, relative, attempt)
				: pm_new_text("%s/%s", spool->folder, relative);
		if (!path)
			return &pm_no_memory;
		bool moved = move(taken, path, strlen(spool->folder));
		struct pm_error *error =
			moved || errno == EEXIST ? NULL : pm_error_in(path, pm_fail_errno());
		free(path);
		if (moved || error)
			return error;
	}
}

// With a spool as the context, files are put back. Without, they are deleted.
static struct pm_error *clear_entry(void *spool, FTS *walk, FTSENT *entry)
{
	(void)walk;
	if (entry->fts_info == FTS_D)
		return NULL;
	if (spool && entry->fts_info != FTS_DP)
		return pm_spool_put_back(spool, entry->fts_path, false);
	return remove(entry->fts_path) == 0 ? NULL : pm_error_in(entry->fts_path, pm_fail_errno());
}

static struct pm_error *clear(const struct pm_spool *spool, const char *what, int ahead, bool keep)
{
	char *path = pm_spool_path(spool, what, ahead);
	struct pm_error *error =
		path ? walk_tree(path, clear_entry, keep ? (void *)spool : NULL) : &pm_no_memory;
	free(path);
	return error;
}

struct pm_error *pm_spool_settle(struct pm_spool *spool)
{
	PM_TRY(find_generation(spool));
	PM_TRY(clear(spool, "batch", 0, false));
	PM_TRY(clear(spool, "state", -1, false));
	return clear(spool, "batch", 1, true);
}

struct pm_error *pm_spool_remove(struct pm_spool *spool)
{
	PM_TRY(pm_spool_settle(spool));
	PM_TRY(walk_tree(spool->work, clear_entry, NULL));
	rmdir(spool->folder);
	return NULL;
}
