#include "instr/layout.h"

#include "base/prefetch.h"
#include "instr/value_data.h"

#include <inttypes.h>

enum { PART_RECORDS = 2048, STRIPE_LINES = 2048, LOOK_AHEAD = 8 };

struct decoding {
	struct pm_layout_decoder *decoder;
	const struct pm_source *source;
	const struct pm_raw_profile *profile;
	struct pm_name *const *given_names;
	struct pm_layout *layout;
	struct pm_str name_bytes;
	struct pm_name_table table;
	// The profile's own names by MD5. The store's would do, but then a record whose name is
	// missing would pass or fail by what other inputs had been read.
	_Atomic(struct pm_name *) *index;
	size_t index_mask;
	uint16_t (*sites)[PM_VALUE_KINDS]; // of each record
	_Atomic(uint64_t) claimed;	   // bytes, by the larger records
	pm_lock census_lock;
	struct pm_arena arena;
};

struct pm_error *pm_layout_decoder_init(struct pm_layout_decoder *decoder,
					struct pm_name_reader *names)
{
	decoder->names = names;
	decoder->workers =
		pm_alloc_lines(pm_pool_threads(names->store->pool), sizeof(*decoder->workers));
	return decoder->workers ? NULL : &pm_no_memory;
}

void pm_layout_decoder_free(struct pm_layout_decoder *decoder)
{
	for (unsigned i = 0; decoder->workers && i < pm_pool_threads(decoder->names->store->pool);
	     i++)
		free(decoder->workers[i].records.space.at);
	free(decoder->workers);
}

static struct pm_error *index_chunk(void *context, size_t item)
{
	const struct decoding *decoding = context;
	const struct pm_name_chunk *chunk = decoding->table.entries.at[item].chunk;
	for (size_t i = 0; i < chunk->count; i++) {
		if (i + LOOK_AHEAD < chunk->count)
			pm_prefetch(chunk->names[i + LOOK_AHEAD]);
		struct pm_name *name = chunk->names[i];
		for (size_t slot = name->hash;; slot++) {
			struct pm_name *seen = NULL;
			if (atomic_compare_exchange_strong(
				    &decoding->index[slot & decoding->index_mask], &seen, name) ||
			    seen == name)
				break;
		}
	}
	return NULL;
}

static struct pm_error *index_names(struct decoding *decoding)
{
	struct pm_name_reader *reader = decoding->decoder->names;
	PM_TRY(pm_set_reserve(&reader->store->names, decoding->profile->record_count));
	PM_TRY(pm_name_table_read(reader, decoding->name_bytes, decoding->profile->names.offset,
				  &decoding->table));
	size_t count = 0;
	PM_EACH(entry, &decoding->table.entries)
		count += entry->chunk->count;
	decoding->index_mask = pm_ceil_pow2(count + count / 2 + 1) - 1;
	decoding->index = pm_arena_alloc(&decoding->arena,
					 (decoding->index_mask + 1) * sizeof(*decoding->index));
	if (!decoding->index)
		return &pm_no_memory;
	return pm_parallel(reader->store->pool, decoding->table.entries.len, index_chunk, decoding);
}

// *ret is NULL if the profile lacks it.
static struct pm_error *find_name(const struct decoding *decoding,
				  const struct pm_raw_record *record, struct pm_name **ret)
{
	if (record->name.size) {
		struct pm_str text = {decoding->name_bytes.at + record->name.offset,
				      record->name.size};
		*ret = pm_store_name(decoding->decoder->names->store, pm_md5(text), text);
		return *ret ? NULL : &pm_no_memory;
	}
	*ret = NULL;
	for (size_t slot = record->name_md5; decoding->index; slot++) {
		*ret = atomic_load_explicit(&decoding->index[slot & decoding->index_mask],
					    memory_order_relaxed);
		if (!*ret || (*ret)->hash == record->name_md5)
			break;
	}
	return NULL;
}

