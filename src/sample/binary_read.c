#include "sample/binary_read.h"

#include <inttypes.h>

static bool has_magic(struct pm_str head, uint64_t format)
{
	for (uint64_t magic = PM_SAMPLE_MAGIC(format); magic; magic >>= 7) {
		if (!head.len ||
		    (uint8_t)head.at[0] != ((magic & 0x7f) | (magic > 0x7f ? 0x80 : 0)))
			return false;
		head = pm_str_from(head, 1);
	}
	return true;
}

static bool probe_binary(struct pm_str head)
{
	return has_magic(head, PM_MAGIC_BINARY);
}

static bool probe_compact(struct pm_str head)
{
	return has_magic(head, PM_MAGIC_COMPACT);
}

static bool probe_extbinary(struct pm_str head)
{
	return has_magic(head, PM_MAGIC_EXTBINARY);
}

const struct pm_format pm_format_sample_binary = {"sample-binary", &pm_kind_sample, probe_binary};
const struct pm_format pm_format_sample_compact = {"sample-compact", &pm_kind_sample,
						   probe_compact};
const struct pm_format pm_format_sample_extbinary = {"sample-extbinary", &pm_kind_sample,
						     probe_extbinary};

void pm_decode_fail(struct pm_decoder *decoder, struct pm_error *error)
{
	if (decoder->error)
		pm_error_free(error);
	else
		decoder->error = error;
	decoder->cursor.pos = decoder->cursor.end;
}

uint64_t pm_decode_slowly(struct pm_decoder *decoder, const char *what)
{
	uint64_t value = 0;
	struct pm_error *error =
		decoder->error ? NULL : pm_take_uleb128(&decoder->cursor, what, &value);
	if (!error)
		return value;
	pm_decode_fail(decoder, error);
	return 0;
}

static inline uint64_t decode_place(struct pm_decoder *decoder)
{
	uint64_t line = pm_decode_small(decoder, "line offset");
	uint64_t discriminator = pm_decode(decoder, "discriminator");
	if (line <= PM_MAX_LINE_OFFSET && discriminator <= UINT32_MAX)
		return pm_place(line, discriminator);
	pm_decode_fail(decoder,
		       pm_fail(PM_MALFORMED,
			       PM_SAMPLE_BAD_LINE ": %" PRIu64 ".%" PRIu64 " before byte %" PRIu64,
			       line, discriminator, pm_cursor_offset(&decoder->cursor)));
	return 0;
}

uint64_t pm_decode_place(struct pm_decoder *decoder)
{
	return decode_place(decoder);
}

struct pm_error *pm_decode_index(struct pm_decoder *decoder, size_t count, size_t *ret)
{
	*ret = pm_decode(decoder, "name index");
	if (decoder->error || *ret < count)
		return decoder->error;
	return pm_fail(PM_MALFORMED,
		       PM_SAMPLE_BAD_NAME ": index %zu before byte %" PRIu64 ", in a table of %zu",
		       *ret, pm_cursor_offset(&decoder->cursor), count);
}

static struct pm_listed_name decode_listed_name(struct pm_decoder *decoder, uint64_t flags)
{
	struct pm_cursor *cursor = &decoder->cursor;
	struct pm_listed_name name = {0};
	struct pm_error *error = NULL;
	if (flags & PM_NAMES_FIXED_MD5) {
		error = pm_take64(cursor, "name table", &name.len_or_md5);
	} else if (flags & PM_NAMES_MD5) {
		name.len_or_md5 = pm_decode(decoder, "name table");
	} else {
		struct pm_str text;
		name.len_or_md5 = strnlen((const char *)cursor->pos, pm_cursor_left(cursor));
		error = pm_take_str(cursor, name.len_or_md5 + 1, "name table", &text);
		name.text = text.at;
	}
	if (error)
		pm_decode_fail(decoder, error);
	return name;
}

struct pm_error *pm_decode_names(struct pm_decoder *decoder, uint64_t flags,
				 struct pm_sample_names *names)
{
	size_t count = pm_decode_count(decoder, "name table");
	free(names->interned);
	names->interned = calloc(count + 1, sizeof(*names->interned));
	if (!names->interned || PM_RESIZE(&names->listed, count))
		return &pm_no_memory;
	for (size_t i = 0; i < count && !decoder->error; i++)
		names->listed.at[i] = decode_listed_name(decoder, flags);
	return decoder->error;
}

