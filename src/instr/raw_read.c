#include "instr/raw_read.h"

static struct pm_stage_mark mark(const struct pm_raw_stage *stage)
{
	return (struct pm_stage_mark){stage->lines.len, stage->bitmaps.len,
				      stage->values.groups.len};
}

// Turns `count` stored counters at the start of `chunk` into native ones, in whole lines.
static void decode_counters(const struct pm_raw_profile *profile, void *chunk, size_t count)
{
	uint64_t *counts = chunk;
	if (profile->counter_size == 1) {
		for (size_t i = count; i--;) // a block that ran has cleared its byte
			counts[i] = ((const uint8_t *)chunk)[i] == 0;
	} else if (profile->order != PM_LITTLE) {
		for (size_t i = 0; i < count; i++)
			counts[i] = pm_load64(&counts[i], profile->order);
	}
	memset(counts + count, 0, -count % PM_LINE_COUNTS * sizeof(*counts));
}

static struct pm_error *read_counters(struct pm_raw_stage *stage, const struct pm_source *source,
				      const struct pm_raw_profile *profile, uint64_t *bits)
{
	size_t size = profile->counter_size;
	for (size_t first = 0, count; first < profile->counter_count; first += count) {
		count = PM_MIN(profile->counter_count - first, PM_RAW_CHUNK / sizeof(uint64_t));
		PM_TRY(pm_source_read(source, profile->counters.offset + first * size, count * size,
				      stage->chunk));
		decode_counters(profile, stage->chunk, count);

		size_t lines = pm_div_up(count, PM_LINE_COUNTS), staged = stage->lines.len;
		PM_TRY(PM_RESERVE(&stage->lines, lines));
		PM_TRY(PM_RESERVE(&stage->line_numbers, lines));
		stage->lines.len += pm_simd()->pack_lines(
			stage->chunk, lines, (uint32_t)(first / PM_LINE_COUNTS),
			stage->lines.at[staged].counts, stage->line_numbers.at + staged, bits);
		stage->line_numbers.len = stage->lines.len;
	}
	return NULL;
}

static struct pm_error *read_bitmap(struct pm_raw_stage *stage, const struct pm_source *source,
				    struct pm_extent bitmap)
{
	PM_TRY(PM_RESERVE(&stage->bitmaps, bitmap.size));
	char *to = stage->bitmaps.at + stage->bitmaps.len;
	stage->bitmaps.len += bitmap.size;
	return pm_source_read(source, bitmap.offset, bitmap.size, to);
}

// Each function's first call has stamped it with the next number; 0 and -1 mean never.
static struct pm_error *read_stamps(struct pm_raw_stage *stage, struct pm_window *window,
				    const struct pm_raw_profile *profile,
				    const struct pm_layout *layout)
{
	struct pm_str counters;
	PM_TRY(pm_window_view(window, profile->counters.offset, profile->counters.size, &counters));
	for (size_t i = 0; i < layout->record_count; i++) {
		const struct pm_layout_record *record = &layout->records[i];
		const char *stamp = counters.at + record->counter * profile->counter_size - 8;
		uint64_t time = pm_load64(stamp, profile->order);
		if (time && time != UINT64_MAX)
			PM_TRY(PM_PUSH(&stage->stamps, (struct pm_stamp){time, record->name_md5}));
	}
	return NULL;
}

static int compare_stamps(const void *left, const void *right)
{
	const struct pm_stamp *a = left, *b = right;
	return a->time != b->time ? PM_COMPARE(a->time, b->time)
				  : PM_COMPARE(a->name_md5, b->name_md5);
}

static struct pm_error *make_trace(struct pm_raw_stage *stage, struct pm_instr_file *file)
{
	if (!stage->stamps.len)
		return NULL;
	PM_SORT(&stage->stamps, compare_stamps);
	uint64_t *md5s = PM_ARENA_ARRAY(&file->arena, uint64_t, stage->stamps.len);
	if (!md5s)
		return &pm_no_memory;
	for (size_t i = 0; i < stage->stamps.len; i++)
		md5s[i] = stage->stamps.at[i].name_md5;
	file->traces_seen = 1;
	return PM_PUSH(&file->traces, (struct pm_trace){1, md5s, stage->stamps.len});
}

// Moves *offset past zeros, and tells whether the file ends or another profile starts there.
static struct pm_error *skip_padding(struct pm_window *window, uint64_t *offset, bool *ret_boundary)
{
	uint64_t size = window->source->size;
	struct pm_str bytes = {0};
	for (; *offset < size; ++*offset) {
		PM_TRY(pm_window_view(window, *offset, PM_MIN(size - *offset, 8), &bytes));
		if (bytes.at[0])
			break;
	}
	*ret_boundary = *offset == size || pm_is_raw_magic(bytes);
	return NULL;
}

