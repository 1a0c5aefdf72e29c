// pprof's profile.proto, in gzip. These fields are written; a repeated one may come in any order
// with the others, so everything goes out in one pass.
//
//     Profile    1 sample_type, 2 sample, 3 mapping, 4 location, 5 function, 6 string_table
//     ValueType  1 type, 2 unit
//     Sample     1 location_id (leaf first), 2 value
//     Mapping    1 id, 7 has_functions, 10 has_inline_frames
//     Location   1 id, 2 mapping_id, 4 line (innermost first)
//     Line       1 function_id
//     Function   1 id, 2 name, 3 system_name
#include "base/names.h"
#include "base/simd.h"
#include "compare/stacks.h"

#include <libdeflate.h>

enum { VARINT = 0, SIZED = 2 };
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING };

struct writer {
	const struct pm_view *view;
	struct pm_buf profile, message, sample, location, name;
	uint64_t string_count;
	// Names, and the encoded lines of locations. Each one's `data` is its id.
	struct table {
		struct pm_set set;
		uintptr_t count;
	} functions, locations;
	struct pm_arena arena;
};

static void put_number(struct pm_buf *buf, unsigned field, uint64_t value)
{
	pm_put_uleb128(buf, field << 3 | VARINT);
	pm_put_uleb128(buf, value);
}

static void put_sized(struct pm_buf *buf, unsigned field, struct pm_str bytes)
{
	pm_put_uleb128(buf, field << 3 | SIZED);
	pm_put_uleb128(buf, bytes.len);
	pm_put_str(buf, bytes);
}

// Empties `message`.
static void put_message(struct pm_buf *buf, unsigned field, struct pm_buf *message)
{
	put_sized(buf, field, pm_buf_str(message));
	buf->failed |= message->failed;
	message->len = 0;
}

static uint64_t add_string(struct writer *writer, struct pm_str text)
{
	put_sized(&writer->profile, STRING, text);
	return writer->string_count++;
}

// Gives the id of `key`, and whether it has just got it.
static struct pm_error *identify(struct writer *writer, struct table *table, struct pm_str key,
				 uint64_t *ret_id, bool *ret_is_new)
{
	struct pm_name *name = pm_intern(&table->set, &writer->arena, pm_hash(key), key);
	if (!name)
		return &pm_no_memory;
	*ret_is_new = !name->data;
	if (*ret_is_new)
		atomic_store_explicit(&name->data, (void *)++table->count, memory_order_relaxed);
	*ret_id = (uintptr_t)name->data;
	return NULL;
}

static struct pm_error *add_line(struct writer *writer, struct pm_str name)
{
	uint64_t id;
	bool is_new;
	PM_TRY(identify(writer, &writer->functions, name, &id, &is_new));
	if (is_new) {
		writer->name.len = 0;
		pm_view_put_name(writer->view, &writer->name, name);
		put_number(&writer->message, 1, id);
		put_number(&writer->message, 2, add_string(writer, pm_buf_str(&writer->name)));
		// pprof strips brackets from a name that equals the system's.
		if (!pm_str_equal(name, pm_buf_str(&writer->name)))
			put_number(&writer->message, 3, add_string(writer, name));
		put_message(&writer->profile, FUNCTION, &writer->message);
	}
	put_number(&writer->message, 1, id);
	put_message(&writer->location, 4, &writer->message);
	return pm_buf_check(&writer->name) ?: pm_buf_check(&writer->location);
}

static struct pm_error *end_location(struct writer *writer)
{
	uint64_t id;
	bool is_new;
	PM_TRY(identify(writer, &writer->locations, pm_buf_str(&writer->location), &id, &is_new));
	if (is_new) {
		put_number(&writer->location, 1, id);
		put_number(&writer->location, 2, 1);
		put_message(&writer->profile, LOCATION, &writer->location);
	}
	writer->location.len = 0;
	put_number(&writer->sample, 1, id);
	return NULL;
}

static struct pm_error *add_stack(void *context, const struct pm_stack_frame *frames, size_t count)
{
	struct writer *writer = context;
	for (size_t i = count; i--;) {
		PM_TRY(add_line(writer, frames[i].name));
		if (!frames[i].is_inlined)
			PM_TRY(end_location(writer));
	}
	put_number(&writer->sample, 2, frames[count - 1].count);
	put_message(&writer->profile, SAMPLE, &writer->sample);
	return NULL;
}

static void put_head(struct writer *writer)
{
	const struct pm_view *view = writer->view;
	bool is_time = strcmp(view->metric, "seconds") == 0 || strstr(view->metric, "-clock");
	add_string(writer, pm_str(""));
	put_number(&writer->message, 1, add_string(writer, pm_str(view->metric)));
	put_number(&writer->message, 2,
		   add_string(writer, pm_str(is_time ? "nanoseconds" : "count")));
	put_message(&writer->profile, SAMPLE_TYPE, &writer->message);
	// This tells pprof that it need not look for a binary.
	put_number(&writer->message, 1, 1);
	put_number(&writer->message, 7, true);
	put_number(&writer->message, 10, true);
	put_message(&writer->profile, MAPPING, &writer->message);
}

static struct pm_error *write_gzip(struct pm_str bytes, struct pm_output *output)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
	if (!compressor)
		return &pm_no_memory;
	struct pm_buf packed = {0};
	size_t bound = libdeflate_gzip_compress_bound(compressor, bytes.len);
	if (pm_buf_room(&packed, bound))
		packed.len =
			libdeflate_gzip_compress(compressor, bytes.at, bytes.len, packed.at, bound);
	libdeflate_free_compressor(compressor);
	return pm_output_drain(output, &packed);
}

struct pm_error *pm_write_pprof(const struct pm_comparison *comparison, struct pm_output *output)
{
	struct writer writer = {comparison->views[PM_OLD]};
	if (writer.view->total > INT64_MAX)
		return pm_fail(PM_INCOMPATIBLE,
			       "the total is beyond 2^63-1, which pprof cannot hold");
	struct pm_error *error = NULL;
	put_head(&writer);
	for (size_t i = 0; i < comparison->pairs.len && !error; i++)
		error = pm_each_stack(comparison, comparison->pairs.at[i].item, add_stack, &writer);
	error = error ?: pm_buf_check(&writer.profile) ?: write_gzip(pm_buf_str(&writer.profile), output);
	struct pm_buf *buffers[] = {&writer.profile, &writer.message, &writer.sample,
				    &writer.location, &writer.name};
	for (size_t i = 0; i < PM_COUNT(buffers); i++)
		free(buffers[i]->at);
	pm_set_free(&writer.functions.set);
	pm_set_free(&writer.locations.set);
	pm_arena_free(&writer.arena);
	return error;
}
