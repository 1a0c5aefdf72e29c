#include "bolt/show.h"

#include "binary/demangle.h"
#include "bolt/view.h"

#include <inttypes.h>

enum { FLUSH_BYTES = 256 << 10 };

struct show {
	struct pm_bolt_profile *profile;
	const struct pm_show_options *options;
	bool is_json;
	struct pm_bolt_view view;
	struct pm_buf buf, name;
	const struct pm_bolt_function *function; // whose records are being shown
	size_t records_shown;

	struct pm_summary summary; // its blocks are the records
	pm_row_list hottest;
};

static struct pm_str shown_name(struct show *show, struct pm_str name)
{
	if (!show->options->demangle)
		return name;
	struct pm_str symbol = pm_bolt_symbol_of(name);
	show->name.len = 0;
	pm_put_demangled(&show->name, symbol);
	pm_put_str(&show->name, pm_str_from(name, symbol.len));
	show->buf.failed |= show->name.failed;
	return pm_buf_str(&show->name);
}

static void put_name(struct show *show, struct pm_str name)
{
	(show->is_json ? pm_put_json_string : pm_put_str)(&show->buf, shown_name(show, name));
}

static struct pm_error *put_text_record(void *context, const struct pm_bolt_record *record)
{
	struct show *show = context;
	struct pm_buf *buf = &show->buf;
	if (record->type >= PM_BOLT_BLOCK)
		pm_put_number(buf, "    block ", record->from);
	else
		pm_put_short_hex(buf, "    +0x", record->from, PM_LOWER_HEX);
	if (record->type == PM_BOLT_SUCCESSOR) {
		pm_put_number(buf, " -> block ", record->to);
	} else if (record->type == PM_BOLT_CALL) {
		pm_put_short_hex(buf, "+0x", record->to, PM_LOWER_HEX);
		pm_put(buf, " calls ");
		put_name(show, record->target.len ? record->target : pm_str("[unknown]"));
	} else if (record->target.len) {
		pm_put(buf, record->type == PM_BOLT_MEMORY ? " accesses " : " -> ");
		if (!pm_str_equal(record->target, show->function->name))
			put_name(show, record->target);
		pm_put_short_hex(buf, "+0x", record->to, PM_LOWER_HEX);
	}
	pm_put_number(buf, ": ", record->count);
	if (record->mispredictions) {
		pm_put_number(buf, " (", record->mispredictions);
		pm_put(buf, " mispredicted)");
	}
	pm_put_char(buf, '\n');
	return NULL;
}

static struct pm_error *put_json_record(void *context, const struct pm_bolt_record *record)
{
	static const struct {
		const char *start, *to;
		bool is_predicted;
	} shapes[] = {
		[PM_BOLT_BRANCH] = {"\n{\"type\": \"branch\", \"offset\": ",
				    ", \"target_offset\": ", true},
		[PM_BOLT_SAMPLE] = {"\n{\"type\": \"sample\", \"offset\": "},
		[PM_BOLT_MEMORY] = {"\n{\"type\": \"memory\", \"offset\": ",
				    ", \"target_offset\": "},
		[PM_BOLT_BLOCK] = {"\n{\"type\": \"block\", \"block\": "},
		[PM_BOLT_CALL] = {"\n{\"type\": \"call\", \"block\": ", ", \"offset\": ", true},
		[PM_BOLT_SUCCESSOR] = {"\n{\"type\": \"successor\", \"block\": ",
				       ", \"target_block\": ", true},
	};
	struct show *show = context;
	struct pm_buf *buf = &show->buf;
	pm_put(buf, show->records_shown++ ? "," : "");
	pm_put_number(buf, shapes[record->type].start, record->from);
	if (record->target.len) {
		pm_put(buf, ", \"target\": ");
		put_name(show, record->target);
	}
	if (shapes[record->type].to)
		pm_put_number(buf, shapes[record->type].to, record->to);
	pm_put_number(buf, ", \"count\": ", record->count);
	if (shapes[record->type].is_predicted)
		pm_put_number(buf, ", \"mispredictions\": ", record->mispredictions);
	pm_put_char(buf, '}');
	return NULL;
}

