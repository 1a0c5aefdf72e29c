#include "stats/lnt_report.h"

#include "base/base64.h"
#include "base/simd.h"
#include "stats/suite.h"

// LNT books the link as a test of its own, NAME-link.
static const struct field {
	const char *in_lit, *in_lnt;
	enum pm_json_type type;
	bool is_of_link;
} fields[] = {
	{"compile_time", "compile_time", PM_JSON_NUMBER},
	{"exec_time", "execution_time", PM_JSON_NUMBER},
	{"score", "score", PM_JSON_NUMBER},
	{"hash", "hash", PM_JSON_STRING},
	{"size..text", "code_size", PM_JSON_NUMBER},
	{"size.__text", "code_size", PM_JSON_NUMBER}, // on Darwin
	{"mem_bytes", "mem_bytes", PM_JSON_NUMBER},
	{"link_time", "compile_time", PM_JSON_NUMBER, true},
	{"link_mem_bytes", "mem_bytes", PM_JSON_NUMBER, true},
};

// Members of JSON objects, each after a comma.
struct pm_lnt_entry {
	struct pm_buf own, link;
	const char *recording;
	size_t profile; // its place among the profiles, if there is a recording
};

// The distinct names of the metrics that have no field.
struct others {
	size_t left_out;
	const char *example;
	struct pm_set set;
	struct pm_arena arena;
};

static bool is_one_of(struct pm_str word, const char *words)
{
	for (struct pm_str rest = pm_str(words); rest.len;) {
		if (pm_str_equal(word, pm_str_split(&rest, ' ')))
			return true;
	}
	return false;
}

static const struct field *field_for(struct pm_str key)
{
	for (size_t i = 0; i < PM_COUNT(fields); i++) {
		if (pm_str_equal(key, pm_str(fields[i].in_lit)))
			return &fields[i];
	}
	return NULL;
}

static void put_member(struct pm_buf *buf, struct pm_str key, struct pm_str json)
{
	pm_put(buf, ", ");
	pm_put_json_string(buf, key);
	pm_put(buf, ": ");
	pm_put_str(buf, json);
}

// The filter is asked once for each name.
static struct pm_error *add_other(const struct pm_lnt_report *report, struct others *others,
				  const struct pm_lit_metric *metric, struct pm_lnt_entry *entry)
{
	enum { WANTED = 1, LEFT_OUT };
	struct pm_name *name =
		pm_intern(&others->set, &others->arena, pm_hash(metric->key), metric->key);
	if (!name)
		return &pm_no_memory;
	if (!name->data) {
		bool is_wanted = report->extras->keep.text &&
				 pm_filter_keeps(report->extras, name->text) &&
				 !is_one_of(metric->key, "name execution_time code_size "
							 "compile_status execution_status");
		name->data = (void *)(uintptr_t)(is_wanted ? WANTED : LEFT_OUT);
		if (!is_wanted && !others->left_out++)
			others->example = metric->key.at;
	}
	if ((uintptr_t)name->data == WANTED)
		put_member(&entry->own, metric->key, metric->json);
	return NULL;
}

static struct pm_error *add_metric(const struct pm_lnt_report *report, struct others *others,
				   const struct pm_lit_metric *metric, struct pm_lnt_entry *entry)
{
	const struct field *field = field_for(metric->key);
	if (!field && !pm_str_equal(metric->key, pm_str("profile")))
		return add_other(report, others, metric, entry);
	enum pm_json_type type = field ? field->type : PM_JSON_STRING;
	if (metric->type != type)
		return pm_fail(PM_MALFORMED, "its %s is not a %s", metric->key.at,
			       type == PM_JSON_STRING ? "string" : "number");
	if (field)
		put_member(field->is_of_link ? &entry->link : &entry->own, pm_str(field->in_lnt),
			   metric->json);
	else
		entry->recording = metric->string.at;
	return NULL;
}

// For LNT, 1 is a failure, and a test without a status has passed.
static void put_status(struct pm_buf *buf, struct pm_str code)
{
	if (is_one_of(code, "NOEXE"))
		pm_put(buf, ", \"compile_status\": 1");
	else if (code.len &&
		 !is_one_of(code, "PASS XPASS XFAIL FLAKYPASS FIXED NOCHANGE UNSUPPORTED "
				  "SKIPPED EXCLUDED"))
		pm_put(buf, ", \"execution_status\": 1");
}

static struct pm_error *plan_test(struct pm_lnt_report *report, struct others *others,
				  const struct pm_lit_test *test)
{
	PM_TRY(PM_PUSH(&report->entries, (struct pm_lnt_entry){.profile = report->profiles.len}));
	struct pm_lnt_entry *entry = &report->entries.at[report->entries.len - 1];
	for (size_t i = 0; i < test->metric_count; i++)
		PM_TRY(add_metric(report, others,
				  &report->results->metrics.at[test->first_metric + i], entry));
	put_status(&entry->own, test->code);
	PM_TRY(pm_buf_check(&entry->own));
	PM_TRY(pm_buf_check(&entry->link));
	if (!entry->recording)
		return NULL;
	PM_TRY(PM_PUSH(&report->profiles, (struct pm_buf){0}));
	PM_TRY(PM_PUSH(&report->ledger->inputs, (struct pm_input){.weight = 1}));
	struct pm_input *input = &report->ledger->inputs.at[report->ledger->inputs.len - 1];
	input->path = strdup(entry->recording);
	report->ledger->inputs.len -= !input->path;
	return input->path ? NULL : &pm_no_memory;
}

