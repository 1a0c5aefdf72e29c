// The records of a text profile, in parts. Nothing marks where one starts, but most names look like
// no other line, and the file is cut at those.
#include "base/sort.h"
#include "base/text_parts.h"
#include "instr/file.h"
#include "instr/text_format.h"
#include "instr/text_lines.h"

enum { LEAST_RECORD_BYTES = 8, USUAL_RECORD_BYTES = 256 };

// What the parts of a file share.
struct pm_text_reading {
	struct pm_instr_file *file;
	struct pm_store *store;
	uint64_t start; // of the records
	pm_lock lock;	// for what the parts add to the file
	uint64_t repeat_offset;
};

struct target {
	struct pm_str name;
	size_t index; // in the batch's values
	bool is_vtable;
};

struct parser {
	struct pm_text_reading *reading;
	struct pm_batch *batch;
	struct pm_text_lines text;
	struct pm_str repeats_size;
	PM_VEC(struct pm_str) texts;
	PM_VEC(uint64_t) md5s;
	PM_VEC(struct pm_keyed) sizes;
	// Targets by name. Their MD5s are worked out together, at the end.
	PM_VEC(struct target) targets;
};

// Room for `count` things that take a line each. If fewer lines are left, reading them fails
// first.
static void *add_words(struct parser *parser, uint64_t count, size_t width)
{
	struct pm_batch *batch = parser->batch;
	size_t words = pm_div_up(PM_MIN(count, parser->text.lines.rest.len / 2 + 3) * width, 8);
	if (PM_RESERVE(&batch->words, words))
		return NULL;
	batch->words.len += words;
	return batch->words.at + batch->words.len - words;
}

static struct pm_error *take_counters(struct parser *parser, struct pm_record *record)
{
	uint64_t count;
	PM_TRY(pm_text_decimal(&parser->text, "number of counters", 1, UINT32_MAX, &count));
	uint64_t *counts = add_words(parser, count, sizeof(*counts));
	if (!counts)
		return &pm_no_memory;
	for (size_t i = 0; i < count; i++)
		PM_TRY(pm_text_decimal(&parser->text, "count", 0, UINT64_MAX, &counts[i]));
	record->shape.counters = (uint32_t)count;
	record->shape.is_marker = counts[0] > PM_MAX_COUNT;
	return NULL;
}

static struct pm_error *take_bitmap(struct parser *parser, struct pm_record *record)
{
	struct pm_text_lines *text = &parser->text;
	uint64_t count;
	if (!pm_starts_text_bitmap(text->line))
		return NULL;
	if (!pm_parse_integer(pm_str_trim(pm_str_from(text->line, 1)), &count) ||
	    count > UINT32_MAX)
		return pm_text_fail(text, "number of bitmap bytes", "is not a valid integer");
	pm_text_advance(text);
	uint8_t *bitmap = add_words(parser, count, 1);
	if (!bitmap)
		return &pm_no_memory;
	for (size_t i = 0; i < count; i++) {
		uint64_t byte;
		PM_TRY(pm_text_integer(text, "bitmap byte", UINT8_MAX, &byte));
		bitmap[i] = (uint8_t)byte;
	}
	record->shape.bitmap_bytes = (uint32_t)count;
	return NULL;
}

// Whether the line is WHAT:COUNT.
static bool split_value(struct pm_str line, struct pm_str *ret_what, uint64_t *ret_count)
{
	const char *colon = memrchr(line.at, ':', line.len);
	size_t len = colon ? (size_t)(colon - line.at) : 0;
	*ret_what = pm_str_trim_end((struct pm_str){line.at, len});
	return ret_what->len &&
	       pm_parse_decimal(pm_str_trim(pm_str_from(line, len + 1)), ret_count);
}

// All other lines of a record start with a digit or "$". A trace's could pass, but is cut off.
static bool is_surely_name(struct pm_str line)
{
	return line.at[0] >= 'A' && !split_value(line, &(struct pm_str){0}, &(uint64_t){0});
}

