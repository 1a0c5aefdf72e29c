// Every size is known before the first byte is written, so the file goes out in one pass, in parts
// that threads make side by side. It needs no seeking, and can go into a pipe.

#include "base/prefetch.h"
#include "instr/indexed_format.h"
#include "instr/profile.h"
#include "instr/value_data.h"
#include "profile/name_chunk.h"

enum { PART_NAMES = 2048, PART_BYTES = 256 << 10, SUMMARY_FIELDS = 6, LOOK_AHEAD = 8 };

struct cut {
	size_t bucket;
	uint64_t offset;
};

struct summaries {
	_Alignas(PM_CACHE_LINE) struct pm_summary of[2]; // plain and context-sensitive
};

struct writer {
	const struct pm_instr_profile *profile;
	size_t count;	// of names
	size_t buckets; // a power of two
	// The names are put in order by counting. Until lay_out() has turned the table into where
	// each bucket begins in the file, it holds the bucket's bytes above its number of names.
	_Atomic(uint64_t) *table;
	uint32_t *starts; // where each bucket begins in `order`
	struct seat {
		uint32_t bucket, rank;
	} * seats; // of the names
	struct pm_name **order;
	PM_VEC(struct cut) cuts;     // where each part begins, and the last ends
	struct summaries *summaries; // of each thread
	struct pm_arena arena;
	struct pm_buf head, tail;
};

static size_t record_size(const struct pm_record *record, unsigned version)
{
	size_t words = 2 + (size_t)record->shape.counters;
	if (version >= PM_INDEXED_BITMAPS)
		words += 1 + (size_t)record->shape.bitmap_bytes;
	return 8 * words + pm_value_data_size(record->shape.sites, record->value_count);
}

static uint32_t bucket_of(const struct writer *writer, const struct pm_name *name)
{
	return (uint32_t)(name->hash & (writer->buckets - 1));
}

static struct pm_error *measure_part(void *context, size_t part)
{
	const struct writer *writer = context;
	struct pm_name *const *names = writer->profile->names.at;
	struct pm_summary *summaries = writer->summaries[pm_worker()].of;
	summaries[0].wants_cutoffs = summaries[1].wants_cutoffs = true;
	size_t end = PM_MIN((part + 1) * PART_NAMES, writer->count);
	for (size_t i = part * PART_NAMES; i < end; i++) {
		if (i + 2 * LOOK_AHEAD < end)
			pm_prefetch_records(names[i + 2 * LOOK_AHEAD], names[i + LOOK_AHEAD]);
		if (i + LOOK_AHEAD < end)
			pm_prefetch_to_write(
				&writer->table[bucket_of(writer, names[i + LOOK_AHEAD])]);
		const struct pm_name *name = names[i];
		size_t size = 3 * 8 + (size_t)name->len;
		for (struct pm_function *function = name->data; function;
		     function = function->next) {
			struct pm_record record = pm_function_record(function);
			size += record_size(&record, writer->profile->version);
			bool sensitive = record.hash & PM_HASH_CONTEXT_SENSITIVE;
			PM_TRY(pm_summarize(&summaries[sensitive], &record, &(uint64_t){0}));
		}
		uint32_t bucket = bucket_of(writer, name);
		uint16_t rank = (uint16_t)atomic_fetch_add(&writer->table[bucket], size << 16 | 1);
		if (rank == UINT16_MAX)
			return pm_fail(PM_UNSUPPORTED,
				       PM_SAY_TOO_LARGE ": over 65535 names share one hash bucket");
		writer->seats[i] = (struct seat){bucket, rank};
	}
	return NULL;
}

static struct pm_error *place_part(void *context, size_t part)
{
	const struct writer *writer = context;
	struct pm_name *const *names = writer->profile->names.at;
	size_t end = PM_MIN((part + 1) * PART_NAMES, writer->count);
	for (size_t i = part * PART_NAMES; i < end; i++)
		writer->order[writer->starts[writer->seats[i].bucket] + writer->seats[i].rank] =
			names[i];
	return NULL;
}

// Fills the table, the order and the cuts, and moves *offset past the buckets.
static struct pm_error *lay_out(struct writer *writer, uint64_t *offset)
{
	uint64_t *table = (uint64_t *)writer->table, at = *offset, next_cut = 0;
	uint32_t *starts = writer->starts, start = 0;
	for (size_t bucket = 0; bucket < writer->buckets; bucket++) {
		if (at >= next_cut) {
			PM_TRY(PM_PUSH(&writer->cuts, (struct cut){bucket, at}));
			next_cut = at + PART_BYTES;
		}
		uint16_t count = (uint16_t)table[bucket];
		uint64_t is_used = count != 0,
			 size = (table[bucket] >> 16) + is_used * sizeof(count);
		table[bucket] = at * is_used;
		starts[bucket] = start;
		at += size;
		start += count;
	}
	starts[writer->buckets] = start;
	*offset = at;
	PM_TRY(PM_PUSH(&writer->cuts, (struct cut){writer->buckets, at}));
	return pm_parallel(writer->profile->job->pool, pm_div_up(writer->count, PART_NAMES),
			   place_part, writer);
}