// Leaves a JSON object open.
static void put_heading(struct show *show, const struct pm_bolt_function *function, bool is_first)
{
	struct pm_buf *buf = &show->buf;
	pm_put(buf, !show->is_json ? "  " : is_first ? "\n{\"name\": " : ",\n{\"name\": ");
	put_name(show, function->name);
	pm_put_number(buf, show->is_json ? ", \"count\": " : ": count = ", function->count);
	pm_put_number(buf, show->is_json ? ", \"entries\": " : ", entries = ", function->entries);
	pm_put(buf, show->is_json ? "" : "\n");
}

static bool contains(struct pm_str name, const char *text)
{
	return memmem(name.at, name.len, text, strlen(text));
}

static bool is_wanted(struct show *show, struct pm_str name)
{
	const char *text = show->options->function;
	return show->options->all_functions ||
	       (text && text[0] &&
		(contains(name, text) || contains(shown_name(show, name), text)));
}

static struct pm_error *put_functions(struct show *show, struct pm_output *output)
{
	size_t shown = 0;
	pm_put(&show->buf, show->is_json ? ",\n\"functions\": [" : "");
	PM_EACH(function, &show->view.functions) {
		if (!is_wanted(show, function->name))
			continue;
		pm_put(&show->buf, shown || show->is_json ? "" : "Functions:\n");
		put_heading(show, function, !shown++);
		pm_put(&show->buf, show->is_json ? ", \"records\": [" : "");
		show->function = function;
		show->records_shown = 0;
		PM_TRY(pm_bolt_each_record(&show->view, function,
					   show->is_json ? put_json_record : put_text_record,
					   show));
		pm_put(&show->buf, show->is_json ? "]}" : "");
		if (show->buf.len >= FLUSH_BYTES) {
			PM_TRY(pm_output_write(output, &show->buf));
			show->buf.len = 0;
		}
	}
	if (show->is_json)
		pm_put(&show->buf, "\n]");
	else if (show->options->all_functions || show->options->function)
		pm_printf(&show->buf, "Functions shown: %zu\n", shown);
	return NULL;
}

static void put_fact(struct show *show, const char *label, const char *key, struct pm_str text)
{
	if (!text.len)
		return;
	if (show->is_json) {
		pm_printf(&show->buf, ", \"%s\": ", key);
		pm_put_json_string(&show->buf, text);
	} else {
		pm_printf(&show->buf, "%s: %.*s\n", label, (int)text.len, text.at);
	}
}

static void put_header(struct show *show)
{
	struct pm_traits *traits = &show->profile->traits;
	bool is_sampled = pm_trait_is(traits, PM_TRAIT_NO_LBR, PM_WITH) ||
			  pm_trait_is(traits, PM_TRAIT_YAML_SORT, "sample");
	bool is_bolted = pm_trait_is(traits, PM_TRAIT_BOLTED, PM_WITH);
	pm_put(&show->buf, show->is_json ? "{\"kind\": \"bolt\"" : "");
	put_fact(show, "Format", "format", pm_str(show->profile->job->ledger->format));
	put_fact(show, "Counts", "counts", pm_str(is_sampled ? "samples" : "branches"));
	put_fact(show, "Events", "events", pm_first_trait(traits, PM_TRAIT_EVENT_LIST));
	put_fact(show, "Binary", "binary", pm_first_trait(traits, PM_TRAIT_BINARY));
	put_fact(show, "Build id", "build_id", pm_first_trait(traits, PM_TRAIT_BUILD_ID));
	if (is_bolted)
		pm_put(&show->buf,
		       show->is_json ? ", \"bolted\": true" : "Collected on a BOLTed binary\n");
}

static struct pm_error *add_to_summary(void *summary, const struct pm_bolt_record *record)
{
	if (record->type == PM_BOLT_MEMORY)
		return NULL;
	return pm_summary_add(summary, &record->count, 1, &(uint64_t){0});
}

static struct pm_error *put_cutoffs(struct show *show)
{
	struct pm_summary *summary = &show->summary;
	struct pm_cutoff cutoffs[PM_DEFAULT_CUTOFFS];
	summary->wants_cutoffs = true;
	PM_EACH(function, &show->view.functions)
		PM_TRY(pm_bolt_each_record(&show->view, function, add_to_summary, summary));
	PM_TRY(pm_summary_cutoffs(summary, pm_default_cutoffs, PM_DEFAULT_CUTOFFS, cutoffs));
	if (show->is_json)
		pm_put_cutoffs_json(&show->buf, cutoffs, PM_DEFAULT_CUTOFFS);
	else
		pm_put_cutoffs(&show->buf, summary->blocks, cutoffs, PM_DEFAULT_CUTOFFS);
	return NULL;
}

