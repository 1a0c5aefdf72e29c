#include "stats/top.h"

#include "base/csv.h"
#include "stats/print.h"

struct ranking {
	const struct pm_ledger *ledger;
	const char *key;
	struct pm_stat total;
	size_t files; // that have the key
	const pm_stat_list *largest;
};

static struct pm_str path_of(const struct ranking *ranking, const struct pm_stat *term)
{
	return pm_str(ranking->ledger->inputs.at[term->key].path);
}

static double percent_of(const struct ranking *ranking, const struct pm_stat *term)
{
	double total = pm_stat_double(&ranking->total);
	return total == 0 ? 0 : 100 * pm_stat_double(term) / total;
}

static void put_json(struct pm_buf *buf, const struct ranking *ranking)
{
	pm_put(buf, "{\n  \"key\": ");
	pm_put_json_string(buf, pm_str(ranking->key));
	pm_put(buf, ",\n  \"total\": ");
	pm_put_stat(buf, &ranking->total);
	pm_printf(buf, ",\n  \"files\": %zu,\n  \"top\": [", ranking->files);
	PM_EACH(term, ranking->largest) {
		pm_printf(buf, "%s\n    {\"path\": ", term == ranking->largest->at ? "" : ",");
		pm_put_json_string(buf, path_of(ranking, term));
		pm_put(buf, ", \"value\": ");
		pm_put_stat(buf, term);
		pm_printf(buf, ", \"percent\": %.2f}", percent_of(ranking, term));
	}
	pm_put(buf, "\n  ]\n}\n");
}

static void put_csv(struct pm_buf *buf, const struct ranking *ranking)
{
	pm_put(buf, "path,value,percent\n");
	PM_EACH(term, ranking->largest) {
		pm_put_csv_text(buf, path_of(ranking, term));
		pm_put_char(buf, ',');
		pm_put_stat(buf, term);
		pm_printf(buf, ",%.2f\n", percent_of(ranking, term));
	}
}

static void put_table(struct pm_buf *buf, const struct ranking *ranking)
{
	pm_put_printable(buf, pm_str(ranking->key));
	pm_put(buf, ": ");
	pm_put_stat_rounded(buf, &ranking->total);
	pm_printf(buf, " in %zu file%s\n", ranking->files, PM_PLURAL(ranking->files));
	size_t width = pm_stats_column_width(buf, ranking->largest);
	PM_EACH(term, ranking->largest) {
		pm_put_stat_cell(buf, term, width);
		pm_printf(buf, " %6.2f%%  ", percent_of(ranking, term));
		pm_put_printable(buf, path_of(ranking, term));
		pm_put_char(buf, '\n');
	}
}

void pm_put_top_inputs(struct pm_buf *buf, const struct pm_merge_job *job, pm_stat_list *terms)
{
	const struct pm_stats_options *options = job->options;
	struct ranking ranking = {job->ledger, options->top_key, .files = terms->len,
				  .largest = terms};
	PM_EACH(term, terms)
		pm_stat_add(&ranking.total, term);
	pm_keep_largest_stats(terms, options->topn);
	if (options->style == PM_STATS_TABLE)
		put_table(buf, &ranking);
	else if (options->style == PM_STATS_CSV)
		put_csv(buf, &ranking);
	else
		put_json(buf, &ranking);
}
