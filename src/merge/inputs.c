#include "merge/inputs.h"

#include "base/lines.h"
#include "base/linux.h"
#include "base/output.h"
#include "base/unpack.h"
#include "merge/search.h"
#include "perf/counts.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>

void pm_input_list_init(struct pm_input_list *list, struct pm_ledger *ledger,
			const char *output_path, const char *report_path)
{
	*list = (struct pm_input_list){.ledger = ledger,
				       .output_path = output_path,
				       .output = pm_identify_file(output_path),
				       .report = pm_identify_file(report_path)};
}

struct pm_error *pm_append_input(struct pm_ledger *ledger, const char *path, uint64_t weight,
				 uint64_t size)
{
	PM_TRY(PM_RESERVE(&ledger->inputs, 1));
	struct pm_input input = {.path = strdup(path), .weight = weight, .size = size};
	ledger->inputs.at[ledger->inputs.len++] = input;
	return input.path ? NULL : &pm_no_memory;
}

static struct pm_error *append_stream(struct pm_input_list *list, const char *path, uint64_t weight)
{
	PM_TRY(pm_append_input(list->ledger, path, weight, 0));
	struct pm_input *input = &list->ledger->inputs.at[list->ledger->inputs.len - 1];
	PM_TRY(pm_error_in(path, pm_read_stream(path, &input->stream)));
	input->size = input->stream.len;
	return NULL;
}

static const struct pm_topic passed_over = {"passed-over", NULL, PM_TELL};

// A directory that is one recording is one input.
static struct pm_error *append_recording(struct pm_input_list *list, FTS *walk, FTSENT *directory,
					 uint64_t weight)
{
	char *header;
	PM_TRY(pm_recording_in_directory(directory->fts_path, &header));
	if (!header)
		return NULL;
	fts_set(walk, directory, FTS_SKIP);
	struct pm_error *error = pm_append_input(list->ledger, header, weight, 0);
	free(header);
	return error;
}

static struct pm_error *append_found(struct pm_input_list *list, FTS *walk, FTSENT *entry,
				     uint64_t weight)
{
	struct pm_notice notice = {.topic = &passed_over};
	switch (entry->fts_info) {
	case FTS_D:
		return append_recording(list, walk, entry, weight);
	case FTS_DP:
	case FTS_DC: // a link back up: those files are in the list already
		return NULL;
	case FTS_F:
		break;
	case FTS_SLNONE:
	case FTS_DEFAULT:
		return pm_notify(list->ledger, notice, "%s: passed over: it is %s", entry->fts_path,
				 entry->fts_info == FTS_SLNONE ? "a broken link"
							       : "not a regular file");
	default:
		errno = entry->fts_errno;
		return pm_error_in(entry->fts_path, pm_fail_errno());
	}
	return pm_add_found_file(list, entry->fts_path, entry->fts_statp, weight);
}

struct pm_error *pm_add_found_file(struct pm_input_list *list, const char *path,
				   const struct stat *status, uint64_t weight)
{
	if (pm_is_file(&list->report, status) ||
	    pm_str_starts(pm_str(basename(path)), PM_TEMPORARY_MARK))
		return NULL;
	if (!pm_is_file(&list->output, status))
		return pm_append_input(list->ledger, path, weight, (uint64_t)status->st_size);
	if (!status->st_size || list->output_found_as)
		return NULL;
	list->output_found_as = strdup(path);
	return list->output_found_as ? NULL : &pm_no_memory;
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(((const struct pm_input *)left)->path,
		      ((const struct pm_input *)right)->path);
}

static struct pm_error *append_directory(struct pm_input_list *list, const char *path,
					 uint64_t weight)
{
	struct pm_ledger *ledger = list->ledger;
	size_t first = ledger->inputs.len;
	FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
	if (!walk)
		return pm_error_in(path, pm_fail_errno());
	struct pm_error *error = NULL;
	for (FTSENT *entry; !error && (errno = 0, entry = fts_read(walk));)
		error = append_found(list, walk, entry, weight);
	if (!error && errno)
		error = pm_error_in(path, pm_fail_errno());
	fts_close(walk);
	PM_TRY(error);
	if (ledger->inputs.len == first) // a shard of the tests may have been lost
		return pm_notify(ledger, (struct pm_notice){.topic = &passed_over},
				 "%s: passed over: it is a directory without inputs", path);
	qsort(ledger->inputs.at + first, ledger->inputs.len - first, sizeof(struct pm_input),
	      compare_paths);
	return NULL;
}

