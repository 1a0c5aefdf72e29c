#include "base/simd.h"
#include "binary/canonical.h"
#include "memprof/profile.h"
#include "profile/name_chunk.h"
#include "yaml/fields.h"

#define OPTIONAL(key)                       \
	{                                   \
		PM_KEY(key), PM_FIELD_OTHER \
	}
#define REQUIRED(key, type)                        \
	{                                          \
		PM_KEY(key), PM_FIELD_##type, true \
	}

struct reader {
	struct pm_yaml_reader yaml;
	struct pm_memprof *profile;
	pm_numbers frames;
	PM_VEC(uint64_t) words; // callees, or places
	// Those of one record, whose function may come last. A call's `detail` is its number of
	// words.
	PM_VEC(struct pm_entry) entries;
};

bool pm_is_memprof_yaml(struct pm_str head)
{
	struct pm_str key = pm_yaml_first_key(head);
	return pm_str_equal(key, pm_str("HeapProfileRecords")) ||
	       pm_str_equal(key, pm_str("DataAccessProfiles"));
}

// Returns whether to go on.
static bool check(struct reader *reader, struct pm_error *error)
{
	pm_yaml_stop(reader->yaml.stream, error);
	return !reader->yaml.stream->error;
}

// As in LLVM, a key that is not known is an error: these files are often typed.
static int next_field(struct reader *reader, struct pm_yaml_map *map)
{
	int field = pm_yaml_next_field(&reader->yaml, map);
	const struct pm_buf *unknown = &reader->yaml.unknown_key;
	if (!unknown->at)
		return field;
	pm_yaml_fail(&reader->yaml, "unknown key '%.*s', in the map that goes on here",
		     PM_STR_ARG(pm_buf_str(unknown)));
	return -1;
}

static uint64_t function_of(struct reader *reader, struct pm_str text)
{
	uint64_t hash = 0;
	size_t digits = 0;
	while (digits < text.len && text.at[digits] >= '0' && text.at[digits] <= '9')
		digits++;
	bool is_hex = pm_str_starts(text, "0x") || pm_str_starts(text, "0X");
	if (!is_hex && digits < text.len)
		return pm_md5(pm_canonical_name(text));
	if (!is_hex || !pm_parse_hex(pm_str_from(text, 2), &hash))
		pm_yaml_fail(&reader->yaml, "'%.*s' is neither a hexadecimal GUID nor a function",
			     PM_STR_ARG(text));
	return hash;
}

static uint32_t read_stack(struct reader *reader, const char *key)
{
	static const struct pm_field fields[] = {REQUIRED("Function", OTHER),
						 REQUIRED("LineOffset", U32),
						 REQUIRED("Column", U32),
						 REQUIRED("IsInlineFrame", BOOL),
						 {{0}}};
	struct pm_yaml_reader *yaml = &reader->yaml;
	reader->frames.len = 0;
	for (bool is_open = pm_yaml_open_list(yaml, key); is_open && pm_yaml_next_map(yaml, key);) {
		struct pm_yaml_map map = {fields};
		uint64_t function = 0;
		while (next_field(reader, &map) >= 0)
			function = function_of(reader, pm_yaml_text(yaml, "Function"));
		struct pm_stack_frame frame = {function, (uint32_t)map.values[1],
					       (uint32_t)map.values[2], map.values[3]};
		uint32_t number;
		check(reader, pm_memprof_add_frame(reader->profile, frame, &number)
				      ?: PM_PUSH(&reader->frames, number));
	}
	uint32_t stack = 0;
	for (size_t i = reader->frames.len; i-- && check(reader, NULL);)
		check(reader, pm_descend(&reader->profile->stacks, &stack, reader->frames.at[i]));
	return stack;
}

#define BLOCK_FIELD(name, width, rule) OPTIONAL(#name),

static uint32_t read_block(struct reader *reader)
{
	static const struct pm_field fields[] = {PM_MIB_FIELDS(BLOCK_FIELD){{0}}};
	struct pm_memprof *profile = reader->profile;
	struct pm_yaml_map map = {fields};
	size_t number = pm_block_count(profile);
	pm_put_block(&profile->blocks, &profile->schema, "", &(struct pm_schema){0});
	if (!check(reader, pm_buf_check(&profile->blocks)) ||
	    !pm_yaml_open_map(&reader->yaml, "MemInfoBlock"))
		return 0;
	for (int field; (field = next_field(reader, &map)) >= 0;) {
		const char *key = pm_mib_traits[field].name;
		if (!pm_mib_set(&profile->schema, pm_block_at(profile, number), field,
				pm_yaml_number(&reader->yaml, key)))
			pm_yaml_fail(&reader->yaml, "'%s' has more than 32 bits", key);
	}
	profile->stated_fields |= map.seen;
	return (uint32_t)PM_MIN(number, UINT32_MAX);
}

