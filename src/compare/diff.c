// What the formats of a diff share.
#include "compare/diff.h"

enum { PART_PAIRS = 512 };

void pm_put_detail(const struct pm_comparison *comparison, const struct pm_joined *joined,
		   struct pm_buf *buf)
{
	const struct pm_detail *detail = joined->sides[pm_side_of(joined)];
	pm_put_detail_label(detail, buf);
	pm_put(buf, detail->type == PM_DETAIL_INLINED ? " inlines" : "");
	pm_put(buf, detail->label.len && detail->name.len ? " " : "");
	pm_put_detail_name(comparison->views[pm_side_of(joined)], detail, buf);
}

void pm_put_share_number(struct pm_buf *buf, double share)
{
	unsigned __int128 size = (unsigned __int128)((share < 0 ? -share : share) * 1e8 + 0.5);
	pm_put(buf, share < 0 && size ? "-" : "");
	pm_put_fixed_point(buf, size, 6);
}

struct writing {
	const struct pm_keyed *pairs;
	size_t count;
	pm_pair_writer *put;
	const void *context;
};

static struct pm_error *write_part(void *context, size_t part, struct pm_buf *buf)
{
	const struct writing *writing = context;
	size_t first = part * PART_PAIRS, end = PM_MIN(first + PART_PAIRS, writing->count);
	pm_prefetch_pairs(writing->pairs + first, end - first);
	for (size_t i = first; i < end; i++)
		PM_TRY(writing->put(writing->context, writing->pairs[i].item, i, buf));
	return NULL;
}

struct pm_error *pm_write_pairs(const struct pm_diff *diff, struct pm_keyed *pairs, size_t len,
				pm_pair_writer *put, const void *context)
{
	struct writing writing = {pairs, PM_MIN(diff->options->topn ?: len, len), put, context};
	PM_TRY(pm_break_ties(pairs, len, writing.count));
	return pm_output_parts(diff->output, diff->comparison->views[PM_OLD]->pool,
			       &(struct pm_parts){pm_div_up(writing.count, PART_PAIRS), write_part,
						  .context = &writing});
}

static bool holds(struct pm_str text, const char *wanted)
{
	return memmem(text.at, text.len, wanted, strlen(wanted));
}

// Clears the items of those that are not so named.
static struct pm_error *choose_part(void *context, size_t part)
{
	const struct pm_diff *diff = context;
	struct pm_buf *shown = diff->comparison->lanes[pm_worker()].names;
	size_t first = part * PART_PAIRS, end = PM_MIN(first + PART_PAIRS, diff->chosen.len);
	pm_prefetch_pairs(diff->chosen.at + first, end - first);
	for (size_t i = first; i < end; i++) {
		const struct pm_pair *pair = diff->chosen.at[i].item;
		shown->len = 0;
		pm_put_pair_name(diff->comparison, pair, shown);
		if (!holds(pm_pair_name(pair), diff->options->function) &&
		    !holds(pm_buf_str(shown), diff->options->function))
			diff->chosen.at[i].item = NULL;
	}
	return pm_buf_check(shown);
}

static struct pm_error *choose(struct pm_diff *diff)
{
	const struct pm_comparison *comparison = diff->comparison;
	PM_EACH(pair, &comparison->pairs)
		PM_TRY(PM_PUSH(&diff->chosen, *pair));
	if (!diff->options->function)
		return NULL;
	const struct pm_view *view = comparison->views[PM_OLD];
	PM_TRY(pm_parallel(view->pool, pm_div_up(diff->chosen.len, PART_PAIRS), choose_part, diff));
	size_t kept = 0;
	PM_EACH(pair, &diff->chosen) {
		if (pair->item)
			diff->chosen.at[kept++] = *pair;
	}
	diff->chosen.len = kept;
	return kept ? NULL
		    : pm_fail(PM_USAGE, "no %s with a count has '%s' in its name", view->noun,
			      diff->options->function);
}

struct pm_error *pm_write_diff(const struct pm_comparison *comparison,
			       const struct pm_diff_options *options, struct pm_output *output)
{
	struct pm_diff diff = {comparison, options, output};
	bool is_data = options->format == PM_DIFF_JSON || options->format == PM_DIFF_CSV;
	struct pm_error *error =
		choose(&diff) ?: (is_data ? pm_write_diff_data : pm_write_diff_table)(&diff);
	free(diff.chosen.at);
	return error;
}
