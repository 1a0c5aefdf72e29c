// The table says where each bucket begins, so the file is cut into parts there. A thread reads a
// part at a time into a buffer that stays in its cache, and the file is never in memory whole.
#include "instr/file.h"
#include "instr/indexed_format.h"
#include "instr/instr.h"
#include "instr/value_data.h"

#include <inttypes.h>

enum { PART_BYTES = 192 << 10, BUCKETS_AT_ONCE = 8192, FEW_COUNTERS = 16 };

static bool probe(struct pm_str head)
{
	return head.len >= 8 && pm_load64(head.at, PM_LITTLE) == PM_INDEXED_MAGIC;
}

const struct pm_format pm_format_indexed = {"indexed", &pm_kind_instr, probe};

// Views `count` words at *offset, and moves past them.
static struct pm_error *take_words(struct pm_window *window, uint64_t *offset, uint64_t count,
				   const char *what, struct pm_str *ret)
{
	uint64_t start = *offset, size = window->source->size;
	*ret = (struct pm_str){"", 0};
	*offset = pm_add_saturating(start, pm_mul_saturating(count, 8));
	if (*offset > size)
		return pm_fail_cut_short(PM_SAY_TRUNCATED, what, *offset, size);
	return pm_window_view(window, start, *offset - start, ret);
}

static struct pm_error *read_words(struct pm_window *window, uint64_t *offset, size_t count,
				   const char *what, uint64_t *ret)
{
	struct pm_str bytes;
	PM_TRY(take_words(window, offset, count, what, &bytes));
	for (size_t i = 0; i < count; i++)
		ret[i] = pm_load64(bytes.at + 8 * i, PM_LITTLE);
	return NULL;
}

static struct pm_error *take_counters(struct pm_cursor *data, unsigned version,
				      struct pm_batch *batch, struct pm_record *record)
{
	uint64_t offset = pm_cursor_offset(data), count = pm_cursor_left(data) / 8;
	if (version >= PM_INDEXED_COUNTER_COUNT)
		PM_TRY(pm_take64(data, "the number of counters", &count));
	const uint8_t *stored;
	PM_TRY(pm_take(data, count, 8, "counters", &stored));
	if (!count || count > UINT32_MAX)
		return pm_fail_malformed_at(
			count ? "more than 2^32 counters" : "number of counters is zero", offset);
	uint64_t *counts = batch->words.at + batch->words.len;
	batch->words.len += count;
	// Most functions have few counters. Copying a fixed number of them needs no branch on how
	// many.
	if (count <= FEW_COUNTERS &&
	    stored + FEW_COUNTERS * 8 <=
		    (const uint8_t *)batch->window.bytes.at + batch->window.bytes.len)
		memcpy(counts, stored, FEW_COUNTERS * 8);
	else
		memcpy(counts, stored, count * 8);
	record->counts = counts;
	record->shape.counters = (uint32_t)count;
	record->shape.is_marker = pm_load64(stored, PM_LITTLE) > PM_MAX_COUNT;
	return NULL;
}

static struct pm_error *take_bitmap(struct pm_cursor *data, struct pm_batch *batch,
				    struct pm_record *record)
{
	uint64_t offset = pm_cursor_offset(data), count;
	const uint8_t *stored;
	PM_TRY(pm_take64(data, "the number of bitmap bytes", &count));
	PM_TRY(pm_take(data, count, 8, "bitmap bytes", &stored));
	if (count > UINT32_MAX)
		return pm_fail_malformed_at("more than 2^32 bitmap bytes", offset);
	uint8_t *bitmap = (uint8_t *)(batch->words.at + batch->words.len);
	batch->words.len += pm_div_up(count, 8);
	for (size_t i = 0; i < count; i++)
		bitmap[i] = stored[8 * i];
	record->bitmap = bitmap;
	record->shape.bitmap_bytes = (uint32_t)count;
	return NULL;
}

