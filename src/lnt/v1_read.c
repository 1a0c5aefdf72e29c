// ProfileV1 is a zlib stream around a pickle of:
//
//     {"counters": {EVENT: total}, "disassembly-format": text,
//      "functions": {NAME: {"counters": {EVENT: percent},
//                           "data": [[{EVENT: percent}, address, text]]}}}
#include "lnt/pickle.h"
#include "lnt/profile.h"

#include <float.h>
#include <libdeflate.h>

#define EACH_KEY(key, dict) \
	for (const struct pm_item *key = (dict)->first; key; key = key->next->next)

struct reader {
	struct pm_lnt_profile *profile;
	uint64_t steps_left; // references can make a small pickle stand for any amount of data
	uint16_t columns[PM_LNT_MAX_EVENTS]; // each event's place in the current function, from 1
};

bool pm_is_lnt_v1(struct pm_str head)
{
	return pm_str_starts(head, "\x78\x9c");
}

static struct pm_error *inflate_all(struct pm_str file, struct pm_buf *to)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;
	struct pm_error *error = state ? NULL : &pm_no_memory;
	for (size_t room = 0; !error && result == LIBDEFLATE_INSUFFICIENT_SPACE;) {
		if (room == PM_LNT_MAX_UNPACKED)
			error = pm_fail(PM_UNSUPPORTED, "it unpacks to more than %d bytes",
					PM_LNT_MAX_UNPACKED);
		room = PM_MIN(8 * PM_MAX(room, file.len), PM_LNT_MAX_UNPACKED);
		error = error ?: PM_RESERVE(to, room);
		if (!error)
			result = libdeflate_zlib_decompress(state, file.at, file.len, to->at, room,
							    &to->len);
	}
	libdeflate_free_decompressor(state);
	if (!error && result != LIBDEFLATE_SUCCESS)
		return pm_fail(PM_MALFORMED,
			       PM_LNT_MALFORMED ": its zlib stream is damaged or cut short");
	return error;
}

static struct pm_error *expect(struct reader *reader, const struct pm_pickled *value,
			       enum pm_value_type type, const char *what)
{
	static const char *const names[] = {[PM_INTEGER] = "a whole number",
					    [PM_STRING] = "a string",
					    [PM_LIST] = "a list",
					    [PM_DICT] = "a dict"};
	if (value->type != type || value->is_negative)
		return pm_fail(PM_MALFORMED, PM_LNT_MALFORMED ": %s is not %s", what, names[type]);
	uint64_t steps = type == PM_LIST || type == PM_DICT ? value->len : 0;
	if (steps > reader->steps_left)
		return pm_fail(PM_UNSUPPORTED, "its pickle refers to its own parts too often");
	reader->steps_left -= steps;
	return NULL;
}

// A container that is left out is empty.
static struct pm_error *find(struct reader *reader, const struct pm_pickled *dict, const char *name,
			     enum pm_value_type type, const struct pm_pickled **ret)
{
	static const struct pm_pickled empty = {.first = NULL, .last = NULL, .len = 0};
	*ret = &empty;
	EACH_KEY(key, dict)
	{
		if (key->value->type == PM_STRING && pm_str_equal(key->value->string, pm_str(name)))
			*ret = key->next->value;
	}
	return *ret == &empty ? NULL : expect(reader, *ret, type, name);
}

static struct pm_error *read_counter(struct reader *reader, const struct pm_item *key,
				     size_t *ret_event, long double *ret_number)
{
	const struct pm_pickled *value = key->next->value;
	PM_TRY(expect(reader, key->value, PM_STRING, "an event's name"));
	PM_TRY(pm_lnt_event(reader->profile, key->value->string, ret_event));
	*ret_number = value->type == PM_FLOAT ? value->real : -1;
	if (value->type == PM_INTEGER && !value->is_negative)
		*ret_number = value->magnitude;
	if (*ret_number >= 0 && *ret_number <= FLT_MAX)
		return NULL;
	return pm_fail(PM_MALFORMED, PM_LNT_MALFORMED ": a counter of '%.*s' is not a count",
		       PM_STR_ARG(key->value->string));
}

static struct pm_error *split_row(struct reader *reader, const struct pm_pickled *row,
				  const struct pm_pickled *ret[3])
{
	ret[0] = ret[1] = ret[2] = row;
	PM_TRY(expect(reader, row, PM_LIST, "a row"));
	if (row->len != 3)
		return pm_fail(PM_MALFORMED, PM_LNT_MALFORMED ": a row has %zu parts", row->len);
	ret[0] = row->first->value;
	ret[1] = row->first->next->value;
	ret[2] = row->last->value;
	PM_TRY(expect(reader, ret[0], PM_DICT, "a row's first part"));
	PM_TRY(expect(reader, ret[1], PM_INTEGER, "a row's address"));
	PM_TRY(expect(reader, ret[2], PM_STRING, "a row's text"));
	if (ret[2]->string.len > PM_LNT_MAX_TEXT)
		return pm_fail(PM_UNSUPPORTED, "an instruction has over 64 KiB of text");
	return NULL;
}

