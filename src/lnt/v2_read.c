#include "lnt/v2.h"

#include "base/cursor.h"

#include <bzlib.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>

struct reader {
	struct pm_lnt_profile *profile;
	struct pm_cursor sections[PM_V2_SECTIONS]; // unpacked
	struct pm_buf scratch;
};

// For errors. In a packed section, bytes count from the start of what it unpacks to.
static const char *const phrases[PM_V2_SECTIONS] = {
	[PM_V2_CELLS] = PM_LNT_MALFORMED ": in the unpacked counters",
	[PM_V2_ADDRESSES] = PM_LNT_MALFORMED ": in the unpacked addresses",
	[PM_V2_TEXTS] = PM_LNT_MALFORMED ": in the unpacked text offsets",
	[PM_V2_POOL] = PM_LNT_MALFORMED ": in the unpacked text",
};

bool pm_is_lnt_v2(struct pm_str head)
{
	return head.len > 2 && head.at[0] == 2 && head.at[1] == 0 && head.at[2] > 0;
}

static struct pm_error *fail_at(const struct pm_cursor *cursor, const char *what)
{
	return pm_fail(PM_MALFORMED, "%s: %s near byte %" PRIu64, cursor->phrase, what,
		       pm_cursor_offset(cursor));
}

static struct pm_error *take_text(struct pm_cursor *cursor, const char *what, struct pm_str *ret)
{
	struct pm_str rest = {(const char *)cursor->pos, pm_cursor_left(cursor)};
	PM_TRY(pm_take_str(cursor, pm_str_split(&rest, '\n').len + 1, what, ret));
	ret->len--;
	return NULL;
}

static struct pm_error *take_percent(struct pm_cursor *cursor, double *ret)
{
	uint64_t bits;
	float single;
	PM_TRY(pm_take_uleb128(cursor, "a percentage", &bits));
	memcpy(&single, &bits, sizeof(single));
	*ret = single;
	return bits >> 31 || !isfinite(single) ? fail_at(cursor, "a percentage is no number")
					       : NULL;
}

static struct pm_error *take_event(struct reader *reader, struct pm_cursor *cursor, size_t *ret)
{
	uint64_t number;
	PM_TRY(pm_take_uleb128(cursor, "an event's number", &number));
	*ret = number;
	return number < reader->profile->events.len ? NULL : fail_at(cursor, "an event is unknown");
}

// The part of a section from the offset that comes next at `cursor`.
static struct pm_error *take_place(struct pm_cursor *cursor, const struct pm_cursor *section,
				   struct pm_cursor *ret)
{
	uint64_t offset;
	const uint8_t *skipped;
	*ret = *section;
	PM_TRY(pm_take_uleb128(cursor, "an offset", &offset));
	return pm_take(ret, offset, 1, "up to a stated offset", &skipped);
}

static struct pm_error *run_bzip2(bz_stream *stream, const struct pm_cursor *packed,
				  struct pm_buf *to)
{
	for (;;) {
		PM_TRY(PM_RESERVE(to, 16 << 10));
		stream->next_out = to->at + to->len;
		stream->avail_out = (unsigned)PM_MIN(to->cap - to->len, 1 << 20);
		int status = BZ2_bzDecompress(stream);
		to->len = (size_t)(stream->next_out - to->at);
		if (to->len > PM_LNT_MAX_UNPACKED)
			return pm_fail(PM_UNSUPPORTED, "a section unpacks to more than %d bytes",
				       PM_LNT_MAX_UNPACKED);
		if (status == BZ_STREAM_END)
			return NULL;
		if (status == BZ_MEM_ERROR)
			return &pm_no_memory;
		if (status != BZ_OK || (!stream->avail_in && stream->avail_out))
			return fail_at(packed, "damaged bzip2 data starts");
	}
}

static struct pm_error *take_stream(struct pm_cursor *packed, struct pm_buf *to)
{
	bz_stream stream = {(char *)packed->pos,
			    (unsigned)PM_MIN(pm_cursor_left(packed), UINT_MAX)};
	if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK)
		return &pm_no_memory;
	struct pm_error *error = run_bzip2(&stream, packed, to);
	BZ2_bzDecompressEnd(&stream);
	packed->pos = (const uint8_t *)stream.next_in;
	return error;
}

static struct pm_error *unpack(struct reader *reader, enum pm_v2_section which)
{
	struct pm_cursor *section = &reader->sections[which];
	reader->scratch.len = 0;
	do
		PM_TRY(take_stream(section, &reader->scratch));
	while (pm_cursor_left(section));
	struct pm_str bytes;
	PM_TRY(pm_arena_copy(&reader->profile->arena, pm_buf_str(&reader->scratch), &bytes));
	*section = pm_cursor_over(bytes, 0, PM_LITTLE, phrases[which]);
	return NULL;
}