static uint32_t read_callees(struct reader *reader)
{
	struct pm_yaml_reader *yaml = &reader->yaml;
	size_t start = reader->words.len;
	struct pm_str text;
	for (bool is_open = pm_yaml_open_list(yaml, "CalleeGuids");
	     is_open && pm_yaml_next_text(yaml, "CalleeGuids", &text);) {
		uint64_t callee = function_of(reader, text);
		check(reader, PM_PUSH(&reader->words, callee));
	}
	return (uint32_t)(reader->words.len - start);
}

static void read_entries(struct reader *reader, const char *key, enum pm_entry_type type)
{
	static const struct pm_field fields[][3] = {
		[PM_ENTRY_ALLOCATION] = {REQUIRED("Callstack", OTHER),
					 REQUIRED("MemInfoBlock", OTHER)},
		[PM_ENTRY_CALL] = {REQUIRED("Frames", OTHER), OPTIONAL("CalleeGuids")}};
	struct pm_yaml_reader *yaml = &reader->yaml;
	for (bool is_open = pm_yaml_open_list(yaml, key); is_open && pm_yaml_next_map(yaml, key);) {
		struct pm_yaml_map map = {fields[type]};
		struct pm_entry entry = {.type = type};
		for (int field; (field = next_field(reader, &map)) >= 0;) {
			if (field == 0)
				entry.stack = read_stack(reader, fields[type][0].key.at);
			else
				entry.detail = type == PM_ENTRY_CALL ? read_callees(reader)
								     : read_block(reader);
		}
		check(reader, PM_PUSH(&reader->entries, entry));
	}
}

static struct pm_error *add_record(struct reader *reader, uint64_t function)
{
	struct pm_memprof *profile = reader->profile;
	uint32_t record, call;
	size_t word = 0;
	PM_TRY(pm_memprof_add_record(profile, function, &record));
	PM_EACH(entry, &reader->entries) {
		if (entry->type == PM_ENTRY_ALLOCATION) {
			PM_TRY(pm_memprof_add_allocation(profile, record, entry->stack,
							 entry->detail));
			continue;
		}
		PM_TRY(pm_memprof_add_call(profile, record, entry->stack, &call));
		for (uint32_t i = 0; i < entry->detail; i++)
			PM_TRY(pm_memprof_add_callee(profile, call, reader->words.at[word++]));
	}
	return NULL;
}

static void read_record(struct reader *reader)
{
	static const struct pm_field fields[] = {REQUIRED("GUID", OTHER),
						 [PM_ENTRY_ALLOCATION] = OPTIONAL("AllocSites"),
						 [PM_ENTRY_CALL] = OPTIONAL("CallSites"),
						 {{0}}};
	struct pm_yaml_map map = {fields};
	uint64_t function = 0;
	reader->entries.len = reader->words.len = 0;
	for (int field; (field = next_field(reader, &map)) >= 0;) {
		if (field == 0)
			function = function_of(reader, pm_yaml_text(&reader->yaml, "GUID"));
		else
			read_entries(reader, fields[field].key.at, field);
	}
	if (check(reader, NULL))
		check(reader, add_record(reader, function));
}

static uint32_t name_of(struct reader *reader, struct pm_str text)
{
	uint32_t number;
	if (memchr(text.at, PM_NAME_SEPARATOR, text.len))
		pm_yaml_fail(&reader->yaml, "a name holds the character \\x01");
	check(reader, pm_accesses_name(&reader->profile->accesses, text, &number));
	return number;
}

// The compiler looks a variable up without any suffix but that of -funique-internal-linkage-names.
static struct pm_datum symbol_of(struct reader *reader, struct pm_str name)
{
	static const char unique[] = ".__uniq.";
	const char *found = memmem(name.at, name.len, unique, strlen(unique));
	const char *from = found ? found + strlen(unique) : name.at;
	const char *dot = memchr(from, '.', (size_t)(name.at + name.len - from));
	if (!name.len)
		pm_yaml_fail(&reader->yaml, "a symbol's name is empty");
	if (dot && dot > name.at)
		name.len = (size_t)(dot - name.at);
	return (struct pm_datum){false, name_of(reader, name)};
}

