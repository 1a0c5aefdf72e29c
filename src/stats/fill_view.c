// The neutral view of statistics: each key stands for a function. In lit's results, each key of
// each test does. Whole numbers and decimals, which are timers, are two metrics.
#include "profile/view.h"
#include "stats/lit.h"
#include "stats/read.h"
#include "stats/tally.h"

enum { TIME_PLACES = 9, NANOSECONDS = 1000000000 };

struct filling {
	struct pm_view *view;
	struct pm_stats_reader reader;
	struct pm_stat_tally tally;
	struct pm_buf text, name;
	struct pm_lit_results results;
	struct pm_arena names;
	PM_VEC(struct pm_view_function) found[2]; // by whether they are decimals
	size_t out_of_range;
};

static struct pm_error *add_stat(struct filling *filling, struct pm_str name,
				 const struct pm_stat *stat)
{
	__int128 count = stat->whole;
	if (stat->is_decimal && count >= 0 && count <= UINT64_MAX)
		count = count * NANOSECONDS + stat->fraction / (PM_STAT_ONE / NANOSECONDS);
	if (count < 0 || count > UINT64_MAX) {
		filling->out_of_range++;
		return NULL;
	}
	PM_TRY(pm_arena_copy(&filling->names, name, &name));
	return PM_PUSH(&filling->found[stat->is_decimal],
		       (struct pm_view_function){name, (uint64_t)count});
}

static struct pm_error *add_tests(struct filling *filling, const struct pm_source *source)
{
	struct pm_lit_results *results = &filling->results;
	PM_TRY(PM_RESIZE(&filling->text, source->size));
	PM_TRY(pm_source_read(source, 0, source->size, filling->text.at));
	PM_TRY(pm_read_lit_results(results, "as lit's results", &filling->text));
	PM_EACH(test, &results->tests) {
		for (size_t i = 0; i < test->metric_count; i++) {
			const struct pm_lit_metric *metric =
				&results->metrics.at[test->first_metric + i];
			struct pm_stat stat = {0};
			if (metric->type != PM_JSON_NUMBER)
				continue;
			if (!pm_parse_stat(metric->json, &stat)) {
				filling->out_of_range++;
				continue;
			}
			filling->name.len = 0;
			pm_put_str(&filling->name, test->name);
			pm_put(&filling->name, ": ");
			pm_put_str(&filling->name, metric->key);
			PM_TRY(pm_buf_check(&filling->name));
			PM_TRY(add_stat(filling, pm_buf_str(&filling->name), &stat));
		}
	}
	return NULL;
}

static struct pm_error *add_keys(struct filling *filling, const struct pm_source *source)
{
	pm_stat_list *members;
	PM_TRY(pm_stats_reader_init(&filling->reader, filling->view->pool));
	PM_TRY(pm_read_stats(&filling->reader, source, &members));
	PM_TRY(pm_stat_tally_add(&filling->tally, members->at, members->len));
	PM_EACH(sum, &filling->tally.sums)
		PM_TRY(add_stat(filling, pm_name_str(filling->reader.keys.by_number.at[sum->key]),
				sum));
	return NULL;
}

// Statistics are flat, so an array near the start means lit's results.
static bool is_lit_results(struct pm_str head)
{
	for (size_t i = 0; i < head.len; i++) {
		if (head.at[i] == '[')
			return true;
		for (bool is_string = head.at[i] == '"'; is_string && ++i < head.len;) {
			is_string = head.at[i] != '"';
			i += head.at[i] == '\\';
		}
	}
	return false;
}

static struct pm_error *fill(struct filling *filling, const struct pm_source *source)
{
	static const struct pm_topic left_out = {"no-share", NULL, PM_WARN};
	struct pm_view *view = filling->view;
	PM_TRY((is_lit_results(source->head) ? add_tests : add_keys)(filling, source));
	if (filling->found[false].len || !filling->found[true].len)
		PM_TRY(PM_PUSH(&view->metrics, "counts"));
	if (filling->found[true].len)
		PM_TRY(PM_PUSH(&view->metrics, "seconds"));
	PM_TRY(pm_view_pick_metric(view, &(size_t){0}));
	bool is_time = strcmp(view->metric, "seconds") == 0;
	view->places = is_time ? TIME_PLACES : 0;
	view->noun = is_time ? "timer" : "counter";
	PM_EACH(function, &filling->found[is_time])
		PM_TRY(pm_view_add(view, *function));
	if (!filling->out_of_range)
		return NULL;
	return pm_notify(view->ledger, (struct pm_notice){&left_out, view->ledger->inputs.at},
			 "left out %zu value%s that no share can stand for: negative or too large",
			 filling->out_of_range, PM_PLURAL(filling->out_of_range));
}

struct pm_error *pm_fill_stats_view(struct pm_view *view, const struct pm_view_input *input)
{
	struct filling filling = {view};
	struct pm_error *error = fill(&filling, input->source);
	pm_stats_reader_free(&filling.reader);
	pm_stat_tally_free(&filling.tally);
	pm_lit_results_free(&filling.results);
	free(filling.text.at);
	free(filling.name.at);
	free(filling.found[false].at);
	free(filling.found[true].at);
	pm_arena_free(&filling.names);
	return error;
}
