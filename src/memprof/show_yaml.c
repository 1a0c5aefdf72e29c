// YAML, laid out as by llvm-profdata: values start in the 18th column after their key's, and a flow
// is broken once a line is longer than 80 columns.
#include "base/sort.h"
#include "base/yaml_text.h"
#include "memprof/show.h"

enum { WRAP_COLUMN = 80, KEY_WIDTH = 17 };

static void put_guid(struct pm_buf *buf, uint64_t guid)
{
	pm_put_short_hex(buf, "0x", guid, PM_LOWER_HEX);
}

struct flow {
	size_t line_start, indent;
};

// `opening` starts a line.
static struct flow open_flow(struct pm_buf *buf, const char *opening)
{
	struct flow flow = {buf->len, strlen(opening)};
	pm_put(buf, opening);
	return flow;
}

static void put_comma(struct pm_buf *buf, struct flow *flow)
{
	pm_put(buf, ", ");
	if (buf->len - flow->line_start > WRAP_COLUMN) {
		flow->line_start = buf->len + 1;
		pm_printf(buf, "\n%*s", (int)flow->indent, "");
	}
}

static void put_head(const struct pm_memprof_show *show, struct pm_buf *buf)
{
	const struct pm_accesses *accesses = &show->profile.accesses;
	if (pm_has_accesses(accesses)) {
		pm_put_figure(buf,
			      "#   Num hot symbols and string literals: ", accesses->sampled.len);
		pm_put_figure(buf, "#   Num known cold symbols: ", accesses->cold[false].keys.len);
		pm_put_figure(
			buf, "#   Num known cold string literals: ", accesses->cold[true].keys.len);
	}
	pm_put(buf, show->profile.entries.len	? "---\nHeapProfileRecords:\n"
		    : pm_has_accesses(accesses) ? "---\n"
						: "---\n{}\n");
}

static void put_frame(const struct pm_memprof_show *show, struct pm_buf *buf, uint32_t number)
{
	struct pm_stack_frame frame = pm_memprof_frame(&show->profile, number);
	struct flow flow = open_flow(buf, "          - { ");
	pm_put(buf, "Function: ");
	put_guid(buf, frame.function);
	pm_put_number(buf, ", LineOffset: ", frame.line);
	pm_put_number(buf, ", Column: ", frame.column);
	put_comma(buf, &flow);
	pm_put(buf, frame.is_inline ? "IsInlineFrame: true }\n" : "IsInlineFrame: false }\n");
}

static void put_block(const struct pm_memprof *profile, struct pm_buf *buf, uint32_t block)
{
	uint32_t fields = profile->stated_fields;
	pm_put(buf, fields ? "        MemInfoBlock:\n" : "        MemInfoBlock:    {}\n");
	for (; fields; fields &= fields - 1) {
		enum pm_mib_field field = __builtin_ctz(fields);
		struct pm_str name = pm_str(pm_mib_traits[field].name);
		pm_put(buf, "          ");
		pm_put_str(buf, name);
		pm_put_bytes(buf, ":                 ", PM_MAX(KEY_WIDTH, name.len + 2) - name.len);
		pm_put_figure(buf, "",
			      pm_mib_get(&profile->schema, pm_block_at(profile, block), field));
	}
}

static void put_callees(const struct pm_memprof *profile, struct pm_buf *buf, uint32_t list)
{
	pm_numbers callees = {0};
	buf->failed |= pm_list_labels(&profile->callee_lists, list, &callees) != NULL;
	struct flow flow = open_flow(buf, "        CalleeGuids:     [ ");
	while (callees.len) {
		put_guid(buf, profile->functions.keys.at[callees.at[--callees.len]]);
		if (callees.len)
			put_comma(buf, &flow);
	}
	pm_put(buf, " ]\n");
	free(callees.at);
}

