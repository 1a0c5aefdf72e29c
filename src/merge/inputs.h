// From the user's arguments to the list of inputs.
#pragma once

#include "base/source.h"
#include "merge/file_id.h"
#include "profile/ledger.h"

struct pm_input_list {
	struct pm_ledger *ledger;
	const struct pm_search *search; // if not NULL, picks the files of a directory
	const char *output_path;
	struct pm_file_id output, report;
	bool output_is_named;
	char *output_found_as; // by walking a directory
};

// The two paths may be NULL.
void pm_input_list_init(struct pm_input_list *list, struct pm_ledger *ledger,
			const char *output_path, const char *report_path);

// A file, a pipe, "-" for standard input, or a directory, whose files are added in bytewise order
// of their paths.
struct pm_error *pm_add_input(struct pm_input_list *list, const char *path, uint64_t weight);

// A regular file from a directory, unless it is the output or the report.
struct pm_error *pm_add_found_file(struct pm_input_list *list, const char *path,
				   const struct stat *status, uint64_t weight);

// Adds to the ledger without a look at the file.
struct pm_error *pm_append_input(struct pm_ledger *ledger, const char *path, uint64_t weight,
				 uint64_t size);

// "WEIGHT,PATH".
struct pm_error *pm_add_weighted_input(struct pm_input_list *list, const char *entry);

// A file, or "-", with a "PATH" or "WEIGHT,PATH" on each line or before each NUL.
struct pm_error *pm_add_listed_inputs(struct pm_input_list *list, const char *path);

// Must follow the others in any case. Returns `error`, or else its own about the list as a whole.
struct pm_error *pm_input_list_finish(struct pm_input_list *list, struct pm_error *error);

// A compressed file is unpacked. The source must be closed unless there is an error, which leaves
// out the path.
struct pm_error *pm_open_input(const struct pm_input *input, struct pm_source *source);

// One thread for so little that starting another would take longer; else all that there are.
unsigned pm_default_threads(const struct pm_ledger *ledger);
