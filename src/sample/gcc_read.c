#include "base/cursor.h"
#include "sample/gcc_format.h"
#include "sample/input.h"

#include <inttypes.h>

struct reader {
	struct pm_sample_input *input;
	struct pm_builder *builder;
	struct pm_cursor cursor;
	PM_VEC(struct pm_name *) names;
	struct pm_set sampled; // the names of the functions that have had samples
};

// Coverage data has the same magic number, and other tags.
static bool probe(struct pm_str head)
{
	return head.len >= 8 && pm_load32(head.at, PM_LITTLE) == PM_GCOV_MAGIC &&
	       (head.len < 16 || pm_load32(head.at + 12, PM_LITTLE) == PM_GCOV_TAG_NAMES ||
		pm_load32(head.at + 4, PM_LITTLE) < 0x100);
}

const struct pm_format pm_format_sample_gcc = {"sample-gcc", &pm_kind_sample, probe};

static struct pm_error *take_words(struct reader *reader, size_t count, const char *what,
				   uint32_t *ret)
{
	const uint8_t *bytes;
	PM_TRY(pm_take(&reader->cursor, count, sizeof(*ret), what, &bytes));
	memcpy(ret, bytes, count * sizeof(*ret));
	return NULL;
}

static uint64_t counter(const uint32_t *words)
{
	return pm_load64(words, PM_LITTLE);
}

static uint64_t place_of(uint32_t word)
{
	return pm_place(word >> 16, word & 0xffff);
}

static struct pm_error *fail_here(const struct reader *reader, struct pm_error *error)
{
	return pm_sample_error_at("byte", pm_cursor_offset(&reader->cursor), error);
}

static struct pm_error *take_section(struct reader *reader, uint32_t tag, const char *what,
				     uint32_t *ret_count)
{
	uint32_t words[3] = {0};
	PM_TRY(take_words(reader, 3, what, words));
	*ret_count = words[2];
	if (words[0] == tag)
		return NULL;
	return fail_here(reader,
			 pm_fail(PM_MALFORMED, PM_SAMPLE_MALFORMED ": no tag for the %s", what));
}

static struct pm_error *read_names(struct reader *reader, size_t unit)
{
	uint32_t count = 0;
	PM_TRY(take_section(reader, PM_GCOV_TAG_NAMES, "names", &count));
	for (; count; count--) {
		uint32_t length = 0;
		struct pm_str padded;
		struct pm_name *name;
		PM_TRY(take_words(reader, 1, "names", &length));
		PM_TRY(pm_take_str(&reader->cursor, length * unit, "names", &padded));
		PM_TRY(pm_sample_name(reader->input->profile, pm_str_split(&padded, '\0'), &name));
		PM_TRY(PM_PUSH(&reader->names, name));
	}
	return NULL;
}

static struct pm_error *look_up(const struct reader *reader, uint64_t index, struct pm_name **ret)
{
	if (index >= reader->names.len)
		return fail_here(reader,
				 pm_fail(PM_MALFORMED,
					 PM_SAMPLE_BAD_NAME ": index %" PRIu64 " in a table of %zu",
					 index, reader->names.len));
	*ret = reader->names.at[index];
	return NULL;
}

static struct pm_error *read_line(struct reader *reader, uint64_t *total)
{
	uint32_t line[4] = {0}, target[5] = {0};
	PM_TRY(take_words(reader, 4, "functions", line));
	PM_TRY(pm_build_site(reader->builder, PM_KEY_LINE | place_of(line[0]), counter(line + 2)));
	reader->builder->overflowed |= pm_accumulate(total, counter(line + 2), 1);
	// Call targets are the only kind of value, whose number has changed between releases.
	for (uint32_t i = 0; i < line[1]; i++) {
		struct pm_name *name = NULL;
		PM_TRY(take_words(reader, 5, "functions", target));
		PM_TRY(look_up(reader, counter(target + 1), &name));
		PM_TRY(pm_build_target(reader->builder, name, counter(target + 3)));
	}
	return NULL;
}

static struct pm_error *read_body(struct reader *reader, struct pm_body *header)
{
	uint32_t words[3] = {0};
	PM_TRY(take_words(reader, 3, "functions", words));
	PM_TRY(look_up(reader, words[0], &header->name));
	header->first = reader->input->number;
	PM_TRY(fail_here(reader, pm_build_open(reader->builder, header)));
	for (uint32_t i = 0; i < words[1]; i++)
		PM_TRY(read_line(reader, &header->total));
	for (uint32_t i = 0; i < words[2]; i++) {
		uint32_t place = 0;
		PM_TRY(take_words(reader, 1, "functions", &place));
		struct pm_body callee = {.place = place_of(place)};
		PM_TRY(read_body(reader, &callee));
		reader->builder->overflowed |= pm_accumulate(&header->total, callee.total, 1);
	}
	pm_build_current(reader->builder)->total = header->total;
	return pm_build_close(reader->builder);
}

static bool is_same(const void *item, const void *key)
{
	return item == key;
}

static struct pm_error *read_function(struct reader *reader)
{
	struct pm_body header = {0};
	struct pm_bodies bodies;
	PM_TRY(pm_take64(&reader->cursor, "functions", &header.head));
	PM_TRY(pm_build_start(reader->builder));
	PM_TRY(read_body(reader, &header));
	PM_TRY(pm_build_finish(reader->builder, &bodies));
	// An alias repeats the body of its function, and adds only its own calls.
	// NOLINTNEXTLINE(*.NullDereference): read_body() sets the name or fails
	if (pm_set_find(&reader->sampled, header.name->hash, is_same, header.name)) {
		header.total = 0;
		header.size = sizeof(header);
		bodies = pm_body_alone(&header);
	} else if (header.total &&
		   !pm_set_insert(&reader->sampled, header.name, is_same, header.name)) {
		return &pm_no_memory;
	}
	return pm_sample_emit(reader->input, (struct pm_context){0}, bodies);
}

// The modules and the working set that follow the functions are derived data.
static struct pm_error *read_file(struct reader *reader)
{
	uint32_t header[3] = {0}, count = 0;
	PM_TRY(take_words(reader, 3, "header", header));
	uint32_t version = header[1];
	if (version != PM_GCOV_WORDS && version != PM_GCOV_BYTES && version != PM_GCOV_407)
		return pm_fail(PM_UNSUPPORTED,
			       PM_SAMPLE_BAD_VERSION
			       ": it is %#x of GCC's format, and only 1, 2 and "
			       "%#x are read",
			       version, PM_GCOV_407);
	reader->input->version = version;
	PM_TRY(read_names(reader, version == PM_GCOV_BYTES ? 1 : 4));
	PM_TRY(take_section(reader, PM_GCOV_TAG_FUNCTIONS, "functions", &count));
	for (; count; count--)
		PM_TRY(read_function(reader));
	return NULL;
}

struct pm_error *pm_read_sample_gcc(struct pm_sample_input *input)
{
	struct pm_sample_worker *worker = pm_sample_worker(input->profile);
	struct pm_str bytes;
	pm_window_open(&worker->table_window, input->source);
	PM_TRY(pm_window_view(&worker->table_window, 0, input->source->size, &bytes));
	struct reader reader = {input, &worker->builder,
				pm_cursor_over(bytes, 0, PM_LITTLE, PM_SAMPLE_TRUNCATED)};
	reader.cursor.code = PM_TRUNCATED;
	struct pm_error *error = read_file(&reader);
	free(reader.names.at);
	pm_set_free(&reader.sampled);
	return error;
}
