#include "base/walk.h"

#include "base/linux.h"
#include "base/pool.h"
#include "base/str.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

// Each thread has a folder open. Fewer folders are read before another thread would have started.
enum { MAX_THREADS = 16, FOLDERS_FOR_THREADS = 32 };

typedef PM_VEC(const char *) path_list;

struct pm_tree_walk_lane {
	_Alignas(PM_CACHE_LINE) struct pm_arena arena;
	PM_VEC(struct pm_found) found;
	path_list deeper;
};

struct walker {
	struct pm_tree_walk *walk;
	struct pm_pool *pool;
	path_list level;
};

static const char *join(struct pm_arena *arena, const char *folder, const char *name)
{
	char *path = pm_arena_alloc(arena, strlen(folder) + strlen(name) + 2);
	if (!path)
		return NULL;
	char *end = stpcpy(path, folder);
	if (end[-1] != '/')
		*end++ = '/';
	memcpy(end, name, strlen(name) + 1);
	return path;
}

static bool is_wanted(const struct pm_tree_walk *walk, const char *name)
{
	for (const char *const *suffix = walk->suffixes; *suffix; suffix++) {
		if (pm_str_ends(pm_str(name), *suffix))
			return true;
	}
	return false;
}

static bool is_folder(DIR *folder, const struct dirent *entry)
{
	struct stat status;
	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	// What cannot be looked at may be one, and trying to open it gives the error.
	return fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	       S_ISDIR(status.st_mode);
}

static struct pm_error *visit(const struct pm_tree_walk *walk, DIR *folder, const char *folder_path,
			      const struct dirent *entry)
{
	struct pm_tree_walk_lane *lane = &walk->lanes[pm_worker()];
	const char *name = entry->d_name;
	if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
		return NULL;
	bool goes_deeper = is_folder(folder, entry);
	if (!goes_deeper && !is_wanted(walk, name))
		return NULL;
	const char *path = join(&lane->arena, folder_path, name);
	if (!path)
		return &pm_no_memory;
	if (goes_deeper)
		return PM_PUSH(&lane->deeper, path);
	struct stat status;
	if (fstatat(dirfd(folder), name, &status, 0) != 0) {
		struct pm_found failure = {path, errno};
		return PM_PUSH(&lane->found, failure);
	}
	struct pm_found file = {
		path, 0, status.st_mode, status.st_dev, status.st_ino, (uint64_t)status.st_size};
	return S_ISDIR(status.st_mode) ? NULL : PM_PUSH(&lane->found, file);
}

static struct pm_error *read_folder(void *context, size_t item)
{
	struct walker *walker = context;
	const char *path = walker->level.at[item];
	struct pm_error *error = NULL;
	DIR *folder = opendir(path);
	for (const struct dirent *entry; folder && !error && (errno = 0, entry = readdir(folder));)
		error = visit(walker->walk, folder, path, entry);
	struct pm_found failure = {path, errno};
	if (folder)
		closedir(folder);
	if (error || !failure.errnum)
		return error;
	return PM_PUSH(&walker->walk->lanes[pm_worker()].found, failure);
}

static struct pm_error *read_level(struct walker *walker)
{
	if (walker->level.len < FOLDERS_FOR_THREADS) {
		for (size_t i = 0; i < walker->level.len; i++)
			PM_TRY(read_folder(walker, i));
		return NULL;
	}
	if (!walker->pool) {
		unsigned threads = walker->walk->threads ? walker->walk->threads : pm_usable_cpus();
		PM_TRY(pm_pool_create(PM_MIN(threads, MAX_THREADS), &walker->pool));
	}
	return pm_parallel(walker->pool, walker->level.len, read_folder, walker);
}

static struct pm_error *collect(struct walker *walker)
{
	struct pm_tree_walk *walk = walker->walk;
	walker->level.len = 0;
	for (struct pm_tree_walk_lane *lane = walk->lanes; lane < walk->lanes + MAX_THREADS;
	     lane++) {
		PM_EACH(path, &lane->deeper)
			PM_TRY(PM_PUSH(&walker->level, *path));
		PM_EACH(found, &lane->found)
			PM_TRY(PM_PUSH(&walk->found, *found));
		lane->deeper.len = lane->found.len = 0;
	}
	return NULL;
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(((const struct pm_found *)left)->path,
		      ((const struct pm_found *)right)->path);
}

struct pm_error *pm_tree_walk(struct pm_tree_walk *walk)
{
	walk->lanes = pm_alloc_lines(MAX_THREADS, sizeof(*walk->lanes));
	if (!walk->lanes)
		return &pm_no_memory;
	struct walker walker = {walk};
	struct pm_error *error = PM_PUSH(&walker.level, walk->top);
	while (!error && walker.level.len) {
		error = read_level(&walker);
		if (!error)
			error = collect(&walker);
	}
	pm_pool_destroy(walker.pool);
	free(walker.level.at);
	PM_SORT(&walk->found, compare_paths);
	return error;
}

void pm_tree_walk_free(struct pm_tree_walk *walk)
{
	for (size_t i = 0; walk->lanes && i < MAX_THREADS; i++) {
		pm_arena_free(&walk->lanes[i].arena);
		free(walk->lanes[i].found.at);
		free(walk->lanes[i].deeper.at);
	}
	free(walk->lanes);
	free(walk->found.at);
}
