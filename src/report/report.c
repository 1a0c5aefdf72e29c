// The data lies in script elements of JSON. Each run of functions has two: its rows of the table,
// which are parsed when the page opens, and its details, which are parsed only when one is shown.
//
//     rows    = [name, count, entries, ...]                                for one profile
//             | [name, old count, new count, fate, overlap in percent, ...]    for two
//     details = [0 | [symbol, listing, listing?], ...]      two listings if they do not correspond
//     listing = [count | [count, count] | [count, count, type, depth, label, name, missed, missed]]
//
// The short forms are for counters. A count is null where a side lacks the detail.
#include "report/report.h"

#include "compare/diff.h"
#include "report/assets.h"

enum { PART_PAIRS = 512 };

#define DATA(class) "<script type=\"application/json\" class=\"" class "\">"
#define NO_SCRIPT "<noscript>This report needs JavaScript.</noscript>\n"
#define END_SCRIPT "</script>\n"

// Within a script element, only "</" and "<!" mean something to HTML. In JSON they can occur only
// in strings, where their second character can be spelled as an escape.
static void end_data(struct pm_buf *buf, size_t start)
{
	struct pm_buf safe = {0};
	struct pm_str data = pm_str_from(pm_buf_str(buf), start);
	size_t copied = 0;
	for (struct pm_str rest = data; pm_str_split(&rest, '<'), rest.len;) {
		if (rest.at[0] != '/' && rest.at[0] != '!')
			continue;
		size_t at = (size_t)(rest.at - data.at);
		pm_put_bytes(&safe, data.at + copied, at - copied);
		pm_printf(&safe, "\\u%04x", rest.at[0]);
		copied = at + 1;
	}
	if (copied) {
		pm_put_str(&safe, pm_str_from(data, copied));
		buf->len = start;
		pm_put_str(buf, pm_buf_str(&safe));
		buf->failed |= safe.failed;
	}
	free(safe.at);
	pm_put(buf, END_SCRIPT);
}

static void put_row(const struct pm_comparison *comparison, const struct pm_pair *pair,
		    struct pm_buf *name, struct pm_buf *buf)
{
	name->len = 0;
	pm_put_pair_name(comparison, pair, name);
	pm_put_json_string(buf, pm_buf_str(name));
	for (int side = 0; side < pm_side_count(comparison); side++) {
		pm_put_char(buf, ',');
		pm_view_put_count(comparison->views[side], buf, pair->counts[side]);
	}
	pm_put_char(buf, ',');
	if (!comparison->views[PM_NEW]) {
		pm_put_decimal(buf, pm_function_of(pair, PM_OLD)->entries);
		return;
	}
	pm_put_decimal(buf, pair->fate);
	pm_put_char(buf, ',');
	pm_put_share_number(buf, (double)(int)(pair->overlap * 1000 + 0.5F) / 1000);
}

static void put_detail(const struct pm_comparison *comparison, const struct pm_joined *joined,
		       struct pm_buf *name, struct pm_buf *buf)
{
	const struct pm_view *view = comparison->views[pm_side_of(joined)];
	const struct pm_detail *detail = joined->sides[pm_side_of(joined)];
	bool is_counter = detail->type == PM_DETAIL_COUNTER && !detail->depth;
	if (is_counter && !joined->sides[PM_NEW]) {
		pm_put_decimal(buf, detail->count);
		return;
	}
	for (int side = 0; side < PM_SIDES; side++) {
		pm_put_char(buf, side ? ',' : '[');
		if (joined->sides[side])
			pm_view_put_count(comparison->views[side], buf, joined->sides[side]->count);
		else
			pm_put(buf, "null");
	}
	if (!is_counter) {
		pm_put_char(buf, ',');
		pm_put_decimals(buf, (uint64_t[]){detail->type, detail->depth}, 2, ",");
		pm_put_char(buf, ',');
		name->len = 0;
		pm_put_detail_label(detail, name);
		pm_put_json_string(buf, pm_buf_str(name));
		pm_put_char(buf, ',');
		name->len = 0;
		pm_put_detail_name(view, detail, name);
		pm_put_json_string(buf, pm_buf_str(name));
	}
	for (int side = 0; side < PM_SIDES && detail->type == PM_DETAIL_EDGE; side++) {
		pm_put_char(buf, ',');
		pm_put_decimal(buf, joined->sides[side] ? joined->sides[side]->mispredictions : 0);
	}
	pm_put_char(buf, ']');
}

