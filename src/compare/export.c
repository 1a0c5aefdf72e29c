#include "compare/export.h"

#include "compare/load.h"
#include "compare/stacks.h"
#include "convert/perf_kind.h"
#include "merge/file_id.h"

enum { PART_PAIRS = 512 };

struct walk {
	PM_VEC(struct pm_stack_frame) frames;
	pm_stack_visitor *visit;
	void *context;
	const struct pm_detail *next, *end;
};

static struct pm_error *push_callers(struct walk *walk)
{
	for (; walk->next < walk->end && walk->next->type == PM_DETAIL_CALLER; walk->next++)
		PM_TRY(PM_PUSH(&walk->frames, (struct pm_stack_frame){walk->next->name}));
	return NULL;
}

// Takes the details from `depth` down, which belong to `frame`. What its callees do not account for
// is its own. It recurses as deep as inlining goes, which the readers limit.
static struct pm_error *walk_frame(struct walk *walk, struct pm_stack_frame frame, uint32_t depth)
{
	size_t place = walk->frames.len;
	PM_TRY(PM_PUSH(&walk->frames, frame));
	while (walk->next < walk->end && walk->next->depth >= depth) {
		const struct pm_detail *detail = walk->next++;
		if (detail->type != PM_DETAIL_INLINED && detail->type != PM_DETAIL_CONTEXT)
			continue;
		frame.count -= PM_MIN(frame.count, detail->count);
		struct pm_stack_frame inner = {detail->name, true, detail->count};
		if (detail->type == PM_DETAIL_CONTEXT) { // the same function, below its callers
			inner = (struct pm_stack_frame){frame.name, false, detail->count};
			walk->frames.len = place;
			PM_TRY(push_callers(walk));
		}
		PM_TRY(walk_frame(walk, inner, detail->depth + 1));
		walk->frames.len = place + 1;
		walk->frames.at[place] = frame;
	}
	walk->frames.at[place] = frame;
	return frame.count ? walk->visit(walk->context, walk->frames.at, place + 1) : NULL;
}

struct pm_error *pm_each_stack(const struct pm_comparison *comparison, const struct pm_pair *pair,
			       pm_stack_visitor *visit, void *context)
{
	struct pm_stack_frame top = {pm_pair_name(pair), false, pair->counts[PM_OLD]};
	if (!comparison->views[PM_OLD]->has_stacks)
		return visit(context, &top, 1);
	struct pm_compare_lane *lane;
	PM_TRY(pm_join_details(comparison, pair, true, &lane));
	const struct pm_details *details = &lane->details[PM_OLD];
	struct walk walk = {.visit = visit, .context = context, .next = details->list.at};
	walk.end = walk.next ? walk.next + details->list.len : NULL;
	struct pm_error *error = walk_frame(&walk, top, 0);
	free(walk.frames.at);
	return error;
}

struct folding {
	const struct pm_view *view;
	struct pm_buf *buf;
};

// "main;parse;next_token 120". The format has no escapes.
static struct pm_error *put_folded(void *context, const struct pm_stack_frame *frames, size_t count)
{
	const struct folding *folding = context;
	struct pm_buf *buf = folding->buf;
	for (size_t i = 0; i < count; i++) {
		size_t start = buf->len;
		pm_view_put_name(folding->view, buf, frames[i].name);
		for (size_t j = start; j < buf->len; j++) {
			if (buf->at[j] == ';' || (uint8_t)buf->at[j] < ' ')
				buf->at[j] = buf->at[j] == ';' ? ':' : ' ';
		}
		pm_put_char(buf, i + 1 < count ? ';' : ' ');
	}
	pm_put_decimal(buf, frames[count - 1].count);
	pm_put_char(buf, '\n');
	return NULL;
}

static struct pm_error *fold_part(void *context, size_t part, struct pm_buf *buf)
{
	const struct pm_comparison *comparison = context;
	struct folding folding = {comparison->views[PM_OLD], buf};
	size_t end = PM_MIN((part + 1) * PART_PAIRS, comparison->pairs.len);
	for (size_t i = part * PART_PAIRS; i < end; i++)
		PM_TRY(pm_each_stack(comparison, comparison->pairs.at[i].item, put_folded,
				     &folding));
	return NULL;
}

