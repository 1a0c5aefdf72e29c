#include "stats/per_test.h"

#include "base/csv.h"
#include "stats/lit.h"
#include "stats/print.h"

// lit indents by two blanks.
#define TEST_LINE "\n    "
#define MEMBER_LINE TEST_LINE "  "
#define METRIC_LINE MEMBER_LINE "  "

enum { METRICS_PER_PART = 4096 };

struct writer {
	const struct pm_merge_job *job;
	const struct pm_suite *suite;
	const struct pm_lit_results *into;
	struct pm_stat_sums *sums;
	const struct pm_stat_keys *keys;

	size_t count, per_part; // of tests
	struct pm_error *(*put_test)(struct writer *writer, size_t number, struct pm_buf *buf);
};

// The test's sum, or nothing if there is no such test.
static struct pm_error *sum_of(struct writer *writer, struct pm_str name, const pm_stat_list **ret)
{
	static const struct pm_topic none = {"no-statistics", NULL, PM_WARN, .prints_all = true};
	static const pm_stat_list nothing = {0};
	const struct pm_test *test = pm_suite_find(writer->suite, name);
	*ret = &nothing;
	if (test && writer->sums->scopes[test->scope].count)
		return pm_stat_sum_of(writer->sums, writer->keys, test->scope, ret);
	// lit lists the parts of a microbenchmark as TEST:PART, and gives its statistics to TEST.
	if (!test && strstr(name.at, ".test:"))
		return NULL;
	return pm_notify(writer->job->ledger, (struct pm_notice){.topic = &none},
			 "%s: no statistics for this test%s", name.at,
			 test ? "" : ": the build folder has no such file");
}

// The name as lit has it.
static struct pm_error *put_full_name(struct pm_buf *buf, struct pm_str name,
				      void (*put)(struct pm_buf *buf, struct pm_str text))
{
	struct pm_buf full = {0};
	pm_put(&full, PM_SUITE_PREFIX);
	pm_put_str(&full, name);
	put(buf, pm_buf_str(&full));
	free(full.at);
	return pm_buf_check(&full);
}

static struct pm_error *put_new_result(struct writer *writer, size_t number, struct pm_buf *buf)
{
	struct pm_str name = writer->suite->tests.at[number].name;
	const pm_stat_list *sum;
	PM_TRY(sum_of(writer, name, &sum));
	pm_put(buf, number ? "," : "{\n  \"tests\": [");
	pm_put(buf, TEST_LINE "{" MEMBER_LINE "\"code\": \"PASS\"," MEMBER_LINE "\"metrics\": {");
	if (sum->len) {
		pm_put(buf, METRIC_LINE);
		pm_put_stat_members(buf, writer->keys, sum, "," METRIC_LINE);
		pm_put(buf, MEMBER_LINE);
	}
	pm_put(buf, "}," MEMBER_LINE "\"name\": ");
	PM_TRY(put_full_name(buf, name, pm_put_json_string));
	pm_put(buf, number + 1 < writer->count ? TEST_LINE "}" : TEST_LINE "}\n  ]\n}\n");
	return NULL;
}

static int compare_ranks(const void *rank, const void *stat)
{
	return PM_COMPARE(*(const uint32_t *)rank, ((const struct pm_stat *)stat)->key);
}

// The old metrics come first, less those that the sum replaces.
static void put_joined_metrics(const struct writer *writer, const struct pm_lit_test *test,
			       const pm_stat_list *sum, struct pm_buf *buf)
{
	if (test->metrics_start == test->metrics_end)
		pm_put(buf, "," MEMBER_LINE "\"metrics\": ");
	pm_put(buf, "{" METRIC_LINE);
	for (size_t i = 0; i < test->metric_count; i++) {
		const struct pm_lit_metric *old = &writer->into->metrics.at[test->first_metric + i];
		uint32_t rank = pm_stat_key_rank(writer->keys, old->key);
		if (bsearch(&rank, sum->at, sum->len, sizeof(*sum->at), compare_ranks))
			continue;
		pm_put_json_string(buf, old->key);
		pm_put(buf, ": ");
		pm_put_str(buf, old->json);
		pm_put(buf, "," METRIC_LINE);
	}
	pm_put_stat_members(buf, writer->keys, sum, "," METRIC_LINE);
	pm_put(buf, MEMBER_LINE "}");
}

