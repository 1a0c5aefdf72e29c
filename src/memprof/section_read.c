#include "memprof/profile.h"
#include "memprof/section.h"

#include <inttypes.h>

struct reader {
	struct pm_memprof *profile;
	struct pm_cursor all; // from the section to the end of the file
	unsigned version;
	struct pm_schema schema;

	pm_numbers frames, stacks; // the profile's numbers for the file's

	struct pm_numbering frame_keys, stack_keys; // give the file's numbers, in version 2

	struct pm_cursor array; // from version 3. `stacks` has one for each place in it.
	pm_numbers depths;	// of those
	pm_numbers path;
};

// From one offset of the file up to another.
static struct pm_error *view(const struct reader *reader, uint64_t start, uint64_t end,
			     const char *what, struct pm_cursor *ret)
{
	struct pm_cursor rest = *ret = reader->all;
	if (start < pm_cursor_offset(&rest) || end < start)
		return pm_fail(PM_MALFORMED, PM_SAY_MALFORMED ": %s cannot lie at byte %" PRIu64,
			       what, start);
	PM_TRY(pm_take_cursor(&rest, start - pm_cursor_offset(&rest), what, ret));
	return pm_take_cursor(&rest, end - start, what, ret);
}

typedef struct pm_error *item_reader(struct reader *reader, uint64_t key, struct pm_cursor *data);

static struct pm_error *read_table(struct reader *reader, uint64_t start, uint64_t index,
				   bool has_key_size, item_reader *read_item)
{
	struct pm_cursor items, head, data;
	PM_TRY(view(reader, index, pm_add_saturating(index, 16), "a MemProf table", &head));
	PM_TRY(view(reader, start, index, "a MemProf table", &items));
	size_t in_bucket = 0;
	for (uint64_t left = pm_load64(head.pos + 8, PM_LITTLE); left; left--, in_bucket--) {
		const uint8_t *at;
		while (!in_bucket) {
			PM_TRY(pm_take(&items, 1, 2, "a MemProf bucket", &at));
			in_bucket = pm_load16(at, PM_LITTLE);
		}
		PM_TRY(pm_take(&items, 3 + has_key_size, 8, "a MemProf item", &at));
		uint64_t key = pm_load64(items.pos - 8, PM_LITTLE);
		PM_TRY(pm_take_cursor(&items, pm_load64(items.pos - 16, PM_LITTLE),
				      "a MemProf item", &data));
		PM_TRY(read_item(reader, key, &data));
		if (pm_cursor_left(&data))
			return pm_fail_malformed_at("a MemProf item goes on",
						    pm_cursor_offset(&data));
	}
	if (in_bucket || pm_cursor_left(&items) >= 8)
		return pm_fail_malformed_at("a MemProf table has more items than it says",
					    pm_cursor_offset(&items));
	return NULL;
}

static struct pm_error *take_frame(struct reader *reader, struct pm_cursor *cursor)
{
	const uint8_t *at;
	uint32_t frame;
	PM_TRY(pm_take(cursor, 1, PM_STORED_FRAME_SIZE, "a frame", &at));
	PM_TRY(pm_memprof_add_frame(reader->profile,
				    (struct pm_stack_frame){pm_load64(at, PM_LITTLE),
							    pm_load32(at + 8, PM_LITTLE),
							    pm_load32(at + 12, PM_LITTLE), at[16]},
				    &frame));
	return PM_PUSH(&reader->frames, frame);
}

static struct pm_error *add_key(struct pm_numbering *keys, uint64_t key,
				const struct pm_cursor *data)
{
	bool is_new;
	PM_TRY(pm_note_key(keys, key, &is_new));
	return is_new ? NULL
		      : pm_fail_malformed_at("a MemProf key comes again",
					     pm_cursor_offset(data) - 8);
}

static struct pm_error *read_keyed_frame(struct reader *reader, uint64_t key,
					 struct pm_cursor *data)
{
	return add_key(&reader->frame_keys, key, data) ?: take_frame(reader, data);
}

static struct pm_error *read_keyed_stack(struct reader *reader, uint64_t key,
					 struct pm_cursor *data)
{
	const uint8_t *keys;
	uint32_t stack = 0, frame;
	PM_TRY(add_key(&reader->stack_keys, key, data));
	uint64_t offset = pm_cursor_offset(data);
	size_t count = pm_cursor_left(data) / 8;
	PM_TRY(pm_take(data, count, 8, "a call stack", &keys));
	while (count--) {
		if (!pm_find_number(&reader->frame_keys, pm_load64(keys + 8 * count, PM_LITTLE),
				    &frame))
			return pm_fail_malformed_at("an unknown frame is used", offset + 8 * count);
		PM_TRY(pm_descend(&reader->profile->stacks, &stack, reader->frames.at[frame]));
	}
	return PM_PUSH(&reader->stacks, stack);
}