struct pm_error *pm_name_at(const struct pm_sample_names *names, size_t index, struct pm_name **ret)
{
	*ret = atomic_load_explicit(&names->interned[index], memory_order_acquire);
	if (*ret)
		return NULL;
	struct pm_listed_name name = names->listed.at[index];
	PM_TRY(name.text ? pm_sample_name(names->profile,
					  (struct pm_str){name.text, name.len_or_md5}, ret)
			 : pm_sample_md5_name(names->profile, name.len_or_md5, ret));
	atomic_store_explicit(&names->interned[index], *ret, memory_order_release);
	return NULL;
}

enum { NAMES_PER_TASK = 1024 };

static struct pm_error *intern_some(void *context, size_t task)
{
	const struct pm_sample_names *names = context;
	size_t start = task * NAMES_PER_TASK,
	       count = PM_MIN(names->listed.len - start, NAMES_PER_TASK);
	struct pm_str texts[NAMES_PER_TASK];
	struct pm_name *interned[NAMES_PER_TASK];
	struct pm_buf *numerals = &pm_sample_worker(names->profile)->text;
	numerals->len = 0;
	PM_TRY(PM_RESERVE(numerals, (count + 1) * PM_MD5_NAME_SIZE)); // so that none moves
	for (size_t i = 0; i < count; i++) {
		struct pm_listed_name name = names->listed.at[start + i];
		size_t used = numerals->len;
		if (!name.text)
			pm_put_decimal(numerals, name.len_or_md5);
		texts[i] = name.text ? (struct pm_str){name.text, name.len_or_md5}
				     : pm_str_from(pm_buf_str(numerals), used);
	}
	PM_TRY(pm_sample_names(names->profile, texts, count, interned));
	for (size_t i = 0; i < count; i++)
		atomic_init(&names->interned[start + i], interned[i]);
	return NULL;
}

struct pm_error *pm_intern_names(struct pm_sample_names *names)
{
	return pm_parallel(names->profile->pool, pm_div_up(names->listed.len, NAMES_PER_TASK),
			   intern_some, names);
}

struct pm_error *pm_decode_name(struct pm_decoder *decoder, const struct pm_sample_names *names,
				struct pm_name **ret)
{
	size_t index;
	PM_TRY(pm_decode_index(decoder, names->listed.len, &index));
	return pm_name_at(names, index, ret);
}

void pm_name_list_free(struct pm_sample_names *names)
{
	free(names->listed.at);
	free(names->interned);
}

struct pm_error *pm_decode_start(struct pm_decoder *decoder, struct pm_sample_input *input)
{
	pm_decode(decoder, "header");
	uint64_t version = pm_decode(decoder, "header");
	PM_TRY(decoder->error);
	if (version != PM_SAMPLE_VERSION)
		return pm_fail(PM_UNSUPPORTED,
			       PM_SAMPLE_BAD_VERSION ": it is %" PRIu64 ", and only %d is read",
			       version, PM_SAMPLE_VERSION);
	input->version = PM_SAMPLE_VERSION;
	return NULL;
}

struct pm_error *pm_decode_summary(struct pm_decoder *decoder, struct pm_sample_input *input)
{
	struct pm_summary *totals = &input->summary.totals;
	totals->total = pm_decode(decoder, "summary");
	totals->max_count = pm_decode(decoder, "summary");
	totals->max_function_count = pm_decode(decoder, "summary");
	totals->blocks = pm_decode(decoder, "summary");
	totals->functions = pm_decode(decoder, "summary");
	size_t count = pm_decode_count(decoder, "summary");
	PM_TRY(PM_RESIZE(&input->summary.cutoffs, count));
	PM_EACH(cutoff, &input->summary.cutoffs) {
		cutoff->share = pm_decode(decoder, "summary");
		cutoff->least_count = pm_decode(decoder, "summary");
		cutoff->blocks = pm_decode(decoder, "summary");
	}
	input->has_summary = true;
	return decoder->error;
}

struct pm_body_decoder pm_body_decoder(const struct pm_sample_input *input, struct pm_cursor cursor,
				       const struct pm_sample_names *names)
{
	return (struct pm_body_decoder){.decoder = {cursor},
					.names = names,
					.builder = &pm_sample_worker(input->profile)->builder,
					.place_mask = pm_sample_place_mask(input),
					.input_number = input->number};
}

static inline struct pm_error *decode_sites(struct pm_body_decoder *bodies, uint64_t tag)
{
	struct pm_decoder *decoder = &bodies->decoder;
	for (size_t sites = pm_decode_count(decoder, "lines"); sites && !decoder->error; sites--) {
		uint64_t place = decode_place(decoder) & bodies->place_mask;
		uint64_t count = tag == PM_KEY_LINE ? pm_decode(decoder, "samples") : 0;
		size_t targets = pm_decode_count(decoder, "call targets");
		PM_TRY(decoder->error);
		if (targets || tag == PM_KEY_LINE)
			PM_TRY(pm_build_site(bodies->builder, tag | place, count));
		for (; targets; targets--) {
			struct pm_name *name;
			PM_TRY(pm_decode_name(decoder, bodies->names, &name));
			count = pm_decode(decoder, "samples");
			PM_TRY(decoder->error ?: pm_build_target(bodies->builder, name, count));
		}
	}
	return decoder->error;
}

