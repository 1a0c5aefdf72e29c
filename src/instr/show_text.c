// llvm-profdata's text, to the byte: scripts and tests read it.
#include "instr/show.h"

#include <inttypes.h>

static void put_head(const struct pm_show *show, struct pm_buf *buf)
{
	if (!show->options->text && show->options->list_below_cutoff)
		pm_printf(buf,
			  "The list of functions with the maximum counter less than %" PRIu64 ":\n",
			  show->options->value_cutoff);
	if (show->options->text && show->single.file->flags & PM_IR_LEVEL)
		pm_put(buf, ":ir\n");
}

static void put_values(const struct pm_show *show, const struct pm_record *record,
		       enum pm_value_kind kind, const char *heading, struct pm_buf *buf)
{
	pm_put(buf, heading);
	struct pm_site site = {0};
	for (uint32_t number = 0; number < record->shape.sites[kind]; number++) {
		pm_seek_site(&site, record, pm_first_site(record->shape.sites, kind) + number);
		uint64_t sum = 0;
		for (size_t i = 0; i < site.count; i++)
			sum += site.values[i].count;
		for (size_t i = 0; i < site.count; i++) {
			const struct pm_value *value = &site.values[i];
			pm_put(buf, "\t[ ");
			pm_put_padded_decimal(buf, number, 2);
			pm_put(buf, ", ");
			if (kind == PM_MEMOP_SIZE)
				pm_put_padded_decimal(buf, value->value, 4);
			else
				pm_show_put_name(show, buf, pm_show_name_of(show, value->value));
			pm_put(buf, ", ");
			if (value->count > INT64_MAX) // LLVM prints it as negative
				pm_printf(buf, "%10" PRId64, (int64_t)value->count);
			else
				pm_put_padded_decimal(buf, value->count, 10);
			pm_put(buf, " ] (");
			pm_put_percent(buf, (double)value->count * 100 / (double)PM_MAX(sum, 1), 2);
			pm_put(buf, ")\n");
		}
	}
}

static void put_record(const struct pm_show *show, const struct pm_record *record,
		       struct pm_buf *buf)
{
	const struct pm_instr_show_options *options = show->options;
	const uint16_t *sites = record->shape.sites;
	pm_put(buf, "  ");
	pm_show_put_name(show, buf, record->name);
	pm_put(buf, ":\n    Hash: 0x");
	pm_put_hex64(buf, record->hash);
	pm_put_number(buf, "\n    Counters: ", record->shape.counters);
	if (record->shape.is_marker) {
		pm_put(buf, record->counts[0] == PM_HOT_MARKER ? "    <PseudoHot>\n"
							       : "    <PseudoWarm>\n");
		return;
	}
	pm_put_char(buf, '\n');

	// The front end's first counter is the function's own.
	size_t first_block = !(show->single.file->flags & PM_IR_LEVEL);
	bool memops = options->memop_sizes && sites[PM_MEMOP_SIZE];
	if (first_block)
		pm_put_figure(buf, "    Function count: ", record->counts[0]);
	if (options->ic_targets)
		pm_put_figure(buf, "    Indirect Call Site Count: ", sites[PM_CALL_TARGET]);
	if (options->show_vtables)
		pm_put_figure(buf, "    Number of instrumented vtables: ", sites[PM_VTABLE]);
	if (memops)
		pm_put_figure(buf, "    Number of Memory Intrinsics Calls: ", sites[PM_MEMOP_SIZE]);
	if (options->counts) {
		pm_put(buf, "    Block counts: [");
		pm_put_decimals(buf, record->counts + first_block,
				record->shape.counters - first_block, ", ");
		pm_put(buf, "]\n");
	}
	if (options->ic_targets)
		put_values(show, record, PM_CALL_TARGET, "    Indirect Target Results:\n", buf);
	if (options->show_vtables)
		put_values(show, record, PM_VTABLE, "    VTable Results:\n", buf);
	if (memops)
		put_values(show, record, PM_MEMOP_SIZE, "    Memory Intrinsic Size Results:\n",
			   buf);
}

static void put_site_figures(struct pm_buf *buf, const char *what,
			     const struct pm_site_figures *figures)
{
	uint64_t with_values = 0, values = 0;
	for (size_t i = 1; i < figures->by_values.len; i++) {
		with_values += figures->by_values.at[i];
		values += i * figures->by_values.at[i];
	}
	pm_printf(buf, "Statistics for %s profile:\n", what);
	pm_put_figure(buf, "  Total number of sites: ", figures->sites);
	pm_put_figure(buf, "  Total number of sites with values: ", with_values);
	pm_put_figure(buf, "  Total number of profiled values: ", values);
	pm_put(buf, "  Value sites histogram:\n\tNumTargets, SiteCount\n");
	for (size_t i = 1; i < figures->by_values.len; i++) {
		if (figures->by_values.at[i])
			pm_printf(buf, "\t%zu, %" PRIu64 "\n", i, figures->by_values.at[i]);
	}
}

