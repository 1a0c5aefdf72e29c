#include "instr/name_table.h"

#include "profile/name_chunk.h"

enum { LEAST_CACHE_BYTES = 8 << 20 };

struct pm_name_worker {
	_Alignas(PM_CACHE_LINE) struct pm_inflater inflater;
	pm_name_list names;
	PM_VEC(struct pm_name_chunk *) cached;
};

struct reading {
	struct pm_name_reader *reader;
	struct pm_name_table *table;
};

struct pm_error *pm_name_reader_init(struct pm_name_reader *reader, struct pm_store *store)
{
	reader->store = store;
	reader->workers = pm_alloc_lines(pm_pool_threads(store->pool), sizeof(*reader->workers));
	return reader->workers ? NULL : &pm_no_memory;
}

void pm_name_reader_free(struct pm_name_reader *reader)
{
	for (unsigned i = 0; reader->workers && i < pm_pool_threads(reader->store->pool); i++) {
		struct pm_name_worker *worker = &reader->workers[i];
		PM_EACH(chunk, &worker->cached)
			free(*chunk);
		free(worker->cached.at);
		free(worker->names.at);
		pm_inflater_free(&worker->inflater);
	}
	free(reader->workers);
	pm_set_free(&reader->cache);
}

struct pm_error *pm_intern_batch(struct pm_store *store, const struct pm_str *texts, size_t count,
				 struct pm_name **ret)
{
	uint64_t md5s[PM_NAME_BATCH];
	pm_simd()->md5(texts, count, md5s);
	for (size_t i = 0; i < count; i++)
		pm_set_prefetch(&store->names, md5s[i]);
	for (size_t i = 0; i < count; i++) {
		ret[i] = pm_store_name(store, md5s[i], texts[i]);
		if (!ret[i])
			return &pm_no_memory;
	}
	return NULL;
}

static struct pm_error *intern_names(struct pm_store *store, struct pm_str rest,
				     pm_name_list *names)
{
	while (rest.len) {
		struct pm_str texts[PM_NAME_BATCH];
		size_t count = 0;
		while (rest.len && count < PM_NAME_BATCH) {
			texts[count] = pm_str_split(&rest, PM_NAME_SEPARATOR);
			count += texts[count].len > 0;
		}
		PM_TRY(PM_RESERVE(names, PM_NAME_BATCH));
		PM_TRY(pm_intern_batch(store, texts, count, names->at + names->len));
		names->len += count;
	}
	return NULL;
}

static struct pm_error *read_names(struct pm_name_reader *reader,
				   const struct pm_name_table_entry *entry)
{
	struct pm_name_worker *worker = &reader->workers[pm_worker()];
	struct pm_cursor cursor =
		pm_cursor_over(entry->stored, entry->offset, PM_LITTLE, PM_SAY_MALFORMED);
	struct pm_stored_names stored;
	struct pm_str joined;
	PM_TRY(pm_take_names(&cursor, &stored));
	PM_TRY(pm_unpack_names(&worker->inflater, &stored, &joined));
	worker->names.len = 0;
	return intern_names(reader->store, joined, &worker->names);
}

// Programs that share nothing would fill the cache for no gain, so it stays below the store.
static struct pm_error *cache_chunk(struct pm_name_reader *reader, struct pm_name_chunk *chunk,
				    size_t size)
{
	if (reader->cached_bytes > LEAST_CACHE_BYTES + reader->store->bytes / 2)
		return NULL;
	PM_TRY(PM_PUSH(&reader->workers[pm_worker()].cached, chunk));
	chunk->is_cached = true;
	reader->cached_bytes += size;
	return pm_set_insert(&reader->cache, chunk, pm_digest_matches, chunk) ? NULL
									      : &pm_no_memory;
}

static struct pm_error *read_chunk(void *context, size_t item)
{
	const struct reading *reading = context;
	struct pm_name_reader *reader = reading->reader;
	struct pm_name_table_entry *entry = &reading->table->entries.at[item];
	struct pm_digest digest = pm_digest_of(entry->stored.at, entry->stored.len);
	entry->chunk = pm_set_find(&reader->cache, digest.low, pm_digest_matches, &digest);
	if (entry->chunk)
		return NULL;

	PM_TRY(read_names(reader, entry));
	const pm_name_list *names = &reader->workers[pm_worker()].names;
	size_t size = sizeof(*entry->chunk) + names->len * sizeof(struct pm_name *);
	entry->chunk = malloc(size);
	if (!entry->chunk)
		return &pm_no_memory;
	*entry->chunk = (struct pm_name_chunk){.digest = digest, .count = names->len};
	for (size_t i = 0; i < names->len; i++)
		entry->chunk->names[i] = names->at[i];
	return cache_chunk(reader, entry->chunk, size);
}

struct pm_error *pm_name_table_read(struct pm_name_reader *reader, struct pm_str bytes,
				    uint64_t offset, struct pm_name_table *table)
{
	struct pm_cursor cursor = pm_cursor_over(bytes, offset, PM_LITTLE, PM_SAY_MALFORMED);
	while (pm_cursor_left(&cursor)) {
		if (*cursor.pos == 0) {
			cursor.pos++;
			continue;
		}
		struct pm_name_table_entry entry = {.stored.at = (const char *)cursor.pos,
						    .offset = pm_cursor_offset(&cursor)};
		PM_TRY(pm_take_names(&cursor, &(struct pm_stored_names){0}));
		entry.stored.len = pm_cursor_offset(&cursor) - entry.offset;
		PM_TRY(PM_PUSH(&table->entries, entry));
	}
	return pm_parallel(reader->store->pool, table->entries.len, read_chunk,
			   &(struct reading){reader, table});
}

void pm_name_table_free(struct pm_name_table *table)
{
	PM_EACH(entry, &table->entries) {
		if (entry->chunk && !entry->chunk->is_cached)
			free(entry->chunk);
	}
	free(table->entries.at);
}

struct pm_error *pm_name_table_list(struct pm_name_reader *reader, struct pm_str bytes,
				    uint64_t offset, pm_name_list *names)
{
	struct pm_name_table table = {0};
	struct pm_error *error = pm_name_table_read(reader, bytes, offset, &table);
	PM_EACH(entry, &table.entries) {
		for (size_t i = 0; !error && i < entry->chunk->count; i++)
			error = PM_PUSH(names, entry->chunk->names[i]);
	}
	pm_name_table_free(&table);
	return error;
}
