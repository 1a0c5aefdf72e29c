// A diff for programs: JSON and CSV. docs/compare.md describes the fields.
#include "base/csv.h"
#include "compare/diff.h"

static const char *const side_names[PM_SIDES] = {"old", "new"};

static void put_text_member(struct pm_buf *buf, const char *key, const char *text)
{
	pm_printf(buf, "\"%s\": ", key);
	pm_put_json_string(buf, pm_str(text));
	pm_put(buf, ", ");
}

static void put_profile(const struct pm_view *view, struct pm_buf *buf)
{
	pm_put_char(buf, '{');
	put_text_member(buf, "path", view->path);
	put_text_member(buf, "kind", view->kind->name);
	put_text_member(buf, "metric", view->metric);
	pm_printf(buf, "\"functions\": %zu, \"total\": ", view->counted);
	pm_view_put_count(view, buf, view->total);
	pm_put_char(buf, '}');
}

void pm_put_comparison_json(const struct pm_comparison *comparison, struct pm_buf *buf)
{
	const struct pm_figures *figures = &comparison->figures;
	for (int side = 0; side < pm_side_count(comparison); side++) {
		pm_printf(buf, "%s\"%s\": ", side ? ",\n" : "", side_names[side]);
		put_profile(comparison->views[side], buf);
	}
	if (!comparison->views[PM_NEW])
		return;
	double change;
	pm_put(buf, ",\n\"total_change\": ");
	if (pm_total_change(comparison, &change))
		pm_put_share_number(buf, change / 100);
	else
		pm_put(buf, "null");
	pm_printf(buf, ", \"overlap_by\": \"%s\", \"overlap\": ",
		  comparison->part ?: comparison->views[PM_OLD]->noun);
	pm_put_share_number(buf, figures->overlap);
	pm_put(buf, ", \"function_overlap\": ");
	pm_put_share_number(buf, figures->function_overlap);
	pm_put(buf, ",\n\"by_status\": {");
	for (int fate = 0; fate < (comparison->has_checksums ? PM_FATES : PM_STALE); fate++) {
		pm_printf(buf, "%s\"%s\": {\"functions\": %zu", fate ? ", " : "",
			  pm_fate_names[fate], figures->fates[fate].functions);
		for (int side = 0; side < PM_SIDES; side++) {
			pm_printf(buf, ", \"%s_share\": ", side_names[side]);
			pm_put_share_number(buf, figures->fates[fate].shares[side]);
		}
		pm_put_char(buf, '}');
	}
	pm_put_char(buf, '}');
}

// What goes before each figure, and in place of a count that a side lacks.
struct spelling {
	const char *counts[PM_SIDES], *shares[PM_SIDES], *change, *absent;
};

static const struct spelling json = {{", \"old\": ", ", \"new\": "},
				     {", \"old_share\": ", ", \"new_share\": "},
				     ", \"change\": ",
				     "null"},
			     csv = {{",", ","}, {",", ","}, ",", ""};

// `joined` is NULL for a whole function.
static void put_figures(const struct pm_comparison *comparison, const struct spelling *spelling,
			const struct pm_pair *pair, const struct pm_joined *joined,
			struct pm_buf *buf)
{
	uint64_t counts[PM_SIDES] = {pair->counts[PM_OLD], pair->counts[PM_NEW]};
	if (joined)
		pm_counts_of(joined, counts);
	for (int side = 0; side < PM_SIDES; side++) {
		pm_put(buf, spelling->counts[side]);
		if (joined && !joined->sides[side])
			pm_put(buf, spelling->absent);
		else
			pm_view_put_count(comparison->views[side], buf, counts[side]);
	}
	for (int side = 0; side < PM_SIDES; side++) {
		pm_put(buf, spelling->shares[side]);
		pm_put_share_number(buf, pm_share_of(comparison, side, counts[side]));
	}
	pm_put(buf, spelling->change);
	pm_put_share_number(buf, pm_change_of(comparison, counts));
}