static struct pm_error *write_stacks(struct pm_comparison *comparison, enum pm_export_format format,
				     struct pm_output *output)
{
	PM_TRY(pm_compare(comparison));
	size_t count = comparison->pairs.len;
	PM_TRY(pm_break_ties(comparison->pairs.at, count, count));
	if (format == PM_EXPORT_PPROF)
		return pm_write_pprof(comparison, output);
	return pm_output_parts(
		output, comparison->views[PM_OLD]->pool,
		&(struct pm_parts){pm_div_up(count, PART_PAIRS), fold_part, .context = comparison});
}

static struct pm_error *report_losses(const struct pm_view *view, const char *chosen,
				      struct pm_ledger *ledger)
{
	static const struct pm_topic other_metrics = {"metrics-left-out", NULL, PM_TELL};
	static const struct pm_topic chains = {"call-chains-left-out", NULL, PM_TELL};
	static const struct pm_topic details = {"details-left-out", NULL, PM_REPORT_ONLY};
	PM_EACH(metric, &view->metrics) {
		if (*metric != view->metric && !chosen)
			PM_TRY(pm_notify(ledger, (struct pm_notice){&other_metrics},
					 "exported %s; --metric=%s gives those instead",
					 view->metric, *metric));
	}
	bool has_recordings = false;
	PM_EACH(input, &ledger->inputs)
		has_recordings |= input->format == pm_format_perf_data.name;
	if (has_recordings)
		PM_TRY(pm_notify(ledger, (struct pm_notice){&chains},
				 "call chains are not read, so each stack is one function"));
	PM_EACH(notice, &view->ledger->notices) {
		if (view->ledger != ledger)
			PM_TRY(pm_notify(ledger, (struct pm_notice){notice->topic}, "%s",
					 notice->message));
	}
	return pm_notify(ledger, (struct pm_notice){&details},
			 "a stack has one count, and nothing finer than a function");
}

// A merge may replace one of its inputs, but no profile can be had back from stacks.
static struct pm_error *check_replaces_no_input(const struct pm_ledger *ledger,
						const struct pm_output *output)
{
	struct pm_file_id target = pm_identify_file(output->target);
	PM_EACH(input, &ledger->inputs) {
		if (pm_names_file(&target, input->path))
			return pm_fail_replaces_input(output->path);
	}
	return NULL;
}

struct pm_error *pm_export(const struct pm_merge_options *options, enum pm_export_format format,
			   const char *metric, struct pm_ledger *ledger, struct pm_output *output)
{
	if (!ledger->inputs.len)
		return pm_fail(PM_USAGE, "no input files specified");
	if (options->encoding != PM_ENCODING_DEFAULT)
		return pm_fail(PM_USAGE, "--to names the format, so no other option may");
	if (format == PM_EXPORT_PPROF)
		PM_TRY(pm_output_check_binary(output));
	PM_TRY(pm_check_replaces_no_recording(output) ?: check_replaces_no_input(ledger, output));
	const char *path = ledger->inputs.len == 1 ? ledger->inputs.at->path : "the sum";
	struct pm_loaded loaded = {{{metric, PM_VIEW_COUNTS}, .path = path}};
	struct pm_comparison comparison = {{&loaded.view}};
	struct pm_error *error = pm_pool_for(ledger, 1, options->threads, &loaded.view.pool)
					 ?: pm_load(&loaded, ledger, options)
					 ?: write_stacks(&comparison, format, output)
					 ?: report_losses(&loaded.view, metric, ledger);
	ledger->format = format == PM_EXPORT_PPROF ? "pprof" : "folded";
	ledger->version = 0;
	pm_ledger_sort(ledger);
	pm_comparison_free(&comparison);
	pm_loaded_free(&loaded);
	pm_pool_destroy(loaded.view.pool);
	return error;
}
