#include "base/sort.h"
#include "instr/profile.h"
#include "instr/text_format.h"

#include <inttypes.h>

enum { PART_NAMES = 1024, LOOK_AHEAD = 8 };

struct writer {
	const struct pm_instr_profile *profile;
	struct pm_keyed *order;
	atomic_size_t unnamed; // targets and steps of traces
};

static size_t put_site(struct pm_buf *buf, struct pm_site site, enum pm_value_kind kind,
		       const struct pm_store *store)
{
	size_t unnamed = 0;
	pm_put_decimal(buf, site.count);
	pm_put_char(buf, '\n');
	for (size_t i = 0; i < site.count; i++) {
		uint64_t value = site.values[i].value;
		if (kind == PM_MEMOP_SIZE) {
			pm_put_decimal(buf, value);
		} else {
			const struct pm_name *name = pm_store_name_of(store, value);
			pm_put_str(buf, name ? pm_name_str(name) : pm_str(PM_TEXT_UNKNOWN_TARGET));
			unnamed += !name && value;
		}
		pm_put_char(buf, ':');
		pm_put_decimal(buf, site.values[i].count);
		pm_put_char(buf, '\n');
	}
	return unnamed;
}

static size_t put_values(struct pm_buf *buf, const struct pm_record *record,
			 const struct pm_store *store)
{
	static const char *const headings[PM_VALUE_KINDS] = {
		"# ValueKind = IPVK_IndirectCallTarget:\n0\n", "# ValueKind = IPVK_MemOPSize:\n1\n",
		"# ValueKind = IPVK_VTableTarget:\n2\n"};
	const uint16_t *sites = record->shape.sites;
	pm_put_figure(buf, "# Num Value Kinds:\n", (uint64_t) !!sites[0] + !!sites[1] + !!sites[2]);

	size_t unnamed = 0;
	struct pm_site site = {0};
	for (int kind = 0; kind < PM_VALUE_KINDS; kind++) {
		if (!sites[kind])
			continue;
		pm_put(buf, headings[kind]);
		pm_put_figure(buf, "# NumValueSites:\n", sites[kind]);
		for (uint32_t i = 0; i < sites[kind]; i++) {
			pm_seek_site(&site, record, pm_first_site(sites, kind) + i);
			unnamed += put_site(buf, site, kind, store);
		}
	}
	return unnamed;
}

size_t pm_put_text_record(struct pm_buf *buf, const struct pm_record *record,
			  const struct pm_store *store)
{
	pm_put_str(buf, record->name);
	pm_put_number(buf, "\n# Func Hash:\n", record->hash);
	pm_put_number(buf, "\n# Num Counters:\n", record->shape.counters);
	pm_put(buf, "\n# Counter Values:\n");
	pm_put_decimals(buf, record->counts, record->shape.counters, "\n");
	pm_put_char(buf, '\n');
	if (record->shape.bitmap_bytes) {
		pm_printf(buf, "# Num Bitmap Bytes:\n$%" PRIu32 "\n# Bitmap Byte Values:\n",
			  record->shape.bitmap_bytes);
		for (size_t i = 0; i < record->shape.bitmap_bytes; i++)
			pm_printf(buf, "0x%x\n", record->bitmap[i]);
		pm_put_char(buf, '\n');
	}
	size_t unnamed = pm_first_site(record->shape.sites, PM_VALUE_KINDS)
				 ? put_values(buf, record, store)
				 : 0;
	pm_put_char(buf, '\n');
	return unnamed;
}

// The format has no escapes, so some names would be read back as something else.
static struct pm_error *check_name(struct pm_str name, bool in_trace)
{
	uint64_t number;
	bool fits = name.at[0] != '#' && name.at[0] != ':' && pm_str_trim(name).len == name.len &&
		    !memchr(name.at, '\n', name.len) && !pm_parse_decimal(name, &number) &&
		    !pm_starts_text_bitmap(name) && !(in_trace && memchr(name.at, ',', name.len));
	return fits ? NULL
		    : pm_fail(PM_INCOMPATIBLE, "the text format cannot hold the name '%.*s'",
			      PM_STR_ARG(name));
}