struct pm_error *pm_add_input(struct pm_input_list *list, const char *path, uint64_t weight)
{
	struct stat status;
	if (strcmp(path, "-") == 0)
		return append_stream(list, path, weight);
	if (stat(path, &status) != 0)
		return pm_error_in(path, pm_fail_errno());
	if (S_ISDIR(status.st_mode))
		return (list->search ? pm_search_directory : append_directory)(list, path, weight);
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
		return append_stream(list, path, weight);
	if (!S_ISREG(status.st_mode) && strcmp(path, "/dev/null") != 0)
		return pm_fail(PM_USAGE, "%s: it is a device, not a file or a pipe", path);
	list->output_is_named |= pm_is_file(&list->output, &status);
	return pm_append_input(list->ledger, path, weight, (uint64_t)status.st_size);
}

struct pm_error *pm_add_weighted_input(struct pm_input_list *list, const char *entry)
{
	struct pm_str path = pm_str(entry);
	uint64_t weight;
	if (!pm_parse_decimal(pm_str_split(&path, ','), &weight) || !weight)
		return pm_fail(PM_USAGE, "input weight must be a positive integer: '%s'", entry);
	if (!path.len)
		return pm_fail(PM_USAGE, "no file follows the weight in '%s'", entry);
	// No shell expands a tilde after a comma.
	const char *home = getenv("HOME");
	if (!home || !pm_str_starts(path, "~/"))
		return pm_add_input(list, path.at, weight);
	char *expanded = pm_new_text("%s%s", home, path.at + 1);
	if (!expanded)
		return &pm_no_memory;
	struct pm_error *error = pm_add_input(list, expanded, weight);
	free(expanded);
	return error;
}

// A path may hold a comma too, so an entry has a weight only if it is not the path of a file.
static struct pm_error *add_entry(struct pm_input_list *list, struct pm_str text)
{
	char *entry = strndup(text.at, text.len);
	if (!entry)
		return &pm_no_memory;
	bool weighted = strchr(entry, ',') &&
			strspn(entry, "0123456789+-. ") == strcspn(entry, ",") &&
			stat(entry, &(struct stat){0}) != 0;
	struct pm_error *error =
		weighted ? pm_add_weighted_input(list, entry) : pm_add_input(list, entry, 1);
	free(entry);
	return error;
}

static struct pm_error *add_entries(struct pm_input_list *list, struct pm_str text)
{
	struct pm_lines lines = pm_lines_of(text);
	struct pm_str entry;
	if (!memchr(text.at, '\0', text.len)) {
		while (pm_lines_next_entry(&lines, &entry))
			PM_TRY(add_entry(list, entry));
		return NULL;
	}
	while (lines.rest.len) { // from find -print0, whose paths are exact
		entry = pm_str_split(&lines.rest, '\0');
		if (pm_str_trim(entry).len)
			PM_TRY(add_entry(list, entry));
	}
	return NULL;
}

struct pm_error *pm_add_listed_inputs(struct pm_input_list *list, const char *path)
{
	if (pm_names_file(&list->output, path))
		return pm_fail_replaces_input(list->output_path);
	struct pm_buf text = {0};
	struct pm_error *error = pm_error_in(path, pm_read_stream(path, &text));
	if (!error)
		error = pm_error_in(path, pm_check_encoding(pm_buf_str(&text)));
	if (!error)
		error = add_entries(list, pm_buf_str(&text));
	free(text.at);
	return error;
}

struct pm_error *pm_input_list_finish(struct pm_input_list *list, struct pm_error *error)
{
	if (!error && list->output_found_as && !list->output_is_named)
		error = pm_fail(
			PM_USAGE,
			"%s: the old output lies in an input directory, and its counts may or "
			"may not be in the other files too. To add to it, name it as an input: it "
			"then counts once. To start afresh, remove it.",
			list->output_found_as);

	free(list->output_found_as);
	return error;
}

struct pm_error *pm_open_input(const struct pm_input *input, struct pm_source *source)
{
	if (input->stream.at)
		pm_source_from_memory(source, pm_buf_str(&input->stream));
	else
		PM_TRY(pm_source_open_finished(
			source, input->stored_at ? input->stored_at : input->path, input->lease));
	struct pm_error *error = pm_source_unpack(source);
	if (error)
		pm_source_close(source);
	return error;
}

unsigned pm_default_threads(const struct pm_ledger *ledger)
{
	enum { BYTES_PER_OPEN = 8 << 10, BYTES_PER_THREAD = 256 << 10 };
	uint64_t work = 0;
	PM_EACH(input, &ledger->inputs)
		pm_accumulate(&work, input->size + BYTES_PER_OPEN, input->status == PM_UNREAD);
	uint64_t useful = 1 + work / BYTES_PER_THREAD;
	if (useful == 1)
		return 1;
	unsigned cpus = pm_usable_cpus();
	return (unsigned)PM_MIN(useful, cpus);
}