// Gives each event of a dict a column. Once the function has room, it fills them in too: the
// shares if `cells` is NULL.
static struct pm_error *read_counters(struct reader *reader, const struct pm_pickled *dict,
				      struct pm_lnt_function *function, double *cells)
{
	EACH_KEY(key, dict)
	{
		size_t event = 0;
		long double number = 0;
		PM_TRY(read_counter(reader, key, &event, &number));
		if (!reader->columns[event])
			reader->columns[event] = (uint16_t)++function->share_count;
		size_t column = reader->columns[event] - 1U;
		if (!function->shares)
			continue;
		function->shares[column].event = event;
		*(cells ? &cells[column] : &function->shares[column].percent) = (double)number;
	}
	return NULL;
}

static struct pm_error *read_body(struct reader *reader, const struct pm_pickled *body,
				  struct pm_lnt_function *function)
{
	const struct pm_pickled *counters, *rows, *parts[3];
	PM_TRY(expect(reader, body, PM_DICT, "the function"));
	PM_TRY(find(reader, body, "counters", PM_DICT, &counters));
	PM_TRY(find(reader, body, "data", PM_LIST, &rows));
	PM_TRY(read_counters(reader, counters, function, NULL));
	function->row_count = 0;
	for (const struct pm_item *row = rows->first; row; row = row->next) {
		size_t i = function->row_count++;
		PM_TRY(split_row(reader, row->value, parts));
		PM_TRY(read_counters(reader, parts[0], function,
				     function->rows ? function->cells + i * function->share_count
						    : NULL));
		if (function->rows)
			function->rows[i] =
				(struct pm_lnt_row){parts[1]->magnitude, parts[2]->string};
	}
	return NULL;
}

// Its body is read twice: to measure it, and to fill it.
static struct pm_error *read_function(struct reader *reader, const struct pm_item *key)
{
	struct pm_lnt_function function = {key->value->string};
	memset(reader->columns, 0, reader->profile->events.len * sizeof(*reader->columns));
	PM_TRY(read_body(reader, key->next->value, &function));
	PM_TRY(pm_lnt_make_room(reader->profile, &function));
	PM_TRY(read_body(reader, key->next->value, &function));
	return PM_PUSH(&reader->profile->functions, function);
}

static struct pm_error *in_function(struct pm_str name, struct pm_error *error)
{
	if (!error || error->code != PM_MALFORMED)
		return error;
	struct pm_error *placed =
		pm_fail(error->code, "%s, in function '%.*s'", error->message, PM_STR_ARG(name));
	pm_error_free(error);
	return placed;
}

static struct pm_error *read_profile(struct reader *reader, const struct pm_pickled *top)
{
	struct pm_lnt_profile *profile = reader->profile;
	const struct pm_pickled *format, *totals, *functions;
	PM_TRY(expect(reader, top, PM_DICT, "its pickle"));
	PM_TRY(find(reader, top, "disassembly-format", PM_STRING, &format));
	PM_TRY(find(reader, top, "counters", PM_DICT, &totals));
	PM_TRY(find(reader, top, "functions", PM_DICT, &functions));
	if (totals->type != PM_DICT && functions->type != PM_DICT)
		return pm_fail(PM_MALFORMED, PM_LNT_MALFORMED ": it has no counters or functions");
	profile->format = format->type == PM_STRING ? format->string : pm_str("raw");
	EACH_KEY(key, totals)
	{
		size_t place = 0;
		long double total = 0;
		PM_TRY(read_counter(reader, key, &place, &total));
		struct pm_lnt_event *event = &profile->events.at[place];
		*event = (struct pm_lnt_event){event->name, total, true,
					       key->next->value->type == PM_FLOAT};
	}
	EACH_KEY(key, functions)
	{
		PM_TRY(expect(reader, key->value, PM_STRING, "a function's name"));
		PM_TRY(in_function(key->value->string, read_function(reader, key)));
	}
	return NULL;
}

struct pm_error *pm_lnt_read_v1(struct pm_lnt_profile *profile, struct pm_str file)
{
	struct reader reader = {profile};
	struct pm_buf inflated = {0};
	struct pm_str pickle = {0};
	const struct pm_pickled *top = NULL;
	profile->version = 1;
	struct pm_error *error =
		inflate_all(file, &inflated)
			?: pm_arena_copy(&profile->arena, pm_buf_str(&inflated), &pickle);
	free(inflated.at);
	PM_TRY(error);
	reader.steps_left = 16 * pickle.len + (1 << 20);
	PM_TRY(pm_unpickle(pickle, PM_LNT_MALFORMED, &profile->arena, &top));
	return read_profile(&reader, top);
}
