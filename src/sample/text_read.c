// Turns tokens into functions. The lexer runs some way ahead, so that many names can be looked up
// at once.
#include "base/text_parts.h"
#include "sample/text_lexer.h"

struct text_file {
	struct pm_sample_input *input;
	bool has_contexts; // as its first function says
};

struct parser {
	struct pm_sample_input *input;
	struct pm_builder *builder;
	struct pm_text_part part;
	uint64_t place_mask;
	struct pm_lexer lexer;
	PM_VEC(struct pm_name *) names; // of its tokens

	PM_VEC(struct pm_frame) frames;
	bool is_in_function;
	size_t metadata_depth; // of the last line, if it was metadata
};

static bool probe(struct pm_str head)
{
	struct pm_lines lines = pm_lines_of(head);
	struct pm_str line;
	return pm_looks_like_text(head) && pm_lines_next_entry(&lines, &line) &&
	       pm_is_sample_heading(line);
}

const struct pm_format pm_format_sample_text = {"sample-text", &pm_kind_sample, probe};

static struct pm_error *end_function(struct parser *parser)
{
	if (!parser->is_in_function)
		return NULL;
	struct pm_context context = {parser->frames.at, parser->frames.len};
	struct pm_bodies bodies;
	parser->is_in_function = false;
	parser->frames.len = parser->metadata_depth = 0;
	PM_TRY(pm_build_finish(parser->builder, &bodies));
	return pm_sample_emit(parser->input, context, bodies);
}

static struct pm_error *start_function(struct parser *parser, const struct pm_token *heading,
				       struct pm_name *name)
{
	if (parser->lexer.has_contexts)
		PM_TRY(PM_PUSH(&parser->frames, (struct pm_frame){name, 0}));
	parser->is_in_function = true;
	PM_TRY(pm_build_start(parser->builder));
	return pm_build_open(parser->builder, &(struct pm_body){.total = heading->count,
								.head = heading->head,
								.name = name,
								.first = parser->input->number});
}

static void take_metadata(struct parser *parser, const struct pm_token *token)
{
	struct pm_body *body = pm_build_current(parser->builder);
	parser->metadata_depth = token->depth;
	if (token->type == PM_TOKEN_CHECKSUM) {
		body->checksum = token->count;
		pm_sample_note_traits(parser->input, body->checksum ? PM_HAS_PROBES : 0);
	} else if (token->type == PM_TOKEN_ATTRIBUTES) {
		body->attributes = (uint32_t)token->count;
		pm_sample_note_traits(parser->input, body->attributes & PM_SHOULD_BE_INLINED
							     ? PM_IS_PREINLINED
							     : 0);
	}
}

// A line that is indented further than any open body belongs to the innermost.
static inline struct pm_error *take_line(struct parser *parser, const struct pm_token *token,
					 struct pm_name *const **names)
{
	struct pm_builder *builder = parser->builder;
	if (!parser->is_in_function)
		return pm_fail(PM_MALFORMED,
			       PM_SAMPLE_MALFORMED ": Expected 'mangled_name:NUM:NUM'");
	while (pm_build_depth(builder) > token->depth)
		PM_TRY(pm_build_close(builder));
	if (token->type > PM_TOKEN_SITE) {
		take_metadata(parser, token);
		return NULL;
	}
	if (token->depth == parser->metadata_depth)
		return pm_fail(PM_MALFORMED,
			       PM_SAMPLE_MALFORMED ": Found non-metadata after metadata");
	uint64_t place = token->place & parser->place_mask;
	if (token->type == PM_TOKEN_SITE)
		return pm_build_site(builder, place, token->count);
	parser->metadata_depth = 0;
	return pm_build_open(builder, &(struct pm_body){.place = place,
							.total = token->count,
							.name = *(*names)++,
							.first = parser->input->number});
}