static struct pm_error *read_values(struct pm_raw_stage *stage, struct pm_window *window,
				    const struct pm_raw_profile *profile,
				    const struct pm_layout *layout, uint64_t *offset)
{
	*offset = profile->values_offset;
	if (!layout->valued.len)
		return NULL;
	// In continuous mode the runtime writes no value data at all. It may pad to a page, but
	// always to whole words: fewer zeros are the start of a big-endian block.
	uint64_t next = *offset;
	bool boundary;
	PM_TRY(skip_padding(window, &next, &boundary));
	if (boundary && (next - *offset) % 8 == 0) {
		stage->lacks_value_data = true;
		return NULL;
	}
	return pm_raw_read_values(&stage->values, window, profile, layout, &stage->addresses,
				  offset);
}

static struct pm_error *read_ids_and_vtable_names(struct pm_raw_stage *stage,
						  struct pm_instr_file *file,
						  struct pm_raw_profile *profile)
{
	struct pm_extent ids = profile->binary_ids, names = profile->vtable_names;
	struct pm_str bytes;
	PM_TRY(pm_window_view(&file->window, ids.offset, ids.size, &bytes));
	struct pm_cursor cursor =
		pm_cursor_over(bytes, ids.offset, profile->order, PM_SAY_MALFORMED);
	size_t known = file->binary_ids.len;
	PM_TRY(pm_take_binary_ids(file, &cursor, ids.size % 8 == 0));
	profile->binary_id =
		file->binary_ids.len == known + 1 ? file->binary_ids.at[known] : pm_str("");
	PM_TRY(pm_correlator_check(stage->cache->correlator, profile));
	if (!names.size)
		return NULL;
	PM_TRY(pm_window_view(&file->window, names.offset, names.size, &bytes));
	return pm_name_table_list(stage->cache->decoder.names, bytes, names.offset,
				  &file->vtable_names);
}

static struct pm_error *read_profile(struct pm_raw_stage *stage, struct pm_instr_file *file,
				     uint64_t *offset)
{
	struct pm_window *window = &file->window;
	struct pm_raw_profile profile;
	PM_TRY(pm_raw_read_header(window, *offset, &profile));
	PM_TRY(read_ids_and_vtable_names(stage, file, &profile));
	profile.flags &= ~PM_CORRELATED;
	file->version = PM_MAX(file->version, profile.version);
	file->flags |= profile.flags;

	struct pm_cached_layout *entry;
	PM_TRY(PM_RESERVE(&stage->profiles, 1));
	PM_TRY(pm_layout_acquire(stage->cache, window, &profile, stage->chunk, &stage->addresses,
				 &entry));
	struct pm_staged_profile *staged = &stage->profiles.at[stage->profiles.len++];
	*staged = (struct pm_staged_profile){.version = profile.version,
					     .flags = profile.flags,
					     .entry = entry,
					     .counter_count = profile.counter_count,
					     .begin = mark(stage)};
	PM_TRY(read_counters(stage, window->source, &profile, &staged->counter_bits));
	PM_TRY(read_bitmap(stage, window->source, profile.bitmap));
	if (profile.flags & PM_TEMPORAL)
		PM_TRY(read_stamps(stage, window, &profile, &entry->layout));
	PM_TRY(read_values(stage, window, &profile, &entry->layout, offset));
	staged->end = mark(stage);
	return NULL;
}

struct pm_error *pm_raw_read(struct pm_raw_stage *stage, struct pm_layout_cache *cache,
			     struct pm_instr_file *file)
{
	stage->cache = cache;
	stage->lacks_value_data = false;
	stage->lines.len = stage->line_numbers.len = stage->bitmaps.len = stage->stamps.len = 0;
	stage->values.values.len = stage->values.groups.len = 0;
	if (!stage->chunk)
		stage->chunk = aligned_alloc(PM_CACHE_LINE, PM_RAW_CHUNK);
	if (!stage->chunk || PM_RESERVE(&stage->lines, 1) || PM_RESERVE(&stage->line_numbers, 1))
		return &pm_no_memory;

	for (uint64_t offset = 0; offset < file->window.source->size;) {
		PM_TRY(read_profile(stage, file, &offset));
		PM_TRY(skip_padding(&file->window, &offset, &(bool){0}));
	}
	return make_trace(stage, file);
}

void pm_raw_release(struct pm_raw_stage *stage)
{
	PM_EACH(profile, &stage->profiles)
		pm_layout_release(stage->cache, profile->entry);
	stage->profiles.len = 0;
}

void pm_raw_stage_free(struct pm_raw_stage *stage)
{
	free(stage->profiles.at);
	free(stage->lines.at);
	free(stage->line_numbers.at);
	free(stage->bitmaps.at);
	pm_raw_values_free(&stage->values);
	free(stage->chunk);
	free(stage->addresses.at);
	free(stage->stamps.at);
}
