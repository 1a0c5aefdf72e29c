#include "sample/text_lexer.h"

enum { TOKENS_AHEAD = 256 };

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline void skip_blanks(struct pm_str *rest)
{
	while (rest->len && is_blank(rest->at[0]))
		*rest = pm_str_from(*rest, 1);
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
	    (pm_str_take(rest, '.') && !take_number(rest, limit, &discriminator)))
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

static bool split_heading(struct pm_str *line, struct pm_token *ret)
{
	return take_last_number(line, &ret->head) && take_last_number(line, &ret->count) &&
	       line->len && !pm_is_space(line->at[0]);
}

bool pm_starts_sample_function(struct pm_str line)
{
	if (pm_is_space(line.at[0]) || line.at[0] == '#')
		return false;
	// "4:534" is a line of the first form, and "4:534:0" a function that is known by its MD5.
	uint64_t number;
	line = pm_str_trim_end(line);
	if (!take_place(&line, line.at, &number) || !pm_str_take(&line, ':'))
		return true;
	return line.len && !is_blank(line.at[0]) && !take_count(&line, line.at, &number);
}

bool pm_is_sample_heading(struct pm_str line)
{
	return split_heading(&line, &(struct pm_token){0});
}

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

static inline struct pm_error *push(struct pm_lexer *lexer, struct pm_token token)
{
	token.line = lexer->line.at;
	return PM_PUSH(&lexer->tokens, token);
}

static inline struct pm_error *push_named(struct pm_lexer *lexer, struct pm_token token,
					  struct pm_str name)
{
	return PM_PUSH(&lexer->names, name) ?: push(lexer, token);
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
	bool is_negative = pm_str_take(&field, '-');
	uint64_t place;
	if (!take_place(&field, field.at, &place) || field.len)
		return 0;
	frame->len = len;
	return is_negative ? UINT64_MAX : place;
}

// Leaves the last frame's name in `*text`.
static struct pm_error *lex_callers(struct pm_lexer *lexer, struct pm_str *text)
{
	if (text->len < 3 || text->at[text->len - 1] != ']')
		return fail("Expected '[context]:NUM:NUM'", lexer->line);
	struct pm_str rest = {text->at + 1, text->len - 2};
	for (size_t callers = 0; callers <= PM_MAX_NESTING; callers++) {
		*text = take_frame(&rest);
		struct pm_token frame = {PM_TOKEN_FRAME, .place = take_call_place(text)};
		if (frame.place == UINT64_MAX)
			return fail_offset(lexer->line);
		if (!text->len)
			return fail("Expected a name in each frame", lexer->line);
		if (!rest.len)
			return NULL;
		PM_TRY(push_named(lexer, frame, *text));
	}
	return pm_fail_context_depth();
}

static struct pm_error *lex_heading(struct pm_lexer *lexer)
{
	struct pm_token heading = {PM_TOKEN_HEADING};
	struct pm_str name = lexer->line;
	if (!split_heading(&name, &heading))
		return fail("Expected 'mangled_name:NUM:NUM'", lexer->line);
	if ((name.at[0] == '[') != lexer->has_contexts)
		return fail(lexer->has_contexts
				    ? "Expected a context, as the first function has"
				    : "Expected no context, as the first function has none",
			    lexer->line);
	if (lexer->has_contexts)
		PM_TRY(lex_callers(lexer, &name));
	return push_named(lexer, heading, name);
}

static inline bool is_field(struct pm_str text, const char *name, uint64_t *ret)
{
	return pm_str_starts(text, name) &&
	       pm_parse_decimal(pm_str_trim(pm_str_from(text, strlen(name))), ret);
}

static struct pm_error *lex_metadata(struct pm_lexer *lexer, struct pm_str text, uint32_t depth)
{
	struct pm_token token = {PM_TOKEN_FLAT, depth};
	if (is_field(text, "!CFGChecksum:", &token.count))
		token.type = PM_TOKEN_CHECKSUM;
	else if (is_field(text, "!Attributes:", &token.count) && token.count <= UINT32_MAX)
		token.type = PM_TOKEN_ATTRIBUTES;
	else if (!pm_str_equal(text, pm_str("!Flat")))
		return fail("Expected '!CFGChecksum: NUM', '!Attributes: NUM' or '!Flat'",
			    lexer->line);
	return push(lexer, token);
}

// A name runs up to the first colon that a count follows.
static struct pm_error *lex_targets(struct pm_lexer *lexer, struct pm_str rest)
{
	while (rest.len) {
		skip_blanks(&rest);
		struct pm_str name = rest;
		struct pm_token target = {PM_TOKEN_TARGET};
		do {
			const char *colon = memchr(rest.at, ':', rest.len);
			if (!colon || colon == name.at)
				return fail_in_body(lexer->line);
			name.len = (size_t)(colon - name.at);
			rest = pm_str_from(rest, (size_t)(colon - rest.at) + 1);
		} while (!take_count(&rest, lexer->limit, &target.count));
		PM_TRY(push_named(lexer, target, name));
	}
	return NULL;
}

static inline struct pm_error *lex_samples(struct pm_lexer *lexer, struct pm_str rest,
					   uint32_t depth)
{
	uint64_t place, count;
	if (!take_place(&rest, lexer->limit, &place) || !pm_str_take(&rest, ':'))
		return fail_in_body(lexer->line);
	if (place == UINT64_MAX)
		return fail_offset(lexer->line);
	skip_blanks(&rest);
	if (take_count(&rest, lexer->limit, &count)) {
		PM_TRY(push(lexer,
			    (struct pm_token){PM_TOKEN_SITE, depth, {PM_KEY_LINE | place}, count}));
		return rest.len ? lex_targets(lexer, rest) : NULL;
	}
	if (pm_str_starts(rest, "vtables ")) {
		PM_TRY(push(lexer,
			    (struct pm_token){PM_TOKEN_SITE, depth, {PM_KEY_VTABLES | place}}));
		return lex_targets(lexer, pm_str_from(rest, strlen("vtables ")));
	}
	if (!take_last_number(&rest, &count) || !rest.len)
		return fail_in_body(lexer->line);
	// Within a context, LLVM puts a callee's name in brackets.
	if (lexer->has_contexts && rest.len > 2 && rest.at[0] == '[' && pm_str_ends(rest, "]"))
		rest = (struct pm_str){rest.at + 1, rest.len - 2};
	return push_named(lexer, (struct pm_token){PM_TOKEN_CALLEE, depth, {place}, count}, rest);
}

// The line is not blank.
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

static inline struct pm_error *lex_line(struct pm_lexer *lexer, struct pm_str line)
{
	size_t indent = indentation(line, lexer->limit);
	struct pm_str text = pm_str_from(line, indent);
	if (text.at[0] == '#')
		return NULL;
	if (!indent && pm_starts_sample_function(line))
		return lex_heading(lexer);
	uint32_t depth = (uint32_t)PM_MIN(PM_MAX(indent, 1), UINT32_MAX);
	return text.at[0] == '!' ? lex_metadata(lexer, text, depth)
				 : lex_samples(lexer, text, depth);
}

struct pm_error *pm_lex_sample_text(struct pm_lexer *lexer)
{
	struct pm_lines lines = lexer->lines;
	lexer->tokens.len = lexer->names.len = 0;
	for (struct pm_str line;
	     lexer->tokens.len < TOKENS_AHEAD && pm_lines_next(&lines, &line);) {
		lexer->line = line;
		PM_TRY(lex_line(lexer, line));
	}
	lexer->lines = lines;
	return NULL;
}
