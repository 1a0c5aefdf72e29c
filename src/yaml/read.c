#include "base/lines.h"
#include "yaml/events.h"

// Other tools write YAML too, so a format is told by its keys.
struct pm_str pm_yaml_first_key(struct pm_str head)
{
	struct pm_lines lines = pm_lines_of(head);
	for (struct pm_str line; pm_lines_next_entry(&lines, &line);) {
		if (!pm_str_starts(line, "---") && !pm_str_starts(line, "%YAML")) {
			struct pm_str key = pm_str_split(&line, ':');
			bool has_colon = line.at > key.at + key.len;
			return has_colon && (!line.len || line.at[0] == ' ') ? key : pm_str("");
		}
	}
	return pm_str("");
}

struct pm_error *pm_read_yaml(const struct pm_source *source, struct pm_window *window,
			      pm_yaml_consumer *consume, void *context)
{
	struct pm_yaml_stream *stream;
	pm_window_open(window, source);
	PM_TRY(pm_open_yaml_scanner(window, &stream));
	struct pm_error *error = consume(context, stream);
	stream->destroy(stream);
	if (!error || error->code == PM_NO_MEMORY)
		return error;
	pm_error_free(error);
	PM_TRY(pm_open_libyaml(source, &stream));
	error = consume(context, stream);
	stream->destroy(stream);
	return error;
}
