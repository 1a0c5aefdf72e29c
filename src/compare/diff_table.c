// A diff for people: text for a terminal, and Markdown for a pull request.
#include "compare/diff.h"

#define BOLD "\33[1m"
#define RED "\33[31m"
#define YELLOW "\33[33m"
#define BLUE "\33[36m"
#define PLAIN "\33[0m"

enum { SHARE_WIDTH = 9, MAX_INDENT = 40 };

struct table {
	const struct pm_diff *diff;
	bool is_markdown;
	int count_widths[PM_SIDES];
	bool tags_fates;
};

static void paint(const struct table *table, struct pm_buf *buf, const char *colour)
{
	if (table->diff->options->has_colour)
		pm_put(buf, colour);
}

static size_t longest_run(struct pm_str text, char c)
{
	size_t longest = 0;
	for (size_t i = 0, run = 0; i < text.len; i++) {
		run = text.at[i] == c ? run + 1 : 0;
		longest = PM_MAX(longest, run);
	}
	return longest;
}

// So that neither a terminal nor Markdown takes any of it for a command.
static void put_literal(const struct table *table, struct pm_buf *buf, struct pm_str text)
{
	size_t ticks = table->is_markdown ? longest_run(text, '`') + 1 : 0;
	pm_put_repeated(buf, '`', ticks);
	pm_put_repeated(buf, ' ', ticks > 1);
	for (size_t i = 0; i < text.len; i++) {
		uint8_t c = (uint8_t)text.at[i];
		if (c == '\t')
			pm_put_char(buf, ' ');
		else if (c < ' ' || c == 0x7f ||
			 (ticks && pm_str_starts(pm_str_from(text, i), "\\|")))
			pm_printf(buf, "\\x%02x", c);
		else if (ticks && c == '|')
			pm_put(buf, "\\|");
		else
			pm_put_char(buf, (char)c);
	}
	pm_put_repeated(buf, ' ', ticks > 1);
	pm_put_repeated(buf, '`', ticks);
}

// With commas between the thousands.
static void put_count(struct pm_buf *buf, unsigned __int128 count, unsigned places)
{
	size_t start = buf->len;
	pm_put_fixed_point(buf, count, places);
	size_t end = start;
	while (end < buf->len && buf->at[end] != '.')
		end++;
	for (; end > start + 3 && pm_buf_room(buf, 1); buf->len++) {
		end -= 3;
		memmove(buf->at + end + 1, buf->at + end, buf->len - end);
		buf->at[end] = ',';
	}
}

static void put_tally(struct pm_buf *buf, size_t count, const struct pm_view *view)
{
	put_count(buf, count, 0);
	pm_printf(buf, " %s%s", view->noun, PM_PLURAL(count));
}

// Aligns what has been put since `start` to the right.
static void end_cell(const struct table *table, struct pm_buf *buf, size_t start, int width)
{
	size_t len = buf->len - start, padding = (size_t)width - PM_MIN(len, (size_t)width);
	if (!table->is_markdown && pm_buf_room(buf, padding)) {
		memmove(buf->at + start + padding, buf->at + start, len);
		memset(buf->at + start, ' ', padding);
		buf->len += padding;
	}
	pm_put(buf, table->is_markdown ? " | " : "  ");
}

static void put_share(struct pm_buf *buf, double share)
{
	if (share > 0 && share < 0.00005)
		pm_put(buf, "<0.01%");
	else
		pm_put_percent(buf, share * 100, 2);
}

// All cells but the last. `joined` is NULL for a whole function.
static void put_figures(const struct table *table, const uint64_t *counts,
			const struct pm_joined *joined, struct pm_buf *buf)
{
	const struct pm_comparison *comparison = table->diff->comparison;
	double change = pm_change_of(comparison, counts);
	pm_put(buf, table->is_markdown ? "| " : "");
	paint(table, buf, change > 0 ? RED : change < 0 ? BLUE : "");
	size_t start = buf->len;
	if (change)
		pm_printf(buf, "%+.2f", change * 100);
	end_cell(table, buf, start, SHARE_WIDTH - 1);
	paint(table, buf, change ? PLAIN : "");
	for (int column = 0; column < 2 * PM_SIDES; column++) {
		int side = column % PM_SIDES;
		start = buf->len;
		if (joined &&
		    (!joined->sides[side] || joined->sides[side]->type == PM_DETAIL_CALLER))
			pm_put(buf, "");
		else if (column >= PM_SIDES)
			put_count(buf, counts[side], comparison->views[side]->places);
		else if (counts[side])
			put_share(buf, pm_share_of(comparison, side, counts[side]));
		end_cell(table, buf, start,
			 column < PM_SIDES ? SHARE_WIDTH : table->count_widths[side]);
	}
}