static struct pm_error *decode_body(struct pm_body_decoder *bodies, struct pm_body *header)
{
	struct pm_decoder *decoder = &bodies->decoder;
	header->total = pm_decode(decoder, "samples");
	header->first = bodies->input_number;
	PM_TRY(decoder->error);
	struct pm_error *error = pm_build_open(bodies->builder, header);
	if (error)
		return pm_sample_error_at("byte", pm_cursor_offset(&decoder->cursor), error);
	PM_TRY(decode_sites(bodies, PM_KEY_LINE));
	for (size_t callees = pm_decode_count(decoder, "callees"); callees; callees--) {
		struct pm_body callee = {.place = decode_place(decoder) & bodies->place_mask};
		PM_TRY(pm_decode_name(decoder, bodies->names, &callee.name));
		PM_TRY(decode_body(bodies, &callee));
	}
	if (bodies->has_vtables)
		PM_TRY(decode_sites(bodies, PM_KEY_VTABLES));
	return decoder->error ?: pm_build_close(bodies->builder);
}

struct pm_error *pm_decode_function(struct pm_body_decoder *bodies, struct pm_name *name,
				    uint64_t head, struct pm_bodies *ret)
{
	PM_TRY(pm_build_start(bodies->builder));
	PM_TRY(decode_body(bodies, &(struct pm_body){.name = name, .head = head}));
	return pm_build_finish(bodies->builder, ret);
}

// The functions end where the table of their offsets starts.
static struct pm_error *drop_offset_table(struct pm_cursor *cursor)
{
	uint64_t offset;
	PM_TRY(pm_take64(cursor, "header", &offset));
	struct pm_decoder table = {*cursor};
	PM_TRY(pm_take_cursor(&table.cursor, offset - pm_cursor_offset(cursor), "functions",
			      cursor));
	for (size_t i = 2 * pm_decode_count(&table, "offset table"); i; i--)
		pm_decode(&table, "offset table");
	return table.error;
}

static struct pm_error *read_file(struct pm_sample_input *input, bool is_compact,
				  struct pm_sample_names *names)
{
	struct pm_window *window = &pm_sample_worker(input->profile)->table_window;
	struct pm_str bytes;
	pm_window_open(window, input->source);
	PM_TRY(pm_window_view(window, 0, input->source->size, &bytes));
	struct pm_body_decoder bodies = pm_body_decoder(
		input, pm_cursor_over(bytes, 0, PM_LITTLE, PM_SAMPLE_TRUNCATED), names);
	struct pm_decoder *decoder = &bodies.decoder;
	decoder->cursor.code = PM_TRUNCATED;
	PM_TRY(pm_decode_start(decoder, input));
	PM_TRY(pm_decode_summary(decoder, input));
	PM_TRY(pm_decode_names(decoder, is_compact ? PM_NAMES_MD5 : 0, names));
	PM_TRY(pm_intern_names(names));
	if (is_compact)
		PM_TRY(drop_offset_table(&decoder->cursor));

	uint64_t functions = 0;
	for (; pm_cursor_left(&decoder->cursor); functions++) {
		uint64_t head = pm_decode(decoder, "samples");
		struct pm_name *name;
		struct pm_bodies function;
		PM_TRY(pm_decode_name(decoder, names, &name));
		PM_TRY(pm_decode_function(&bodies, name, head, &function));
		PM_TRY(pm_sample_emit(input, (struct pm_context){0}, function));
	}
	// Nothing else shows that a file was cut between two functions.
	if (functions < input->summary.totals.functions)
		return pm_fail(PM_TRUNCATED,
			       PM_SAMPLE_TRUNCATED ": the file is cut short after %" PRIu64
						   " of its %" PRIu64 " functions",
			       functions, input->summary.totals.functions);
	return NULL;
}

static struct pm_error *read_whole(struct pm_sample_input *input, bool is_compact)
{
	struct pm_sample_names names = {input->profile};
	struct pm_error *error = read_file(input, is_compact, &names);
	pm_name_list_free(&names);
	return error;
}

struct pm_error *pm_read_sample_binary(struct pm_sample_input *input)
{
	return read_whole(input, false);
}

struct pm_error *pm_read_sample_compact(struct pm_sample_input *input)
{
	return read_whole(input, true);
}
