// llvm-profdata's listing of a raw profile.
#include "binary/demangle.h"
#include "memprof/show.h"

#include <inttypes.h>

static void put_head(const struct pm_memprof_show *show, struct pm_buf *buf)
{
	uint64_t allocations = 0, functions = 0;
	PM_EACH(entry, &show->profile.entries) {
		allocations += entry->type == PM_ENTRY_ALLOCATION;
		functions += entry->type == PM_ENTRY_HEAD && entry->detail;
	}
	pm_put_figure(buf, "MemprofProfile:\n  Summary:\n    Version: ", show->raw.version);
	pm_put_figure(buf, "    NumSegments: ", show->raw.segments.len);
	pm_put_figure(buf, "    NumMibInfo: ", allocations);
	pm_put_figure(buf, "    NumAllocFunctions: ", functions);
	pm_put_figure(buf, "    NumStackOffsets: ", show->known_stacks);
	pm_put(buf, "  Segments:\n");
	PM_EACH(segment, &show->raw.segments) {
		pm_put(buf, "  -\n    BuildId: ");
		pm_put_segment_id(buf, segment);
		pm_printf(buf,
			  "\n    Start: 0x%" PRIX64 "\n    End: 0x%" PRIX64
			  "\n    Offset: 0x%" PRIX64 "\n",
			  segment->start, segment->end, segment->load_bias);
	}
	pm_put(buf, "  Records:\n");
}

static void put_frame(const struct pm_memprof_show *show, struct pm_buf *buf, uint32_t number)
{
	struct pm_stack_frame frame = pm_memprof_frame(&show->profile, number);
	struct pm_str name =
		show->symbolizer.names.at[pm_function_of_frame(&show->profile, number)];
	pm_put_figure(buf, "      -\n        Function: ", frame.function);
	pm_put(buf, "        SymbolName: ");
	if (show->job->common->demangle)
		pm_put_demangled(buf, name);
	else
		pm_put_str(buf, name);
	pm_put_figure(buf, "\n        LineOffset: ", frame.line);
	pm_put_figure(buf, "        Column: ", frame.column);
	pm_put_figure(buf, "        Inline: ", frame.is_inline);
}

#define KEY(name, width, rule) "        " #name ": ",

static void put_block(const struct pm_memprof_show *show, struct pm_buf *buf, uint32_t block)
{
	static const char *const keys[] = {PM_MIB_FIELDS(KEY)};
	const struct pm_memprof *profile = &show->profile;
	pm_put(buf, "      MemInfoBlock:\n");
	for (enum pm_mib_field field = 0; field < PM_MIB_COUNT; field++)
		pm_put_figure(buf, keys[field],
			      pm_mib_get(&profile->schema, pm_block_at(profile, block), field));
	const struct pm_histogram *histogram = &show->raw.histograms.at[block];
	if (histogram->count) {
		pm_put(buf, "        AccessHistogramValues: ");
		pm_put_decimals(buf, show->raw.counts.at + histogram->start, histogram->count, " ");
		pm_put_char(buf, '\n');
	}
}

static void put_entry(const struct pm_memprof_show *show, struct pm_buf *buf,
		      const struct pm_entry *entry)
{
	if (entry->type == PM_ENTRY_HEAD) {
		pm_put_figure(buf, "  -\n    FunctionGUID: ",
			      pm_function_of_record(&show->profile, entry->record));
	} else if (entry->type == PM_ENTRY_CALL) {
		pm_put(buf, entry[-1].type == entry->type ? "" : "    CallSites:\n");
		pm_put_frames(show, buf, entry->stack, "    -\n");
	} else {
		pm_put(buf, entry[-1].type == entry->type ? "" : "    AllocSites:\n");
		pm_put(buf, "    -\n      Callstack:\n");
		pm_put_frames(show, buf, entry->stack, "");
		put_block(show, buf, entry->detail);
	}
}

const struct pm_memprof_style pm_raw_style = {put_head, put_frame, put_entry};
