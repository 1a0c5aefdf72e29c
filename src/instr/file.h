// An open instrumentation profile of any format: all that is not a record, and the records in
// parts, which threads can read at the same time.
#pragma once

#include "base/cursor.h"
#include "base/source.h"
#include "instr/name_table.h"

// The records of one part. A zeroed batch can be read into again and again.
struct pm_batch {
	struct pm_record *records;
	size_t count;
	size_t first_place; // where the first one stands among those with its name in the file

	// Space for those that are decoded.
	struct pm_window window;
	PM_VEC(struct pm_record) decoded;
	PM_VEC(uint64_t) words;
	PM_VEC(struct pm_value) values;
};

struct pm_indexed_part {
	uint64_t first_bucket, offset;
};

// A zeroed file can be opened, cleared and opened again, and keeps its memory meanwhile.
struct pm_instr_file {
	unsigned version; // 0 for text
	uint64_t flags;
	bool has_old_bitmaps; // text that says so; for the other formats, the version tells
	PM_VEC(struct pm_str) binary_ids;
	// In text, these two are known only when all parts have been read.
	pm_name_list vtable_names;
	struct pm_str repeats_size; // the first function with one size twice at a site
	PM_VEC(struct pm_trace) traces;
	uint64_t traces_seen;
	uint64_t memprof_section; // its offset, or 0. `flags` do not tell of it.

	size_t expected_names; // for sizing tables
	size_t parts;
	// The view lasts until the batch is used again. With `md5_is_stored`, each name's MD5 is
	// only what the file claims.
	struct pm_error *(*read_part)(const struct pm_instr_file *file, size_t part,
				      struct pm_batch *batch);
	bool md5_is_stored;

	struct pm_arena arena;
	struct pm_window window;
	PM_VEC(struct pm_record) records;    // raw: all of them
	PM_VEC(struct pm_indexed_part) cuts; // indexed: where each part begins, and the last ends
	struct pm_text_reading *text;
};

void pm_instr_file_clear(struct pm_instr_file *file, const struct pm_source *source);
void pm_instr_file_free(struct pm_instr_file *file);
void pm_batch_free(struct pm_batch *batch);

// Hands out `records` as parts.
void pm_instr_file_hold_records(struct pm_instr_file *file);

// Sets `version` and `flags` from the second word of a binary file, and refuses flags that are
// unknown or `foreign` to its format.
struct pm_error *pm_split_version_word(uint64_t word, uint64_t foreign, unsigned *ret_version,
				       uint64_t *ret_flags);

// ids = (length:u64 bytes padding)*. LLVM 13 did not pad them.
struct pm_error *pm_take_binary_ids(struct pm_instr_file *file, struct pm_cursor *cursor,
				    bool padded);

// The readers. Each is given a cleared file, and its errors leave out the path.
struct pm_error *pm_indexed_open(struct pm_instr_file *file, struct pm_name_reader *names);
struct pm_error *pm_instr_text_open(struct pm_instr_file *file, struct pm_store *store);

// For the latter: all that lies before the first record.
struct pm_error *pm_read_text_head(struct pm_instr_file *file, struct pm_store *store,
				   uint64_t *ret_size);
