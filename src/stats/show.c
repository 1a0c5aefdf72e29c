#include "stats/print.h"
#include "stats/read.h"
#include "stats/tally.h"

struct show {
	struct pm_stats_reader reader;
	struct pm_stat_tally tally;
	struct pm_ranked_stats ranked;
};

static void keep_matches(struct show *show, const char *text)
{
	size_t kept = 0;
	PM_EACH(stat, &show->ranked.list) {
		if (strstr(show->reader.keys.sorted.at[stat->key].text.at, text))
			show->ranked.list.at[kept++] = *stat;
	}
	show->ranked.list.len = kept;
}

static struct pm_error *run(struct show *show, const struct pm_show_job *job,
			    struct pm_output *output)
{
	const struct pm_show_options *options = job->common;
	if (options->format == PM_SHOW_YAML || options->detailed_summary || options->demangle)
		return pm_fail(PM_USAGE,
			       "%s: YAML, --detailed-summary and --demangle are not for "
			       "compiler statistics",
			       job->path);
	pm_stat_list *members;
	PM_TRY(pm_stats_reader_init(&show->reader, job->pool));
	PM_TRY(pm_error_in(job->path, pm_read_stats(&show->reader, job->source, &members)));
	PM_TRY(pm_stat_tally_add(&show->tally, members->at, members->len));
	PM_TRY(pm_stat_keys_finish(&show->reader.keys, NULL));
	PM_TRY(pm_rank_stats(&show->reader.keys, show->tally.sums.at, show->tally.sums.len,
			     &show->ranked));
	if (options->function && !options->all_functions)
		keep_matches(show, options->function);
	if (options->topn)
		pm_keep_largest_stats(&show->ranked.list, options->topn);

	struct pm_buf text = {0};
	pm_put_stats(&text, &show->reader.keys, &show->ranked.list,
		     options->format == PM_SHOW_JSON ? PM_STATS_JSON : PM_STATS_TABLE);
	return pm_output_drain(output, &text);
}

struct pm_error *pm_stats_show(const struct pm_show_job *job, struct pm_output *output)
{
	struct show show = {0};
	struct pm_error *error = run(&show, job, output);
	pm_stats_reader_free(&show.reader);
	pm_stat_tally_free(&show.tally);
	pm_ranked_stats_free(&show.ranked);
	return error;
}
