// What precedes the records of a text profile: directives, and temporal traces.
#include "instr/file.h"
#include "instr/instr.h"
#include "instr/text_format.h"
#include "instr/text_lines.h"

#include <strings.h>

struct parser {
	struct pm_instr_file *file;
	struct pm_store *store;
	struct pm_text_lines text;
	PM_VEC(struct pm_str) names;
};

static const struct directive {
	const char *name;
	uint64_t sets, clears;
} directives[] = {
	{":fe", 0, 0},
	{":ir", PM_IR_LEVEL, 0},
	{":csir", PM_IR_LEVEL | PM_CONTEXT_SENSITIVE, 0},
	{":entry_first", PM_ENTRY_FIRST, 0},
	{":not_entry_first", 0, PM_ENTRY_FIRST},
	{":instrument_loop_entries", PM_LOOP_ENTRIES, 0},
	{":single_byte_coverage", PM_BYTE_COVERAGE, 0},
	{":temporal_prof_traces", PM_TEMPORAL, 0},
};

static const struct directive *find_directive(struct pm_str line)
{
	for (size_t i = 0; i < PM_COUNT(directives); i++) {
		if (line.len == strlen(directives[i].name) &&
		    strncasecmp(line.at, directives[i].name, line.len) == 0)
			return &directives[i];
	}
	return NULL;
}

// A directive, or a name and then a number.
static bool probe(struct pm_str head)
{
	struct pm_lines lines = pm_lines_of(head);
	struct pm_str line;
	if (!pm_looks_like_text(head) || !pm_lines_next_entry(&lines, &line))
		return false;
	return find_directive(line) ||
	       (pm_lines_next_entry(&lines, &line) && pm_parse_integer(line, &(uint64_t){0}));
}

const struct pm_format pm_format_instr_text = {"text", &pm_kind_instr, probe};

static struct pm_error *take_trace(struct parser *parser)
{
	struct pm_text_lines *text = &parser->text;
	struct pm_trace trace;
	PM_TRY(pm_text_integer(text, "trace weight", UINT64_MAX, &trace.weight));
	if (!text->line.len)
		return pm_text_fail(text, "trace", "");
	parser->names.len = 0;
	for (struct pm_str rest = text->line; rest.len;) {
		struct pm_str name = pm_str_trim(pm_str_split(&rest, ','));
		if (name.len)
			PM_TRY(PM_PUSH(&parser->names, name));
	}
	pm_text_advance(text);

	trace.length = parser->names.len;
	uint64_t *md5s = PM_ARENA_ARRAY(&parser->file->arena, uint64_t, trace.length);
	if (!md5s)
		return &pm_no_memory;
	pm_simd()->md5(parser->names.at, trace.length, md5s);
	for (size_t i = 0; i < trace.length; i++) {
		if (!pm_store_name(parser->store, md5s[i], parser->names.at[i]))
			return &pm_no_memory;
	}
	trace.name_md5s = md5s;
	return PM_PUSH(&parser->file->traces, trace);
}

static struct pm_error *take_directives(struct parser *parser)
{
	struct pm_instr_file *file = parser->file;
	struct pm_text_lines *text = &parser->text;
	while (pm_str_starts(text->line, ":")) {
		const struct directive *directive = find_directive(text->line);
		if (!directive)
			return pm_fail(PM_MALFORMED,
				       PM_SAY_BAD_HEADER ": unknown directive (line %zu: '%.*s')",
				       text->lines.number, PM_STR_ARG(text->line));
		file->flags = (file->flags | directive->sets) & ~directive->clears;
		pm_text_advance(text);
		if (directive->sets != PM_TEMPORAL)
			continue;
		uint64_t count;
		PM_TRY(pm_text_integer(text, "number of traces", UINT64_MAX, &count));
		PM_TRY(pm_text_integer(text, "trace stream size", UINT64_MAX, &file->traces_seen));
		while (count--)
			PM_TRY(take_trace(parser));
	}
	return NULL;
}

static void read_remarks(struct pm_instr_file *file, struct pm_lines lines)
{
	struct pm_str line;
	while (pm_lines_next(&lines, &line) && (line.at[0] == '#' || line.at[0] == ':')) {
		file->has_old_bitmaps |= pm_str_equal(line, pm_str(PM_TEXT_OLD_BITMAPS));
		file->flags |= pm_str_equal(line, pm_str(PM_TEXT_ENTRY_ONLY)) ? PM_ENTRY_ONLY : 0;
	}
}

// Its size is not known, so it is tried on more and more of the file until something is left over.
static struct pm_error *take_head(struct parser *parser, uint64_t *ret_size)
{
	struct pm_instr_file *file = parser->file;
	struct pm_text_lines *text = &parser->text;
	const struct pm_source *source = file->window.source;
	for (uint64_t size = source->head.len;; size *= 4) {
		struct pm_str bytes;
		pm_instr_file_clear(file, source);
		PM_TRY(pm_window_view(&file->window, 0, PM_MIN(size, source->size), &bytes));
		*text = (struct pm_text_lines){source, 0, pm_lines_of(bytes)};
		read_remarks(file, text->lines);
		pm_text_advance(text);
		struct pm_error *error = take_directives(parser);
		*ret_size = text->line.len ? (uint64_t)(text->line.at - bytes.at) : bytes.len;
		if (text->lines.rest.len || error == &pm_no_memory || size >= source->size)
			return error;
		pm_error_free(error);
	}
}

struct pm_error *pm_read_text_head(struct pm_instr_file *file, struct pm_store *store,
				   uint64_t *ret_size)
{
	struct parser parser = {file, store};
	struct pm_error *error = take_head(&parser, ret_size);
	free(parser.names.at);
	return error;
}