static void put_totals(const struct pm_show *show, struct pm_buf *buf)
{
	const struct pm_show_options *common = show->job->common;
	const struct pm_show_figures *figures = show->figures;
	uint64_t flags = show->single.file->flags, cutoff = show->options->value_cutoff;
	if (flags & PM_IR_LEVEL)
		pm_printf(buf,
			  "Instrumentation level: IR  entry_first = %d  instrument_loop_entries = "
			  "%d\n",
			  !!(flags & PM_ENTRY_FIRST), !!(flags & PM_LOOP_ENTRIES));
	else
		pm_put(buf, "Instrumentation level: Front-end\n");
	if (common->all_functions || (common->function && common->function[0]))
		pm_put_figure(buf, "Functions shown: ", figures->shown);
	pm_put_summary(buf, &figures->summary);
	if (cutoff)
		pm_printf(buf,
			  "Number of functions with maximum count (< %" PRIu64 "): %zu\n"
			  "Number of functions with maximum count (>= %" PRIu64 "): %" PRIu64 "\n",
			  cutoff, figures->below_cutoff, cutoff,
			  figures->summary.functions - figures->below_cutoff);
	if (common->topn)
		pm_printf(buf,
			  "Top %" PRIu64 " functions with the largest internal block counts: \n",
			  common->topn);
	const struct pm_hot_function *hot = figures->hottest.at;
	for (size_t i = 0; i < PM_MIN(common->topn, figures->hottest.len); i++) {
		pm_put(buf, "  ");
		pm_show_put_name(show, buf, hot[i].name);
		pm_put_figure(buf, ", max count = ", hot[i].max_count);
	}
	if (show->options->hot_func_list)
		pm_put_figure(buf, "# Hot count threshold: ", show->hot_threshold);
	for (size_t i = 0; i < show->hot_functions; i++) {
		pm_show_put_name(show, buf, hot[i].name);
		pm_put_char(buf, '\n');
	}
}

static void put_traces(const struct pm_show *show, struct pm_buf *buf)
{
	const struct pm_instr_file *file = show->single.file;
	pm_printf(buf, "Temporal Profile Traces (samples=%zu seen=%" PRIu64 "):\n",
		  file->traces.len, file->traces_seen);
	PM_EACH(trace, &file->traces) {
		pm_printf(buf, "  Temporal Profile Trace %td (weight=%" PRIu64 " count=%zu):\n",
			  trace - file->traces.at, trace->weight, trace->length);
		for (size_t i = 0; i < trace->length; i++) {
			pm_put(buf, "    ");
			pm_show_put_name(show, buf, pm_show_name_of(show, trace->name_md5s[i]));
			pm_put_char(buf, '\n');
		}
	}
}

static void put_tail(const struct pm_show *show, struct pm_buf *buf)
{
	const struct pm_instr_show_options *options = show->options;
	const struct pm_show_figures *figures = show->figures;
	const struct pm_instr_file *file = show->single.file;
	if (options->text || options->covered)
		return;
	put_totals(show, buf);
	if (figures->shown && options->ic_targets)
		put_site_figures(buf, "indirect call sites", &figures->kinds[PM_CALL_TARGET]);
	if (figures->shown && options->show_vtables)
		put_site_figures(buf, "vtable", &figures->kinds[PM_VTABLE]);
	if (figures->shown && options->memop_sizes)
		put_site_figures(buf, "memory intrinsic calls sizes",
				 &figures->kinds[PM_MEMOP_SIZE]);
	if (show->cutoffs.len)
		pm_put_cutoffs(buf, figures->summary.blocks, show->cutoffs.at, show->cutoffs.len);

	bool is_raw = show->job->format == &pm_format_raw;
	if (options->binary_ids &&
	    (file->binary_ids.len || show->job->format == &pm_format_indexed)) {
		pm_put(buf, "Binary IDs: \n");
		PM_EACH(id, &file->binary_ids) {
			pm_put_hex(buf, *id);
			pm_put_char(buf, '\n');
		}
	}
	if (options->profile_version) // of a raw file, LLVM prints the flags too
		pm_put_figure(buf, "Profile version: ", file->version | (is_raw ? file->flags : 0));
	if (options->temporal_profile_traces)
		put_traces(show, buf);
}

const struct pm_show_style pm_show_text = {put_head, "Counters:\n", "", put_record, put_tail};