static struct pm_error *put_summary(struct show *show)
{
	struct pm_bolt_function totals = {0};
	PM_EACH(function, &show->view.functions) {
		pm_accumulate(&totals.count, function->count, 1);
		pm_accumulate(&totals.mispredictions, function->mispredictions, 1);
		pm_accumulate(&totals.memory_accesses, function->memory_accesses, 1);
		totals.records += function->records;
	}
	const struct {
		const char *label, *key;
		uint64_t value;
	} figures[] = {
		{"Total functions", "functions", show->view.functions.len},
		{"Total records", "records", totals.records},
		{"Total count", "total_count", totals.count},
		{"Total mispredictions", "mispredictions", totals.mispredictions},
		{"Total memory accesses", "memory_accesses", totals.memory_accesses},
	};
	for (size_t i = 0; i < PM_COUNT(figures); i++) {
		if (show->is_json)
			pm_printf(&show->buf, "%s\"%s\": %" PRIu64, i ? ", " : ",\n\"summary\": {",
				  figures[i].key, figures[i].value);
		else
			pm_printf(&show->buf, "%s: %" PRIu64 "\n", figures[i].label,
				  figures[i].value);
	}
	PM_TRY(show->options->detailed_summary ? put_cutoffs(show) : NULL);
	pm_put(&show->buf, show->is_json ? "}" : "");
	return NULL;
}

static struct pm_error *put_hottest(struct show *show)
{
	PM_TRY(pm_bolt_rank(&show->view, offsetof(struct pm_bolt_function, count), false,
			    &show->hottest));
	if (show->is_json)
		pm_put(&show->buf, ",\n\"hottest\": [");
	else
		pm_printf(&show->buf, "Top %" PRIu64 " functions with the largest counts:\n",
			  show->options->topn);
	for (size_t i = 0; i < PM_MIN(show->options->topn, show->hottest.len); i++) {
		put_heading(show, show->hottest.at[i].item, !i);
		pm_put(&show->buf, show->is_json ? "}" : "");
	}
	pm_put(&show->buf, show->is_json ? "]" : "");
	return NULL;
}

static struct pm_error *print(struct show *show, struct pm_output *output)
{
	PM_TRY(pm_bolt_view_init(&show->view, show->profile));
	put_header(show);
	PM_TRY(put_functions(show, output));
	PM_TRY(put_summary(show));
	PM_TRY(show->options->topn ? put_hottest(show) : NULL);
	pm_put(&show->buf, show->is_json ? "}\n" : "");
	return pm_output_write(output, &show->buf);
}

struct pm_error *pm_print_bolt(struct pm_bolt_profile *profile,
			       const struct pm_show_options *options, struct pm_output *output)
{
	struct show show = {profile, options, options->format == PM_SHOW_JSON};
	struct pm_error *error = print(&show, output);
	pm_bolt_view_free(&show.view);
	pm_summary_free(&show.summary);
	free(show.buf.at);
	free(show.name.at);
	free(show.hottest.at);
	return error;
}

struct pm_error *pm_list_bolt_functions(const struct pm_bolt_profile *profile,
					enum pm_bolt_listing listing, struct pm_buf *buf)
{
	bool by_entries = listing == PM_LIST_BY_ENTRIES;
	size_t field = by_entries ? offsetof(struct pm_bolt_function, entries)
				  : offsetof(struct pm_bolt_function, branches);
	struct pm_bolt_view view = {0};
	pm_row_list ranked = {0};
	struct pm_error *error =
		pm_bolt_view_init(&view, profile) ?: pm_bolt_rank(&view, field, true, &ranked);
	pm_printf(buf, "Functions sorted by %s count:\n",
		  by_entries ? "execution" : "total branch");
	for (size_t i = 0; !error && i < ranked.len; i++) {
		const struct pm_bolt_function *function = ranked.at[i].item;
		pm_put_str(buf, function->name);
		pm_put_figure(buf, " : ", by_entries ? function->entries : function->branches);
	}
	free(ranked.at);
	pm_bolt_view_free(&view);
	return error ?: pm_buf_check(buf);
}