static void end_row(const struct table *table, struct pm_buf *buf)
{
	pm_put(buf, table->is_markdown ? " |\n" : "\n");
}

static struct pm_error *put_details(const struct table *table, const struct pm_pair *pair,
				    struct pm_buf *buf)
{
	struct pm_compare_lane *lane;
	PM_TRY(pm_join_details(table->diff->comparison, pair, false, &lane));
	PM_EACH(joined, &lane->joined) {
		uint64_t counts[PM_SIDES];
		pm_counts_of(joined, counts);
		put_figures(table, counts, joined, buf);
		for (size_t i = 0;
		     i <= PM_MIN(joined->sides[pm_side_of(joined)]->depth, MAX_INDENT); i++)
			pm_put(buf, table->is_markdown ? "&emsp;" : "  ");
		lane->names->len = 0;
		pm_put_detail(table->diff->comparison, joined, lane->names);
		put_literal(table, buf, pm_buf_str(lane->names));
		end_row(table, buf);
	}
	return NULL;
}

static struct pm_error *put_pair(const void *context, const struct pm_pair *pair, size_t place,
				 struct pm_buf *buf)
{
	const struct table *table = context;
	const struct pm_diff *diff = table->diff;
	struct pm_buf *name = diff->comparison->lanes[pm_worker()].names;
	name->len = 0;
	pm_put_pair_name(diff->comparison, pair, name);
	pm_put(buf, place && diff->options->function && !table->is_markdown ? "\n" : "");
	put_figures(table, pair->counts, NULL, buf);
	put_literal(table, buf, pm_buf_str(name));
	if (table->tags_fates && pair->fate != PM_KEPT) {
		paint(table, buf, YELLOW);
		pm_printf(buf, " (%s)", pm_fate_names[pair->fate]);
		paint(table, buf, PLAIN);
	}
	end_row(table, buf);
	return (diff->options->function ? put_details(table, pair, buf) : NULL)
		       ?: pm_buf_check(name);
}

static void put_heading(const struct table *table, struct pm_buf *buf, const char *title)
{
	pm_put(buf, table->is_markdown ? "\n### " : "\n");
	paint(table, buf, BOLD);
	pm_put(buf, title);
	paint(table, buf, PLAIN);
}

// Ends the heading that `buf` holds, and releases it.
static struct pm_error *write_table(const struct table *table, struct pm_buf *buf,
				    struct pm_keyed *pairs, size_t len)
{
	static const char *const titles[] = {"change", "old share", "new share", "old", "new"};
	const int widths[] = {SHARE_WIDTH - 1, SHARE_WIDTH, SHARE_WIDTH,
			      table->count_widths[PM_OLD], table->count_widths[PM_NEW]};
	const struct pm_diff *diff = table->diff;
	pm_put(buf, table->is_markdown ? "\n\n| " : "\n");
	for (size_t i = 0; i < PM_COUNT(titles); i++) {
		size_t start = buf->len;
		pm_put(buf, titles[i]);
		end_cell(table, buf, start, widths[i]);
	}
	pm_put(buf, diff->comparison->views[PM_OLD]->noun);
	end_row(table, buf);
	pm_put(buf, table->is_markdown ? "|--:|--:|--:|--:|--:|:--|\n" : "");
	PM_TRY(pm_output_drain(diff->output, buf));
	PM_TRY(pm_write_pairs(diff, pairs, len, put_pair, table));
	if (!diff->options->topn || len <= diff->options->topn)
		return NULL;
	struct pm_buf rest = {0};
	pm_put(&rest, table->is_markdown ? "\n... and " : "  ... and ");
	put_count(&rest, len - diff->options->topn, 0);
	pm_put(&rest, " more\n");
	return pm_output_drain(diff->output, &rest);
}