static struct pm_error *put_details(const struct pm_comparison *comparison,
				    const struct pm_pair *pair, struct pm_buf *buf)
{
	if (!pair->counts[PM_OLD] && !pair->counts[PM_NEW]) {
		pm_put_char(buf, '0');
		return NULL;
	}
	struct pm_compare_lane *lane;
	PM_TRY(pm_join_details(comparison, pair, false, &lane));
	pm_put_char(buf, '[');
	pm_put_json_string(buf, pm_pair_name(pair));
	// Instructions have addresses of their own on each side, even where they correspond.
	bool is_apart = comparison->views[PM_NEW] &&
			(comparison->naming != PM_BY_NAME || comparison->views[PM_OLD]->has_code);
	for (int listing = 0; listing <= is_apart; listing++) {
		pm_put(buf, ",[");
		size_t start = buf->len;
		PM_EACH(joined, &lane->joined) {
			struct pm_joined shown = *joined;
			if (is_apart)
				shown.sides[!listing] = NULL;
			if (!shown.sides[pm_side_of(&shown)])
				continue;
			pm_put(buf, buf->len > start ? "," : "");
			put_detail(comparison, &shown, lane->names, buf);
		}
		pm_put_char(buf, ']');
	}
	pm_put_char(buf, ']');
	return NULL;
}

static struct pm_error *put_part(void *context, size_t part, struct pm_buf *buf)
{
	const struct pm_comparison *comparison = context;
	const struct pm_keyed *pairs = comparison->pairs.at + part * PART_PAIRS;
	size_t count = PM_MIN(comparison->pairs.len - part * PART_PAIRS, PART_PAIRS);
	struct pm_buf *name = comparison->lanes[pm_worker()].names;
	pm_prefetch_pairs(pairs, count);
	pm_put(buf, DATA("rows"));
	size_t start = buf->len;
	for (size_t i = 0; i < count; i++) {
		pm_put_char(buf, i ? ',' : '[');
		put_row(comparison, pairs[i].item, name, buf);
	}
	pm_put_char(buf, ']');
	end_data(buf, start);

	pm_put(buf, DATA("details"));
	start = buf->len;
	for (size_t i = 0; i < count; i++) {
		pm_put_char(buf, i ? ',' : '[');
		PM_TRY(put_details(comparison, pairs[i].item, buf));
	}
	pm_put_char(buf, ']');
	end_data(buf, start);
	return pm_buf_check(name);
}

static void put_summary(const struct pm_comparison *comparison, const struct pm_buf *ledgers,
			struct pm_buf *buf)
{
	const struct pm_view *view = comparison->views[PM_OLD];
	pm_put(buf, DATA("summary"));
	size_t start = buf->len;
	pm_printf(buf,
		  "{\"noun\": \"%s\", \"has_entries\": %s, \"has_parts\": %s, \"part_size\": %d,\n",
		  view->noun, view->has_entries ? "true" : "false",
		  comparison->part ? "true" : "false", PART_PAIRS);
	pm_put_comparison_json(comparison, buf);
	pm_put(buf, ",\n\"metrics\": [");
	PM_EACH(metric, &view->metrics) {
		pm_put(buf, metric == view->metrics.at ? "" : ", ");
		pm_put_json_string(buf, pm_str(*metric));
	}
	pm_put(buf, "],\n\"ledgers\": [");
	for (int side = 0; side < pm_side_count(comparison); side++) {
		pm_put(buf, side ? ", " : "");
		pm_put_json_string(buf, pm_buf_str(&ledgers[side]));
	}
	pm_put(buf, "]}");
	end_data(buf, start);
}

struct pm_error *pm_write_report(struct pm_comparison *comparison, const struct pm_buf *ledgers,
				 struct pm_output *output)
{
	size_t count = comparison->pairs.len;
	PM_TRY(pm_break_ties(comparison->pairs.at, count, count));
	struct pm_buf head = {0}, tail = {0};
	pm_printf(&head, "%s<style>\n%s</style>\n<body>" NO_SCRIPT, pm_page_html, pm_page_style);
	put_summary(comparison, ledgers, &head);
	PM_TRY(pm_output_drain(output, &head));
	PM_TRY(pm_output_parts(
		output, comparison->views[PM_OLD]->pool,
		&(struct pm_parts){pm_div_up(count, PART_PAIRS), put_part, .context = comparison}));
	pm_printf(&tail, "<script>\n%s" END_SCRIPT, pm_page_script);
	return pm_output_drain(output, &tail);
}
