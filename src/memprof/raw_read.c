// A process may dump its profile several times. Fields are u64, and offsets count from the dump.
//
//     file     = dump+
//     dump     = magic version size segments_offset blocks_offset stacks_offset ...
//     segments = count (start end load_bias id_size id:u8[32])[]
//     blocks   = count (stack_id block histogram)[]
//     stacks   = count (stack_id count address[])[]                 (innermost first)
#include "memprof/raw.h"

#include <inttypes.h>

#define MAGIC 0xff6d70726f667281

enum { HEADER_WORDS = 6, OLDEST = 3, FIRST_WITH_HISTOGRAMS = 4, FIRST_PACKED = 5, LATEST = 5 };
enum { WORD_MAGIC, WORD_VERSION, WORD_SIZE, WORD_SEGMENTS, WORD_BLOCKS, WORD_STACKS };
enum { BATCH_STACKS = 32 };

struct reader {
	struct pm_raw_memprof *raw;
	const struct pm_elf *program;
	struct pm_window window;
	uint64_t at, end;	 // of the dump
	struct pm_schema schema; // likewise
	PM_VEC(struct pm_segment) own;
	struct pm_numbering stack_ids;
	pm_numbers block_numbers; // by the place of the stack's id; plus one, or 0
	struct pm_buf block;
	pm_numbers labels; // of a batch of stacks, outermost first
};

bool pm_is_raw_memprof(struct pm_str head)
{
	return head.len >= 8 && pm_load64(head.at, PM_LITTLE) == MAGIC;
}

// The bytes last until the next are taken.
static inline struct pm_error *take(struct reader *reader, uint64_t count, size_t width,
				    const char **ret)
{
	struct pm_str bytes;
	uint64_t size = pm_mul_saturating(count, width);
	*ret = "";
	if (reader->at > reader->end || size > reader->end - reader->at)
		return pm_fail_malformed_at("a list runs past the end of the MemProf dump,",
					    reader->at);
	PM_TRY(pm_window_view(&reader->window, reader->at, size, &bytes));
	reader->at += size;
	*ret = bytes.at;
	return NULL;
}

static inline struct pm_error *take64(struct reader *reader, uint64_t *ret)
{
	const char *at;
	*ret = 0;
	PM_TRY(take(reader, 1, 8, &at));
	*ret = pm_load64(at, PM_LITTLE);
	return NULL;
}

void pm_put_segment_id(struct pm_buf *buf, const struct pm_segment *segment)
{
	if (segment->id_size)
		pm_put_hex(buf, (struct pm_str){segment->id, segment->id_size});
	else
		pm_put(buf, "<None>");
}

static struct pm_error *fail_for_program(const struct reader *reader)
{
	struct pm_buf text = {0};
	if (reader->program->handle)
		pm_printf(&text,
			  "No matching executable segments found in binary %s; the profile has",
			  reader->program->path);
	else
		pm_put(&text, "Path to profiled binary is empty, expected binary with one of the "
			      "following build ids (give it with --profiled-binary):");
	PM_EACH(segment, &reader->raw->segments) {
		pm_put(&text, segment == reader->raw->segments.at ? " BuildId: " : ", ");
		pm_put_segment_id(&text, segment);
	}
	pm_put_char(&text, '\0');
	struct pm_error *error = pm_buf_check(&text) ?: pm_fail(PM_INCOMPATIBLE, "%s", text.at);
	free(text.at);
	return error;
}

static struct pm_error *read_segments(struct reader *reader, uint64_t count)
{
	struct pm_raw_memprof *raw = reader->raw;
	const char *at;
	uint64_t offset = reader->at;
	size_t width = sizeof(struct pm_segment);
	PM_TRY(take(reader, count, width, &at));
	if (raw->segments.len) {
		if (count != raw->segments.len || memcmp(at, raw->segments.at, count * width) != 0)
			return pm_fail_malformed_at(
				"memprof raw profile has different segment information", offset);
		return NULL;
	}
	PM_TRY(PM_RESIZE(&raw->segments, count));
	memcpy(raw->segments.at, at, count * width);
	PM_EACH(segment, &raw->segments) {
		if (segment->id_size > sizeof(segment->id))
			return pm_fail_malformed_at("a build id is too long, among the segments",
						    offset);
		struct pm_build_id id = pm_build_id_of(segment->id, segment->id_size);
		if (id.len && pm_build_id_compare(&id, &reader->program->id) == 0)
			PM_TRY(PM_PUSH(&reader->own, *segment));
	}
	if (reader->own.len > reader->program->code_segments.len + 16)
		return pm_fail_malformed_at("the program has fewer segments than are listed",
					    offset);
	return reader->own.len ? NULL : fail_for_program(reader);
}

