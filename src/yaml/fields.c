#include "yaml/fields.h"

#include <stdio.h>

enum { MAX_UNKNOWN_DEPTH = 32 };

void pm_yaml_fail(struct pm_yaml_reader *reader, const char *format, ...)
{
	char problem[600];
	va_list args;
	va_start(args, format);
	vsnprintf(problem, sizeof(problem), format, args);
	va_end(args);
	pm_yaml_stop(reader->stream, pm_yaml_malformed(problem, reader->stream->line));
}

static inline bool expect(struct pm_yaml_reader *reader, struct pm_yaml_event event,
			  enum pm_yaml_type type, const char *key)
{
	static const char *const names[] = {"a scalar", "a map", "a list"};
	if (event.type != type)
		pm_yaml_fail(reader, "%s was expected in '%s'", names[type], key);
	return event.type == type;
}

bool pm_yaml_open_map(struct pm_yaml_reader *reader, const char *key)
{
	return expect(reader, pm_yaml_take(reader->stream), PM_YAML_MAP, key);
}

bool pm_yaml_open_list(struct pm_yaml_reader *reader, const char *key)
{
	struct pm_yaml_event event = pm_yaml_take(reader->stream);
	if (event.type == PM_YAML_SCALAR && !event.text.len)
		return false;
	return expect(reader, event, PM_YAML_LIST, key);
}

struct pm_str pm_yaml_text(struct pm_yaml_reader *reader, const char *key)
{
	struct pm_yaml_event event = pm_yaml_take(reader->stream);
	expect(reader, event, PM_YAML_SCALAR, key);
	return event.text;
}

static inline uint64_t value_of(struct pm_yaml_reader *reader, struct pm_str text,
				enum pm_field_type type, const char *key)
{
	uint64_t value = 0;
	if (type == PM_FIELD_BOOL) {
		value = text.len == 4 && strncasecmp(text.at, "true", 4) == 0;
		if (!value && !(text.len == 5 && strncasecmp(text.at, "false", 5) == 0))
			pm_yaml_fail(reader, "'%.*s' in '%s' is neither true nor false",
				     PM_STR_ARG(text), key);
	} else if (!pm_parse_integer(text, &value) || (type == PM_FIELD_U32 && value >> 32)) {
		pm_yaml_fail(reader, "'%.*s' in '%s' is not a whole number of %d bits",
			     PM_STR_ARG(text), key, type == PM_FIELD_U32 ? 32 : 64);
	}
	return value;
}

uint64_t pm_yaml_number(struct pm_yaml_reader *reader, const char *key)
{
	return value_of(reader, pm_yaml_text(reader, key), PM_FIELD_U64, key);
}

static inline int find_field(const struct pm_yaml_map *map, struct pm_str key)
{
	for (unsigned i = map->next; map->fields[i].key.len; i++) {
		if (pm_str_equal(map->fields[i].key, key))
			return (int)i;
	}
	for (unsigned i = 0; i < map->next; i++) {
		if (pm_str_equal(map->fields[i].key, key))
			return (int)i;
	}
	return -1;
}

static void skip_unknown(struct pm_yaml_reader *reader, struct pm_str key)
{
	if (!reader->unknown_key.at)
		pm_put_str(&reader->unknown_key, key);
	size_t depth = 0;
	do {
		enum pm_yaml_type type = pm_yaml_take(reader->stream).type;
		depth += type == PM_YAML_MAP || type == PM_YAML_LIST;
		depth -= type == PM_YAML_CLOSE;
		if (depth > MAX_UNKNOWN_DEPTH)
			pm_yaml_fail(reader, "a value is nested more than %d deep",
				     MAX_UNKNOWN_DEPTH);
	} while (depth && !reader->stream->error);
}

static inline void check_required(struct pm_yaml_reader *reader, const struct pm_yaml_map *map)
{
	for (unsigned i = 0; map->fields[i].key.len; i++) {
		if (map->fields[i].is_required && !pm_yaml_has(map, i))
			pm_yaml_fail(reader, "the key '%s' is missing from the map that ends here",
				     map->fields[i].key.at);
	}
}

int pm_yaml_next_field(struct pm_yaml_reader *reader, struct pm_yaml_map *map)
{
	for (;;) {
		struct pm_yaml_event event = pm_yaml_take(reader->stream);
		if (event.type == PM_YAML_CLOSE)
			check_required(reader, map);
		else if (event.type != PM_YAML_SCALAR)
			pm_yaml_fail(reader, "a key was expected");
		if (event.type != PM_YAML_SCALAR)
			return -1;
		int number = find_field(map, event.text);
		if (number < 0) {
			skip_unknown(reader, event.text);
			continue;
		}
		const struct pm_field *field = &map->fields[number];
		if (pm_yaml_has(map, (unsigned)number))
			pm_yaml_fail(reader, "the key '%s' is repeated", field->key.at);
		map->seen |= 1U << number;
		map->next = (unsigned)number + 1;
		if (field->type == PM_FIELD_OTHER)
			return number;
		map->values[number] = value_of(reader, pm_yaml_text(reader, field->key.at),
					       field->type, field->key.at);
	}
}

bool pm_yaml_next_map(struct pm_yaml_reader *reader, const char *key)
{
	struct pm_yaml_event event = pm_yaml_take(reader->stream);
	return event.type != PM_YAML_CLOSE && expect(reader, event, PM_YAML_MAP, key);
}

bool pm_yaml_next_text(struct pm_yaml_reader *reader, const char *key, struct pm_str *ret)
{
	struct pm_yaml_event event = pm_yaml_take(reader->stream);
	*ret = event.text;
	return event.type != PM_YAML_CLOSE && expect(reader, event, PM_YAML_SCALAR, key);
}

bool pm_yaml_next_number(struct pm_yaml_reader *reader, const char *key, uint64_t *ret)
{
	struct pm_str text;
	if (!pm_yaml_next_text(reader, key, &text))
		return false;
	*ret = value_of(reader, text, PM_FIELD_U64, key);
	return true;
}