struct pm_error *pm_lnt_report_plan(struct pm_lnt_report *report)
{
	static const struct pm_topic left_out = {"metrics-left-out", NULL, PM_TELL};
	const struct pm_lit_results *results = report->results;
	struct others others = {0};
	struct pm_error *error = NULL;
	report->first_recording = report->ledger->inputs.len;
	for (size_t i = 0; i < results->tests.len && !error; i++)
		error = pm_error_in(results->tests.at[i].name.at,
				    plan_test(report, &others, &results->tests.at[i]));
	pm_set_free(&others.set);
	pm_arena_free(&others.arena);
	if (error || !others.left_out)
		return pm_error_in(results->path, error);
	return pm_notify(report->ledger, (struct pm_notice){.topic = &left_out},
			 "left out %zu metric%s that LNT's nts schema lacks, such as '%s'; "
			 "--key adds metrics for another schema",
			 others.left_out, PM_PLURAL(others.left_out), others.example);
}

// The ledger names the input itself.
static struct pm_error *without_path(struct pm_error *error, const char *path)
{
	struct pm_str message = pm_str(error->message);
	if (!pm_str_starts(message, path) ||
	    !pm_str_starts(pm_str_from(message, strlen(path)), ": "))
		return error;
	struct pm_error *bare = pm_fail(error->code, "%s", message.at + strlen(path) + 2);
	pm_error_free(error);
	return bare;
}

static struct pm_error *import(void *context, size_t item)
{
	struct pm_lnt_report *report = context;
	struct pm_input *input = &report->ledger->inputs.at[report->first_recording + item];
	struct pm_error *error = pm_lnt_import(input->path, report->perf_options, report->pool,
					       report->ledger, &report->profiles.at[item]);
	if (error && error->code == PM_NO_MEMORY)
		return error;
	input->status = error ? PM_SKIPPED : PM_MERGED;
	input->error = error ? without_path(error, input->path) : NULL;
	return NULL;
}

struct pm_error *pm_lnt_report_import(struct pm_lnt_report *report, struct pm_pool *pool)
{
	report->pool = pool;
	return pm_parallel(pool, report->profiles.len, import, report);
}

static void put_facts(struct pm_buf *buf, const pm_lnt_facts *facts, bool follow_member)
{
	PM_EACH(fact, facts) {
		struct pm_str value = pm_str(*fact), key = pm_str_split(&value, '=');
		pm_put(buf, follow_member || fact != facts->at ? ", " : "");
		pm_put_json_string(buf, key);
		pm_put(buf, ": ");
		pm_put_json_string(buf, value);
	}
}

static void put_header(struct pm_buf *buf, const struct pm_lnt_header *header)
{
	pm_put(buf, "{\n  \"format_version\": \"2\",\n  \"machine\": {\"name\": ");
	pm_put_json_string(buf, pm_str(header->machine));
	put_facts(buf, &header->machine_facts, true);
	pm_put(buf, "},\n  \"run\": {");
	if (header->order) {
		pm_put(buf, "\"llvm_project_revision\": ");
		pm_put_json_string(buf, pm_str(header->order));
	}
	put_facts(buf, &header->run_facts, header->order != NULL);
	pm_put(buf, "},\n  \"tests\": [");
}

struct writer {
	struct pm_buf text;
	bool has_entry;
};

// All but the closing brace.
static void open_entry(struct writer *writer, struct pm_str name, const char *suffix,
		       const struct pm_buf *members)
{
	if (pm_str_ends(name, PM_TEST_SUFFIX))
		name.len -= strlen(PM_TEST_SUFFIX);
	pm_put(&writer->text, writer->has_entry ? ",\n    {\"name\": " : "\n    {\"name\": ");
	pm_put_json_string(&writer->text, name);
	writer->text.len -= !writer->text.failed; // the suffix goes inside the quotes
	pm_printf(&writer->text, "%s\"", suffix);
	pm_put_str(&writer->text, pm_buf_str(members));
	writer->has_entry = true;
}

static void put_test(struct writer *writer, const struct pm_lnt_report *report, size_t number)
{
	const struct pm_lnt_entry *entry = &report->entries.at[number];
	struct pm_str name = report->results->tests.at[number].name;
	bool has_profile =
		entry->recording &&
		report->ledger->inputs.at[report->first_recording + entry->profile].status ==
			PM_MERGED;
	if (entry->own.len || has_profile) {
		open_entry(writer, name, "", &entry->own);
		if (has_profile) {
			pm_put(&writer->text, ", \"profile\": \"");
			pm_put_base64(&writer->text,
				      pm_buf_str(&report->profiles.at[entry->profile]));
			pm_put_char(&writer->text, '"');
		}
		pm_put_char(&writer->text, '}');
	}
	if (entry->link.len) {
		open_entry(writer, name, "-link", &entry->link);
		pm_put_char(&writer->text, '}');
	}
}

struct pm_error *pm_lnt_report_write(const struct pm_lnt_report *report, struct pm_output *output)
{
	struct writer writer = {0};
	put_header(&writer.text, report->header);
	for (size_t i = 0; i < report->entries.len; i++)
		put_test(&writer, report, i);
	pm_put(&writer.text, "\n  ]\n}\n");
	return pm_output_drain(output, &writer.text);
}

void pm_lnt_report_free(struct pm_lnt_report *report)
{
	PM_EACH(entry, &report->entries) {
		free(entry->own.at);
		free(entry->link.at);
	}
	PM_EACH(profile, &report->profiles)
		free(profile->at);
	free(report->entries.at);
	free(report->profiles.at);
}
