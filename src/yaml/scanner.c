// Events from YAML as LLVM lays it out:
//
//     line  = INDENT ["- "] WORD ":" [value]         without one, the next lines are indented more
//           | INDENT "- " value | INDENT "#" TEXT
//     value = words | 'text' | flow                  only a flow may go on over several lines
//     flow  = "[" (WORD | flow), ... "]" | "{" WORD ": " (WORD | flow), ... "}"
//
// It is faster than libyaml because it neither decodes, copies nor allocates a scalar. Whatever it
// accepts must mean the same to libyaml.
#include "base/lines.h"
#include "base/text_parts.h"
#include "yaml/events.h"

enum { MAX_DEPTH = 16, EVENTS_PER_REFILL = 256 };

struct scanner {
	struct pm_yaml_stream stream;
	struct pm_window *window;
	size_t next_part;
	struct pm_str rest; // of this part
	PM_VEC(struct pm_yaml_event) events;

	enum { BEFORE, WITHIN, AFTER } document;
	enum { WANTS_LINE, WANTS_BLOCK, WANTS_KEY, WANTS_VALUE, WANTS_COMMA } state;
	size_t depth, block_depth; // the levels beyond `block_depth` are flows
	struct level {
		enum pm_yaml_type type;
		size_t indent;
	} levels[MAX_DEPTH];
};

// There is room for all the events that a line can have.
static inline void emit_mark(struct scanner *scanner, enum pm_yaml_type type)
{
	scanner->events.at[scanner->events.len++] = (struct pm_yaml_event){type, {"", 0}};
}

static inline void emit_scalar(struct scanner *scanner, const char *text, const char *end)
{
	scanner->events.at[scanner->events.len++] =
		(struct pm_yaml_event){PM_YAML_SCALAR, {text, (size_t)(end - text)}};
}

static inline bool open_level(struct scanner *scanner, enum pm_yaml_type type, size_t indent)
{
	if (scanner->depth == MAX_DEPTH)
		return false;
	scanner->levels[scanner->depth++] = (struct level){type, indent};
	emit_mark(scanner, type);
	return true;
}

static inline void close_level(struct scanner *scanner)
{
	scanner->depth--;
	emit_mark(scanner, PM_YAML_CLOSE);
}

static inline const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && *at == ' ')
		at++;
	return at;
}

// clang-format off
__extension__ static const bool in_word[256] = {
	['0' ... '9'] = true, ['A' ... 'Z'] = true, ['a' ... 'z'] = true,
	['_'] = true, ['.'] = true, ['/'] = true, ['$'] = true, ['-'] = true,
};
// clang-format on

// Returns `at` if there is none.
static inline const char *skip_word(const char *at, const char *end)
{
	if (at < end && *at != '-') {
		while (at < end && in_word[(uint8_t)*at])
			at++;
	}
	return at;
}

// These return where the text goes on, or NULL to give up.

static inline const char *scan_key(struct scanner *scanner, const char *at, const char *end)
{
	const char *colon = skip_word(at, end);
	if (colon == at || colon == end || *colon != ':' || (colon + 1 < end && colon[1] != ' '))
		return NULL;
	emit_scalar(scanner, at, colon);
	return colon + 1;
}

static inline const char *scan_flow_token(struct scanner *scanner, const char *at, const char *end)
{
	bool in_map = scanner->levels[scanner->depth - 1].type == PM_YAML_MAP;
	bool in_flow = scanner->depth > scanner->block_depth;
	if (in_flow && *at == (in_map ? '}' : ']') && !(in_map && scanner->state == WANTS_VALUE)) {
		close_level(scanner);
		scanner->state = scanner->depth > scanner->block_depth ? WANTS_COMMA : WANTS_LINE;
		return at + 1;
	}
	if (scanner->state == WANTS_COMMA) {
		scanner->state = in_map ? WANTS_KEY : WANTS_VALUE;
		return *at == ',' ? at + 1 : NULL;
	}
	if (scanner->state == WANTS_KEY) {
		scanner->state = WANTS_VALUE;
		return scan_key(scanner, at, end);
	}
	if (*at == '[' || *at == '{') {
		scanner->state = *at == '{' ? WANTS_KEY : WANTS_VALUE;
		return open_level(scanner, *at == '{' ? PM_YAML_MAP : PM_YAML_LIST, 0) ? at + 1
										       : NULL;
	}
	const char *word_end = skip_word(at, end);
	emit_scalar(scanner, at, word_end);
	scanner->state = WANTS_COMMA;
	return word_end > at ? word_end : NULL;
}

static bool scan_flow(struct scanner *scanner, const char *at, const char *end)
{
	while (at && at < end && scanner->state != WANTS_LINE)
		at = scan_flow_token(scanner, skip_blanks(at, end), end);
	return at == end;
}

static inline bool scan_value(struct scanner *scanner, const char *start, const char *end)
{
	if (*start == '[' || *start == '{') {
		scanner->state = WANTS_VALUE;
		return scan_flow(scanner, start, end);
	}
	const char *at = start + 1;
	if (*start == '\'') {
		while (at < end && *at >= ' ' && *at <= '~' && *at != '\'')
			at++;
		emit_scalar(scanner, start + 1, at);
		return at + 1 == end && *at == '\'';
	}
	for (at = skip_word(start, end); at > start && at < end && (*at == ' ' || *at == ',');)
		at = skip_word(at + 1, end);
	emit_scalar(scanner, start, end);
	return at == end;
}