// The order within a bucket is free, as long as it is fixed. This one is LLVM's in a small table,
// so that both tools list a small profile alike.
static int compare_in_bucket(const void *left, const void *right)
{
	enum { LLVM_FIRST_BUCKETS = 64 };
	const struct pm_name *a = *(struct pm_name *const *)left,
			     *b = *(struct pm_name *const *)right;
	int order = PM_COMPARE(b->hash % LLVM_FIRST_BUCKETS, a->hash % LLVM_FIRST_BUCKETS);
	return order ? order : pm_str_compare(pm_name_str(a), pm_name_str(b));
}

static uint8_t *store_item(uint8_t *to, const struct pm_name *name, unsigned version)
{
	uint8_t *data_size = pm_store64(pm_store64(to, name->hash), name->len);
	uint8_t *data = to = mempcpy(data_size + 8, name->text, name->len);
	for (const struct pm_function *function = name->data; function; function = function->next) {
		struct pm_record record = pm_function_record(function);
		to = pm_store64(pm_store64(to, record.hash), record.shape.counters);
		to = mempcpy(to, record.counts, record.shape.counters * sizeof(uint64_t));
		if (version >= PM_INDEXED_BITMAPS) {
			to = pm_store64(to, record.shape.bitmap_bytes);
			for (size_t i = 0; i < record.shape.bitmap_bytes; i++)
				to = pm_store64(to, record.bitmap[i]);
		}
		to = pm_store_value_data(to, &record);
	}
	pm_store64(data_size, (uint64_t)(to - data));
	return to;
}

static struct pm_error *make_part(void *context, size_t part, struct pm_buf *buf)
{
	const struct writer *writer = context;
	const struct cut *cut = &writer->cuts.at[part];
	PM_TRY(PM_RESIZE(buf, cut[1].offset - cut->offset));
	uint8_t *to = (uint8_t *)buf->at;
	struct pm_name **order = writer->order;
	size_t last = writer->starts[cut[1].bucket];
	for (size_t i = writer->starts[cut->bucket]; i < last;) {
		size_t end = writer->starts[(size_t)bucket_of(writer, order[i]) + 1];
		if (end - i > 1)
			qsort(order + i, end - i, sizeof(*order), compare_in_bucket);
		for (to = pm_store16(to, (uint16_t)(end - i)); i < end; i++) {
			if (i + 2 * LOOK_AHEAD < last)
				pm_prefetch_records(order[i + 2 * LOOK_AHEAD],
						    order[i + LOOK_AHEAD]);
			to = store_item(to, order[i], writer->profile->version);
		}
	}
	return NULL;
}

static struct pm_error *put_summary(struct writer *writer, int which)
{
	struct pm_summary *summary = &writer->summaries[0].of[which];
	for (unsigned i = 1; i < pm_pool_threads(writer->profile->job->pool); i++)
		PM_TRY(pm_summary_merge(summary, &writer->summaries[i].of[which]));
	struct pm_cutoff cutoffs[PM_DEFAULT_CUTOFFS];
	PM_TRY(pm_summary_cutoffs(summary, pm_default_cutoffs, PM_DEFAULT_CUTOFFS, cutoffs));
	const uint64_t words[2 + SUMMARY_FIELDS] = {SUMMARY_FIELDS,
						    PM_DEFAULT_CUTOFFS,
						    summary->functions,
						    summary->blocks,
						    summary->max_function_count,
						    summary->max_count,
						    summary->max_internal_count,
						    pm_summary_total(summary)};
	pm_put_bytes(&writer->head, words, sizeof(words));
	pm_put_bytes(&writer->head, cutoffs, sizeof(cutoffs));
	return NULL;
}

// Each of these two sections starts with its size, which leaves out the last padding.
static void put_sized_section(struct pm_buf *buf, struct pm_buf *section)
{
	pm_put_le64(buf, section->len);
	pm_put_str(buf, pm_buf_str(section));
	pm_put_padding(buf);
	buf->failed |= section->failed;
	free(section->at);
}

