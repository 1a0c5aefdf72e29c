// One YAML document as a stream of events, from either of two sources. libyaml reads any YAML. The
// scanner reads only the layout that LLVM writes, several times as fast, and gives up on all else.
// Empty documents before it are passed over.
#pragma once

#include "base/source.h"

enum pm_yaml_type {
	PM_YAML_SCALAR,
	PM_YAML_MAP,
	PM_YAML_LIST,
	PM_YAML_CLOSE, // of the innermost map or list
	PM_YAML_END,   // of the document, or after an error
};

struct pm_yaml_event {
	enum pm_yaml_type type;
	struct pm_str text; // a scalar's. It lasts until the next event is taken.
};

struct pm_yaml_stream {
	const struct pm_yaml_event *next, *end;
	// Sets those two to at least one event. It is not called after an error.
	struct pm_error *(*refill)(struct pm_yaml_stream *stream);
	void (*destroy)(struct pm_yaml_stream *stream);
	size_t line; // of the last event; the scanner does not count them
	struct pm_error *error;
};

// The scanner's errors do not say what is wrong, if anything is: read the file again with libyaml.
struct pm_error *pm_open_yaml_scanner(struct pm_window *window, struct pm_yaml_stream **ret);
struct pm_error *pm_open_libyaml(const struct pm_source *source, struct pm_yaml_stream **ret);

// Takes the whole stream, and returns its error if it has one. It starts afresh each time.
typedef struct pm_error *pm_yaml_consumer(void *context, struct pm_yaml_stream *stream);

// Gives `consume` the scanner's events and, if that fails, libyaml's.
struct pm_error *pm_read_yaml(const struct pm_source *source, struct pm_window *window,
			      pm_yaml_consumer *consume, void *context);

// For a probe. Empty if the file does not start with a key.
struct pm_str pm_yaml_first_key(struct pm_str head);

static inline struct pm_error *pm_yaml_malformed(const char *problem, size_t line)
{
	return pm_fail(PM_MALFORMED, "malformed YAML profile: %s (line %zu)", problem, line);
}

// Ends the stream, unless `error` is NULL. It keeps its first error.
static inline void pm_yaml_stop(struct pm_yaml_stream *stream, struct pm_error *error)
{
	if (!error)
		return;
	if (stream->error)
		pm_error_free(error);
	else
		stream->error = error;
	stream->next = stream->end;
}

static inline struct pm_yaml_event pm_yaml_take(struct pm_yaml_stream *stream)
{
	if (stream->next == stream->end) {
		if (!stream->error)
			pm_yaml_stop(stream, stream->refill(stream));
		if (stream->error)
			return (struct pm_yaml_event){PM_YAML_END, {"", 0}};
	}
	return *stream->next++;
}