// Records may share counters, as weak functions do, and sites take no room until they have values.
// So a small file could stand for an enormous profile.
static struct pm_error *check_expansion(struct decoding *decoding, const struct pm_shape *shape)
{
	enum { MAX_EXPANSION = 64, ALWAYS_ALLOWED = 1 << 20 };
	const struct pm_raw_profile *profile = decoding->profile;
	uint64_t size = (uint64_t)shape->counters * profile->counter_size + shape->bitmap_bytes +
			pm_first_site(shape->sites, PM_VALUE_KINDS);
	uint64_t stored = profile->values_offset - profile->records.offset;
	if (size <= MAX_EXPANSION * profile->record_size / 8 ||
	    atomic_fetch_add(&decoding->claimed, size) + size <=
		    ALWAYS_ALLOWED + MAX_EXPANSION * stored)
		return NULL;
	return pm_fail(PM_UNSUPPORTED,
		       PM_SAY_TOO_LARGE ": the records at byte %" PRIu64
					" claim more than %d times the size of their profile",
		       profile->records.offset, MAX_EXPANSION);
}

// The slot for the record `ahead` places after a stored one, which starts with its name's MD5.
static _Atomic(struct pm_name *) *slot_ahead(const struct decoding *decoding, const uint8_t *stored,
					     size_t ahead)
{
	const struct pm_raw_profile *profile = decoding->profile;
	uint64_t md5 = pm_load64(stored + ahead * profile->record_size, profile->order);
	return &decoding->index[md5 & decoding->index_mask];
}

// A record leads to a slot, a name and a function. Each is fetched some records before the next.
static void prefetch_functions(const struct decoding *decoding, const uint8_t *stored)
{
	pm_prefetch(slot_ahead(decoding, stored, 3 * LOOK_AHEAD));
	pm_prefetch(*slot_ahead(decoding, stored, 2 * LOOK_AHEAD));
	const struct pm_name *name = *slot_ahead(decoding, stored, LOOK_AHEAD);
	if (name)
		pm_prefetch(name->data);
}

static struct pm_error *decode_part(void *context, size_t part)
{
	struct decoding *decoding = context;
	const struct pm_raw_profile *profile = decoding->profile;
	struct pm_store *store = decoding->decoder->names->store;
	size_t first = part * PART_RECORDS, size = profile->record_size;
	size_t count = PM_MIN(profile->record_count - first, PART_RECORDS);
	struct pm_window *window = &decoding->decoder->workers[pm_worker()].records;
	struct pm_str bytes;
	pm_window_open(window, decoding->source);
	PM_TRY(pm_window_view(window, profile->records.offset + first * size, count * size,
			      &bytes));

	struct pm_census census = {0};
	const uint8_t *stored = (const uint8_t *)bytes.at;
	for (size_t i = first; i < first + count; i++, stored += size) {
		if (decoding->index && i + 3 * LOOK_AHEAD < first + count)
			prefetch_functions(decoding, stored);
		struct pm_raw_record record;
		struct pm_name *name;
		PM_TRY(pm_raw_decode_record(profile, stored, i, &record));
		PM_TRY(check_expansion(decoding, &record.shape));
		if (decoding->given_names)
			name = decoding->given_names[i];
		else
			PM_TRY(find_name(decoding, &record, &name));
		if (!name)
			return pm_fail_malformed_at("the name table lacks the name of the record",
						    profile->records.offset + i * size);
		struct pm_function *function =
			pm_store_function(store, name, record.hash, &record.shape);
		if (!function)
			return &pm_no_memory;
		decoding->layout->records[i] = (struct pm_layout_record){
			function, name->hash, record.counter, record.bitmap};
		memcpy(decoding->sites[i], record.shape.sites, sizeof(record.shape.sites));
		pm_census_add(&census, profile->flags, pm_name_str(name), record.hash,
			      &record.shape);
	}
	pm_acquire(&decoding->census_lock);
	pm_census_merge(&decoding->layout->census, &census);
	pm_release(&decoding->census_lock);
	return NULL;
}

static struct pm_error *allocate(struct pm_layout *layout, const struct pm_raw_profile *profile)
{
	size_t lines = pm_div_up(profile->counter_count, PM_LINE_COUNTS);
	atomic_init(&layout->first, PM_NOWHERE);
	layout->record_count = profile->record_count;
	layout->bitmap_size = profile->bitmap.size;
	// As the first piece of the arena, the sums are aligned for vector code.
	size_t sums_size = lines * PM_CACHE_LINE;
	size_t records_size = layout->record_count * sizeof(*layout->records);
	size_t stripes_size = (lines / STRIPE_LINES + 1) * sizeof(*layout->stripes);
	char *memory = pm_arena_alloc(&layout->arena, sums_size + records_size + stripes_size +
							      layout->bitmap_size);
	if (!memory)
		return &pm_no_memory;
	layout->sums = (uint64_t *)memory;
	layout->records = (struct pm_layout_record *)(memory + sums_size);
	layout->stripes = (pm_lock *)(memory + sums_size + records_size);
	layout->bitmap = (uint8_t *)memory + sums_size + records_size + stripes_size;
	return NULL;
}

