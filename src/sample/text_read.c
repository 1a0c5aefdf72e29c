// function = (name | "[" context "]") ":" total ":" head, then its lines, indented by depth
// context  = (name ":" place " @ ")* name
// line     = place ": " count (" " name ":" count)*
//          | place ": vtables" (" " name ":" count)*
//          | place ": " name ":" total                 a callee, whose lines follow
//          | "!CFGChecksum: " number | "!Attributes: " number | "!Flat"
// place    = offset ["." discriminator]
//
// Names may hold blanks and colons. In the first form of the format, lines are not indented.
#include "base/lines.h"
#include "base/text_parts.h"
#include "sample/input.h"

struct text_file {
	struct pm_sample_input *input;
	bool has_contexts; // as its first function says
};

struct parser {
	struct pm_sample_input *input;
	struct pm_sample_worker *worker;
	struct pm_builder *builder;
	const char *limit; // bytes up to here may be loaded
	uint64_t place_mask;
	bool has_contexts;
	bool is_in_function;
	size_t metadata_depth; // of the last line, if it was metadata
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline void skip_blanks(struct pm_str *rest)
{
	while (rest->len && is_blank(rest->at[0]))
		*rest = pm_str_from(*rest, 1);
}

static inline bool take_char(struct pm_str *rest, char c)
{
	bool found = rest->len && rest->at[0] == c;
	*rest = pm_str_from(*rest, found);
	return found;
}

static bool take_digits(struct pm_str *rest, uint64_t *ret)
{
	size_t len = 0;
	while (len < rest->len && (uint8_t)(rest->at[len] - '0') <= 9)
		len++;
	if (!pm_parse_decimal((struct pm_str){rest->at, len}, ret))
		return false;
	*rest = pm_str_from(*rest, len);
	return true;
}

// Up to seven digits are found and converted in one word, with no branch on their number. No digit
// follows `rest`, which ends where a line does.
static inline bool take_number(struct pm_str *rest, const char *limit, uint64_t *ret)
{
	const uint64_t ones = 0x0101010101010101;
	if (limit - rest->at < 8)
		return take_digits(rest, ret);
	uint64_t word = pm_load64(rest->at, PM_LITTLE) ^ '0' * ones;
	uint64_t others = (word | (word + 0x76 * ones)) & 0x80 * ones;
	if (!others)
		return take_digits(rest, ret);
	unsigned len = (unsigned)__builtin_ctzll(others) / 8;
	if (!len)
		return false;
	word <<= 64 - 8 * len;
	word = (word * 2561 >> 8) & 0x00ff00ff00ff00ff;
	word = (word * 6553601 >> 16) & 0x0000ffff0000ffff;
	*ret = word * 42949672960001 >> 32;
	*rest = pm_str_from(*rest, len);
	return true;
}

// A number that ends a word.
static inline bool take_count(struct pm_str *rest, const char *limit, uint64_t *ret)
{
	struct pm_str after = *rest;
	if (!take_number(&after, limit, ret) || (after.len && !is_blank(after.at[0])))
		return false;
	*rest = after;
	return true;
}

// An offset that is too large gives UINT64_MAX.
static inline bool take_place(struct pm_str *rest, const char *limit, uint64_t *ret)
{
	uint64_t offset, discriminator = 0;
	if (!take_number(rest, limit, &offset) ||
	    (take_char(rest, '.') && !take_number(rest, limit, &discriminator)))
		return false;
	*ret = offset > PM_MAX_LINE_OFFSET ? UINT64_MAX : pm_place(offset, discriminator);
	return discriminator <= UINT32_MAX;
}

// Takes ":" and what follows it off the end.
static bool take_last_field(struct pm_str *rest, struct pm_str *ret)
{
	size_t len = rest->len;
	while (len && rest->at[len - 1] != ':')
		len--;
	if (!len)
		return false;
	*ret = pm_str_from(*rest, len);
	rest->len = len - 1;
	return true;
}

static bool take_last_number(struct pm_str *rest, uint64_t *ret)
{
	struct pm_str field;
	return take_last_field(rest, &field) && pm_parse_decimal(field, ret);
}

static bool split_heading(struct pm_str *line, struct pm_body *ret)
{
	return take_last_number(line, &ret->head) && take_last_number(line, &ret->total) &&
	       line->len && !pm_is_space(line->at[0]);
}

static bool starts_function(struct pm_str line)
{
	if (pm_is_space(line.at[0]) || line.at[0] == '#' || line.at[0] == '!')
		return false;
	// "4:534" is a line of the first form, and "4:534:0" a function that is known by its MD5.
	uint64_t number;
	line = pm_str_trim_end(line);
	if (!take_place(&line, line.at, &number) || !take_char(&line, ':'))
		return true;
	return line.len && !is_blank(line.at[0]) && !take_count(&line, line.at, &number);
}

static bool probe(struct pm_str head)
{
	struct pm_lines lines = pm_lines_of(head);
	struct pm_str line;
	return pm_looks_like_text(head) && pm_lines_next_entry(&lines, &line) &&
	       split_heading(&line, &(struct pm_body){0});
}

const struct pm_format pm_format_sample_text = {"sample-text", &pm_kind_sample, probe};

static struct pm_error *fail(const char *problem, struct pm_str line)
{
	return pm_fail(PM_MALFORMED, PM_SAMPLE_MALFORMED ": %s, found '%.*s'", problem,
		       PM_STR_ARG(line));
}

static struct pm_error *fail_in_body(struct pm_str line)
{
	return fail("Expected 'NUM[.NUM]: NUM[ mangled_name:NUM]*'", line);
}

static struct pm_error *fail_offset(struct pm_str line)
{
	return pm_fail(PM_MALFORMED, PM_SAMPLE_BAD_LINE ": it is over %d in '%.*s'",
		       PM_MAX_LINE_OFFSET, PM_STR_ARG(line));
}

static struct pm_str take_frame(struct pm_str *rest)
{
	struct pm_str frame = *rest;
	for (const char *at = rest->at, *end = at + rest->len;
	     (at = memchr(at, '@', (size_t)(end - at))); at++) {
		if (at > rest->at && at[-1] == ' ' && end - at > 2 && at[1] == ' ') {
			frame.len = (size_t)(at - 1 - rest->at);
			*rest = pm_str_from(*rest, frame.len + 3);
			return frame;
		}
	}
	rest->len = 0;
	return frame;
}

// Takes ":place" off the end of a frame, if it has one.
static uint64_t take_call_place(struct pm_str *frame)
{
	const char *colon = memrchr(frame->at, ':', frame->len);
	if (!colon)
		return 0;
	size_t len = (size_t)(colon - frame->at);
	struct pm_str field = pm_str_from(*frame, len + 1);
	bool is_negative = take_char(&field, '-');
	uint64_t place;
	if (!take_place(&field, field.at, &place) || field.len)
		return 0;
	frame->len = len;
	return is_negative ? UINT64_MAX : place;
}

static struct pm_error *parse_context(struct parser *parser, struct pm_str text, struct pm_str line)
{
	struct pm_sample_worker *worker = parser->worker;
	if (text.len < 3 || text.at[text.len - 1] != ']')
		return fail("Expected '[context]:NUM:NUM'", line);
	for (struct pm_str rest = {text.at + 1, text.len - 2}; rest.len;) {
		if (worker->frames.len > PM_MAX_NESTING)
			return pm_fail_context_depth();
		struct pm_str name = take_frame(&rest);
		uint64_t place = take_call_place(&name);
		if (place == UINT64_MAX)
			return fail_offset(line);
		if (!name.len)
			return fail("Expected a name in each frame", line);
		struct pm_frame frame = {.place = rest.len ? place : 0};
		PM_TRY(pm_sample_name(parser->input->profile, name, &frame.name));
		PM_TRY(PM_PUSH(&worker->frames, frame));
	}
	return NULL;
}

static struct pm_error *end_function(struct parser *parser)
{
	if (!parser->is_in_function)
		return NULL;
	struct pm_bodies bodies;
	PM_TRY(pm_build_finish(parser->builder, &bodies));
	struct pm_context context = {parser->worker->frames.at, parser->worker->frames.len};
	return pm_sample_emit(parser->input, context, bodies);
}

static struct pm_error *parse_heading(struct parser *parser, struct pm_str line)
{
	struct pm_sample_worker *worker = parser->worker;
	struct pm_body header = {.first = parser->input->number};
	struct pm_str name = line;
	if (!split_heading(&name, &header))
		return fail("Expected 'mangled_name:NUM:NUM'", line);
	if ((name.at[0] == '[') != parser->has_contexts)
		return fail(parser->has_contexts
				    ? "Expected a context, as the first function has"
				    : "Expected no context, as the first function has none",
			    line);
	PM_TRY(end_function(parser));
	worker->frames.len = 0;
	if (parser->has_contexts) {
		PM_TRY(parse_context(parser, name, line));
		header.name = worker->frames.at[worker->frames.len - 1].name;
	} else {
		PM_TRY(pm_sample_name(parser->input->profile, name, &header.name));
	}
	parser->is_in_function = true;
	parser->metadata_depth = 0;
	PM_TRY(pm_build_start(parser->builder));
	return pm_build_open(parser->builder, &header);
}

static bool is_field(struct pm_str text, const char *name, uint64_t *ret)
{
	return pm_str_starts(text, name) &&
	       pm_parse_decimal(pm_str_trim(pm_str_from(text, strlen(name))), ret);
}

static struct pm_error *parse_metadata(struct parser *parser, struct pm_str text,
				       struct pm_str line)
{
	struct pm_body *body = pm_build_current(parser->builder);
	uint64_t value;
	if (is_field(text, "!CFGChecksum:", &value)) {
		body->checksum = value;
		pm_sample_note_traits(parser->input, value ? PM_HAS_PROBES : 0);
	} else if (is_field(text, "!Attributes:", &value) && value <= UINT32_MAX) {
		body->attributes = (uint32_t)value;
		pm_sample_note_traits(parser->input,
				      value & PM_SHOULD_BE_INLINED ? PM_IS_PREINLINED : 0);
	} else if (!pm_str_equal(text, pm_str("!Flat"))) {
		return fail("Expected '!CFGChecksum: NUM', '!Attributes: NUM' or '!Flat'", line);
	}
	return NULL;
}

// A name runs up to the first colon that a count follows.
static inline struct pm_error *parse_targets(struct parser *parser, struct pm_str rest,
					     struct pm_str line)
{
	while (rest.len) {
		skip_blanks(&rest);
		struct pm_str text = rest;
		uint64_t count;
		do {
			const char *colon = memchr(rest.at, ':', rest.len);
			if (!colon || colon == text.at)
				return fail_in_body(line);
			text.len = (size_t)(colon - text.at);
			rest = pm_str_from(rest, (size_t)(colon - rest.at) + 1);
		} while (!take_count(&rest, parser->limit, &count));
		struct pm_name *name;
		PM_TRY(pm_sample_name(parser->input->profile, text, &name));
		PM_TRY(pm_build_target(parser->builder, name, count));
	}
	return NULL;
}

static inline struct pm_error *parse_samples(struct parser *parser, struct pm_str rest,
					     struct pm_str line)
{
	uint64_t place, count;
	if (!take_place(&rest, parser->limit, &place) || !take_char(&rest, ':'))
		return fail_in_body(line);
	if (place == UINT64_MAX)
		return fail_offset(line);
	place &= parser->place_mask;
	skip_blanks(&rest);
	if (take_count(&rest, parser->limit, &count)) {
		PM_TRY(pm_build_site(parser->builder, PM_KEY_LINE | place, count));
		return parse_targets(parser, rest, line);
	}
	if (pm_str_starts(rest, "vtables ")) {
		PM_TRY(pm_build_site(parser->builder, PM_KEY_VTABLES | place, 0));
		return parse_targets(parser, pm_str_from(rest, strlen("vtables ")), line);
	}
	struct pm_body callee = {.place = place, .first = parser->input->number};
	if (!take_last_number(&rest, &callee.total) || !rest.len)
		return fail_in_body(line);
	PM_TRY(pm_sample_name(parser->input->profile, rest, &callee.name));
	parser->metadata_depth = 0;
	return pm_build_open(parser->builder, &callee);
}

static inline size_t indentation(struct pm_str line, const char *limit)
{
	size_t depth = 0;
	for (; limit - (line.at + depth) >= 8; depth += 8) {
		uint64_t others = pm_load64(line.at + depth, PM_LITTLE) ^ 0x2020202020202020;
		if (others)
			return depth + (size_t)__builtin_ctzll(others) / 8;
	}
	while (line.at[depth] == ' ')
		depth++;
	return depth;
}

// The line is not blank.
static inline struct pm_error *parse_line(struct parser *parser, struct pm_str line)
{
	size_t depth = indentation(line, parser->limit);
	struct pm_str text = pm_str_from(line, depth);
	if (text.at[0] == '#')
		return NULL;
	if (!parser->is_in_function || (!depth && starts_function(line)))
		return parse_heading(parser, line);
	depth = PM_MAX(depth, 1);
	while (pm_build_depth(parser->builder) > depth)
		PM_TRY(pm_build_close(parser->builder));
	if (text.at[0] == '!') {
		parser->metadata_depth = depth;
		return parse_metadata(parser, text, line);
	}
	if (depth == parser->metadata_depth)
		return fail("Expected no samples after metadata", line);
	return parse_samples(parser, text, line);
}

static struct pm_error *fail_at(const struct pm_sample_input *input,
				const struct pm_text_part *part, const char *at,
				struct pm_error *error)
{
	uint64_t offset = part->offset + (uint64_t)(at - part->text.at);
	return pm_sample_error_at("line", pm_line_number_at(input->source, offset), error);
}

static struct pm_error *read_part(void *context, size_t number)
{
	const struct text_file *file = context;
	struct pm_sample_input *input = file->input;
	struct pm_sample_worker *worker = pm_sample_worker(input->profile);
	struct pm_text_part part;
	pm_window_open(&worker->window, input->source);
	PM_TRY(pm_read_text_part(&worker->window, number, starts_function, &part));
	const char *nul = memchr(part.text.at, '\0', part.text.len);
	if (nul)
		return fail_at(input, &part, nul,
			       pm_fail(PM_MALFORMED, PM_SAMPLE_MALFORMED ": it has a NUL byte"));