static void read_places(struct reader *reader, const char *key)
{
	static const struct pm_field fields[] = {
		OPTIONAL("FileName"), {PM_KEY("Line"), PM_FIELD_U32}, {{0}}};
	struct pm_yaml_reader *yaml = &reader->yaml;
	for (bool is_open = pm_yaml_open_list(yaml, key); is_open && pm_yaml_next_map(yaml, key);) {
		struct pm_yaml_map map = {fields};
		uint32_t file = 0;
		while (next_field(reader, &map) >= 0)
			file = name_of(reader, pm_yaml_text(yaml, "FileName"));
		if (!pm_yaml_has(&map, 0))
			file = name_of(reader, pm_str(""));
		check(reader, PM_PUSH(&reader->words, pm_pack32(file, (uint32_t)map.values[1])));
	}
}

static void read_sampled(struct reader *reader)
{
	enum { SYMBOL, HASH, COUNT, PLACES };
	static const struct pm_field fields[] = {OPTIONAL("Symbol"),
						 {PM_KEY("Hash"), PM_FIELD_U64},
						 REQUIRED("AccessCount", U64),
						 OPTIONAL("Locations"),
						 {{0}}};
	struct pm_accesses *accesses = &reader->profile->accesses;
	struct pm_yaml_map map = {fields};
	struct pm_datum datum = {.is_literal = true};
	reader->words.len = 0;
	for (int field; (field = next_field(reader, &map)) >= 0;) {
		if (field == SYMBOL)
			datum = symbol_of(reader, pm_yaml_text(&reader->yaml, "Symbol"));
		else
			read_places(reader, fields[PLACES].key.at);
	}
	if (datum.is_literal)
		datum.id = map.values[HASH];
	uint32_t number;
	check(reader, pm_accesses_count(accesses, datum, map.values[COUNT], &number));
	for (size_t i = 0; i < reader->words.len && check(reader, NULL); i++)
		check(reader, pm_accesses_locate(accesses, number, reader->words.at[i]));
}

static void read_accesses(struct reader *reader)
{
	enum { SAMPLED, COLD_SYMBOLS, COLD_LITERALS };
	static const struct pm_field fields[] = {OPTIONAL("SampledRecords"),
						 OPTIONAL("KnownColdSymbols"),
						 OPTIONAL("KnownColdStrHashes"),
						 {{0}}};
	struct pm_accesses *accesses = &reader->profile->accesses;
	struct pm_yaml_reader *yaml = &reader->yaml;
	struct pm_yaml_map map = {fields};
	for (int field; (field = next_field(reader, &map)) >= 0;) {
		const char *key = fields[field].key.at;
		struct pm_datum literal = {.is_literal = true};
		struct pm_str name;
		if (!pm_yaml_open_list(yaml, key))
			continue;
		while (field == SAMPLED && pm_yaml_next_map(yaml, key))
			read_sampled(reader);
		while (field == COLD_SYMBOLS && pm_yaml_next_text(yaml, key, &name))
			check(reader, pm_accesses_add_cold(accesses, symbol_of(reader, name)));
		while (field == COLD_LITERALS && pm_yaml_next_number(yaml, key, &literal.id))
			check(reader, pm_accesses_add_cold(accesses, literal));
	}
}

static struct pm_error *read_document(void *profile, struct pm_yaml_stream *stream)
{
	static const struct pm_field fields[] = {
		OPTIONAL("HeapProfileRecords"), OPTIONAL("DataAccessProfiles"), {{0}}};
	struct reader reader = {{stream}, profile};
	struct pm_yaml_reader *yaml = &reader.yaml;
	struct pm_yaml_map map = {fields};
	pm_memprof_free(profile);
	pm_yaml_open_map(yaml, "the file");
	for (int field; (field = next_field(&reader, &map)) >= 0;) {
		const char *key = fields[field].key.at;
		if (field == 0) {
			for (bool is_open = pm_yaml_open_list(yaml, key);
			     is_open && pm_yaml_next_map(yaml, key);)
				read_record(&reader);
		} else if (pm_yaml_open_map(yaml, key)) {
			read_accesses(&reader);
		}
	}
	pm_yaml_take(stream); // to the end of the file
	check(&reader, pm_buf_check(&yaml->unknown_key));
	free(yaml->unknown_key.at);
	free(reader.frames.at);
	free(reader.words.at);
	free(reader.entries.at);
	return stream->error;
}

struct pm_error *pm_read_memprof_yaml(struct pm_memprof *profile, const struct pm_source *source)
{
	struct pm_window window = {0};
	struct pm_error *error = pm_read_yaml(source, &window, read_document, profile);
	free(window.space.at);
	if (!error && !profile->records.keys.len && !pm_has_accesses(&profile->accesses))
		return pm_fail(PM_MALFORMED, "The profile is empty.");
	return error;
}