static struct pm_error *find_sections(struct reader *reader, struct pm_str bytes)
{
	struct pm_cursor file = pm_cursor_over(bytes, 0, PM_LITTLE, PM_LNT_TRUNCATED);
	uint64_t offsets[PM_V2_SECTIONS], sizes[PM_V2_SECTIONS];
	struct pm_str pool_name = {0};
	file.code = PM_TRUNCATED;
	file.pos++;
	for (int i = 0; i < PM_V2_SECTIONS; i++) {
		PM_TRY(pm_take_uleb128(&file, "table of sections", &offsets[i]));
		PM_TRY(pm_take_uleb128(&file, "table of sections", &sizes[i]));
		if (i == PM_V2_POOL)
			PM_TRY(take_text(&file, "table of sections", &pool_name));
	}
	if (pool_name.len)
		return pm_fail(PM_UNSUPPORTED, "its text is in another file, '%.*s'",
			       PM_STR_ARG(pool_name));
	for (int i = 0; i < PM_V2_SECTIONS; i++) {
		struct pm_cursor rest = file, *section = &reader->sections[i];
		const uint8_t *skipped;
		PM_TRY(pm_take(&rest, offsets[i], 1, "sections", &skipped));
		PM_TRY(pm_take_cursor(&rest, sizes[i], "sections", section));
		section->code = PM_MALFORMED;
		section->phrase = PM_LNT_MALFORMED;
	}
	for (int i = PM_V2_CELLS; i <= PM_V2_POOL; i++)
		PM_TRY(unpack(reader, i));
	return NULL;
}

static struct pm_error *read_events(struct reader *reader)
{
	struct pm_cursor *names = &reader->sections[PM_V2_EVENTS],
			 *totals = &reader->sections[PM_V2_TOTALS];
	uint64_t count, total;
	size_t place;
	PM_TRY(pm_take_uleb128(names, "the number of events", &count));
	for (size_t i = 0; i < count; i++) {
		struct pm_str name;
		PM_TRY(take_text(names, "an event's name", &name));
		PM_TRY(pm_lnt_event(reader->profile, name, &place));
		if (place != i)
			return fail_at(names, "an event is named twice");
	}
	PM_TRY(pm_take_uleb128(totals, "the number of totals", &count));
	while (count--) {
		PM_TRY(take_event(reader, totals, &place));
		PM_TRY(pm_take_uleb128(totals, "a total", &total));
		reader->profile->events.at[place].total = total;
		reader->profile->events.at[place].has_total = true;
	}
	return NULL;
}

static struct pm_error *read_rows(struct reader *reader, struct pm_lnt_function *function,
				  struct pm_cursor starts[PM_V2_SECTIONS])
{
	for (size_t i = 0; i < function->row_count * function->share_count; i++)
		PM_TRY(take_percent(&starts[PM_V2_CELLS], &function->cells[i]));
	for (uint64_t i = 0, address = 0, step; i < function->row_count; i++) {
		struct pm_cursor text;
		PM_TRY(pm_take_uleb128(&starts[PM_V2_ADDRESSES], "an address", &step));
		function->rows[i].address = address = pm_add_saturating(address, step);
		PM_TRY(take_place(&starts[PM_V2_TEXTS], &reader->sections[PM_V2_POOL], &text));
		PM_TRY(take_text(&text, "an instruction", &function->rows[i].text));
		if (function->rows[i].text.len > PM_LNT_MAX_TEXT)
			return fail_at(&text, "an instruction of over 64 KiB ends");
	}
	return NULL;
}

static struct pm_error *read_function(struct reader *reader, struct pm_cursor *index)
{
	struct pm_lnt_function function = {0};
	struct pm_cursor starts[PM_V2_SECTIONS];
	uint64_t rows, shares;
	PM_TRY(take_text(index, "a function's name", &function.name));
	PM_TRY(pm_take_uleb128(index, "a function's length", &rows));
	for (int i = PM_V2_CELLS; i <= PM_V2_TEXTS; i++)
		PM_TRY(take_place(index, &reader->sections[i], &starts[i]));
	PM_TRY(pm_take_uleb128(index, "a function's number of events", &shares));
	if (rows > pm_cursor_left(&starts[PM_V2_ADDRESSES]) || shares > reader->profile->events.len)
		return fail_at(index, "a function has more rows or events than the file");
	function.row_count = rows;
	function.share_count = shares;
	PM_TRY(pm_lnt_make_room(reader->profile, &function));
	for (size_t i = 0; i < shares; i++) {
		PM_TRY(take_event(reader, index, &function.shares[i].event));
		PM_TRY(take_percent(index, &function.shares[i].percent));
	}
	PM_TRY(read_rows(reader, &function, starts));
	return PM_PUSH(&reader->profile->functions, function);
}

struct pm_error *pm_lnt_read_v2(struct pm_lnt_profile *profile, struct pm_str file)
{
	struct reader reader = {profile};
	profile->version = 2;
	struct pm_error *error = find_sections(&reader, file);
	free(reader.scratch.at);
	PM_TRY(error);
	PM_TRY(take_text(&reader.sections[PM_V2_FORMAT], "the format", &profile->format));
	PM_TRY(read_events(&reader));
	uint64_t count;
	PM_TRY(pm_take_uleb128(&reader.sections[PM_V2_FUNCTIONS], "the number of functions",
			       &count));
	while (count--)
		PM_TRY(read_function(&reader, &reader.sections[PM_V2_FUNCTIONS]));
	return NULL;
}