static struct pm_error *write_fate(const struct table *table, enum pm_fate fate)
{
	static const char *const titles[PM_FATES] = {NULL, "New", "Vanished", "Stale"};
	const struct pm_diff *diff = table->diff;
	const struct pm_fate_figures *figures = &diff->comparison->figures.fates[fate];
	if (!figures->functions)
		return NULL;
	struct pm_keyed *pairs = calloc(figures->functions, sizeof(*pairs));
	if (!pairs)
		return &pm_no_memory;
	size_t len = 0;
	PM_EACH(element, &diff->chosen) {
		const struct pm_pair *pair = element->item;
		if (pair->fate != fate)
			continue;
		// By what each holds, which for the stale is not its change.
		double old = pm_share_of(diff->comparison, PM_OLD, pair->counts[PM_OLD]);
		double now = pm_share_of(diff->comparison, PM_NEW, pair->counts[PM_NEW]);
		pairs[len++] = (struct pm_keyed){~pm_load64(old > now ? &old : &now, PM_LITTLE),
						 {element->item}};
	}
	struct pm_error *error = pm_sort_keys(pairs, len);
	if (!error) {
		struct pm_buf buf = {0};
		put_heading(table, &buf, titles[fate]);
		pm_put(&buf, ": ");
		put_tally(&buf, len, diff->comparison->views[PM_OLD]);
		pm_put(&buf, ", with ");
		put_share(&buf, figures->shares[fate == PM_APPEARED]);
		pm_put(&buf, fate == PM_APPEARED ? " of the new total" : " of the old total");
		if (fate == PM_STALE) {
			pm_put(&buf, " and ");
			put_share(&buf, figures->shares[PM_NEW]);
			pm_put(&buf, " of the new");
		}
		error = write_table(table, &buf, pairs, len);
	}
	free(pairs);
	return error;
}

static void start_fact(const struct table *table, struct pm_buf *buf, const char *title)
{
	paint(table, buf, BOLD);
	pm_printf(buf, table->is_markdown ? "- **%s** " : "%-9s", title);
	paint(table, buf, PLAIN);
}

static void put_profile(struct table *table, struct pm_buf *buf, int side)
{
	const struct pm_view *view = table->diff->comparison->views[side];
	start_fact(table, buf, side == PM_OLD ? "Old:" : "New:");
	put_literal(table, buf, pm_str(view->path));
	pm_printf(buf, " (%s): ", view->kind->name);
	size_t start = buf->len;
	put_count(buf, view->total, view->places);
	table->count_widths[side] = PM_MAX((int)(buf->len - start), view->places ? 12 : 3);
	pm_put_char(buf, ' ');
	if (view->has_code) // the file names it
		put_literal(table, buf, pm_str(view->metric));
	else
		pm_put(buf, view->metric);
	pm_put(buf, " in ");
	put_tally(buf, view->counted, view);
	double change;
	if (side == PM_NEW && pm_total_change(table->diff->comparison, &change))
		pm_printf(buf, " (total %+.2f%%)", change);
	pm_put_char(buf, '\n');
}

static void put_other_metrics(const struct table *table, struct pm_buf *buf)
{
	const struct pm_view *view = table->diff->comparison->views[PM_NEW];
	if (view->metrics.len < 2)
		return;
	start_fact(table, buf, "Metrics:");
	PM_EACH(metric, &view->metrics) {
		pm_put(buf, metric == view->metrics.at ? "" : ", ");
		put_literal(table, buf, pm_str(*metric));
	}
	pm_put(buf, " (--metric picks one)\n");
}

static void put_summary(struct table *table, struct pm_buf *buf)
{
	const struct pm_comparison *comparison = table->diff->comparison;
	const struct pm_gate *gates = table->diff->options->gates;
	for (int side = 0; side < PM_SIDES; side++)
		put_profile(table, buf, side);
	put_other_metrics(table, buf);
	start_fact(table, buf, "Overlap:");
	if (comparison->part)
		pm_printf(buf, "%.2f%% by %s, ", comparison->figures.overlap * 100,
			  comparison->part);
	pm_printf(buf, "%.2f%% by %s\n", comparison->figures.function_overlap * 100,
		  comparison->views[PM_OLD]->noun);
	for (int i = 0; i < PM_GATES; i++) {
		if (!gates[i].is_set)
			continue;
		start_fact(table, buf, "Gate:");
		paint(table, buf, gates[i].holds ? "" : RED);
		pm_put_verdict(buf, gates, i);
		paint(table, buf, PLAIN);
		pm_put_char(buf, '\n');
	}
}

struct pm_error *pm_write_diff_table(const struct pm_diff *diff)
{
	struct table table = {diff, diff->options->format == PM_DIFF_MARKDOWN, .tags_fates = true};
	struct pm_buf buf = {0};
	put_summary(&table, &buf);
	size_t changed = diff->chosen.len;
	while (!diff->options->function && changed &&
	       !pm_change_of(diff->comparison,
			     ((struct pm_pair *)diff->chosen.at[changed - 1].item)->counts))
		changed--;
	put_heading(&table, &buf,
		    changed ? "Changes in share, in percentage points" : "No share changed.");
	pm_put(&buf, changed ? "" : "\n");
	PM_TRY(changed ? write_table(&table, &buf, diff->chosen.at, changed)
		       : pm_output_drain(diff->output, &buf));
	table.tags_fates = false;
	for (int fate = PM_APPEARED; fate < PM_FATES && !diff->options->function; fate++)
		PM_TRY(write_fate(&table, fate));
	return NULL;
}