// Stands for the text from the end of the test's metrics before to the end of its own.
static struct pm_error *put_old_result(struct writer *writer, size_t number, struct pm_buf *buf)
{
	const struct pm_buf *text = &writer->into->text;
	const struct pm_lit_test *test = &writer->into->tests.at[number];
	const pm_stat_list *sum;
	PM_TRY(sum_of(writer, test->name, &sum));
	size_t start = number ? test[-1].metrics_end : 0;
	size_t end = sum->len ? test->metrics_start : test->metrics_end;
	pm_put_bytes(buf, text->at + start, end - start);
	if (sum->len)
		put_joined_metrics(writer, test, sum, buf);
	if (number + 1 == writer->count)
		pm_put_str(buf, pm_str_from(pm_buf_str(text), test->metrics_end));
	return NULL;
}

static struct pm_error *put_table(struct writer *writer, size_t number, struct pm_buf *buf)
{
	struct pm_str name = writer->suite->tests.at[number].name;
	const pm_stat_list *sum;
	PM_TRY(sum_of(writer, name, &sum));
	pm_put(buf, number ? "\n" : "");
	pm_put_printable(buf, name);
	pm_put(buf, ":\n");
	pm_put_stats(buf, writer->keys, sum, PM_STATS_TABLE);
	return NULL;
}

static void put_csv_header(const struct writer *writer, struct pm_buf *buf)
{
	pm_put(buf, "Program");
	PM_EACH(key, &writer->keys->sorted) {
		pm_put_char(buf, ',');
		pm_put_csv_text(buf, key->text);
	}
	pm_put_char(buf, '\n');
}

static struct pm_error *put_csv_row(struct writer *writer, size_t number, struct pm_buf *buf)
{
	struct pm_str name = writer->suite->tests.at[number].name;
	const pm_stat_list *sum;
	PM_TRY(sum_of(writer, name, &sum));
	if (!number)
		put_csv_header(writer, buf);
	PM_TRY(put_full_name(buf, name, pm_put_csv_text));
	for (size_t rank = 0, next = 0; rank < writer->keys->sorted.len; rank++) {
		pm_put_char(buf, ',');
		if (next < sum->len && sum->at[next].key == rank)
			pm_put_stat(buf, &sum->at[next++]);
	}
	pm_put_char(buf, '\n');
	return NULL;
}

static struct pm_error *put_part(void *context, size_t part, struct pm_buf *buf)
{
	struct writer *writer = context;
	size_t first = part * writer->per_part;
	for (size_t i = first; i < PM_MIN(first + writer->per_part, writer->count); i++)
		PM_TRY(writer->put_test(writer, i, buf));
	return NULL;
}

// lit may have run only some of the tests. If it ran none of them, it ran something else.
static struct pm_error *check_overlap(const struct writer *writer)
{
	static const struct pm_topic not_run = {"not-in-results", NULL, PM_TELL};
	const struct pm_suite *suite = writer->suite;
	size_t found = 0;
	PM_EACH(test, &writer->into->tests)
		found += pm_suite_find(suite, test->name) != NULL;
	if (!found)
		return pm_fail(PM_INCOMPATIBLE,
			       "%s: it has none of the build folder's tests, such as '%s'",
			       writer->into->path, suite->tests.at[0].name.at);
	if (found >= suite->tests.len)
		return NULL;
	return pm_notify(
		writer->job->ledger, (struct pm_notice){.topic = &not_run},
		"%s: it has only %zu of the build folder's %zu tests; the others are left out",
		writer->into->path, found, suite->tests.len);
}

struct pm_error *pm_write_per_test(const struct pm_merge_job *job, struct pm_stat_sums *sums,
				   const struct pm_stat_keys *keys, struct pm_output *output)
{
	const struct pm_stats_options *options = job->options;
	struct writer writer = {job, options->suite, options->into, sums, keys};
	if (writer.into)
		PM_TRY(check_overlap(&writer));
	writer.count = writer.into ? writer.into->tests.len : writer.suite->tests.len;
	writer.per_part = 1 + METRICS_PER_PART / (keys->sorted.len + 1);
	writer.put_test = writer.into			     ? put_old_result
			  : options->style == PM_STATS_TABLE ? put_table
			  : options->style == PM_STATS_CSV   ? put_csv_row
							     : put_new_result;
	struct pm_parts parts = {pm_div_up(writer.count, writer.per_part), put_part,
				 .context = &writer};
	return pm_output_parts(output, job->pool, &parts);
}
