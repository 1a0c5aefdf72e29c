#include "base/lines.h"
#include "base/sort.h"
#include "instr/file.h"
#include "instr/instr.h"
#include "instr/text_format.h"

#include <strings.h>

struct target {
	struct pm_str name;
	size_t index; // in `values`
	bool is_vtable;
};

struct parser {
	struct pm_instr_file *file;
	struct pm_store *store;
	struct pm_lines lines;
	struct pm_str line; // the next one to use; empty at the end of the file
	PM_VEC(struct pm_value) values;
	PM_VEC(struct pm_str) texts;
	PM_VEC(uint64_t) md5s;
	PM_VEC(struct pm_keyed) sizes;
	// Targets by name. Their MD5s are worked out together, at the end.
	PM_VEC(struct target) targets;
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

static inline void advance(struct parser *parser)
{
	if (!pm_lines_next_entry(&parser->lines, &parser->line))
		parser->line = (struct pm_str){"", 0};
}

// The current line is not what `what` should be.
static struct pm_error *fail(const struct parser *parser, const char *what, const char *problem)
{
	if (!parser->line.len)
		return pm_fail(PM_TRUNCATED,
			       PM_SAY_TRUNCATED
			       ": the file is cut short after line %zu: a %s is missing",
			       parser->lines.number, what);
	return pm_fail(PM_MALFORMED, PM_SAY_MALFORMED ": %s %s (line %zu: '%.*s')", what, problem,
		       parser->lines.number, PM_STR_ARG(parser->line));
}

static inline struct pm_error *take_decimal(struct parser *parser, const char *what, uint64_t least,
					    uint64_t most, uint64_t *ret)
{
	*ret = 0;
	if (!pm_parse_decimal(parser->line, ret))
		return fail(parser, what, "is not a valid integer");
	if (*ret < least || *ret > most)
		return fail(parser, what, *ret ? "is invalid" : "is zero");
	advance(parser);
	return NULL;
}

static struct pm_error *take_integer(struct parser *parser, const char *what, uint64_t most,
				     uint64_t *ret)
{
	*ret = 0;
	if (!pm_parse_integer(parser->line, ret) || *ret > most)
		return fail(parser, what, "is not a valid integer");
	advance(parser);
	return NULL;
}

// Room for `count` things that take a line each. If fewer lines are left, reading them fails first.
static void *allocate_lines(struct parser *parser, uint64_t count, size_t width)
{
	size_t most = parser->lines.rest.len / 2 + 3;
	return pm_arena_alloc(&parser->file->arena, PM_MIN(count, most) * width);
}

static struct pm_error *take_trace(struct parser *parser)
{
	struct pm_trace trace;
	PM_TRY(take_integer(parser, "trace weight", UINT64_MAX, &trace.weight));
	if (!parser->line.len)
		return fail(parser, "trace", "");
	parser->texts.len = 0;
	for (struct pm_str rest = parser->line; rest.len;) {
		struct pm_str name = pm_str_trim(pm_str_split(&rest, ','));
		if (name.len)
			PM_TRY(PM_PUSH(&parser->texts, name));
	}
	advance(parser);

