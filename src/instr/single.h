// One instrumentation profile, open for reading its records in parts.
#pragma once

#include "instr/reader.h"
#include "profile/opened.h"

// Start with a zeroed one.
struct pm_instr_single {
	const char *path; // for errors; may be NULL
	struct pm_store store;
	struct pm_instr_reader reader;
	struct pm_instr_input *input;
	const struct pm_instr_file *file;
};

// It must be closed even after an error. Its errors leave out the path.
struct pm_error *pm_single_load(struct pm_instr_single *single, struct pm_pool *pool,
				const struct pm_source *source, const struct pm_format *format);

// The same, but it refuses counts that are beyond belief, and its errors name the file.
struct pm_error *pm_single_open(struct pm_instr_single *single, struct pm_pool *pool,
				const struct pm_opened *opened);
void pm_single_close(struct pm_instr_single *single);

// The batch lasts until the calling thread reads another part.
struct pm_error *pm_single_read(const struct pm_instr_single *single, size_t part,
				struct pm_batch **ret);
