// Maps and lists of known shape, from a stream of YAML events. An error stops the stream, after
// which every loop over it ends, so a reader looks for one only when it is done.
#pragma once

#include "yaml/events.h"

enum pm_field_type { PM_FIELD_U32, PM_FIELD_U64, PM_FIELD_BOOL, PM_FIELD_OTHER };

// A table of these lists the keys of a map, in their usual order. It ends with an empty key.
struct pm_field {
	struct pm_str key;
	enum pm_field_type type;
	bool is_required;
};

#define PM_KEY(text)                   \
	{                              \
		text, sizeof(text) - 1 \
	}

struct pm_yaml_reader {
	struct pm_yaml_stream *stream;
	struct pm_buf unknown_key; // the first, if there was one
};

struct pm_yaml_map {
	const struct pm_field *fields;
	unsigned seen;	    // a bit for each field
	unsigned next;	    // the field that is likely to come next
	uint64_t values[8]; // of the fields that are numbers or booleans
};

static inline bool pm_yaml_has(const struct pm_yaml_map *map, unsigned field)
{
	return map->seen >> field & 1;
}

PM_PRINTF(2, 3) void pm_yaml_fail(struct pm_yaml_reader *reader, const char *format, ...);

// Each of these takes the start of a value. `key` is for the message if it is not of that type.
bool pm_yaml_open_map(struct pm_yaml_reader *reader, const char *key);
bool pm_yaml_open_list(struct pm_yaml_reader *reader, const char *key); // false for a null
uint64_t pm_yaml_number(struct pm_yaml_reader *reader, const char *key);
struct pm_str pm_yaml_text(struct pm_yaml_reader *reader, const char *key);

// Reads on in an open map, up to a field of PM_FIELD_OTHER, whose number it returns and whose value
// the caller takes. -1 at the end of the map.
int pm_yaml_next_field(struct pm_yaml_reader *reader, struct pm_yaml_map *map);

// The next item of an open list. They return false at its end.
bool pm_yaml_next_map(struct pm_yaml_reader *reader, const char *key);
bool pm_yaml_next_text(struct pm_yaml_reader *reader, const char *key, struct pm_str *ret);
bool pm_yaml_next_number(struct pm_yaml_reader *reader, const char *key, uint64_t *ret);
