// JSON text as a series of events, by way of yajl. Numbers stay text, a repeated key is seen each
// time, and each event knows its place, so that a caller can copy the text around it.
#pragma once

#include "base/source.h"

enum pm_json_type {
	PM_JSON_OBJECT,
	PM_JSON_ARRAY,
	PM_JSON_END, // of either
	PM_JSON_KEY,
	PM_JSON_STRING,
	PM_JSON_NUMBER,
	PM_JSON_WORD, // true, false or null
};

struct pm_json_event {
	enum pm_json_type type;
	struct pm_str text; // of a number, or of a key or string without escapes; soon overwritten
	size_t depth;	    // how many objects and arrays lie around it
	size_t end;	    // where in the text the byte after it lies
};

typedef struct pm_error *pm_json_handler(void *context, const struct pm_json_event *event);

// Reads one object or array, or several in a row, from text that lies at `offset` of a source.
// Errors, the handler's too, start with the number of their line.
struct pm_error *pm_parse_json(const struct pm_source *source, uint64_t offset, struct pm_str text,
			       pm_json_handler *handler, void *context);