static struct pm_error *put_json_details(const struct pm_comparison *comparison,
					 const struct pm_pair *pair, struct pm_buf *buf)
{
	struct pm_compare_lane *lane;
	PM_TRY(pm_join_details(comparison, pair, false, &lane));
	pm_put(buf, ", \"details\": [");
	PM_EACH(joined, &lane->joined) {
		const struct pm_detail *detail = joined->sides[pm_side_of(joined)];
		pm_printf(buf, "%s\n  {\"type\": \"%s\", \"depth\": %u, \"label\": ",
			  joined == lane->joined.at ? "" : ",", pm_detail_type_names[detail->type],
			  detail->depth);
		lane->names->len = 0;
		pm_put_detail(comparison, joined, lane->names);
		pm_put_json_string(buf, pm_buf_str(lane->names));
		put_figures(comparison, &json, pair, joined, buf);
		pm_put_char(buf, '}');
	}
	pm_put_char(buf, ']');
	return NULL;
}

static struct pm_error *put_json_pair(const void *context, const struct pm_pair *pair, size_t place,
				      struct pm_buf *buf)
{
	const struct pm_diff *diff = context;
	struct pm_buf *name = diff->comparison->lanes[pm_worker()].names;
	name->len = 0;
	pm_put_pair_name(diff->comparison, pair, name);
	pm_put(buf, place ? ",\n{\"name\": " : "\n{\"name\": ");
	pm_put_json_string(buf, pm_buf_str(name));
	pm_put(buf, ", \"symbol\": ");
	pm_put_json_string(buf, pm_pair_name(pair));
	pm_put(buf, ", \"status\": \"");
	pm_put(buf, pm_fate_names[pair->fate]);
	pm_put_char(buf, '"');
	put_figures(diff->comparison, &json, pair, NULL, buf);
	if (diff->options->function)
		PM_TRY(put_json_details(diff->comparison, pair, buf));
	pm_put_char(buf, '}');
	return pm_buf_check(name);
}

static struct pm_error *put_csv_pair(const void *context, const struct pm_pair *pair, size_t place,
				     struct pm_buf *buf)
{
	(void)place;
	const struct pm_diff *diff = context;
	struct pm_compare_lane *lane = &diff->comparison->lanes[pm_worker()];
	struct pm_buf *name = &lane->names[0], *label = &lane->names[1];
	name->len = lane->joined.len = 0;
	pm_put_pair_name(diff->comparison, pair, name);
	if (diff->options->function)
		PM_TRY(pm_join_details(diff->comparison, pair, false, &lane));
	for (size_t row = 0; row <= lane->joined.len; row++) {
		const struct pm_joined *joined = row ? &lane->joined.at[row - 1] : NULL;
		label->len = 0;
		if (joined)
			pm_put_detail(diff->comparison, joined, label);
		pm_put_csv_text(buf, pm_buf_str(name));
		pm_put_char(buf, ',');
		if (diff->options->function) {
			pm_put_csv_text(buf, pm_buf_str(label));
			pm_put_char(buf, ',');
		}
		pm_put(buf, pm_fate_names[pair->fate]);
		put_figures(diff->comparison, &csv, pair, joined, buf);
		pm_put_char(buf, '\n');
	}
	return pm_buf_check(name) ?: pm_buf_check(label);
}

static void put_json_head(const struct pm_diff *diff, struct pm_buf *buf)
{
	pm_put_char(buf, '{');
	pm_put_comparison_json(diff->comparison, buf);
	pm_put(buf, ",\n\"gates\": [");
	for (int i = 0, listed = 0; i < PM_GATES; i++) {
		const struct pm_gate *gate = &diff->options->gates[i];
		if (gate->is_set)
			pm_printf(buf,
				  "%s{\"gate\": \"%s\", \"limit\": %.12g, \"value\": %.12g, "
				  "\"holds\": %s}",
				  listed++ ? ", " : "", pm_gate_names[i], gate->limit, gate->value,
				  gate->holds ? "true" : "false");
	}
	pm_put(buf, "],\n\"functions\": [");
}

struct pm_error *pm_write_diff_data(const struct pm_diff *diff)
{
	bool is_json = diff->options->format == PM_DIFF_JSON;
	struct pm_buf head = {0};
	if (is_json)
		put_json_head(diff, &head);
	else
		pm_printf(&head, "name,%sstatus,old,new,old_share,new_share,change\n",
			  diff->options->function ? "detail," : "");
	PM_TRY(pm_output_drain(diff->output, &head));
	PM_TRY(pm_write_pairs(diff, diff->chosen.at, diff->chosen.len,
			      is_json ? put_json_pair : put_csv_pair, diff));
	return is_json ? pm_output_bytes(diff->output, "\n]}\n", 4) : NULL;
}