static inline struct pm_error *take_token(struct parser *parser, const struct pm_token *token,
					  struct pm_name *const **names)
{
	if (token->depth)
		return take_line(parser, token, names);
	struct pm_name *name = *(*names)++;
	if (token->type == PM_TOKEN_TARGET)
		return pm_build_target(parser->builder, name, token->count);
	PM_TRY(end_function(parser));
	return token->type == PM_TOKEN_FRAME
		       ? PM_PUSH(&parser->frames, (struct pm_frame){name, token->place})
		       : start_function(parser, token, name);
}

static struct pm_error *fail_at(const struct pm_sample_input *input,
				const struct pm_text_part *part, const char *at,
				struct pm_error *error)
{
	uint64_t offset = part->offset + (uint64_t)(at - part->text.at);
	return pm_sample_error_at("line", pm_line_number_at(input->source, offset), error);
}

static struct pm_error *parse_part(struct parser *parser)
{
	struct pm_sample_input *input = parser->input;
	struct pm_lexer *lexer = &parser->lexer;
	while (lexer->lines.rest.len) {
		struct pm_error *error = pm_lex_sample_text(lexer);
		if (error)
			return fail_at(input, &parser->part, lexer->line.at, error);
		PM_TRY(PM_RESIZE(&parser->names, lexer->names.len));
		PM_TRY(pm_sample_names(input->profile, lexer->names.at, lexer->names.len,
				       parser->names.at));
		struct pm_name *const *names = parser->names.at;
		PM_EACH(token, &lexer->tokens) {
			error = take_token(parser, token, &names);
			if (error)
				return fail_at(input, &parser->part, token->line, error);
		}
	}
	return end_function(parser);
}

static struct pm_error *read_part(void *context, size_t number)
{
	const struct text_file *file = context;
	struct pm_sample_input *input = file->input;
	struct pm_sample_worker *worker = pm_sample_worker(input->profile);
	struct parser parser = {input, &worker->builder, .place_mask = pm_sample_place_mask(input)};
	pm_window_open(&worker->window, input->source);
	PM_TRY(pm_read_text_part(&worker->window, number, pm_starts_sample_function, &parser.part));
	struct pm_str text = parser.part.text;
	const char *nul = memchr(text.at, '\0', text.len);
	if (nul)
		return fail_at(input, &parser.part, nul,
			       pm_fail(PM_MALFORMED, PM_SAMPLE_MALFORMED ": it has a NUL byte"));

	parser.lexer = (struct pm_lexer){{text}, text.at + text.len, file->has_contexts};
	struct pm_error *error = parse_part(&parser);
	free(parser.lexer.tokens.at);
	free(parser.lexer.names.at);
	free(parser.names.at);
	free(parser.frames.at);
	return error;
}

// The first function may follow any amount of comment.
static struct pm_error *read_first_heading(struct text_file *file)
{
	const struct pm_source *source = file->input->source;
	struct pm_window *window = &pm_sample_worker(file->input->profile)->table_window;
	pm_window_open(window, source);
	for (size_t i = 0; i < pm_text_part_count(source); i++) {
		struct pm_text_part part;
		PM_TRY(pm_read_text_part(window, i, NULL, &part));
		struct pm_lines lines = {part.text};
		struct pm_str line;
		if (!pm_lines_next_entry(&lines, &line))
			continue;
		file->has_contexts = line.at[0] == '[';
		if (pm_is_sample_heading(line))
			break;
		return pm_error_in(PM_SAMPLE_UNRECOGNIZED,
				   fail_at(file->input, &part, line.at,
					   pm_fail(PM_UNRECOGNIZED,
						   "Expected 'mangled_name:NUM:NUM', found '%.*s'",
						   PM_STR_ARG(line))));
	}
	return NULL;
}

struct pm_error *pm_read_sample_text(struct pm_sample_input *input)
{
	struct text_file file = {input};
	PM_TRY(read_first_heading(&file));
	return pm_parallel(input->profile->pool, pm_text_part_count(input->source), read_part,
			   &file);
}
