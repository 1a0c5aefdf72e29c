#include "lnt/v2.h"

#include "base/names.h"
#include "base/simd.h"

#include <bzlib.h>

// bzip2 is most of the time of an import. Threads share it out as streams of up to this size, which
// makes a file a few percent larger.
enum { STREAM_BYTES = 96 << 10 };

struct stream {
	struct pm_buf *section;
	struct pm_str text;
	struct pm_buf packed;
};

struct writer {
	struct pm_buf sections[PM_V2_SECTIONS];
	PM_VEC(struct stream) streams;
	struct pm_set texts; // a pm_name's data is its offset in the pool, plus one
	struct pm_arena arena;
};

// A newline, or a byte that Python cannot decode, is spelt out.
static void put_text(struct pm_buf *buf, struct pm_str text)
{
	while (text.len) {
		size_t len = 0;
		while (len < text.len && (uint8_t)text.at[len] < 0x80 && text.at[len] != '\n')
			len++;
		len = len ?: pm_utf8_length(text);
		if (len)
			pm_put_bytes(buf, text.at, len);
		else
			pm_printf(buf, "\\x%02x", (uint8_t)text.at[0]);
		text = pm_str_from(text, PM_MAX(len, 1));
	}
	pm_put_char(buf, '\n');
}

static void put_percent(struct pm_buf *buf, double percent)
{
	float single = percent > 0 ? (float)percent : 0;
	pm_put_uleb128(buf, pm_load32(&single, PM_LITTLE));
}

static void put_events(struct writer *writer, const struct pm_lnt_profile *profile)
{
	struct pm_buf *names = &writer->sections[PM_V2_EVENTS],
		      *totals = &writer->sections[PM_V2_TOTALS];
	size_t with_total = 0;
	pm_put_uleb128(names, profile->events.len);
	PM_EACH(event, &profile->events) {
		put_text(names, event->name);
		with_total += event->has_total;
	}
	pm_put_uleb128(totals, with_total);
	PM_EACH(event, &profile->events) {
		if (!event->has_total)
			continue;
		pm_put_uleb128(totals, (uint64_t)(event - profile->events.at));
		pm_put_uleb128(totals, (uint64_t)PM_MIN(event->total, UINT64_MAX));
	}
}

static struct pm_error *put_row_text(struct writer *writer, struct pm_str text)
{
	struct pm_buf *pool = &writer->sections[PM_V2_POOL];
	struct pm_name *name = pm_intern(&writer->texts, &writer->arena, pm_hash(text), text);
	if (!name)
		return &pm_no_memory;
	if (!name->data) {
		atomic_init(&name->data, (void *)(pool->len + 1));
		put_text(pool, text);
	}
	pm_put_uleb128(&writer->sections[PM_V2_TEXTS], (uintptr_t)name->data - 1);
	return NULL;
}

static struct pm_error *put_function(struct writer *writer, const struct pm_lnt_function *function)
{
	struct pm_buf *sections = writer->sections, *index = &sections[PM_V2_FUNCTIONS];
	put_text(index, function->name);
	pm_put_uleb128(index, function->row_count);
	for (int i = PM_V2_CELLS; i <= PM_V2_TEXTS; i++)
		pm_put_uleb128(index, sections[i].len);
	pm_put_uleb128(index, function->share_count);
	for (size_t i = 0; i < function->share_count; i++) {
		pm_put_uleb128(index, function->shares[i].event);
		put_percent(index, function->shares[i].percent);
	}

	for (size_t i = 0; i < function->row_count * function->share_count; i++)
		put_percent(&sections[PM_V2_CELLS], function->cells[i]);
	for (size_t i = 0; i < function->row_count; i++) {
		const struct pm_lnt_row *row = &function->rows[i];
		pm_put_uleb128(&sections[PM_V2_ADDRESSES],
			       row->address - (i ? row[-1].address : 0));
		PM_TRY(put_row_text(writer, row->text));
	}
	pm_put_char(&sections[PM_V2_TEXTS], 0);
	return NULL;
}

static struct pm_error *pack_stream(void *streams, size_t item)
{
	struct stream *stream = (struct stream *)streams + item;
	size_t len = stream->text.len;
	PM_TRY(PM_RESERVE(&stream->packed, len + len / 100 + 600)); // bzip2's bound
	unsigned size = (unsigned)stream->packed.cap;
	if (BZ2_bzBuffToBuffCompress(stream->packed.at, &size, (char *)stream->text.at,
				     (unsigned)len, 9, 0, 0) != BZ_OK)
		return &pm_no_memory;
	stream->packed.len = size;
	return NULL;
}

static struct pm_error *cut_into_streams(struct writer *writer, struct pm_buf *section)
{
	if (section->len > PM_LNT_MAX_UNPACKED)
		return pm_fail(PM_UNSUPPORTED, "a section of the profile would exceed %d bytes",
			       PM_LNT_MAX_UNPACKED);
	struct pm_str rest = pm_buf_str(section);
	for (size_t left = pm_div_up(rest.len, STREAM_BYTES) ?: 1; left; left--) {
		struct pm_str text = {rest.at, rest.len / left};
		PM_TRY(PM_PUSH(&writer->streams, (struct stream){section, text}));
		rest = pm_str_from(rest, text.len);
	}
	section->len = 0;
	return NULL;
}

static struct pm_error *pack_sections(struct writer *writer, struct pm_pool *pool)
{
	for (int i = PM_V2_POOL; i >= PM_V2_CELLS; i--) // the slowest first
		PM_TRY(cut_into_streams(writer, &writer->sections[i]));
	PM_TRY(pm_parallel(pool, writer->streams.len, pack_stream, writer->streams.at));
	PM_EACH(stream, &writer->streams)
		pm_put_str(stream->section, pm_buf_str(&stream->packed));
	return NULL;
}

static struct pm_error *write_all(struct writer *writer, const struct pm_lnt_profile *profile,
				  struct pm_pool *pool, struct pm_buf *file)
{
	struct pm_buf *sections = writer->sections;
	put_text(&sections[PM_V2_FORMAT], profile->format);
	put_events(writer, profile);
	pm_put_uleb128(&sections[PM_V2_FUNCTIONS], profile->functions.len);
	PM_EACH(function, &profile->functions)
		PM_TRY(put_function(writer, function));
	if (!sections[PM_V2_POOL].len)
		pm_put_char(&sections[PM_V2_POOL], '\n');
	PM_TRY(pack_sections(writer, pool));

	pm_put_uleb128(file, 2);
	for (size_t i = 0, offset = 0; i < PM_V2_SECTIONS; offset += sections[i++].len) {
		PM_TRY(pm_buf_check(&sections[i]));
		pm_put_uleb128(file, offset);
		pm_put_uleb128(file, sections[i].len);
		if (i == PM_V2_POOL)
			pm_put_char(file, '\n');
	}
	for (size_t i = 0; i < PM_V2_SECTIONS; i++)
		pm_put_str(file, pm_buf_str(&sections[i]));
	return pm_buf_check(file);
}

struct pm_error *pm_lnt_write_v2(const struct pm_lnt_profile *profile, struct pm_pool *pool,
				 struct pm_buf *file)
{
	struct writer writer = {0};
	struct pm_error *error = write_all(&writer, profile, pool, file);
	for (size_t i = 0; i < PM_V2_SECTIONS; i++)
		free(writer.sections[i].at);
	PM_EACH(stream, &writer.streams)
		free(stream->packed.at);
	free(writer.streams.at);
	pm_set_free(&writer.texts);
	pm_arena_free(&writer.arena);
	return error;
}