// The sections after the table, which end at `offset`.
static void put_tail(struct writer *writer, uint64_t offset, uint64_t *header)
{
	const struct pm_instr_profile *profile = writer->profile;
	struct pm_buf *tail = &writer->tail;
	if (profile->version >= PM_INDEXED_BINARY_IDS) {
		struct pm_buf ids = {0};
		PM_EACH(id, &profile->binary_ids.list) {
			pm_put_le64(&ids, (*id)->len);
			pm_put_str(&ids, pm_name_str(*id));
			pm_put_padding(&ids);
		}
		header[PM_WORD_BINARY_IDS] = offset + tail->len;
		put_sized_section(tail, &ids);
	}
	if (profile->version >= PM_INDEXED_VTABLES) {
		struct pm_buf names = {0};
		const struct pm_instr_merge_options *options = profile->job->options;
		pm_put_names(&names, profile->vtable_names.list.at, profile->vtable_names.list.len,
			     options->compress_names);
		header[PM_WORD_VTABLE_NAMES] = offset + tail->len;
		put_sized_section(tail, &names);
	}
	if (profile->flags & PM_TEMPORAL) {
		header[PM_WORD_TRACES] = offset + tail->len;
		pm_put_le64(tail, profile->traces.kept.len);
		pm_put_le64(tail, profile->traces.seen);
		PM_EACH(kept, &profile->traces.kept) {
			pm_put_le64(tail, kept->trace.weight);
			pm_put_le64(tail, kept->trace.length);
			pm_put_bytes(tail, kept->trace.name_md5s,
				     kept->trace.length * sizeof(uint64_t));
		}
	}
}

static struct pm_error *write_file(struct writer *writer, struct pm_output *output)
{
	const struct pm_instr_profile *profile = writer->profile;
	struct pm_pool *pool = profile->job->pool;
	if (writer->count > INT32_MAX)
		return pm_fail(PM_UNSUPPORTED, PM_SAY_TOO_LARGE ": more than 2^31 functions");
	writer->table = PM_ARENA_ARRAY(&writer->arena, _Atomic(uint64_t), writer->buckets);
	writer->starts = PM_ARENA_ARRAY(&writer->arena, uint32_t, writer->buckets + 1);
	writer->seats = PM_ARENA_ARRAY(&writer->arena, struct seat, writer->count);
	writer->order = PM_ARENA_ARRAY(&writer->arena, struct pm_name *, writer->count);
	if (!writer->table || !writer->starts || !writer->seats || !writer->order)
		return &pm_no_memory;
	PM_TRY(pm_parallel(pool, pm_div_up(writer->count, PART_NAMES), measure_part, writer));

	uint64_t header[PM_INDEXED_WORDS] = {PM_INDEXED_MAGIC, profile->version | profile->flags};
	size_t header_size = 8 * pm_indexed_header_words(profile->version);
	pm_put_bytes(&writer->head, header, header_size);
	PM_TRY(put_summary(writer, 0));
	if (profile->flags & PM_CONTEXT_SENSITIVE)
		PM_TRY(put_summary(writer, 1));
	PM_TRY(pm_buf_check(&writer->head));

	uint64_t offset = writer->head.len;
	PM_TRY(lay_out(writer, &offset));
	header[PM_WORD_TABLE] = pm_align8(offset);
	const uint64_t table_head[] = {0, writer->buckets, writer->count};
	size_t padding = -offset % 8, table_size = writer->buckets * sizeof(uint64_t);
	uint64_t tail_offset = header[PM_WORD_TABLE] + 16 + table_size;
	if (profile->flags & PM_MEMPROF) {
		header[PM_WORD_MEMPROF] = tail_offset;
		PM_TRY(pm_memprof_put_section(profile->memprof, &writer->tail, tail_offset));
	}
	put_tail(writer, tail_offset, header);
	memcpy(writer->head.at, header, header_size);

	PM_TRY(pm_output_write(output, &writer->head));
	PM_TRY(pm_output_parts(output, pool,
			       &(struct pm_parts){writer->cuts.len - 1, make_part, NULL, writer}));
	PM_TRY(pm_output_bytes(output, (const char *)&table_head[1] - padding, padding + 16));
	PM_TRY(pm_output_bytes(output, (const void *)writer->table, table_size));
	return pm_output_write(output, &writer->tail);
}

struct pm_error *pm_write_indexed(const struct pm_instr_profile *profile, struct pm_output *output)
{
	size_t count = profile->names.len;
	unsigned threads = pm_pool_threads(profile->job->pool);
	// As in LLVM: at most three quarters full, and a single list for up to two names.
	struct writer writer = {.profile = profile,
				.count = count,
				.buckets = count <= 2 ? 1 : pm_ceil_pow2(count * 4 / 3 + 1)};
	writer.summaries = pm_alloc_lines(threads, sizeof(*writer.summaries));
	if (!writer.summaries)
		return &pm_no_memory;
	struct pm_error *error = write_file(&writer, output);
	for (unsigned i = 0; i < threads; i++) {
		pm_summary_free(&writer.summaries[i].of[0]);
		pm_summary_free(&writer.summaries[i].of[1]);
	}
	free(writer.summaries);
	pm_arena_free(&writer.arena);
	free(writer.cuts.at);
	free(writer.head.at);
	free(writer.tail.at);
	return error;
}