// A stack on its way down the tree.
struct descent {
	uint64_t offset, id;
	size_t next, end; // in `labels`
	uint32_t node;
};

static inline struct pm_error *add_label(struct reader *reader, uint64_t address)
{
	PM_EACH(segment, &reader->own) {
		if (address > segment->start && address <= segment->end)
			return pm_number(&reader->raw->addresses, address - segment->load_bias,
					 &reader->labels.at[reader->labels.len++]);
	}
	return NULL;
}

static struct pm_error *take_stack(struct reader *reader, struct descent *stack)
{
	uint64_t depth;
	const char *at;
	*stack = (struct descent){reader->at, .next = reader->labels.len};
	PM_TRY(take64(reader, &stack->id));
	pm_prefetch_number(&reader->stack_ids, stack->id);
	PM_TRY(take64(reader, &depth));
	PM_TRY(take(reader, depth, 8, &at));
	PM_TRY(PM_RESERVE(&reader->labels, depth));
	while (depth--)
		PM_TRY(add_label(reader, pm_load64(at + 8 * depth, PM_LITTLE)));
	stack->end = reader->labels.len;
	return NULL;
}

// Each step down the tree misses the cache. So the stacks take turns, as far as the tree has them.
static void follow_together(const struct reader *reader, struct descent *stacks, size_t count)
{
	const struct pm_tree *tree = &reader->raw->stacks;
	struct descent *going[BATCH_STACKS];
	for (size_t i = 0; i < count; i++)
		going[i] = &stacks[i];
	for (size_t kept = 0; count; count = kept, kept = 0) {
		for (size_t i = 0; i < count; i++) {
			struct descent *stack = going[i];
			if (stack->next == stack->end ||
			    !pm_find_child(tree, &stack->node, reader->labels.at[stack->next]) ||
			    ++stack->next == stack->end)
				continue;
			pm_prefetch_child(tree, stack->node, reader->labels.at[stack->next]);
			going[kept++] = stack;
		}
	}
}

static struct pm_error *add_stack(struct reader *reader, struct descent *stack)
{
	struct pm_raw_memprof *raw = reader->raw;
	uint32_t place;
	for (; stack->next < stack->end; stack->next++)
		PM_TRY(pm_descend(&raw->stacks, &stack->node, reader->labels.at[stack->next]));
	PM_TRY(pm_number(&reader->stack_ids, stack->id, &place));
	if (place == raw->stored_stacks.len)
		PM_TRY(PM_PUSH(&raw->stored_stacks, stack->node)
			       ?: PM_PUSH(&reader->block_numbers, 0));
	if (raw->stored_stacks.at[place] != stack->node)
		return pm_fail_malformed_at(
			"memprof raw profile got different call stack for same id", stack->offset);
	return NULL;
}

static struct pm_error *read_stacks(struct reader *reader, uint64_t left)
{
	for (size_t count; left; left -= count) {
		struct descent stacks[BATCH_STACKS];
		count = PM_MIN(left, BATCH_STACKS);
		reader->labels.len = 0;
		for (size_t i = 0; i < count; i++)
			PM_TRY(take_stack(reader, &stacks[i]));
		follow_together(reader, stacks, count);
		for (size_t i = 0; i < count; i++)
			PM_TRY(add_stack(reader, &stacks[i]));
	}
	return NULL;
}

// From version 5, a count is a u16 with 4 bits of exponent above 12 of mantissa.
static struct pm_error *take_histogram(struct reader *reader, size_t block, uint64_t count)
{
	struct pm_raw_memprof *raw = reader->raw;
	bool is_packed = raw->version >= FIRST_PACKED;
	const char *at;
	PM_TRY(take(reader, count, is_packed ? 2 : 8, &at));
	raw->has_histograms |= count > 0;
	if (!raw->keeps_histograms)
		return NULL;
	if (block == raw->histograms.len)
		PM_TRY(PM_PUSH(&raw->histograms, (struct pm_histogram){0}));
	struct pm_histogram *histogram = &raw->histograms.at[block];
	if (count > histogram->count) {
		PM_TRY(PM_RESERVE(&raw->counts, count));
		uint64_t *longer = memset(raw->counts.at + raw->counts.len, 0, 8 * count);
		memcpy(longer, raw->counts.at + histogram->start, 8 * histogram->count);
		*histogram = (struct pm_histogram){raw->counts.len, count};
		raw->counts.len += count;
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t packed = is_packed ? pm_load16(at + 2 * i, PM_LITTLE) : 0;
		pm_accumulate(&raw->counts.at[histogram->start + i],
			      is_packed ? (packed & 0xfff) << (packed >> 12)
					: pm_load64(at + 8 * i, PM_LITTLE),
			      1);
	}
	return NULL;
}

