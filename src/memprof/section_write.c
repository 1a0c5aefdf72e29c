// Only the frames and stacks that the records use are written.
#include "base/prefetch.h"
#include "base/sort.h"
#include "memprof/profile.h"
#include "memprof/section.h"

enum { LOOK_AHEAD = 8 };

struct writer {
	struct pm_buf *buf;
	uint64_t base;
	const struct pm_memprof *profile;
	const uint32_t *depths;
	unsigned version;

	// These two are 0 for those that are not used.
	pm_numbers frame_ids; // the number in the file, plus one
	pm_numbers stack_ids; // the key, or else how many words from the end of the array it starts
	pm_numbers used_frames;
	pm_numbers array;  // backwards
	pm_numbers places; // likewise, of each stack's innermost frame; 0 until it is used
	pm_numbers labels; // scratch
	PM_VEC(struct pm_keyed) items; // of the next table
	PM_VEC(uint64_t) buckets;
};

static uint64_t here(const struct writer *writer)
{
	return writer->base + writer->buf->len;
}

static void put_le32(struct pm_buf *buf, uint32_t value)
{
	pm_put_bytes(buf, &value, sizeof(value));
}

static struct pm_error *use_frame(struct writer *writer, uint32_t frame)
{
	if (writer->frame_ids.at[frame])
		return NULL;
	writer->frame_ids.at[frame] = (uint32_t)writer->used_frames.len + 1;
	return PM_PUSH(&writer->used_frames, frame);
}

// Adds the frames that no earlier stack has, so the array is as long as the tree is large.
static struct pm_error *use_stack(struct writer *writer, uint32_t stack)
{
	const struct pm_tree *stacks = &writer->profile->stacks;
	uint32_t *places = writer->places.at, known = stack;
	size_t count = 0;
	for (; known && !places[known]; known = pm_parent(stacks, known))
		count++;
	pm_numbers *array = &writer->array;
	if (array->len + count + 2 >= PM_MAX_NUMBERS)
		return pm_fail_too_many();
	PM_TRY(PM_RESERVE(array, count + 2));
	if (known) {
		array->at[array->len] = places[known] - (uint32_t)(array->len + 1);
		array->len++;
	}
	size_t place = array->len += count;
	for (uint32_t node = stack; node != known; node = pm_parent(stacks, node)) {
		PM_TRY(use_frame(writer, pm_label(stacks, node)));
		places[node] = (uint32_t)place;
		array->at[--place] = writer->frame_ids.at[pm_label(stacks, node)] - 1;
	}
	array->at[array->len++] = writer->depths[stack];
	writer->stack_ids.at[stack] = (uint32_t)array->len;
	return NULL;
}

static void prefetch_node(const struct writer *writer, uint32_t node)
{
	pm_prefetch(&writer->profile->stacks.nodes.keys.at[node - 1]);
	pm_prefetch(&writer->places.at[node]);
}

// A stack's last nodes mostly lie together, so two places cover most of what use_stack() visits.
static void prefetch_stacks(const struct writer *writer, const struct pm_entry *far,
			    const struct pm_entry *near)
{
	if (far->type != PM_ENTRY_HEAD && far->stack) {
		prefetch_node(writer, far->stack);
		pm_prefetch(&writer->stack_ids.at[far->stack]);
		pm_prefetch(&writer->depths[far->stack]);
	}
	const struct pm_tree *stacks = &writer->profile->stacks;
	uint32_t node = near->type == PM_ENTRY_HEAD ? 0 : near->stack;
	while (node && near->stack - node < LOOK_AHEAD)
		node = pm_parent(stacks, node);
	if (node)
		prefetch_node(writer, node);
}

static struct pm_error *fill_array(struct writer *writer)
{
	const struct pm_memprof *profile = writer->profile;
	PM_EACH(entry, &profile->entries) {
		if (profile->entries.at + profile->entries.len - entry > 2 * LOOK_AHEAD)
			prefetch_stacks(writer, &entry[2 * LOOK_AHEAD], &entry[LOOK_AHEAD]);
		if (entry->type != PM_ENTRY_HEAD && !writer->stack_ids.at[entry->stack])
			PM_TRY(use_stack(writer, entry->stack));
	}
	return NULL;
}

// Version 2 has no array. LLVM's keys are hashes of the content, but its readers only look them up.
// Stacks get serial numbers, so that writing their table sweeps through the tree once.
static struct pm_error *number_stacks(struct writer *writer)
{
	const struct pm_tree *stacks = &writer->profile->stacks;
	uint32_t serial = 0;
	PM_EACH(entry, &writer->profile->entries) {
		if (entry->type != PM_ENTRY_HEAD)
			writer->stack_ids.at[entry->stack] = 1;
	}
	for (uint32_t node = (uint32_t)pm_tree_size(stacks); --node;) {
		if (!writer->places.at[node] && !writer->stack_ids.at[node])
			continue;
		writer->places.at[pm_parent(stacks, node)] = 1;
		PM_TRY(use_frame(writer, pm_label(stacks, node)));
	}
	PM_EACH(id, &writer->stack_ids)
		*id = *id ? ++serial : 0;
	return NULL;
}