static struct pm_error *take_value(struct parser *parser, enum pm_value_kind kind, uint32_t site)
{
	struct pm_str what;
	struct pm_value value = {.site = site};
	if (!split_value(parser->text.line, &what, &value.count) ||
	    (kind == PM_MEMOP_SIZE && !pm_parse_decimal(what, &value.value)))
		return pm_text_fail(&parser->text, "value", "is not of the form VALUE:COUNT");
	if (kind != PM_MEMOP_SIZE && !pm_str_equal(what, pm_str(PM_TEXT_UNKNOWN_TARGET)))
		PM_TRY(PM_PUSH(&parser->targets, (struct target){what, parser->batch->values.len,
								 kind == PM_VTABLE}));
	pm_text_advance(&parser->text);
	return PM_PUSH(&parser->batch->values, value);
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
	PM_TRY(pm_text_decimal(&parser->text, "number of values", 0, UINT32_MAX, &count));
	for (size_t i = 0; i < count; i++)
		PM_TRY(take_value(parser, kind, (uint32_t)kind << KIND_SHIFT | site));
	if (kind != PM_MEMOP_SIZE || count < 2 || parser->repeats_size.len)
		return NULL;
	PM_TRY(PM_RESIZE(&parser->sizes, count));
	struct pm_keyed *sizes = parser->sizes.at;
	for (size_t i = 0; i < count; i++)
		sizes[i] = (struct pm_keyed){
			parser->batch->values.at[parser->batch->values.len - 1 - i].value};
	PM_TRY(pm_sort_keys(sizes, count));
	for (size_t i = 1; i < count; i++) {
		if (sizes[i - 1].key == sizes[i].key)
			parser->repeats_size = function;
	}
	return NULL;
}

static struct pm_error *take_values(struct parser *parser, struct pm_record *record)
{
	uint64_t kinds, kind, sites;
	if (!pm_parse_decimal(parser->text.line, &kinds))
		return NULL; // the next name
	PM_TRY(pm_text_decimal(&parser->text, "number of value kinds", 1, PM_VALUE_KINDS, &kinds));
	size_t first = parser->batch->values.len;
	while (kinds--) {
		if (pm_parse_decimal(parser->text.line, &kind) && kind < PM_VALUE_KINDS &&
		    record->shape.sites[kind])
			return pm_text_fail(&parser->text, "value kind", "occurs twice");
		PM_TRY(pm_text_decimal(&parser->text, "value kind", 0, PM_VALUE_KINDS - 1, &kind));
		PM_TRY(pm_text_decimal(&parser->text, "number of value sites", 0, PM_MAX_SITES,
				       &sites));
		record->shape.sites[kind] = (uint16_t)sites;
		for (uint32_t site = 0; site < sites; site++)
			PM_TRY(take_site(parser, record->name, kind, site));
	}
	record->value_count = parser->batch->values.len - first;
	return NULL;
}

static struct pm_error *take_record(struct parser *parser)
{
	struct pm_record record = {.name = parser->text.line};
	pm_text_advance(&parser->text);
	PM_TRY(pm_text_integer(&parser->text, "function hash", UINT64_MAX, &record.hash));
	PM_TRY(take_counters(parser, &record));
	PM_TRY(take_bitmap(parser, &record));
	PM_TRY(take_values(parser, &record));
	return PM_PUSH(&parser->batch->decoded, record);
}

// Of the records' names, and then of the targets'.
static struct pm_error *hash_names(struct parser *parser)
{
	PM_TRY(PM_RESERVE(&parser->texts, parser->batch->decoded.len + parser->targets.len));
	PM_EACH(record, &parser->batch->decoded)
		parser->texts.at[parser->texts.len++] = record->name;
	PM_EACH(target, &parser->targets)
		parser->texts.at[parser->texts.len++] = target->name;
	PM_TRY(PM_RESIZE(&parser->md5s, parser->texts.len));
	pm_simd()->md5(parser->texts.at, parser->texts.len, parser->md5s.at);
	return NULL;
}

static struct pm_error *add_vtable_name(struct pm_text_reading *reading, struct pm_name *name)
{
	pm_acquire(&reading->lock);
	struct pm_error *error = PM_PUSH(&reading->file->vtable_names, name);
	pm_release(&reading->lock);
	return error;
}

