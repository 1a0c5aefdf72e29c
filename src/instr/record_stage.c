#include "instr/record_stage.h"

#include "base/prefetch.h"

enum { BATCH = 256, LOOK_AHEAD = 6 };

// Followed by its values and, unless it is blank, its counts and its padded bitmap.
struct staged {
	struct pm_function *function;
	uint64_t position;
	size_t value_count;
	size_t size; // with all that follows
};

// Names that the store has are checked by comparing them. Only new ones need their MD5 worked out,
// to check the file's. Each loop fetches from memory what the next one needs.
static struct pm_error *find_names(const struct pm_staging *staging,
				   const struct pm_record *records, size_t count,
				   struct pm_name **names)
{
	struct pm_set *set = &staging->store->names;
	for (size_t i = 0; i < count; i++)
		pm_set_prefetch(set, records[i].name_md5);
	for (size_t i = 0; i < count; i++)
		pm_prefetch_name(set, records[i].name_md5, records[i].name.len);

	struct pm_str unknown[BATCH];
	uint64_t md5s[BATCH];
	size_t unknown_count = 0;
	for (size_t i = 0; i < count; i++) {
		names[i] = pm_name_find(set, records[i].name_md5, records[i].name);
		if (names[i]) {
			uintptr_t function = (uintptr_t)atomic_load_explicit(&names[i]->data,
									     memory_order_relaxed);
			pm_prefetch((const void *)function);
			pm_prefetch((const void *)(function + sizeof(struct pm_function)));
		} else if (staging->file->md5_is_stored) {
			unknown[unknown_count++] = records[i].name;
		}
	}
	if (unknown_count)
		pm_simd()->md5(unknown, unknown_count, md5s);
	for (size_t i = 0, next = 0; i < count; i++) {
		if (names[i])
			continue;
		if (next < unknown_count && md5s[next++] != records[i].name_md5)
			return pm_fail(PM_MALFORMED,
				       PM_SAY_MALFORMED ": the name '%.*s' does not match its MD5",
				       PM_STR_ARG(records[i].name));
		names[i] = pm_store_name(staging->store, records[i].name_md5, records[i].name);
		if (!names[i])
			return &pm_no_memory;
	}
	return NULL;
}

static void stage_record(struct pm_buf *buf, struct pm_function *function,
			 const struct pm_record *record, uint64_t position)
{
	const struct pm_shape *shape = &record->shape;
	bool blank = pm_is_blank(shape, record->counts, record->bitmap);
	if (blank && !record->value_count &&
	    atomic_load_explicit(&function->first, memory_order_relaxed) < position)
		return;
	size_t values_size = record->value_count * sizeof(struct pm_value);
	size_t counts_size = blank ? 0 : shape->counters * sizeof(uint64_t);
	size_t bitmap_size = blank ? 0 : shape->bitmap_bytes;
	struct staged staged = {function, position, record->value_count,
				sizeof(staged) + values_size + counts_size +
					pm_align8(bitmap_size)};
	char *to = pm_buf_room(buf, staged.size);
	if (!to)
		return;
	buf->len += staged.size;
	to = mempcpy(to, &staged, sizeof(staged));
	if (values_size)
		to = mempcpy(to, record->values, values_size);
	if (counts_size)
		to = mempcpy(to, record->counts, counts_size);
	if (bitmap_size)
		memcpy(to, record->bitmap, bitmap_size);
}

static struct staged *staged_at(const struct pm_buf *buf, size_t at)
{
	return (struct staged *)(buf->at + at);
}

static size_t skip_staged(const struct pm_buf *buf, size_t at, size_t count)
{
	for (; count && at < buf->len; count--)
		at += staged_at(buf, at)->size;
	return at;
}

