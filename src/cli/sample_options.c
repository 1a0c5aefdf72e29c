#include "cli/sample_options.h"

static struct pm_error *parse_layout(const char *value, void *field)
{
	bool is_nest = strcmp(value, "nest") == 0;
	*(int *)field = is_nest ? PM_LAYOUT_NEST : PM_LAYOUT_FLAT;
	if (is_nest || strcmp(value, "flat") == 0)
		return NULL;
	return pm_fail(PM_USAGE, "'%s' is not one of nest|flat", value);
}

#define READ(field) offsetof(struct pm_sample_read_options, field)
#define MERGE(field) offsetof(struct pm_sample_merge_options, field)
#define SHOW(field) offsetof(struct pm_sample_show_options, field)

// clang-format off
const struct pm_option pm_sample_read_table[] = {
	{"profile-isfs", PM_OPTION_FLAG, READ(is_flow_sensitive), NULL,
	 "Text and binary inputs have flow-sensitive discriminators"},
	{"fs-discriminator-pass", PM_OPTION_CHOICE, READ(fs_pass), "Base|Pass1|Pass2|Pass3|PassLast",
	 "Keep their bits up to this pass (default: PassLast)"},
	{"profile-symbol-list-cutoff", PM_OPTION_NUMBER, READ(max_symbols), "N",
	 "Read only so many symbols of each input's list"},
	{"profile-summary-contextless", PM_OPTION_FLAG, READ(summary_ignores_contexts), NULL,
	 "Add a function's contexts up for the summary (default: true)"},
	{0},
};

const struct pm_option pm_sample_merge_table[] = {
	{"convert-sample-profile-layout", PM_OPTION_CUSTOM, MERGE(layout), "nest|flat",
	 "Inline contexts into their callers, or have neither", .parse = parse_layout},
	{"generate-merged-base-profiles", PM_OPTION_FLAG, MERGE(merged_base_profiles), NULL,
	 "With nest, also add each context to its own function"},
	{"sample-merge-cold-context", PM_OPTION_FLAG, MERGE(merge_cold), NULL,
	 "Merge cold contexts that end alike"},
	{"sample-frame-depth-for-cold-context", PM_OPTION_NUMBER, MERGE(cold_frames), "N",
	 "In so many frames (default: 1)"},
	{"sample-trim-cold-context", PM_OPTION_FLAG, MERGE(trim_cold), NULL,
	 "Leave out cold contexts"},
	{"profile-summary-cutoff-cold", PM_OPTION_NUMBER, MERGE(cold_share), "N",
	 "Cold is outside this share, per million (default: 999999)"},
	{"profile-summary-cold-count", PM_OPTION_NUMBER, MERGE(cold_count), "N",
	 "Cold is below this count instead"},
	{"output-size-limit", PM_OPTION_NUMBER, MERGE(size_limit), "BYTES",
	 "Leave out the coldest functions until the output fits"},
	{"prof-sym-list", PM_OPTION_TEXT, MERGE(symbol_list), "FILE",
	 "Add these symbols, one a line, to the symbol list"},
	{"drop-profile-symbol-list", PM_OPTION_FLAG, MERGE(drop_symbol_lists), NULL,
	 "Leave out the inputs' symbol lists"},
	{"compress-all-sections", PM_OPTION_FLAG, MERGE(compress), NULL, "Compress the output"},
	{"use-md5", PM_OPTION_FLAG, MERGE(use_md5), NULL, "Write the MD5s of names"},
	{"gen-partial-profile", PM_OPTION_FLAG, MERGE(partial), NULL,
	 "Mark that code without samples need not be cold"},
	{"split-layout", PM_OPTION_FLAG, MERGE(split), NULL,
	 "Put functions without inlined callees apart"},
	{"extbinary-write-vtable-type-prof", PM_OPTION_FLAG, MERGE(write_vtables), NULL,
	 "Keep vtable counts, which need LLVM 22 (default: true)"},
	{"gcov-version", PM_OPTION_NUMBER, MERGE(gcov_version), "N",
	 "For --gcc: 2 (GCC 12 on; default), 1, or 0x3430372a (LLVM)"},
	{0},
};

const struct pm_option pm_sample_show_table[] = {
	{"hot-func-list", PM_OPTION_FLAG, SHOW(hot_functions), NULL, "List the hot functions"},
	{"show-prof-sym-list", PM_OPTION_FLAG, SHOW(symbol_list), NULL, "Show the symbol list"},
	{"show-sec-info-only", PM_OPTION_FLAG, SHOW(sections_only), NULL,
	 "Show only the sections of an extensible binary file"},
	{0},
};
// clang-format on