static struct pm_error *make_part(void *context, size_t part, struct pm_buf *buf)
{
	struct writer *writer = context;
	size_t end = PM_MIN((part + 1) * PART_NAMES, writer->profile->names.len), unnamed = 0;
	for (size_t i = part * PART_NAMES; i < end; i++) {
		if (i + 2 * LOOK_AHEAD < end)
			pm_prefetch_records(writer->order[i + 2 * LOOK_AHEAD].item,
					    writer->order[i + LOOK_AHEAD].item);
		const struct pm_name *name = writer->order[i].item;
		PM_TRY(check_name(pm_name_str(name), false));
		for (struct pm_function *function = name->data; function;
		     function = function->next) {
			struct pm_record record = pm_function_record(function);
			unnamed += pm_put_text_record(buf, &record, &writer->profile->store);
		}
	}
	writer->unnamed += unnamed;
	return NULL;
}

static struct pm_error *put_traces(struct writer *writer, struct pm_buf *buf)
{
	const struct pm_trace_sample *traces = &writer->profile->traces;
	pm_printf(buf,
		  ":temporal_prof_traces\n# Num Temporal Profile Traces:\n%zu\n"
		  "# Temporal Profile Trace Stream Size:\n%" PRIu64 "\n",
		  traces->kept.len, traces->seen);
	PM_EACH(kept, &traces->kept) {
		pm_printf(buf, "# Weight:\n%" PRIu64 "\n", kept->trace.weight);
		for (size_t i = 0; i < kept->trace.length; i++) {
			const struct pm_name *name =
				pm_store_name_of(&writer->profile->store, kept->trace.name_md5s[i]);
			if (name) {
				PM_TRY(check_name(pm_name_str(name), true));
				pm_put_str(buf, pm_name_str(name));
			}
			writer->unnamed += !name;
			pm_put_char(buf, ',');
		}
		pm_put_char(buf, '\n');
	}
	pm_put_char(buf, '\n');
	return NULL;
}

static struct pm_error *put_directives(struct writer *writer, struct pm_buf *buf)
{
	uint64_t flags = writer->profile->flags;
	if (writer->profile->has_old_bitmaps)
		pm_put(buf, PM_TEXT_OLD_BITMAPS "\n");
	if (flags & PM_CONTEXT_SENSITIVE)
		pm_put(buf, "# CSIR level Instrumentation Flag\n:csir\n");
	else if (flags & PM_IR_LEVEL)
		pm_put(buf, "# IR level Instrumentation Flag\n:ir\n");
	if (flags & PM_ENTRY_FIRST)
		pm_put(buf, "# Always instrument the function entry block\n:entry_first\n");
	if (flags & PM_LOOP_ENTRIES)
		pm_put(buf,
		       "# Always instrument the loop entry blocks\n:instrument_loop_entries\n");
	if (flags & PM_BYTE_COVERAGE)
		pm_put(buf, "# Instrument block coverage\n:single_byte_coverage\n");
	if (flags & PM_ENTRY_ONLY)
		pm_put(buf, PM_TEXT_ENTRY_ONLY "\n");
	return flags & PM_TEMPORAL ? put_traces(writer, buf) : NULL;
}

static struct pm_error *write_file(struct writer *writer, struct pm_buf *head,
				   struct pm_output *output)
{
	static const struct pm_topic unnamed = {"unnamed-targets", NULL, PM_WARN};
	const struct pm_instr_profile *profile = writer->profile;
	size_t count = profile->names.len;
	for (size_t i = 0; i < count; i++)
		writer->order[i].item = profile->names.at[i];
	PM_TRY(pm_sort_texts(writer->order, count, pm_name_text));
	PM_TRY(put_directives(writer, head));
	PM_TRY(pm_output_write(output, head));
	PM_TRY(pm_output_parts(
		output, profile->job->pool,
		&(struct pm_parts){pm_div_up(count, PART_NAMES), make_part, NULL, writer}));
	if (!writer->unnamed)
		return NULL;
	return pm_notify(
		profile->job->ledger, (struct pm_notice){.topic = &unnamed},
		"text refers to functions and vtables by name, and %zu reference%s had only an "
		"MD5; such a target is written as '" PM_TEXT_UNKNOWN_TARGET
		"', and such a step of a trace is left empty",
		(size_t)writer->unnamed, PM_PLURAL(writer->unnamed));
}

struct pm_error *pm_write_instr_text(const struct pm_instr_profile *profile,
				     struct pm_output *output)
{
	struct writer writer = {.profile = profile};
	struct pm_buf head = {0};
	writer.order = reallocarray(NULL, profile->names.len + 1, sizeof(*writer.order));
	struct pm_error *error = writer.order ? write_file(&writer, &head, output) : &pm_no_memory;
	free(writer.order);
	free(head.at);
	return error;
}
