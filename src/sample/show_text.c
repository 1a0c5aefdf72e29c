#include "sample/show.h"

#include <inttypes.h>

static inline void put_line(struct pm_buf *buf, size_t indent, const char *text)
{
	pm_put_indent(buf, indent);
	pm_put(buf, text);
}

static void put_vtables(struct pm_buf *buf, const struct pm_body *body,
			const struct pm_count **next, uint64_t place, size_t indent,
			const struct pm_sample_style *style)
{
	if (!pm_find_vtables(body, next, place))
		return;
	pm_put_line_start(buf, indent, place);
	pm_put(buf, "vtables:");
	pm_put_targets(buf, body, *next, style->put_name);
	pm_put(buf, " \n");
}

static void put_lines(struct pm_buf *buf, const struct pm_body *body, size_t indent,
		      const struct pm_sample_style *style)
{
	const struct pm_count *end = pm_body_vtables(body), *vtables = end;
	if (end == body->counts) {
		put_line(buf, indent, "No samples collected in the function's body\n");
		return;
	}
	put_line(buf, indent, "Samples collected in the function's body {\n");
	for (const struct pm_count *line = body->counts, *next; line < end; line = next) {
		pm_put_line_start(buf, indent + 2, pm_count_place(line));
		pm_put_decimal(buf, line->count);
		next = pm_next_site(line, end);
		if (next > line + 1) {
			pm_put(buf, ", calls:");
			pm_put_targets(buf, body, line, style->put_name);
		}
		pm_put_char(buf, '\n');
		if (vtables < pm_counts_end(body))
			put_vtables(buf, body, &vtables, pm_count_place(line), indent + 2, style);
	}
	put_line(buf, indent, "}\n");
}

static void put_body(struct pm_buf *buf, const struct pm_body *body, size_t indent,
		     const struct pm_sample_style *style)
{
	if (body->checksum) {
		pm_put(buf, "CFG checksum ");
		pm_put_decimal(buf, body->checksum);
		pm_put_char(buf, '\n');
	}
	pm_put_decimals(buf, (uint64_t[]){body->total, body->head, pm_body_line_count(body)}, 3,
			", ");
	pm_put(buf, " sampled lines\n");
	put_lines(buf, body, indent, style);
	if (!pm_has_callees(body)) {
		put_line(buf, indent, "No inlined callsites in this function\n");
		return;
	}
	put_line(buf, indent, "Samples collected in inlined callsites {\n");
	const struct pm_count *vtables = pm_body_vtables(body);
	PM_EACH_BODY(callee, pm_callees(body)) {
		pm_put_line_start(buf, indent + 2, callee->place);
		pm_put(buf, "inlined callee: ");
		style->put_name(buf, pm_name_str(callee->name));
		pm_put(buf, ": ");
		put_body(buf, callee, indent + 4, style);
		const struct pm_body *next = pm_body_after(callee);
		if (next == pm_body_after(body) || next->place != callee->place)
			put_vtables(buf, body, &vtables, callee->place, indent + 2, style);
	}
	put_line(buf, indent, "}\n");
}

void pm_show_sample_function(const void *context, struct pm_sample_function *function,
			     struct pm_buf *buf)
{
	static const struct pm_body nothing = {.size = sizeof(nothing)};
	const struct pm_sample_style *style = context;
	pm_put(buf, "Function: ");
	if (function)
		pm_put_context(buf, function, style->put_name);
	pm_put(buf, ": ");
	put_body(buf, function ? function->body : &nothing, 0, style);
}

static uint64_t hottest_line(const struct pm_sample_function *function)
{
	uint64_t max = 0;
	PM_EACH_NESTED(body, pm_body_alone(function->body)) {
		for (size_t i = 0; i < body->count_len; i++)
			max = PM_MAX(max, pm_is_line(&body->counts[i]) ? body->counts[i].count : 0);
	}
	return max;
}

// At least one blank.
static void pad_to(struct pm_buf *buf, size_t line_start, size_t column)
{
	size_t used = buf->len - line_start;
	pm_put_indent(buf, used < column ? column - used : 1);
}

static void put_hot_function(struct pm_buf *buf, const struct pm_sample_function *function,
			     uint64_t total, bool has_contexts, const struct pm_sample_style *style)
{
	const struct pm_body *body = function->body;
	size_t start = buf->len;
	pm_printf(buf, " %" PRIu64 " (%.2f%%)", body->total,
		  total ? (double)body->total * 100 / (double)total : 0);
	pad_to(buf, start, 24);
	pm_put_decimal(buf, hottest_line(function));
	pad_to(buf, start, 42);
	pm_put_decimal(buf, has_contexts && body->head ? body->head : pm_body_entry_estimate(body));
	pad_to(buf, start, 58);
	pm_put_context(buf, function, style->put_name);
	pm_put_char(buf, '\n');
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole * 100 : 0;
}

void pm_show_hot_functions(struct pm_buf *buf, const struct pm_sample_profile *profile,
			   const struct pm_sample_summary *summary, uint64_t limit,
			   const struct pm_sample_style *style)
{
	const pm_functions *list = &profile->functions;
	uint64_t threshold = 0, total = 0, hot_total = 0, hot = 0;
	PM_EACH(cutoff, &summary->cutoffs)
		threshold = cutoff->share == PM_HOT_SHARE ? cutoff->least_count : threshold;
	PM_EACH(function, list) {
		bool is_hot = hottest_line(*function) >= threshold;
		pm_accumulate(&total, (*function)->body->total, 1);
		pm_accumulate(&hot_total, (*function)->body->total, is_hot);
		hot += is_hot;
	}
	pm_printf(buf,
		  "%" PRIu64 " out of %zu functions with profile (%.2f%%) are considered hot "
		  "functions (max sample >= %" PRIu64 ").\n",
		  hot, list->len, percent(hot, list->len), threshold);
	pm_printf(buf,
		  "%" PRIu64 " out of %" PRIu64
		  " profile counts (%.2f%%) are from hot functions.\n",
		  hot_total, total, percent(hot_total, total));
	pm_put(buf, " Total sample (%)       Max sample        Entry sample    Function name\n");
	for (size_t i = 0, shown = 0; i < list->len && (!limit || shown < limit); i++) {
		if (hottest_line(list->at[i]) >= threshold) {
			put_hot_function(buf, list->at[i], total, profile->traits & PM_HAS_CONTEXTS,
					 style);
			shown++;
		}
	}
}
