// Every size is known before the first byte is written, so the file goes out in one pass, in parts
// that threads make side by side. It needs no seeking, and can go into a pipe.
#include "base/sort.h"
#include "instr/indexed_format.h"
#include "instr/profile.h"
#include "instr/value_data.h"

enum { PART_NAMES = 2048, PART_BYTES = 256 << 10, SUMMARY_FIELDS = 6, LOOK_AHEAD = 8 };

struct writer {
	const struct pm_instr_profile *profile;
	size_t count;		// of names
	size_t buckets;		// a power of two
	struct pm_keyed *order; // a bucket over tie-breaking bits, and an index into the names
	size_t *sizes;		// of each name's item
	uint64_t *table;	// where each bucket begins
	PM_VEC(size_t) cuts;	// where in `order` each part begins, and the last ends
	struct summaries {
		_Alignas(PM_CACHE_LINE) struct pm_summary of[2]; // plain and context-sensitive
	} * summaries;						 // of each thread
	struct pm_buf head, tail;
};

enum { TIE_BITS = 24, LLVM_FIRST_BUCKETS = 64 };

// The order within a bucket is free, as long as it is fixed. In a small table it is LLVM's, so that
// both tools list a small profile alike: by the low six bits of the MD5 downwards, then by name.
static uint64_t key_of(uint64_t md5, size_t buckets)
{
	uint64_t tie =
		buckets < LLVM_FIRST_BUCKETS ? ~md5 % LLVM_FIRST_BUCKETS : md5 >> (64 - TIE_BITS);
	return (md5 & (buckets - 1)) << TIE_BITS | tie;
}

static size_t bucket_of(const struct pm_keyed *element)
{
	return element->key >> TIE_BITS;
}

static size_t record_size(const struct pm_record *record, unsigned version)
{
	size_t words = 2 + (size_t)record->shape.counters;
	if (version >= PM_INDEXED_BITMAPS)
		words += 1 + (size_t)record->shape.bitmap_bytes;
	return 8 * words + pm_value_data_size(record->shape.sites, record->value_count);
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
		const struct pm_name *name = names[i];
		size_t size = 3 * 8 + (size_t)name->len;
		for (struct pm_function *function = name->data; function;
		     function = function->next) {
			struct pm_record record = pm_function_record(function);
			size += record_size(&record, writer->profile->version);
			bool sensitive = record.hash & PM_HASH_CONTEXT_SENSITIVE;
			PM_TRY(pm_summarize(&summaries[sensitive], &record, &(uint64_t){0}));
		}
		writer->sizes[i] = size;
		writer->order[i] =
			(struct pm_keyed){key_of(name->hash, writer->buckets), .number = i};
	}
	return NULL;
}

// Equal keys are few, and follow their names.
static void break_ties(struct writer *writer, size_t start, size_t end)
{
	struct pm_name *const *names = writer->profile->names.at;
	struct pm_keyed *order = writer->order;
	for (size_t i = start + 1; i < end; i++) {
		struct pm_keyed moving = order[i];
		size_t j = i;
		for (; j > start && order[j - 1].key == moving.key &&
		       pm_str_compare(pm_name_str(names[order[j - 1].number]),
				      pm_name_str(names[moving.number])) > 0;
		     j--)
			order[j] = order[j - 1];
		order[j] = moving;
	}
}

static size_t end_of_bucket(const struct writer *writer, size_t start)
{
	size_t end = start + 1;
	while (end < writer->count &&
	       bucket_of(&writer->order[end]) == bucket_of(&writer->order[start]))
		end++;
	return end;
}

// Fills the table and the cuts, and moves *offset past the buckets.
static struct pm_error *lay_out(struct writer *writer, uint64_t *offset)
{
	PM_TRY(pm_sort_keys(writer->order, writer->count));
	uint64_t next_cut = 0;
	for (size_t start = 0, end; start < writer->count; start = end) {
		end = end_of_bucket(writer, start);
		if (end - start > UINT16_MAX)
			return pm_fail(PM_UNSUPPORTED,
				       PM_SAY_TOO_LARGE ": over 65535 names share one hash bucket");
		break_ties(writer, start, end);
		if (*offset >= next_cut) {
			PM_TRY(PM_PUSH(&writer->cuts, start));
			next_cut = *offset + PART_BYTES;
		}
		writer->table[bucket_of(&writer->order[start])] = *offset;
		*offset += 2;
		for (size_t i = start; i < end; i++)
			*offset += writer->sizes[writer->order[i].number];
	}
	return PM_PUSH(&writer->cuts, writer->count);
}

static uint8_t *store_item(uint8_t *to, const struct pm_name *name, size_t size, unsigned version)
{
	to = pm_store64(pm_store64(to, name->hash), name->len);
	to = mempcpy(pm_store64(to, size - 3 * 8 - name->len), name->text, name->len);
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
	return to;
}

// The names lie all over memory in this order, so each is fetched well before its turn.
static void prefetch_item(const struct writer *writer, size_t i)
{
	struct pm_name *const *names = writer->profile->names.at;
	if (i + 3 * LOOK_AHEAD >= writer->count)
		return;
	__builtin_prefetch(&names[writer->order[i + 3 * LOOK_AHEAD].number]);
	__builtin_prefetch(&writer->sizes[writer->order[i + 3 * LOOK_AHEAD].number]);
	pm_prefetch_records(names[writer->order[i + 2 * LOOK_AHEAD].number],
			    names[writer->order[i + LOOK_AHEAD].number]);
}

static struct pm_error *make_part(void *context, size_t part, struct pm_buf *buf)
{
	const struct writer *writer = context;
	for (size_t start = writer->cuts.at[part], end; start < writer->cuts.at[part + 1];
	     start = end) {
		end = end_of_bucket(writer, start);
		pm_put_bytes(buf, &(uint16_t){(uint16_t)(end - start)}, 2);
		for (size_t i = start; i < end; i++) {
			prefetch_item(writer, i);
			size_t index = writer->order[i].number, size = writer->sizes[index];
			uint8_t *to = pm_buf_room(buf, size);
			if (!to)
				return &pm_no_memory;
			store_item(to, writer->profile->names.at[index], size,
				   writer->profile->version);
			buf->len += size;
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
		pm_put_name_table(&names, &profile->vtable_names.list);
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
	put_tail(writer, tail_offset, header);
	memcpy(writer->head.at, header, header_size);

	PM_TRY(pm_output_write(output, &writer->head));
	PM_TRY(pm_output_parts(output, pool,
			       &(struct pm_parts){writer->cuts.len - 1, make_part, NULL, writer}));
	PM_TRY(pm_output_bytes(output, (const char *)&table_head[1] - padding, padding + 16));
	PM_TRY(pm_output_bytes(output, writer->table, table_size));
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
	writer.order = reallocarray(NULL, count + 1, sizeof(*writer.order));
	writer.sizes = reallocarray(NULL, count + 1, sizeof(*writer.sizes));
	writer.table = calloc(writer.buckets, sizeof(*writer.table));
	writer.summaries = pm_alloc_lines(threads, sizeof(*writer.summaries));
	struct pm_error *error = writer.order && writer.sizes && writer.table && writer.summaries
					 ? write_file(&writer, output)
					 : &pm_no_memory;
	for (unsigned i = 0; writer.summaries && i < threads; i++) {
		pm_summary_free(&writer.summaries[i].of[0]);
		pm_summary_free(&writer.summaries[i].of[1]);
	}
	free(writer.summaries);
	free(writer.order);
	free(writer.sizes);
	free(writer.table);
	free(writer.cuts.at);
	free(writer.head.at);
	free(writer.tail.at);
	return error;
}