typedef struct pm_error *item_writer(struct writer *writer, size_t item);

static uint64_t rotate_right(uint64_t value, unsigned bits)
{
	return value >> (bits & 63) | value << (-bits & 63);
}

static struct pm_error *put_item(struct writer *writer, uint64_t key, size_t item,
				 bool has_key_size, item_writer *put_data)
{
	struct pm_buf *buf = writer->buf;
	pm_put_le64(buf, key);
	if (has_key_size)
		pm_put_le64(buf, sizeof(key));
	pm_put_le64(buf, 0);
	pm_put_le64(buf, key);
	size_t start = buf->len;
	PM_TRY(put_data(writer, item) ?: pm_buf_check(buf));
	pm_store64((uint8_t *)buf->at + start - 16, buf->len - start);
	return NULL;
}

// Of `items`, which it leaves empty.
static struct pm_error *put_table(struct writer *writer, bool has_key_size, item_writer *put_data,
				  uint64_t *ret_index)
{
	struct pm_buf *buf = writer->buf;
	struct pm_keyed *items = writer->items.at;
	size_t count = writer->items.len, buckets = pm_ceil_pow2(count * 4 / 3 + 1);
	unsigned bits = (unsigned)__builtin_ctzll(buckets);
	PM_EACH(item, &writer->items)
		item->key = rotate_right(item->key, bits); // so that they sort by bucket
	PM_TRY(pm_sort_keys(items, count));
	PM_EACH(item, &writer->items)
		item->key = rotate_right(item->key, -bits);
	PM_TRY(PM_RESIZE(&writer->buckets, buckets));
	memset(writer->buckets.at, 0, buckets * sizeof(uint64_t));
	for (size_t i = 0, end = 0; i < count;) {
		size_t bucket = items[i].key & (buckets - 1);
		while (end < count && (items[end].key & (buckets - 1)) == bucket)
			end++;
		if (end - i > UINT16_MAX)
			return pm_fail(PM_UNSUPPORTED, PM_SAY_TOO_LARGE ": over 65535 functions "
									"share one hash bucket");
		writer->buckets.at[bucket] = here(writer);
		pm_put_bytes(buf, &(uint16_t){(uint16_t)(end - i)}, sizeof(uint16_t));
		for (; i < end; i++)
			PM_TRY(put_item(writer, items[i].key, items[i].number, has_key_size,
					put_data));
	}
	pm_put_padding(buf);
	*ret_index = here(writer);
	pm_put_le64(buf, buckets);
	pm_put_le64(buf, count);
	pm_put_bytes(buf, writer->buckets.at, buckets * sizeof(uint64_t));
	writer->items.len = 0;
	return NULL;
}

static struct pm_error *add_item(struct writer *writer, uint64_t key, size_t item)
{
	return PM_PUSH(&writer->items, (struct pm_keyed){key, .number = item});
}

static struct pm_error *put_frame(struct writer *writer, size_t item)
{
	struct pm_stack_frame frame = pm_memprof_frame(writer->profile, (uint32_t)item);
	pm_put_le64(writer->buf, frame.function);
	put_le32(writer->buf, frame.line);
	put_le32(writer->buf, frame.column);
	pm_put_char(writer->buf, (char)frame.is_inline);
	return NULL;
}

static struct pm_error *put_stack(struct writer *writer, size_t item)
{
	const struct pm_tree *stacks = &writer->profile->stacks;
	uint8_t *to = pm_buf_room(writer->buf, 8 * (size_t)writer->depths[item]);
	if (!to)
		return &pm_no_memory;
	writer->buf->len += 8 * (size_t)writer->depths[item];
	for (uint32_t node = (uint32_t)item; node; node = pm_parent(stacks, node))
		to = pm_store64(to, pm_mix(writer->frame_ids.at[pm_label(stacks, node)]));
	return NULL;
}

static void put_stack_id(struct writer *writer, uint32_t stack)
{
	if (writer->version == 2)
		pm_put_le64(writer->buf, writer->stack_ids.at[stack]);
	else
		put_le32(writer->buf, (uint32_t)writer->array.len - writer->stack_ids.at[stack]);
}