static struct pm_error *name_targets(struct parser *parser)
{
	struct pm_store *store = parser->reading->store;
	const uint64_t *md5s = parser->md5s.at + parser->batch->decoded.len;
	for (size_t i = 0; i < parser->targets.len; i++)
		pm_set_prefetch(&store->names, md5s[i]);
	for (size_t i = 0; i < parser->targets.len; i++) {
		const struct target *target = &parser->targets.at[i];
		struct pm_name *name = pm_store_name(store, md5s[i], target->name);
		if (!name)
			return &pm_no_memory;
		if (target->is_vtable)
			PM_TRY(add_vtable_name(parser->reading, name));
		parser->batch->values.at[target->index].value = md5s[i];
	}
	return NULL;
}

static struct pm_error *note_repeated_size(const struct parser *parser)
{
	struct pm_text_reading *reading = parser->reading;
	struct pm_instr_file *file = reading->file;
	struct pm_error *error = NULL;
	pm_acquire(&reading->lock);
	if (!file->repeats_size.len || parser->text.offset < reading->repeat_offset) {
		reading->repeat_offset = parser->text.offset;
		error = pm_arena_copy(&file->arena, parser->repeats_size, &file->repeats_size);
	}
	pm_release(&reading->lock);
	return error;
}

// The batch's arrays no longer move.
static void link_records(const struct parser *parser)
{
	struct pm_batch *batch = parser->batch;
	const uint64_t *words = batch->words.at;
	struct pm_value *values = batch->values.at;
	batch->records = batch->decoded.at;
	batch->count = batch->decoded.len;
	for (size_t i = 0; i < batch->count; i++) {
		struct pm_record *record = &batch->records[i];
		record->name_md5 = parser->md5s.at[i];
		record->counts = words;
		words += record->shape.counters;
		record->bitmap = (const uint8_t *)words;
		words += pm_div_up(record->shape.bitmap_bytes, 8);
		number_sites(values, record->value_count, record->shape.sites);
		record->values = values;
		values += record->value_count;
	}
}

// It reads on into the next part's first line, which is the one to blame if a record is too short.
static struct pm_error *parse(struct parser *parser, struct pm_text_part part)
{
	struct pm_batch *batch = parser->batch;
	const struct pm_window *window = &batch->window;
	const char *end = part.text.at + part.text.len;
	uint64_t offset =
		PM_MAX(part.offset, PM_MIN(parser->reading->start, part.offset + part.text.len));
	batch->decoded.len = batch->words.len = batch->values.len = 0;
	batch->first_place = offset / LEAST_RECORD_BYTES;
	PM_TRY(PM_RESERVE(&batch->values, 1));
	struct pm_str rest = pm_str_from(window->bytes, offset - window->offset);
	rest.len = rest.at < end ? rest.len : 0;
	parser->text = (struct pm_text_lines){window->source, offset, {rest}};
	for (pm_text_advance(&parser->text); parser->text.line.len && parser->text.line.at < end;)
		PM_TRY(take_record(parser));
	PM_TRY(hash_names(parser));
	PM_TRY(name_targets(parser));
	link_records(parser);
	return parser->repeats_size.len ? note_repeated_size(parser) : NULL;
}

static struct pm_error *read_part(const struct pm_instr_file *file, size_t number,
				  struct pm_batch *batch)
{
	struct pm_text_part part;
	pm_window_open(&batch->window, file->window.source);
	PM_TRY(pm_read_text_part(&batch->window, number, is_surely_name, &part));
	struct parser parser = {file->text, batch};
	struct pm_error *error = parse(&parser, part);
	free(parser.texts.at);
	free(parser.md5s.at);
	free(parser.sizes.at);
	free(parser.targets.at);
	return error;
}

struct pm_error *pm_instr_text_open(struct pm_instr_file *file, struct pm_store *store)
{
	struct pm_text_reading reading = {file, store};
	PM_TRY(pm_read_text_head(file, store, &reading.start));
	file->text = PM_ARENA_ARRAY(&file->arena, struct pm_text_reading, 1);
	if (!file->text)
		return &pm_no_memory;
	memcpy(file->text, &reading, sizeof(reading));
	file->parts = pm_text_part_count(file->window.source);
	file->expected_names = (file->window.source->size - reading.start) / USUAL_RECORD_BYTES;
	file->read_part = read_part;
	return NULL;
}