static struct pm_error *commit(const struct pm_staging *staging, const struct pm_buf *buf)
{
	// Two cursors run ahead, to fetch each function and then its values.
	size_t near = skip_staged(buf, 0, LOOK_AHEAD), far = skip_staged(buf, near, LOOK_AHEAD);
	for (size_t at = 0; at < buf->len;) {
		if (far < buf->len)
			pm_prefetch_sums(staged_at(buf, far)->function,
					 staged_at(buf, near)->function);
		near = skip_staged(buf, near, 1);
		far = skip_staged(buf, far, 1);

		struct staged *staged = staged_at(buf, at);
		struct pm_function *function = staged->function;
		struct pm_value *values = (struct pm_value *)(staged + 1);
		const uint64_t *counts = (const uint64_t *)(values + staged->value_count);
		at += staged->size;

		pm_atomic_min(&function->first, staged->position);
		if ((const char *)counts < buf->at + at)
			pm_function_add(function, counts,
					(const uint8_t *)(counts + function->shape.counters),
					staging->weight);
		if (!staged->value_count)
			continue;
		pm_rank_values(values, staged->value_count, function->shape.sites);
		PM_TRY(pm_function_add_values(staging->store, function, values, staged->value_count,
					      staging->weight));
	}
	return NULL;
}

static struct pm_error *stage_some(const struct pm_staging *staging,
				   const struct pm_record *records, size_t count, size_t place,
				   struct pm_buf *buf, struct pm_census *census)
{
	struct pm_name *names[BATCH];
	PM_TRY(find_names(staging, records, count, names));
	for (size_t i = 0; i < count; i++) {
		const struct pm_record *record = &records[i];
		struct pm_function *function =
			pm_store_function(staging->store, names[i], record->hash, &record->shape);
		if (!function)
			return &pm_no_memory;
		stage_record(buf, function, record, pm_position(staging->input, place + i));
		pm_census_add(census, staging->file->flags, record->name, record->hash,
			      &record->shape);
	}
	return pm_buf_check(buf);
}

static struct pm_error *stage_part(void *context, size_t part)
{
	const struct pm_staging *staging = context;
	struct pm_record_stage *stage = staging->stage;
	struct pm_batch_worker *worker = &staging->workers[pm_worker()];
	struct pm_batch *batch = &worker->batch;
	PM_TRY(staging->file->read_part(staging->file, part, batch));

	// A copy, since the neighbours in the list are other threads'.
	struct pm_buf *home = staging->commits_at_once ? &worker->staged : &stage->parts.at[part];
	struct pm_buf buf = {home->at, 0, home->cap};
	struct pm_census census = {0};
	struct pm_error *error = NULL;
	for (size_t first = 0; first < batch->count && !error; first += BATCH)
		error = stage_some(staging, batch->records + first,
				   PM_MIN(batch->count - first, BATCH), batch->first_place + first,
				   &buf, &census);
	*home = buf;
	pm_acquire(&stage->census_lock);
	pm_census_merge(&stage->census, &census);
	pm_release(&stage->census_lock);
	return error || !staging->commits_at_once ? error : commit(staging, home);
}

struct pm_error *pm_stage_records(struct pm_staging *staging)
{
	struct pm_record_stage *stage = staging->stage;
	stage->census = (struct pm_census){0};
	stage->part_count = staging->commits_at_once ? 0 : staging->file->parts;
	while (stage->parts.len < stage->part_count)
		PM_TRY(PM_PUSH(&stage->parts, (struct pm_buf){0}));
	PM_TRY(pm_set_reserve(&staging->store->names, staging->file->expected_names));
	return pm_parallel(staging->store->pool, staging->file->parts, stage_part, staging);
}

static struct pm_error *commit_part(void *context, size_t part)
{
	const struct pm_staging *staging = context;
	return commit(staging, &staging->stage->parts.at[part]);
}

struct pm_error *pm_commit_records(struct pm_staging *staging)
{
	return pm_parallel(staging->store->pool, staging->stage->part_count, commit_part, staging);
}

void pm_record_stage_free(struct pm_record_stage *stage)
{
	PM_EACH(part, &stage->parts)
		free(part->at);
	free(stage->parts.at);
}