static uint32_t word_at(const struct reader *reader, size_t place)
{
	return place < reader->stacks.len ? pm_load32(reader->array.pos + 4 * place, PM_LITTLE)
					  : INT32_MAX;
}

// Follows a stack outwards only as far as a place that is known, so each is visited once.
static struct pm_error *follow(struct reader *reader, size_t place, uint32_t *ret)
{
	uint32_t depth = word_at(reader, place);
	uint64_t offset = pm_cursor_offset(&reader->array) + 4 * place;
	for (reader->path.len = 0; depth; depth--) {
		if (word_at(reader, ++place) > INT32_MAX)
			place += -word_at(reader, place);
		if (word_at(reader, place) >= reader->frames.len)
			return pm_fail_malformed_at("a call stack leaves the array or its frames",
						    offset);
		if (reader->stacks.at[place]) {
			if (reader->depths.at[place] != depth)
				return pm_fail_malformed_at("call stacks disagree on a length",
							    offset);
			*ret = reader->stacks.at[place];
			break;
		}
		PM_TRY(PM_PUSH(&reader->path, (uint32_t)place));
	}
	while (reader->path.len) {
		place = reader->path.at[--reader->path.len];
		PM_TRY(pm_descend(&reader->profile->stacks, ret,
				  reader->frames.at[word_at(reader, place)]));
		reader->stacks.at[place] = *ret;
		reader->depths.at[place] = ++depth;
	}
	return NULL;
}

static struct pm_error *take_stack(struct reader *reader, struct pm_cursor *data, uint32_t *ret)
{
	const uint8_t *at;
	uint64_t offset = pm_cursor_offset(data);
	*ret = 0;
	PM_TRY(pm_take(data, 1, reader->version == 2 ? 8 : 4, "a call stack", &at));
	if (reader->version > 2)
		return follow(reader, pm_load32(at, PM_LITTLE), ret);
	if (!pm_find_number(&reader->stack_keys, pm_load64(at, PM_LITTLE), ret))
		return pm_fail_malformed_at("an unknown call stack is used", offset);
	*ret = reader->stacks.at[*ret];
	return NULL;
}

static struct pm_error *take_callees(struct reader *reader, struct pm_cursor *data, uint32_t call)
{
	const uint8_t *at;
	uint64_t count;
	PM_TRY(pm_take64(data, "the number of callees", &count));
	PM_TRY(pm_take(data, count, 8, "callees", &at));
	for (; at < data->pos; at += 8)
		PM_TRY(pm_memprof_add_callee(reader->profile, call, pm_load64(at, PM_LITTLE)));
	return NULL;
}

static struct pm_error *read_record(struct reader *reader, uint64_t key, struct pm_cursor *data)
{
	struct pm_memprof *profile = reader->profile;
	uint32_t record, stack, call;
	uint64_t count;
	PM_TRY(pm_memprof_add_record(profile, key, &record));
	PM_TRY(pm_take64(data, "the number of allocations", &count));
	for (size_t block = pm_block_count(profile); count; count--, block++) {
		const uint8_t *at;
		PM_TRY(take_stack(reader, data, &stack));
		PM_TRY(pm_take(data, 1, reader->schema.size, "a MemInfoBlock", &at));
		pm_put_block(&profile->blocks, &profile->schema, at, &reader->schema);
		PM_TRY(pm_memprof_add_allocation(profile, record, stack, block));
	}
	PM_TRY(pm_take64(data, "the number of calls", &count));
	for (; count; count--) {
		PM_TRY(take_stack(reader, data, &stack));
		PM_TRY(pm_memprof_add_call(profile, record, stack, &call));
		if (reader->version >= 4)
			PM_TRY(take_callees(reader, data, call));
	}
	return pm_buf_check(&profile->blocks);
}

static struct pm_error *take_summary(struct pm_cursor *cursor, struct pm_memprof_summary *ret)
{
	const uint8_t *at;
	PM_TRY(pm_take(cursor, 1, 4, "the MemProf summary", &at));
	size_t count = pm_load32(at, PM_LITTLE);
	PM_TRY(pm_take(cursor, count, 8, "the MemProf summary", &at));
	memcpy(ret, at, PM_MIN(8 * count, sizeof(*ret)));
	return NULL;
}