static struct pm_error *take_item(struct pm_cursor *cursor, unsigned version,
				  struct pm_batch *batch)
{
	uint64_t offset = pm_cursor_offset(cursor);
	const uint8_t *head;
	struct pm_str name;
	struct pm_cursor data;
	PM_TRY(pm_take(cursor, 3, 8, "a function's header", &head));
	PM_TRY(pm_take_str(cursor, pm_load64(head + 8, PM_LITTLE), "a function's name", &name));
	PM_TRY(pm_take_cursor(cursor, pm_load64(head + 16, PM_LITTLE), "a function's data", &data));
	if (!name.len)
		return pm_fail_malformed_at("symbol name is empty", offset);
	do {
		PM_TRY(PM_RESERVE(&batch->decoded, 1));
		struct pm_record *record = &batch->decoded.at[batch->decoded.len++];
		struct pm_value *values = batch->values.at + batch->values.len;
		*record = (struct pm_record){
			.name = name, .name_md5 = pm_load64(head, PM_LITTLE), .values = values};
		PM_TRY(pm_take64(&data, "a function's hash", &record->hash));
		PM_TRY(take_counters(&data, version, batch, record));
		if (version >= PM_INDEXED_BITMAPS)
			PM_TRY(take_bitmap(&data, batch, record));
		if (version >= PM_INDEXED_VALUES)
			PM_TRY(pm_take_value_data(&data, record->shape.sites, values,
						  &record->value_count));
		batch->values.len += record->value_count;
	} while (pm_cursor_left(&data));
	return NULL;
}

static struct pm_error *read_part(const struct pm_instr_file *file, size_t part,
				  struct pm_batch *batch)
{
	const struct pm_indexed_part *cut = &file->cuts.at[part];
	size_t size = cut[1].offset - cut->offset;
	struct pm_str bytes;
	pm_window_open(&batch->window, file->window.source);
	PM_TRY(pm_window_view(&batch->window, cut->offset, size, &bytes));
	// Records point into these two, so they must not move.
	batch->decoded.len = batch->words.len = batch->values.len = 0;
	PM_TRY(PM_RESERVE(&batch->words, size / 8 + FEW_COUNTERS));
	PM_TRY(PM_RESERVE(&batch->values, size / PM_STORED_VALUE_SIZE));

	struct pm_cursor cursor = pm_cursor_over(bytes, cut->offset, PM_LITTLE, PM_SAY_MALFORMED);
	for (uint64_t bucket = cut->first_bucket; bucket < cut[1].first_bucket; bucket++) {
		const uint8_t *count;
		PM_TRY(pm_take(&cursor, 1, 2, "a bucket", &count));
		for (size_t left = pm_load16(count, PM_LITTLE); left; left--)
			PM_TRY(take_item(&cursor, file->version, batch));
	}
	if (pm_cursor_left(&cursor) >= (part + 1 == file->parts ? 8 : 1))
		return pm_fail_malformed_at("no bucket of the table owns the data",
					    pm_cursor_offset(&cursor));
	batch->records = batch->decoded.at;
	batch->count = batch->decoded.len;
	batch->first_place = 0;
	return NULL;
}

// The buckets lie between `start` and `table`. Only those that are not empty are counted.
static struct pm_error *cut_into_parts(struct pm_instr_file *file, uint64_t start, uint64_t table)
{
	uint64_t offset = table, head[2], buckets = 0, last = 0;
	PM_TRY(read_words(&file->window, &offset, 2, "table", head));
	uint64_t end = pm_add_saturating(offset, pm_mul_saturating(head[0], 8));
	if (end > file->window.source->size)
		return pm_fail_cut_short(PM_SAY_TRUNCATED, "table", end, file->window.source->size);
	if (start > table)
		return pm_fail_malformed_at("the table overlaps the header", table);
	PM_TRY(PM_PUSH(&file->cuts, (struct pm_indexed_part){0, start}));

	for (uint64_t next_cut = start + PART_BYTES; offset < end;) {
		struct pm_str bytes;
		PM_TRY(take_words(&file->window, &offset,
				  PM_MIN((end - offset) / 8, BUCKETS_AT_ONCE), "table", &bytes));
		for (size_t i = 0; i < bytes.len; i += 8) {
			uint64_t bucket = pm_load64(bytes.at + i, PM_LITTLE);
			if (bucket - 1 < last || bucket >= table)
				return pm_fail_malformed_at(
					"a bucket is out of place, in the table",
					offset - bytes.len + i);
			if (bucket >= next_cut) {
				PM_TRY(PM_PUSH(&file->cuts,
					       (struct pm_indexed_part){buckets, bucket}));
				next_cut = bucket + PART_BYTES;
			}
			buckets += bucket != 0;
			last = PM_MAX(last, bucket);
		}
	}
	file->parts = file->cuts.len;
	file->expected_names = PM_MIN(head[1], (table - start) / 40);
	return PM_PUSH(&file->cuts, (struct pm_indexed_part){buckets, table});
}

// A summary is worked out from the records again, so it is only stepped over.
static struct pm_error *skip_summary(struct pm_window *window, uint64_t *offset)
{
	uint64_t counts[2];
	PM_TRY(read_words(window, offset, 2, "summary", counts));
	uint64_t words = pm_add_saturating(counts[0], pm_mul_saturating(counts[1], 3));
	return take_words(window, offset, words, "summary", &(struct pm_str){0});
}