	trace.length = parser->texts.len;
	uint64_t *md5s = PM_ARENA_ARRAY(&parser->file->arena, uint64_t, trace.length);
	if (!md5s)
		return &pm_no_memory;
	pm_simd()->md5(parser->texts.at, trace.length, md5s);
	for (size_t i = 0; i < trace.length; i++) {
		if (!pm_store_name(parser->store, md5s[i], parser->texts.at[i]))
			return &pm_no_memory;
	}
	trace.name_md5s = md5s;
	return PM_PUSH(&parser->file->traces, trace);
}

static struct pm_error *take_directives(struct parser *parser)
{
	struct pm_instr_file *file = parser->file;
	while (pm_str_starts(parser->line, ":")) {
		const struct directive *directive = find_directive(parser->line);
		if (!directive)
			return pm_fail(PM_MALFORMED,
				       PM_SAY_BAD_HEADER ": unknown directive (line %zu: '%.*s')",
				       parser->lines.number, PM_STR_ARG(parser->line));
		file->flags = (file->flags | directive->sets) & ~directive->clears;
		advance(parser);
		if (directive->sets != PM_TEMPORAL)
			continue;
		uint64_t count;
		PM_TRY(take_integer(parser, "number of traces", UINT64_MAX, &count));
		PM_TRY(take_integer(parser, "trace stream size", UINT64_MAX, &file->traces_seen));
		while (count--)
			PM_TRY(take_trace(parser));
	}
	return NULL;
}

static struct pm_error *take_counters(struct parser *parser, struct pm_record *record)
{
	uint64_t count;
	PM_TRY(take_decimal(parser, "number of counters", 1, UINT32_MAX, &count));
	uint64_t *counts = allocate_lines(parser, count, sizeof(*counts));
	if (!counts)
		return &pm_no_memory;
	for (size_t i = 0; i < count; i++)
		PM_TRY(take_decimal(parser, "count", 0, UINT64_MAX, &counts[i]));
	record->counts = counts;
	record->shape.counters = (uint32_t)count;
	record->shape.is_marker = counts[0] > PM_MAX_COUNT;
	return NULL;
}

static struct pm_error *take_bitmap(struct parser *parser, struct pm_record *record)
{
	uint64_t count;
	if (!pm_starts_text_bitmap(parser->line))
		return NULL;
	if (!pm_parse_integer(pm_str_trim(pm_str_from(parser->line, 1)), &count) ||
	    count > UINT32_MAX)
		return fail(parser, "number of bitmap bytes", "is not a valid integer");
	advance(parser);
	uint8_t *bitmap = allocate_lines(parser, count, 1);
	if (!bitmap)
		return &pm_no_memory;
	for (size_t i = 0; i < count; i++) {
		uint64_t byte;
		PM_TRY(take_integer(parser, "bitmap byte", UINT8_MAX, &byte));
		bitmap[i] = (uint8_t)byte;
	}
	record->bitmap = bitmap;
	record->shape.bitmap_bytes = (uint32_t)count;
	return NULL;
}

static struct pm_error *take_value(struct parser *parser, enum pm_value_kind kind, uint32_t site)
{
	struct pm_str line = parser->line;
	const char *colon = memrchr(line.at, ':', line.len);
	struct pm_str what = pm_str_trim_end((struct pm_str){line.at, colon ? colon - line.at : 0});
	struct pm_value value = {.site = site};
	if (!what.len ||
	    !pm_parse_decimal(pm_str_trim(pm_str_from(line, (size_t)(colon - line.at) + 1)),
			      &value.count) ||
	    (kind == PM_MEMOP_SIZE && !pm_parse_decimal(what, &value.value)))
		return fail(parser, "value", "is not of the form VALUE:COUNT");
	if (kind != PM_MEMOP_SIZE && !pm_str_equal(what, pm_str(PM_TEXT_UNKNOWN_TARGET)))
		PM_TRY(PM_PUSH(&parser->targets,
			       (struct target){what, parser->values.len, kind == PM_VTABLE}));
	advance(parser);
	return PM_PUSH(&parser->values, value);
}

static int compare_sites(const void *left, const void *right)
{
	const struct pm_value *a = left, *b = right;
	return a->site != b->site ? PM_COMPARE(a->site, b->site) : PM_COMPARE(a->rank, b->rank);
}

// Kinds may come in any order, so a site cannot be numbered until its record has been read. Until
// then it holds its kind over its number within the kind.
enum { KIND_SHIFT = 16 };

static void number_sites(struct pm_value *values, size_t count, const uint16_t *sites)
{
	bool sorted = true;
	for (size_t i = 0; i < count; i++) {
		int kind = (int)(values[i].site >> KIND_SHIFT);
		values[i].site = pm_first_site(sites, kind) + (uint16_t)values[i].site;
		values[i].rank = (uint32_t)i;
		sorted &= !i || values[i - 1].site <= values[i].site;
	}
	if (!sorted)
		qsort(values, count, sizeof(*values), compare_sites);
}

// No runtime writes a size twice at a site, so that is a slip of a person or a script.
static struct pm_error *take_site(struct parser *parser, struct pm_str function,
				  enum pm_value_kind kind, uint32_t site)
{
	uint64_t count;
	PM_TRY(take_decimal(parser, "number of values", 0, UINT32_MAX, &count));
	for (size_t i = 0; i < count; i++)
		PM_TRY(take_value(parser, kind, (uint32_t)kind << KIND_SHIFT | site));
	if (kind != PM_MEMOP_SIZE || count < 2 || parser->file->repeats_size.len)
		return NULL;
	PM_TRY(PM_RESIZE(&parser->sizes, count));
	struct pm_keyed *sizes = parser->sizes.at;
	for (size_t i = 0; i < count; i++)
		sizes[i] = (struct pm_keyed){parser->values.at[parser->values.len - 1 - i].value};
	PM_TRY(pm_sort_keys(sizes, count));
	for (size_t i = 1; i < count; i++) {
		if (sizes[i - 1].key == sizes[i].key)
			parser->file->repeats_size = function;
	}
	return NULL;
}

static struct pm_error *take_values(struct parser *parser, struct pm_record *record)
{
	uint64_t kinds, kind, sites;
	if (!pm_parse_decimal(parser->line, &kinds))
		return NULL; // the next name
	PM_TRY(take_decimal(parser, "number of value kinds", 1, PM_VALUE_KINDS, &kinds));
	size_t first = parser->values.len;
	while (kinds--) {
		if (pm_parse_decimal(parser->line, &kind) && kind < PM_VALUE_KINDS &&
		    record->shape.sites[kind])
			return fail(parser, "value kind", "occurs twice");
		PM_TRY(take_decimal(parser, "value kind", 0, PM_VALUE_KINDS - 1, &kind));
		PM_TRY(take_decimal(parser, "number of value sites", 0, PM_MAX_SITES, &sites));
		record->shape.sites[kind] = (uint16_t)sites;
		for (uint32_t site = 0; site < sites; site++)
			PM_TRY(take_site(parser, record->name, kind, site));
	}
	record->value_count = parser->values.len - first;
	return NULL;
}

static struct pm_error *take_record(struct parser *parser)
{
	struct pm_record record = {.name = parser->line};
	advance(parser);
	PM_TRY(take_integer(parser, "function hash", UINT64_MAX, &record.hash));
	PM_TRY(take_counters(parser, &record));
	PM_TRY(take_bitmap(parser, &record));
	PM_TRY(take_values(parser, &record));
	return PM_PUSH(&parser->file->records, record);
}

static struct pm_error *name_targets(struct parser *parser)
{
	PM_TRY(PM_RESIZE(&parser->texts, parser->targets.len));
	PM_TRY(PM_RESIZE(&parser->md5s, parser->targets.len));
	for (size_t i = 0; i < parser->targets.len; i++)
		parser->texts.at[i] = parser->targets.at[i].name;
	pm_simd()->md5(parser->texts.at, parser->texts.len, parser->md5s.at);
	for (size_t i = 0; i < parser->targets.len; i++) {
		const struct target *target = &parser->targets.at[i];
		struct pm_name *name =
			pm_store_name(parser->store, parser->md5s.at[i], target->name);
		if (!name || (target->is_vtable && PM_PUSH(&parser->file->vtable_names, name)))
			return &pm_no_memory;
		parser->values.at[target->index].value = name->hash;
	}
	return NULL;
}

static struct pm_error *hand_out_values(struct parser *parser)
{
	struct pm_instr_file *file = parser->file;
	if (!parser->values.len)
		return NULL;
	struct pm_value *values = PM_ARENA_ARRAY(&file->arena, struct pm_value, parser->values.len);
	if (!values)
		return &pm_no_memory;
	memcpy(values, parser->values.at, parser->values.len * sizeof(*values));
	PM_EACH(record, &file->records) {
		number_sites(values, record->value_count, record->shape.sites);
		record->values = values;
		values += record->value_count;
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

static struct pm_error *parse(struct parser *parser)
{
	read_remarks(parser->file, parser->lines);
	advance(parser);
	PM_TRY(take_directives(parser));
	while (parser->line.len)
		PM_TRY(take_record(parser));
	PM_TRY(name_targets(parser));
	return hand_out_values(parser);
}

struct pm_error *pm_instr_text_open(struct pm_instr_file *file, struct pm_store *store)
{
	// Nothing marks where a record starts, so the text is read whole, by one thread.
	const struct pm_source *source = file->window.source;
	struct pm_str text = {pm_arena_alloc(&file->arena, source->size), source->size};
	if (!text.at)
		return &pm_no_memory;
	PM_TRY(pm_source_read(source, 0, text.len, (char *)text.at));
	struct parser parser = {.file = file, .store = store, .lines = pm_lines_of(text)};
	struct pm_error *error = parse(&parser);
	free(parser.values.at);
	free(parser.texts.at);
	free(parser.md5s.at);
	free(parser.sizes.at);
	free(parser.targets.at);
	pm_instr_file_hold_records(file);
	return error;
}
