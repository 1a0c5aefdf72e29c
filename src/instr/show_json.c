// One JSON object, with a line for each function. docs/instrumentation.md describes the keys.
#include "instr/show.h"

#include <inttypes.h>

static void put_name(const struct pm_show *show, struct pm_buf *buf, struct pm_str name)
{
	if (!show->job->common->demangle) {
		pm_put_json_string(buf, name);
		return;
	}
	struct pm_buf demangled = {0};
	pm_show_put_name(show, &demangled, name);
	pm_put_json_string(buf, pm_buf_str(&demangled));
	buf->failed |= demangled.failed;
	free(demangled.at);
}

static void put_reference(const struct pm_show *show, struct pm_buf *buf, uint64_t md5)
{
	struct pm_str name = pm_show_name_of(show, md5);
	if (name.len)
		put_name(show, buf, name);
	else
		pm_put(buf, "null");
}

// A string, since many readers of JSON keep only 53 bits of a number.
static void put_hash(struct pm_buf *buf, uint64_t hash)
{
	pm_put(buf, "\"0x");
	pm_put_hex64(buf, hash);
	pm_put_char(buf, '"');
}

static void put_head(const struct pm_show *show, struct pm_buf *buf)
{
	static const struct {
		uint64_t flag;
		const char *name;
	} flags[] = {
		{PM_CONTEXT_SENSITIVE, "context_sensitive"},
		{PM_ENTRY_FIRST, "entry_first"},
		{PM_LOOP_ENTRIES, "loop_entries"},
		{PM_BYTE_COVERAGE, "single_byte_coverage"},
		{PM_ENTRY_ONLY, "entry_only"},
		{PM_TEMPORAL, "temporal"},
	};
	const struct pm_instr_file *file = show->single.file;
	pm_printf(buf, "{\"kind\": \"%s\", \"format\": \"%s\", ", pm_kind_instr.name,
		  show->job->format->name);
	if (file->version)
		pm_printf(buf, "\"version\": %u, ", file->version);
	pm_printf(buf, "\"level\": \"%s\", \"flags\": [",
		  file->flags & PM_IR_LEVEL ? "ir" : "front-end");
	for (size_t i = 0, count = 0; i < PM_COUNT(flags); i++) {
		if (file->flags & flags[i].flag)
			pm_printf(buf, "%s\"%s\"", count++ ? ", " : "", flags[i].name);
	}
	pm_put(buf, "],\n\"functions\": [");
}

static void put_site(const struct pm_show *show, struct pm_site site, enum pm_value_kind kind,
		     struct pm_buf *buf)
{
	for (size_t i = 0; i < site.count; i++) {
		pm_put(buf, i ? ", {" : "{");
		if (kind == PM_MEMOP_SIZE) {
			pm_put_number(buf, "\"size\": ", site.values[i].value);
		} else {
			pm_put(buf, "\"name\": ");
			put_reference(show, buf, site.values[i].value);
			pm_put(buf, ", \"md5\": ");
			put_hash(buf, site.values[i].value);
		}
		pm_put_number(buf, ", \"count\": ", site.values[i].count);
		pm_put_char(buf, '}');
	}
}

static void put_record(const struct pm_show *show, const struct pm_record *record,
		       struct pm_buf *buf)
{
	static const char *const keys[PM_VALUE_KINDS] = {
		", \"call_targets\": [", ", \"memop_sizes\": [", ", \"vtables\": ["};
	const struct pm_shape *shape = &record->shape;
	pm_put(buf, ",\n{\"name\": ");
	put_name(show, buf, record->name);
	pm_put(buf, ", \"hash\": ");
	put_hash(buf, record->hash);
	if (shape->is_marker)
		pm_printf(buf, ", \"marker\": \"%s\"",
			  record->counts[0] == PM_HOT_MARKER ? "hot" : "warm");
	pm_put(buf, ", \"counts\": [");
	pm_put_decimals(buf, record->counts, shape->counters, ", ");
	pm_put_char(buf, ']');
	if (shape->bitmap_bytes) {
		pm_put(buf, ", \"bitmap\": \"");
		pm_put_hex(buf, (struct pm_str){(const char *)record->bitmap, shape->bitmap_bytes});
		pm_put_char(buf, '"');
	}
	struct pm_site site = {0};
	for (int kind = 0; kind < PM_VALUE_KINDS; kind++) {
		for (uint32_t i = 0; i < shape->sites[kind]; i++) {
			pm_put(buf, i ? ", " : keys[kind]);
			pm_put_char(buf, '[');
			pm_seek_site(&site, record, pm_first_site(shape->sites, kind) + i);
			put_site(show, site, kind, buf);
			pm_put(buf, i + 1 < shape->sites[kind] ? "]" : "]]");
		}
	}
	pm_put_char(buf, '}');
}

static void put_traces(const struct pm_show *show, struct pm_buf *buf)
{
	const struct pm_instr_file *file = show->single.file;
	pm_printf(buf, ",\n\"traces_seen\": %" PRIu64 ", \"traces\": [", file->traces_seen);
	PM_EACH(trace, &file->traces) {
		pm_printf(buf, "%s\n{\"weight\": %" PRIu64 ", \"functions\": [",
			  trace == file->traces.at ? "" : ",", trace->weight);
		for (size_t i = 0; i < trace->length; i++) {
			pm_put(buf, i ? ", " : "");
			put_reference(show, buf, trace->name_md5s[i]);
		}
		pm_put(buf, "]}");
	}
	pm_put_char(buf, ']');
}

static void put_tail(const struct pm_show *show, struct pm_buf *buf)
{
	const struct pm_show_figures *figures = show->figures;
	pm_put(buf, "\n],\n\"summary\": ");
	pm_put_summary_json(buf, &figures->summary, show->cutoffs.at, show->cutoffs.len);
	if (show->job->common->topn) {
		pm_put(buf, ",\n\"hottest\": [");
		PM_EACH(hot, &figures->hottest) {
			pm_put(buf,
			       hot == figures->hottest.at ? "\n{\"name\": " : ",\n{\"name\": ");
			put_name(show, buf, hot->name);
			pm_printf(buf, ", \"max_count\": %" PRIu64 "}", hot->max_count);
		}
		pm_put_char(buf, ']');
	}
	pm_put(buf, ",\n\"binary_ids\": [");
	PM_EACH(id, &show->single.file->binary_ids) {
		pm_put(buf, id == show->single.file->binary_ids.at ? "\"" : ", \"");
		pm_put_hex(buf, *id);
		pm_put_char(buf, '"');
	}
	pm_put_char(buf, ']');
	if (show->single.file->flags & PM_TEMPORAL)
		put_traces(show, buf);
	pm_put(buf, "}\n");
}

const struct pm_show_style pm_show_json = {put_head, "", ",", put_record, put_tail};
