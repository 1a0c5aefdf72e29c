// Events from libyaml.
#include "base/text_parts.h"
#include "yaml/events.h"

#include <yaml.h>

struct library {
	struct pm_yaml_stream stream;
	const struct pm_source *source;
	uint64_t offset;
	struct pm_error *read_error;
	yaml_parser_t parser;
	yaml_event_t theirs;
	struct pm_yaml_event ours;
	bool has_document, has_content;
};

static int read_bytes(void *context, unsigned char *to, size_t size, size_t *ret_size)
{
	struct library *library = context;
	*ret_size = PM_MIN(size, library->source->size - library->offset);
	library->read_error = pm_source_read(library->source, library->offset, *ret_size, to);
	library->offset += *ret_size;
	return !library->read_error;
}

static struct pm_error *parse(struct library *library)
{
	yaml_parser_t *parser = &library->parser;
	yaml_event_delete(&library->theirs);
	if (yaml_parser_parse(parser, &library->theirs))
		return NULL;
	if (library->read_error || parser->error == YAML_MEMORY_ERROR)
		return library->read_error ?: &pm_no_memory;
	return pm_yaml_malformed(
		parser->problem,
		parser->error == YAML_READER_ERROR
			? pm_line_number_at(library->source, parser->problem_offset)
			: parser->problem_mark.line + 1);
}

static struct pm_error *give(struct library *library, enum pm_yaml_type type, struct pm_str text)
{
	library->has_content = true;
	library->ours = (struct pm_yaml_event){type, text};
	library->stream.next = &library->ours;
	library->stream.end = &library->ours + 1;
	return NULL;
}

static struct pm_error *refill(struct pm_yaml_stream *stream)
{
	struct library *library = (struct library *)stream;
	for (const yaml_event_t *event = &library->theirs;;) {
		PM_TRY(parse(library));
		stream->line = event->start_mark.line + 1;
		switch (event->type) {
		case YAML_SCALAR_EVENT:
			if (!library->has_content && !event->data.scalar.length) {
				library->has_document = false;
				break;
			}
			return give(library, PM_YAML_SCALAR,
				    (struct pm_str){(const char *)event->data.scalar.value,
						    event->data.scalar.length});
		case YAML_MAPPING_START_EVENT:
			return give(library, PM_YAML_MAP, pm_str(""));
		case YAML_SEQUENCE_START_EVENT:
			return give(library, PM_YAML_LIST, pm_str(""));
		case YAML_MAPPING_END_EVENT:
		case YAML_SEQUENCE_END_EVENT:
			return give(library, PM_YAML_CLOSE, pm_str(""));
		case YAML_STREAM_END_EVENT:
		case YAML_NO_EVENT:
			return give(library, PM_YAML_END, pm_str(""));
		case YAML_ALIAS_EVENT:
			return pm_yaml_malformed("aliases are not supported", stream->line);
		case YAML_DOCUMENT_START_EVENT:
			if (library->has_document)
				return pm_yaml_malformed("a second document starts", stream->line);
			library->has_document = true;
			break;
		default:
			break;
		}
	}
}

static void destroy(struct pm_yaml_stream *stream)
{
	struct library *library = (struct library *)stream;
	yaml_event_delete(&library->theirs);
	yaml_parser_delete(&library->parser);
	free(library);
}

struct pm_error *pm_open_libyaml(const struct pm_source *source, struct pm_yaml_stream **ret)
{
	struct library *library = calloc(1, sizeof(*library));
	if (!library || !yaml_parser_initialize(&library->parser)) {
		free(library);
		return &pm_no_memory;
	}
	library->stream = (struct pm_yaml_stream){.refill = refill, .destroy = destroy};
	library->source = source;
	yaml_parser_set_input(&library->parser, read_bytes, library);
	*ret = &library->stream;
	return NULL;
}
