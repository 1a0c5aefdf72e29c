#include "stats/lit.h"

#include "base/lines.h"

#define NOT_RESULTS "not a lit result"

// The depths of events.
enum { IN_TOP = 1, IN_TESTS, IN_TEST, IN_METRICS };

enum member { OTHER, NAME, CODE, METRICS };

struct reader {
	struct pm_lit_results *results;
	size_t offset;	 // of the JSON in the text
	size_t last_end; // of the event before
	bool has_top, has_tests, is_in_tests;
	enum member member; // of the test
	struct pm_lit_test test;
	struct pm_lit_metric metric;
};

static struct pm_error *keep(struct reader *reader, struct pm_str text, struct pm_str *ret)
{
	return pm_arena_copy(&reader->results->arena, text, ret);
}

static bool is_key(const struct pm_json_event *event, const char *key)
{
	return pm_str_equal(event->text, pm_str(key));
}

static struct pm_error *on_metric(struct reader *reader, const struct pm_json_event *event)
{
	struct pm_lit_metric *metric = &reader->metric;
	const char *text = reader->results->text.at + reader->offset;
	if (event->type == PM_JSON_KEY) {
		*metric = (struct pm_lit_metric){0};
		return keep(reader, event->text, &metric->key);
	}
	if (event->type != PM_JSON_END) {
		metric->type = event->type;
		metric->json.at = text + reader->last_end;
		while (pm_is_space(*metric->json.at) || *metric->json.at == ':')
			metric->json.at++;
	}
	if (event->type == PM_JSON_OBJECT || event->type == PM_JSON_ARRAY)
		return NULL;
	if (event->type == PM_JSON_STRING)
		PM_TRY(keep(reader, event->text, &metric->string));
	metric->json.len = (size_t)(text + event->end - metric->json.at);
	reader->test.metric_count++;
	return PM_PUSH(&reader->results->metrics, *metric);
}

static struct pm_error *on_metrics(struct reader *reader, const struct pm_json_event *event)
{
	struct pm_lit_test *test = &reader->test;
	if (event->type == PM_JSON_END)
		test->metrics_end = reader->offset + event->end;
	else if (event->type == PM_JSON_OBJECT && !test->metrics_start)
		test->metrics_start = reader->offset + event->end - 1;
	else
		return pm_fail(PM_MALFORMED, "a test's \"metrics\" are not one object");
	return NULL;
}

static struct pm_str without_suite(struct pm_str name)
{
	const char separator[] = " :: ";
	const char *found = memmem(name.at, name.len, separator, strlen(separator));
	return found ? pm_str_from(name, (size_t)(found - name.at) + strlen(separator)) : name;
}

static struct pm_error *on_member(struct reader *reader, const struct pm_json_event *event)
{
	if (event->type == PM_JSON_KEY) {
		reader->member = is_key(event, "name")	    ? NAME
				 : is_key(event, "code")    ? CODE
				 : is_key(event, "metrics") ? METRICS
							    : OTHER;
		return NULL;
	}
	if (reader->member == OTHER)
		return NULL;
	if (reader->member == METRICS)
		return on_metrics(reader, event);
	if (event->type != PM_JSON_STRING)
		return pm_fail(PM_MALFORMED, "a test's name or code is not a string");
	return reader->member == NAME ? keep(reader, without_suite(event->text), &reader->test.name)
				      : keep(reader, event->text, &reader->test.code);
}

static struct pm_error *on_test(struct reader *reader, const struct pm_json_event *event)
{
	struct pm_lit_test *test = &reader->test;
	if (event->type == PM_JSON_OBJECT) {
		*test = (struct pm_lit_test){.code = pm_str(""),
					     .first_metric = reader->results->metrics.len};
		return NULL;
	}
	if (event->type != PM_JSON_END)
		return pm_fail(PM_MALFORMED, "a test is not an object");
	if (!test->name.at)
		return pm_fail(PM_MALFORMED, "a test has no name");
	if (!test->metrics_start)
		test->metrics_start = test->metrics_end = reader->offset + reader->last_end;
	return PM_PUSH(&reader->results->tests, *test);
}

static struct pm_error *dispatch(struct reader *reader, const struct pm_json_event *event)
{
	if (!event->depth) {
		if (event->type != (reader->has_top ? PM_JSON_END : PM_JSON_OBJECT))
			return pm_fail(PM_MALFORMED, "it is not one JSON object");
		reader->has_top = true;
		return NULL;
	}
	if (event->depth == IN_TOP && event->type == PM_JSON_KEY) {
		reader->is_in_tests = is_key(event, "tests");
		return NULL;
	}
	if (!reader->is_in_tests)
		return NULL;
	switch (event->depth) {
	case IN_TOP:
		reader->has_tests = true;
		return event->type == PM_JSON_ARRAY || event->type == PM_JSON_END
			       ? NULL
			       : pm_fail(PM_MALFORMED, "its \"tests\" are not a list");
	case IN_TESTS:
		return on_test(reader, event);
	case IN_TEST:
		return on_member(reader, event);
	case IN_METRICS:
		return reader->member == METRICS ? on_metric(reader, event) : NULL;
	default:
		return NULL;
	}
}

static struct pm_error *on_event(void *context, const struct pm_json_event *event)
{
	struct reader *reader = context;
	PM_TRY(dispatch(reader, event));
	reader->last_end = event->end;
	return NULL;
}

static struct pm_error *read_results(struct pm_lit_results *results, const struct pm_buf *at_hand)
{
	if (at_hand)
		pm_put_str(&results->text, pm_buf_str(at_hand));
	PM_TRY(at_hand ? pm_buf_check(&results->text)
		       : pm_read_stream(results->path, &results->text));
	struct pm_source source;
	pm_source_from_memory(&source, pm_buf_str(&results->text));
	PM_TRY(pm_check_encoding(source.head));
	struct pm_str json = pm_lines_of(source.head).rest;
	struct reader reader = {results, source.size - json.len};
	PM_TRY(pm_error_in(NOT_RESULTS,
			   pm_parse_json(&source, reader.offset, json, on_event, &reader)));
	return reader.has_tests ? NULL : pm_fail(PM_MALFORMED, NOT_RESULTS ": it has no \"tests\"");
}

struct pm_error *pm_read_lit_results(struct pm_lit_results *results, const char *path,
				     const struct pm_buf *at_hand)
{
	results->path = path;
	return pm_error_in(path, read_results(results, at_hand));
}

void pm_lit_results_free(struct pm_lit_results *results)
{
	free(results->text.at);
	free(results->tests.at);
	free(results->metrics.at);
	pm_arena_free(&results->arena);
}