	struct parser parser = {.input = input,
				.worker = worker,
				.builder = &worker->builder,
				.limit = part.text.at + part.text.len,
				.place_mask = pm_sample_place_mask(input),
				.has_contexts = file->has_contexts};
	struct pm_lines lines = {part.text};
	for (struct pm_str line; pm_lines_next(&lines, &line);) {
		struct pm_error *error = parse_line(&parser, line);
		if (error)
			return fail_at(input, &part, line.at, error);
	}
	return end_function(&parser);
}

// The first function may follow any amount of comment.
static struct pm_error *read_first_heading(struct text_file *file)
{
	const struct pm_source *source = file->input->source;
	struct pm_window *window = &pm_sample_worker(file->input->profile)->table_window;
	pm_window_open(window, source);
	for (size_t i = 0; i < pm_text_part_count(source); i++) {
		struct pm_text_part part;
		PM_TRY(pm_read_text_part(window, i, NULL, &part));
		struct pm_lines lines = {part.text};
		struct pm_str line;
		if (!pm_lines_next_entry(&lines, &line))
			continue;
		file->has_contexts = line.at[0] == '[';
		struct pm_str name = line;
		if (split_heading(&name, &(struct pm_body){0}))
			break;
		return pm_error_in(PM_SAMPLE_UNRECOGNIZED,
				   fail_at(file->input, &part, line.at,
					   pm_fail(PM_UNRECOGNIZED,
						   "Expected 'mangled_name:NUM:NUM', found '%.*s'",
						   PM_STR_ARG(line))));
	}
	return NULL;
}

struct pm_error *pm_read_sample_text(struct pm_sample_input *input)
{
	struct text_file file = {input};
	PM_TRY(read_first_heading(&file));
	return pm_parallel(input->profile->pool, pm_text_part_count(input->source), read_part,
			   &file);
}
