#include "base/json.h"

#include "base/arena.h"
#include "base/text_parts.h"

#include <setjmp.h>
#include <stdio.h>
#include <yajl/yajl_parse.h>

struct parser {
	yajl_handle handle;
	pm_json_handler *handler;
	void *context;
	size_t depth;
	size_t end; // of the last event
	struct pm_error *error;
	struct pm_arena arena;
	jmp_buf no_memory;
};

// yajl does not check its allocations. They are few, and grow by doubling.
static void *reallocate(void *context, void *old, size_t size)
{
	struct parser *parser = context;
	size_t *block = pm_arena_alloc(&parser->arena, sizeof(*block) + size);
	if (!block)
		longjmp(parser->no_memory, 1);
	*block++ = size;
	return old ? memcpy(block, old, PM_MIN(size, ((size_t *)old)[-1])) : block;
}

static void *allocate(void *context, size_t size)
{
	return reallocate(context, NULL, size);
}

static void keep(void *context, void *block)
{
	(void)context, (void)block;
}

static int emit(void *context, enum pm_json_type type, const void *text, size_t len)
{
	struct parser *parser = context;
	parser->depth -= type == PM_JSON_END;
	parser->end = yajl_get_bytes_consumed(parser->handle);
	struct pm_json_event event = {type, {text, len}, parser->depth, parser->end};
	parser->depth += type == PM_JSON_OBJECT || type == PM_JSON_ARRAY;
	parser->error = parser->handler(parser->context, &event);
	return !parser->error;
}

static int on_null(void *context)
{
	return emit(context, PM_JSON_WORD, "", 0);
}

static int on_boolean(void *context, int value)
{
	(void)value;
	return on_null(context);
}

static int on_number(void *context, const char *text, size_t len)
{
	return emit(context, PM_JSON_NUMBER, text, len);
}

static int on_string(void *context, const unsigned char *text, size_t len)
{
	return emit(context, PM_JSON_STRING, text, len);
}

static int on_key(void *context, const unsigned char *text, size_t len)
{
	return emit(context, PM_JSON_KEY, text, len);
}

static int on_object(void *context)
{
	return emit(context, PM_JSON_OBJECT, "", 0);
}

static int on_array(void *context)
{
	return emit(context, PM_JSON_ARRAY, "", 0);
}

static int on_end(void *context)
{
	return emit(context, PM_JSON_END, "", 0);
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_map_key = on_key,
	.yajl_start_map = on_object,
	.yajl_end_map = on_end,
	.yajl_start_array = on_array,
	.yajl_end_array = on_end,
};

static struct pm_error *fail_syntax(yajl_handle handle)
{
	struct pm_str reason = pm_str((const char *)yajl_get_error(handle, 0, NULL, 0));
	pm_str_split(&reason, ':'); // "lexical error" or "parse error"
	reason = pm_str_trim(reason);
	return pm_fail(PM_MALFORMED, "not JSON: %.*s", PM_STR_ARG(reason));
}

static struct pm_error *parse(struct parser *parser, struct pm_str text, size_t *ret_end)
{
	if (setjmp(parser->no_memory))
		return &pm_no_memory;
	yajl_alloc_funcs memory = {allocate, reallocate, keep, parser};
	parser->handle = yajl_alloc(&callbacks, &memory, parser);
	yajl_config(parser->handle, yajl_allow_multiple_values, 1);
	yajl_status status = yajl_parse(parser->handle, (const unsigned char *)text.at, text.len);
	*ret_end = yajl_get_bytes_consumed(parser->handle);
	if (status != yajl_status_ok)
		return parser->error ? parser->error : fail_syntax(parser->handle);
	if (parser->depth)
		return pm_fail(PM_TRUNCATED, "the JSON is cut short");
	if (yajl_complete_parse(parser->handle) != yajl_status_ok)
		return parser->error ? parser->error : fail_syntax(parser->handle);
	// yajl overlooks a string that starts after the last value and never ends.
	if (pm_str_trim_end(text).len > parser->end)
		return pm_fail(PM_MALFORMED, "not JSON: text follows the last object or array");
	return NULL;
}

struct pm_error *pm_parse_json(const struct pm_source *source, uint64_t offset, struct pm_str text,
			       pm_json_handler *handler, void *context)
{
	struct parser parser = {.handler = handler, .context = context};
	size_t end = 0;
	struct pm_error *error = parse(&parser, text, &end);
	pm_arena_free(&parser.arena);
	if (!error || error == &pm_no_memory)
		return error;
	char place[32];
	snprintf(place, sizeof(place), "line %zu",
		 pm_line_number_at(source, offset + end - (end > 0)));
	return pm_error_in(place, error);
}
