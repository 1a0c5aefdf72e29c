#include "instr/file.h"

#include <inttypes.h>

enum { PART_RECORDS = 1024 };

void pm_instr_file_clear(struct pm_instr_file *file, const struct pm_source *source)
{
	file->version = 0;
	file->flags = file->traces_seen = file->memprof_section = 0;
	file->has_old_bitmaps = file->md5_is_stored = false;
	file->repeats_size.len = 0;
	file->binary_ids.len = file->vtable_names.len = file->traces.len = 0;
	file->parts = file->records.len = file->cuts.len = 0;
	pm_arena_free(&file->arena);
	pm_window_open(&file->window, source);
}

void pm_instr_file_free(struct pm_instr_file *file)
{
	free(file->binary_ids.at);
	free(file->vtable_names.at);
	free(file->traces.at);
	free(file->window.space.at);
	free(file->records.at);
	free(file->cuts.at);
	pm_arena_free(&file->arena);
}

void pm_batch_free(struct pm_batch *batch)
{
	free(batch->window.space.at);
	free(batch->decoded.at);
	free(batch->words.at);
	free(batch->values.at);
}

static struct pm_error *read_held_part(const struct pm_instr_file *file, size_t part,
				       struct pm_batch *batch)
{
	batch->first_place = part * PART_RECORDS;
	batch->records = file->records.at + batch->first_place;
	batch->count = PM_MIN(file->records.len - batch->first_place, PART_RECORDS);
	return NULL;
}

void pm_instr_file_hold_records(struct pm_instr_file *file)
{
	file->parts = pm_div_up(file->records.len, PART_RECORDS);
	file->expected_names = file->records.len;
	file->read_part = read_held_part;
}

struct pm_error *pm_split_version_word(uint64_t word, uint64_t foreign, unsigned *ret_version,
				       uint64_t *ret_flags)
{
	*ret_version = (uint32_t)word;
	*ret_flags = word - *ret_version;
	uint64_t unknown = *ret_flags & ((PM_LOOP_ENTRIES - 1) | foreign);
	if (unknown)
		return pm_fail(PM_UNSUPPORTED,
			       PM_SAY_UNSUPPORTED ": the version word has unknown flags, %#" PRIx64,
			       unknown);
	return NULL;
}

struct pm_error *pm_take_binary_ids(struct pm_instr_file *file, struct pm_cursor *cursor,
				    bool padded)
{
	while (pm_cursor_left(cursor)) {
		uint64_t offset = pm_cursor_offset(cursor), len;
		PM_TRY(pm_take64(cursor, "binary id length", &len));
		if (!len)
			return pm_fail_malformed_at("binary id length is 0", offset);
		const uint8_t *bytes;
		uint64_t size = padded ? pm_add_saturating(len, -len % 8) : len;
		PM_TRY(pm_take(cursor, size, 1, "binary id data", &bytes));
		char *copy = pm_arena_alloc(&file->arena, len);
		if (!copy)
			return &pm_no_memory;
		PM_TRY(PM_PUSH(&file->binary_ids, (struct pm_str){memcpy(copy, bytes, len), len}));
	}
	return NULL;
}
