#include "merge/search.h"

#include "base/walk.h"

#include <errno.h>
#include <sys/stat.h>

static struct pm_error *add(struct pm_input_list *list, const struct pm_found *found,
			    uint64_t weight)
{
	const struct pm_search *search = list->search;
	if (!found->errnum && !pm_str_ends(pm_str(found->path), search->suffix))
		return search->note(search->context, found->path);
	struct stat status = {
		.st_dev = found->device, .st_ino = found->inode, .st_size = (off_t)found->size};
	if (S_ISREG(found->mode))
		return pm_add_found_file(list, found->path, &status, weight);
	PM_TRY(pm_append_input(list->ledger, found->path, weight, 0));
	errno = found->errnum;
	list->ledger->inputs.at[list->ledger->inputs.len - 1].error =
		errno ? pm_fail_errno() : pm_fail(PM_UNRECOGNIZED, "it is not a regular file");
	return NULL;
}

struct pm_error *pm_search_directory(struct pm_input_list *list, const char *path, uint64_t weight)
{
	const char *const suffixes[] = {list->search->suffix, list->search->other_suffix, NULL};
	struct pm_tree_walk walk = {path, suffixes, list->search->threads};
	struct pm_error *error = pm_tree_walk(&walk);
	for (size_t i = 0; i < walk.found.len && !error; i++)
		error = add(list, &walk.found.at[i], weight);
	pm_tree_walk_free(&walk);
	return error;
}