static struct pm_error *put_record(struct writer *writer, size_t item)
{
	const struct pm_memprof *profile = writer->profile;
	const struct pm_entry *head = &profile->entries.at[item], *entry = head + 1;
	struct pm_buf *buf = writer->buf;
	pm_put_le64(buf, head->detail);
	for (uint32_t left = head->detail; left; left--, entry++) {
		if (left > LOOK_AHEAD) {
			pm_prefetch(&writer->stack_ids.at[entry[LOOK_AHEAD].stack]);
			pm_prefetch(pm_block_at(profile, entry[LOOK_AHEAD].detail));
		}
		put_stack_id(writer, entry->stack);
		pm_put_bytes(buf, pm_block_at(profile, entry->detail), profile->schema.size);
	}
	pm_put_le64(buf, head->stack);
	for (uint32_t left = head->stack; left; left--, entry++) {
		put_stack_id(writer, entry->stack);
		if (writer->version < 4)
			continue;
		PM_TRY(pm_list_labels(&profile->callee_lists, entry->detail, &writer->labels));
		pm_put_le64(buf, writer->labels.len);
		for (size_t i = writer->labels.len; i--;)
			pm_put_le64(buf, profile->functions.keys.at[writer->labels.at[i]]);
	}
	return NULL;
}

static struct pm_error *put_records(struct writer *writer, uint64_t *ret_index)
{
	const struct pm_memprof *profile = writer->profile;
	for (size_t i = 0; i < profile->entries.len;) {
		const struct pm_entry *head = &profile->entries.at[i];
		PM_TRY(add_item(writer, pm_function_of_record(profile, head->record), i));
		i += 1 + (size_t)head->detail + head->stack;
	}
	return put_table(writer, true, put_record, ret_index);
}

static struct pm_error *put_version_2(struct writer *writer, uint64_t *offsets)
{
	PM_TRY(number_stacks(writer));
	PM_TRY(put_records(writer, &offsets[PM_V2_RECORDS_INDEX]));
	offsets[PM_V2_FRAMES] = here(writer);
	PM_EACH(frame, &writer->used_frames)
		PM_TRY(add_item(writer, pm_mix(writer->frame_ids.at[*frame]), *frame));
	PM_TRY(put_table(writer, true, put_frame, &offsets[PM_V2_FRAMES_INDEX]));
	offsets[PM_V2_STACKS] = here(writer);
	for (size_t stack = 0; stack < writer->stack_ids.len; stack++) {
		if (writer->stack_ids.at[stack])
			PM_TRY(add_item(writer, writer->stack_ids.at[stack], stack));
	}
	return put_table(writer, false, put_stack, &offsets[PM_V2_STACKS_INDEX]);
}

static struct pm_error *put_later_version(struct writer *writer, uint64_t *offsets)
{
	PM_TRY(fill_array(writer));
	PM_EACH(frame, &writer->used_frames)
		PM_TRY(put_frame(writer, *frame));
	offsets[PM_V3_STACKS] = here(writer);
	for (size_t i = writer->array.len; i--;)
		put_le32(writer->buf, writer->array.at[i]);
	offsets[PM_V3_RECORDS] = here(writer);
	PM_TRY(put_records(writer, &offsets[PM_V3_RECORDS_INDEX]));
	if (writer->version < 4 || !pm_has_accesses(&writer->profile->accesses))
		return NULL;
	offsets[PM_V4_ACCESSES] = here(writer);
	return pm_put_accesses(writer->buf, &writer->profile->accesses);
}

static struct pm_error *put_section(struct writer *writer, const struct pm_memprof_summary *summary)
{
	struct pm_buf *buf = writer->buf;
	const struct pm_schema *schema = &writer->profile->schema;
	uint64_t offsets[PM_MAX_SECTION_OFFSETS] = {0};
	pm_put_le64(buf, writer->version);
	size_t offsets_at = buf->len,
	       offsets_size = 8 * (size_t)pm_section_offsets(writer->version);
	pm_put_bytes(buf, offsets, offsets_size);
	if (writer->version >= 4) {
		put_le32(buf, sizeof(*summary) / 8);
		pm_put_bytes(buf, summary, sizeof(*summary));
	}
	pm_put_le64(buf, schema->count);
	for (unsigned i = 0; i < schema->count; i++)
		pm_put_le64(buf, schema->order[i] + 1);
	PM_TRY(pm_clear_numbers(&writer->frame_ids, writer->profile->frames.keys.len));
	PM_TRY(pm_clear_numbers(&writer->stack_ids, pm_tree_size(&writer->profile->stacks)));
	PM_TRY(pm_clear_numbers(&writer->places, pm_tree_size(&writer->profile->stacks)));
	PM_TRY((writer->version == 2 ? put_version_2 : put_later_version)(writer, offsets));
	pm_put_padding(buf);
	PM_TRY(pm_buf_check(buf));
	memcpy(buf->at + offsets_at, offsets, offsets_size);
	return NULL;
}

struct pm_error *pm_put_memprof_section(struct pm_buf *buf, uint64_t base,
					const struct pm_memprof *profile, const pm_numbers *depths,
					const struct pm_section_head *head)
{
	struct writer writer = {buf, base, profile, depths->at, head->version};
	struct pm_error *error = put_section(&writer, &head->summary);
	free(writer.frame_ids.at);
	free(writer.stack_ids.at);
	free(writer.used_frames.at);
	free(writer.array.at);
	free(writer.places.at);
	free(writer.labels.at);
	free(writer.items.at);
	free(writer.buckets.at);
	return error;
}