static struct pm_error *view_sized_section(struct pm_window *window, uint64_t offset,
					   const char *what, struct pm_str *ret)
{
	uint64_t size;
	PM_TRY(read_words(window, &offset, 1, what, &size));
	PM_TRY(take_words(window, &offset, pm_div_up(size, 8), what, ret));
	ret->len = size;
	return NULL;
}

static struct pm_error *read_traces(struct pm_instr_file *file, uint64_t offset)
{
	const char *what = "temporal traces";
	uint64_t head[2];
	PM_TRY(read_words(&file->window, &offset, 2, what, head));
	file->traces_seen = head[1];
	for (uint64_t left = head[0]; left; left--) {
		struct pm_str bytes;
		PM_TRY(read_words(&file->window, &offset, 2, what, head));
		PM_TRY(take_words(&file->window, &offset, head[1], what, &bytes));
		uint64_t *md5s = pm_arena_alloc(&file->arena, bytes.len);
		if (!md5s)
			return &pm_no_memory;
		memcpy(md5s, bytes.at, bytes.len);
		PM_TRY(PM_PUSH(&file->traces, (struct pm_trace){head[0], md5s, head[1]}));
	}
	return NULL;
}

static struct pm_error *read_sections(struct pm_instr_file *file, const uint64_t *header,
				      struct pm_name_reader *names)
{
	struct pm_str bytes;
	if (file->version >= PM_INDEXED_BINARY_IDS) {
		uint64_t offset = header[PM_WORD_BINARY_IDS];
		PM_TRY(view_sized_section(&file->window, offset, "binary ids", &bytes));
		struct pm_cursor ids =
			pm_cursor_over(bytes, offset + 8, PM_LITTLE, PM_SAY_MALFORMED);
		PM_TRY(pm_take_binary_ids(file, &ids, true));
	}
	if (file->version >= PM_INDEXED_VTABLES) {
		uint64_t offset = header[PM_WORD_VTABLE_NAMES];
		PM_TRY(view_sized_section(&file->window, offset, "vtable names", &bytes));
		PM_TRY(pm_name_table_list(names, bytes, offset + 8, &file->vtable_names));
	}
	if (file->version >= PM_INDEXED_TRACES && file->flags & PM_TEMPORAL)
		PM_TRY(read_traces(file, header[PM_WORD_TRACES]));
	return NULL;
}

struct pm_error *pm_indexed_open(struct pm_instr_file *file, struct pm_name_reader *names)
{
	uint64_t header[PM_INDEXED_WORDS] = {0}, offset = 0;
	PM_TRY(read_words(&file->window, &offset, 2, "header", header));
	uint32_t version = (uint32_t)header[PM_WORD_VERSION];
	if (version < 1 || version > PM_INDEXED_LATEST)
		return pm_fail(PM_UNSUPPORTED,
			       PM_SAY_UNSUPPORTED ": it has indexed version %" PRIu32
						  "; versions 1 to %d are read",
			       version, PM_INDEXED_LATEST);
	PM_TRY(pm_split_version_word(header[PM_WORD_VERSION],
				     version < PM_INDEXED_MEMPROF ? PM_MEMPROF : 0, &file->version,
				     &file->flags));
	PM_TRY(read_words(&file->window, &offset, pm_indexed_header_words(version) - 2, "header",
			  header + 2));
	if (header[PM_WORD_HASH_TYPE])
		return pm_fail(PM_UNSUPPORTED,
			       "unsupported instrumentation profile hash type: %" PRIu64,
			       header[PM_WORD_HASH_TYPE]);

	if (version >= PM_INDEXED_SUMMARY)
		PM_TRY(skip_summary(&file->window, &offset));
	if (version >= PM_INDEXED_SUMMARY && file->flags & PM_CONTEXT_SENSITIVE)
		PM_TRY(skip_summary(&file->window, &offset));
	if (file->flags & PM_MEMPROF) {
		file->memprof_section = header[PM_WORD_MEMPROF];
		if (file->memprof_section < offset)
			return pm_fail_malformed_at("the MemProf section overlaps the header",
						    offset);
		PM_TRY(take_words(&file->window, &header[PM_WORD_MEMPROF], 1, "MemProf section",
				  &(struct pm_str){0}));
	}
	file->flags &= ~(PM_CORRELATED | PM_MEMPROF);
	file->read_part = read_part;
	file->md5_is_stored = true;
	PM_TRY(cut_into_parts(file, offset, header[PM_WORD_TABLE]));
	return read_sections(file, header, names);
}