static void put_entry(const struct pm_memprof_show *show, struct pm_buf *buf,
		      const struct pm_entry *entry)
{
	if (entry->type == PM_ENTRY_HEAD) {
		pm_put(buf, "  - GUID:            ");
		put_guid(buf, pm_function_of_record(&show->profile, entry->record));
		pm_put_char(buf, '\n');
		return;
	}
	bool is_call = entry->type == PM_ENTRY_CALL;
	if (entry[-1].type != entry->type)
		pm_put(buf, is_call ? "    CallSites:\n" : "    AllocSites:\n");
	if (entry->stack)
		pm_put(buf, is_call ? "      - Frames:\n" : "      - Callstack:\n");
	else
		pm_put(buf,
		       is_call ? "      - Frames:          []\n" : "      - Callstack:       []\n");
	pm_put_frames(show, buf, entry->stack, "");
	if (!is_call)
		put_block(&show->profile, buf, entry->detail);
	else if (entry->detail)
		put_callees(&show->profile, buf, entry->detail);
}

static void put_sampled(const struct pm_accesses *accesses, struct pm_buf *buf,
			const struct pm_sampled_datum *sampled)
{
	if (sampled->datum.is_literal) {
		pm_put_number(buf, "    - Hash:            ", sampled->datum.id);
	} else {
		pm_put_yaml_text(buf, "    - Symbol:          ",
				 pm_name_str(accesses->names.at[sampled->datum.id]));
	}
	pm_put_figure(buf, "\n      AccessCount:     ", sampled->count);
	pm_numbers places = {0};
	buf->failed |= pm_list_labels(&accesses->place_lists, sampled->places, &places) != NULL;
	pm_put(buf, places.len ? "      Locations:\n" : "");
	while (places.len) {
		uint64_t place = accesses->places.keys.at[places.at[--places.len]];
		pm_put_yaml_text(buf, "        - FileName:        ",
				 pm_name_str(accesses->names.at[pm_high32(place)]));
		pm_put_figure(buf, "\n          Line:            ", (uint32_t)place);
	}
	free(places.at);
}

// The hottest first, and the cold ones by name or hash. `order` has room for each list.
static struct pm_error *put_accesses(const struct pm_accesses *accesses, struct pm_buf *buf,
				     struct pm_keyed *order)
{
	size_t count = accesses->sampled.len;
	for (size_t i = 0; i < count; i++)
		order[i] = (struct pm_keyed){~accesses->sampled.at[i].count, .number = i};
	PM_TRY(pm_sort_keys(order, count));
	pm_put(buf, count ? "DataAccessProfiles:\n  SampledRecords:\n" : "DataAccessProfiles:\n");
	for (size_t i = 0; i < count; i++)
		put_sampled(accesses, buf, &accesses->sampled.at[order[i].number]);

	count = accesses->cold[false].keys.len;
	for (size_t i = 0; i < count; i++)
		order[i].item = accesses->names.at[accesses->cold[false].keys.at[i]];
	PM_TRY(pm_sort_texts(order, count, pm_name_text));
	for (size_t i = 0; i < count; i++) {
		pm_put_yaml_text(buf, i ? "    - " : "  KnownColdSymbols:\n    - ",
				 pm_name_text(order[i].item));
		pm_put_char(buf, '\n');
	}

	count = accesses->cold[true].keys.len;
	if (!count)
		return NULL;
	for (size_t i = 0; i < count; i++)
		order[i].key = accesses->cold[true].keys.at[i];
	PM_TRY(pm_sort_keys(order, count));
	struct flow flow = open_flow(buf, "  KnownColdStrHashes: [ ");
	for (size_t i = 0; i < count; i++) {
		if (i)
			put_comma(buf, &flow);
		pm_put_decimal(buf, order[i].key);
	}
	pm_put(buf, " ]\n");
	return NULL;
}

static void put_tail(const struct pm_memprof_show *show, struct pm_buf *buf)
{
	const struct pm_accesses *accesses = &show->profile.accesses;
	if (pm_has_accesses(accesses)) {
		struct pm_keyed *order = calloc(accesses->sampled.len + accesses->cold[0].keys.len +
							accesses->cold[1].keys.len,
						sizeof(*order));
		buf->failed |= !order || put_accesses(accesses, buf, order);
		free(order);
	}
	pm_put(buf, "...\n");
}

const struct pm_memprof_style pm_yaml_style = {put_head, put_frame, put_entry, put_tail};