static struct pm_error *take_block(struct reader *reader)
{
	struct pm_raw_memprof *raw = reader->raw;
	uint64_t offset = reader->at;
	uint32_t place;
	const char *at;
	PM_TRY(take(reader, 1, 8 + (size_t)reader->schema.size, &at));
	if (!pm_find_number(&reader->stack_ids, pm_load64(at, PM_LITTLE), &place))
		return pm_fail_malformed_at("memprof callstack record does not contain id", offset);
	uint32_t *number = &reader->block_numbers.at[place];
	struct pm_buf *to = *number ? &reader->block : &raw->blocks;
	reader->block.len = 0;
	pm_put_block(to, &raw->schema, at + 8, &reader->schema);
	PM_TRY(pm_buf_check(to));
	// It is an address in the process.
	pm_mib_set(&raw->schema, to->at + to->len - raw->schema.size, PM_MIB_AccessHistogram, 0);
	if (*number) {
		pm_mib_combine(&raw->schema,
			       raw->blocks.at + (size_t)(*number - 1) * raw->schema.size, to->at);
	} else {
		PM_TRY(PM_PUSH(&raw->contexts, raw->stored_stacks.at[place]));
		*number = (uint32_t)raw->contexts.len;
	}
	return take_histogram(reader, *number - 1,
			      pm_mib_get(&reader->schema, at + 8, PM_MIB_AccessHistogramSize));
}

static struct pm_error *read_header(struct reader *reader, uint64_t start, uint64_t *header)
{
	const struct pm_source *source = reader->window.source;
	size_t size = HEADER_WORDS * sizeof(*header);
	if (source->size - start < size)
		return pm_fail_cut_short(PM_SAY_TRUNCATED, "header", start + size, source->size);
	PM_TRY(pm_source_read(source, start, size, header));
	uint64_t version = header[WORD_VERSION];
	if (header[WORD_MAGIC] != MAGIC || header[WORD_SIZE] < size)
		return pm_fail_malformed_at("no MemProf dump starts", start);
	if (version < OLDEST || version > LATEST)
		return pm_fail(PM_UNSUPPORTED,
			       PM_SAY_UNSUPPORTED ": it has raw "
						  "MemProf version %" PRIu64
						  "; versions %d to %d are read",
			       version, OLDEST, LATEST);
	reader->end = pm_add_saturating(start, header[WORD_SIZE]);
	if (reader->end > source->size)
		return pm_fail_cut_short(PM_SAY_TRUNCATED, "MemProf dump", reader->end,
					 source->size);
	reader->raw->version = (unsigned)version;
	reader->schema = pm_schema_of(version >= FIRST_WITH_HISTOGRAMS
					      ? PM_MIB_ALL
					      : (1U << PM_MIB_AccessHistogramSize) - 1);
	return NULL;
}

// Goes to a list, and takes its count.
static struct pm_error *seek(struct reader *reader, uint64_t start, uint64_t offset, uint64_t *ret)
{
	reader->at = pm_add_saturating(start, offset);
	return take64(reader, ret);
}

static struct pm_error *read_dump(struct reader *reader, uint64_t start)
{
	uint64_t header[HEADER_WORDS] = {0}, count;
	PM_TRY(read_header(reader, start, header));
	PM_TRY(seek(reader, start, header[WORD_SEGMENTS], &count));
	PM_TRY(read_segments(reader, count));
	PM_TRY(seek(reader, start, header[WORD_STACKS], &count));
	PM_TRY(read_stacks(reader, count));
	PM_TRY(seek(reader, start, header[WORD_BLOCKS], &count));
	for (; count; count--)
		PM_TRY(take_block(reader));
	return NULL;
}

struct pm_error *pm_read_raw_memprof(struct pm_raw_memprof *raw, const struct pm_source *source,
				     const struct pm_elf *program)
{
	struct reader reader = {raw, program};
	struct pm_error *error = NULL;
	pm_window_open(&reader.window, source);
	while (!error && reader.end < source->size)
		error = read_dump(&reader, reader.end);
	free(reader.window.space.at);
	free(reader.own.at);
	free(reader.block_numbers.at);
	free(reader.block.at);
	free(reader.labels.at);
	pm_numbering_free(&reader.stack_ids);
	pm_numbering_seal(&raw->addresses);
	pm_numbering_seal(&raw->stacks.nodes);
	return error;
}

void pm_raw_memprof_free(struct pm_raw_memprof *raw)
{
	free(raw->segments.at);
	pm_numbering_free(&raw->addresses);
	pm_numbering_free(&raw->stacks.nodes);
	free(raw->stored_stacks.at);
	free(raw->contexts.at);
	free(raw->blocks.at);
	free(raw->histograms.at);
	free(raw->counts.at);
}