static struct pm_error *decode(struct decoding *decoding)
{
	const struct pm_raw_profile *profile = decoding->profile;
	struct pm_layout *layout = decoding->layout;
	decoding->sites = reallocarray(NULL, profile->record_count + 1, sizeof(*decoding->sites));
	if (!decoding->sites)
		return &pm_no_memory;
	PM_TRY(allocate(layout, profile));
	if (!decoding->given_names && profile->fields[PM_RAW_NAME_MD5].size)
		PM_TRY(index_names(decoding));
	PM_TRY(pm_parallel(decoding->decoder->names->store->pool,
			   pm_div_up(profile->record_count, PART_RECORDS), decode_part, decoding));

	for (size_t i = 0; i < profile->record_count; i++) {
		const uint16_t *sites = decoding->sites[i];
		if (!pm_first_site(sites, PM_VALUE_KINDS))
			continue;
		struct pm_layout_valued valued = {(uint32_t)i,
						  {sites[0], sites[1], sites[2]},
						  (uint32_t)pm_value_data_size(sites, 0)};
		PM_TRY(PM_PUSH(&layout->valued, valued));
	}
	return NULL;
}

struct pm_error *pm_layout_decode(struct pm_layout_decoder *decoder, struct pm_window *window,
				  const struct pm_raw_profile *profile,
				  struct pm_name *const *names, struct pm_layout *layout)
{
	struct decoding decoding = {decoder, window->source, profile, names, layout};
	PM_TRY(pm_window_view(window, profile->names.offset, profile->names.size,
			      &decoding.name_bytes));
	struct pm_error *error = decode(&decoding);
	pm_name_table_free(&decoding.table);
	pm_arena_free(&decoding.arena);
	free(decoding.sites);
	return error;
}

void pm_layout_free(struct pm_layout *layout)
{
	pm_arena_free(&layout->arena);
	free(layout->valued.at);
	*layout = (struct pm_layout){0};
}

// Threads share the sums, so memory does not grow with their number. They follow each other
// through the stripes.
void pm_layout_add(struct pm_layout *layout, const struct pm_run *run, uint64_t position)
{
	pm_atomic_min(&layout->first, position);
	for (size_t start = 0, end; start < run->line_count; start = end) {
		size_t stripe = run->line_numbers[start] / STRIPE_LINES;
		end = start + 1;
		for (size_t step = STRIPE_LINES / 2; step; step /= 2) {
			if (end + step <= run->line_count &&
			    run->line_numbers[end + step - 1] / STRIPE_LINES == stripe)
				end += step;
		}
		pm_acquire(&layout->stripes[stripe]);
		pm_simd()->add_lines(layout->sums, run->lines + start * PM_LINE_COUNTS,
				     run->line_numbers + start, end - start);
		pm_release(&layout->stripes[stripe]);
	}

	uint8_t *restrict bitmap = layout->bitmap;
	pm_acquire(&layout->bitmap_lock);
	for (size_t i = 0, size = layout->bitmap_size; i < size; i++)
		bitmap[i] |= run->bitmap[i];
	pm_release(&layout->bitmap_lock);
}

static struct pm_error *flush_part(void *context, size_t part)
{
	const struct pm_layout *layout = context;
	size_t end = PM_MIN((part + 1) * PART_RECORDS, layout->record_count);
	uint64_t first = layout->first;
	for (size_t i = part * PART_RECORDS; i < end; i++) {
		if (i + LOOK_AHEAD < end)
			pm_prefetch(layout->records[i + LOOK_AHEAD].function);
		const struct pm_layout_record *record = &layout->records[i];
		const uint64_t *counts = layout->sums + record->counter;
		const uint8_t *bitmap = layout->bitmap + record->bitmap;
		pm_atomic_min(&record->function->first, first + i);
		if (!pm_is_blank(&record->function->shape, counts, bitmap))
			pm_function_add(record->function, counts, bitmap, 1);
	}
	return NULL;
}

void pm_layout_flush(struct pm_layout *layout, struct pm_pool *pool)
{
	if (layout->first != PM_NOWHERE)
		pm_parallel(pool, pm_div_up(layout->record_count, PART_RECORDS), flush_part,
			    layout);
}
