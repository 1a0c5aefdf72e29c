// Opens a profile of any of the three formats. A merge and `show` both read through this.
#pragma once

#include "instr/raw_read.h"
#include "instr/record_stage.h"
#include "profile/kind.h"

// What one thread needs for one input at a time.
struct pm_instr_input {
	_Alignas(PM_CACHE_LINE) struct pm_instr_file file;
	struct pm_raw_stage raw;
	struct pm_record_stage records;
};

// Shared by all threads. A zeroed one can be freed.
struct pm_instr_reader {
	struct pm_name_reader names;
	struct pm_layout_cache layouts;
	struct pm_instr_input *inputs;
	struct pm_batch_worker *batches;
};

struct pm_error *pm_instr_reader_init(struct pm_instr_reader *reader, struct pm_store *store);
void pm_instr_reader_free(struct pm_instr_reader *reader);

// Opens the source as the calling thread's input. A raw file is staged whole; the others have
// their records in parts. It must be closed even after an error.
struct pm_error *pm_instr_open(struct pm_instr_reader *reader, const struct pm_source *source,
			       const struct pm_format *format, struct pm_instr_input **ret);
void pm_instr_close(struct pm_instr_input *input);