// Opens and closes levels, so that the innermost is that of a line with this indentation.
static inline bool enter_level(struct scanner *scanner, size_t indent, bool is_item)
{
	enum pm_yaml_type type = is_item ? PM_YAML_LIST : PM_YAML_MAP;
	if (scanner->state == WANTS_BLOCK) {
		if ((scanner->depth && indent <= scanner->levels[scanner->depth - 1].indent) ||
		    !open_level(scanner, type, indent))
			return false;
	}
	while (scanner->depth > 1 && scanner->levels[scanner->depth - 1].indent > indent)
		close_level(scanner);
	const struct level *level = &scanner->levels[scanner->depth - 1];
	return level->indent == indent && level->type == type;
}

static bool is_printable(const char *at, const char *end)
{
	while (at < end && *at >= ' ' && *at <= '~')
		at++;
	return at == end;
}

// The line is not empty, and does not end in a blank.
static inline bool scan_line(struct scanner *scanner, struct pm_str line)
{
	const char *end = line.at + line.len, *at = skip_blanks(line.at, end);
	if (*at == '#')
		return is_printable(at, end);
	if (!scanner->depth && scanner->document != AFTER && pm_str_equal(line, pm_str("---"))) {
		scanner->document = WITHIN;
		return true;
	}
	if (scanner->document != WITHIN)
		return false;
	if (scanner->depth > scanner->block_depth)
		return at > line.at && scan_flow(scanner, at, end);
	if (at == line.at && pm_str_starts(line, "...")) {
		scanner->document = AFTER;
		return line.len == 3;
	}
	bool is_item = end - at > 2 && at[0] == '-' && at[1] == ' ';
	bool has_key = !is_item || (at[2] != '{' && memchr(at, ':', (size_t)(end - at)));
	size_t indent = (size_t)(at - line.at);
	if (!enter_level(scanner, indent, is_item) ||
	    (is_item && has_key && !open_level(scanner, PM_YAML_MAP, indent + 2)))
		return false;
	scanner->block_depth = scanner->depth;
	if (!has_key) {
		scanner->state = WANTS_LINE;
		return scan_value(scanner, at + 2, end);
	}
	at = scan_key(scanner, is_item ? at + 2 : at, end);
	scanner->state = at == end ? WANTS_BLOCK : WANTS_LINE;
	return at && (at == end || scan_value(scanner, skip_blanks(at, end), end));
}

static struct pm_error *give_up(void)
{
	return pm_fail(PM_UNSUPPORTED, "it is not laid out as LLVM does it");
}

static struct pm_error *scan_end(struct scanner *scanner)
{
	if (scanner->state != WANTS_LINE)
		return give_up();
	PM_TRY(PM_RESERVE(&scanner->events, MAX_DEPTH + 1));
	while (scanner->depth)
		close_level(scanner);
	emit_mark(scanner, PM_YAML_END);
	return NULL;
}

static struct pm_error *scan_lines(struct scanner *scanner)
{
	while (scanner->rest.len && scanner->events.len < EVENTS_PER_REFILL) {
		struct pm_str line = pm_str_split(&scanner->rest, '\n');
		line.len -= line.len && line.at[line.len - 1] == '\r';
		while (line.len && line.at[line.len - 1] == ' ')
			line.len--;
		PM_TRY(PM_RESERVE(&scanner->events, line.len + MAX_DEPTH));
		if (line.len && !scan_line(scanner, line))
			return give_up();
	}
	return NULL;
}

static struct pm_error *refill(struct pm_yaml_stream *stream)
{
	struct scanner *scanner = (struct scanner *)stream;
	for (scanner->events.len = 0; !scanner->events.len;) {
		if (scanner->rest.len) {
			PM_TRY(scan_lines(scanner));
		} else if (scanner->next_part < pm_text_part_count(scanner->window->source)) {
			struct pm_text_part part;
			PM_TRY(pm_read_text_part(scanner->window, scanner->next_part++, NULL,
						 &part));
			scanner->rest = part.text;
		} else {
			PM_TRY(scan_end(scanner));
		}
	}
	stream->next = scanner->events.at;
	stream->end = scanner->events.at + scanner->events.len;
	return NULL;
}

static void destroy(struct pm_yaml_stream *stream)
{
	struct scanner *scanner = (struct scanner *)stream;
	free(scanner->events.at);
	free(scanner);
}

struct pm_error *pm_open_yaml_scanner(struct pm_window *window, struct pm_yaml_stream **ret)
{
	struct scanner *scanner = malloc(sizeof(*scanner));
	if (!scanner)
		return &pm_no_memory;
	*scanner = (struct scanner){.stream = {.refill = refill, .destroy = destroy},
				    .window = window,
				    .state = WANTS_BLOCK};
	*ret = &scanner->stream;
	return NULL;
}