static struct pm_error *take_schema(struct pm_cursor *cursor, struct pm_schema *schema)
{
	uint64_t count, tag;
	PM_TRY(pm_take64(cursor, "the MemProf schema", &count));
	for (; count; count--) {
		PM_TRY(pm_take64(cursor, "the MemProf schema", &tag));
		if (tag - 1 >= PM_MIB_COUNT || schema->fields >> (tag - 1) & 1)
			return pm_fail_malformed_at(
				"memprof schema invalid: a field is unknown or repeated",
				pm_cursor_offset(cursor) - 8);
		pm_schema_add(schema, tag - 1);
	}
	return NULL;
}

static struct pm_error *read_version_2(struct reader *reader, uint64_t start,
				       const uint64_t *offsets)
{
	PM_TRY(read_table(reader, offsets[PM_V2_FRAMES], offsets[PM_V2_FRAMES_INDEX], true,
			  read_keyed_frame));
	PM_TRY(read_table(reader, offsets[PM_V2_STACKS], offsets[PM_V2_STACKS_INDEX], false,
			  read_keyed_stack));
	return read_table(reader, start, offsets[PM_V2_RECORDS_INDEX], true, read_record);
}

static struct pm_error *read_later_version(struct reader *reader, uint64_t start,
					   const uint64_t *offsets)
{
	struct pm_cursor part;
	PM_TRY(view(reader, start, offsets[PM_V3_STACKS], "the frames", &part));
	while (pm_cursor_left(&part))
		PM_TRY(take_frame(reader, &part));
	PM_TRY(view(reader, offsets[PM_V3_STACKS], offsets[PM_V3_RECORDS], "the call stacks",
		    &reader->array));
	size_t places = pm_cursor_left(&reader->array) / 4;
	if (places >= PM_MAX_NUMBERS || reader->frames.len >= PM_MAX_NUMBERS)
		return pm_fail_too_many();
	PM_TRY(pm_clear_numbers(&reader->stacks, places));
	PM_TRY(PM_RESIZE(&reader->depths, places));
	PM_TRY(read_table(reader, offsets[PM_V3_RECORDS], offsets[PM_V3_RECORDS_INDEX], true,
			  read_record));
	uint64_t accesses = offsets[PM_V4_ACCESSES];
	if (!accesses)
		return NULL;
	PM_TRY(view(reader, accesses, PM_MAX(accesses, reader->all.end_offset),
		    "the data access profile", &part));
	return pm_take_accesses(&reader->profile->accesses, &part);
}

static struct pm_error *read_section(struct reader *reader, struct pm_section_head *head)
{
	struct pm_cursor cursor = reader->all;
	uint64_t version, offsets[PM_MAX_SECTION_OFFSETS] = {0};
	PM_TRY(pm_take64(&cursor, "the MemProf version", &version));
	// Version 0 starts with an offset instead.
	if (version < PM_MEMPROF_OLDEST || version > PM_MEMPROF_LATEST)
		return pm_fail(PM_UNSUPPORTED,
			       PM_SAY_UNSUPPORTED ": MemProf version "
						  "%" PRIu64
						  " not supported; versions %d to %d are read",
			       version < pm_cursor_offset(&cursor) ? version : 0, PM_MEMPROF_OLDEST,
			       PM_MEMPROF_LATEST);
	head->version = reader->version = (unsigned)version;
	for (unsigned i = 0; i < pm_section_offsets(reader->version); i++)
		PM_TRY(pm_take64(&cursor, "the MemProf header", &offsets[i]));
	if (version >= 4)
		PM_TRY(take_summary(&cursor, &head->summary));
	PM_TRY(take_schema(&cursor, &reader->schema));
	reader->profile->stated_fields = reader->schema.fields;
	return (version == 2 ? read_version_2
			     : read_later_version)(reader, pm_cursor_offset(&cursor), offsets);
}

struct pm_error *pm_read_memprof_section(struct pm_memprof *profile, const struct pm_source *source,
					 uint64_t section, struct pm_section_head *ret)
{
	struct reader reader = {profile};
	struct pm_window window = {0};
	struct pm_str bytes;
	pm_window_open(&window, source);
	struct pm_error *error = pm_window_view(&window, section, source->size - section, &bytes);
	reader.all = pm_cursor_over(bytes, section, PM_LITTLE, PM_SAY_MALFORMED);
	error = error ?: read_section(&reader, ret);
	free(window.space.at);
	free(reader.frames.at);
	free(reader.stacks.at);
	free(reader.depths.at);
	free(reader.path.at);
	pm_numbering_free(&reader.frame_keys);
	pm_numbering_free(&reader.stack_keys);
	return error;
}
