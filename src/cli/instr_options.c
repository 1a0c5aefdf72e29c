#include "cli/instr_options.h"

#include "merge/file_id.h"

static struct pm_error *parse_version(const char *value, void *field)
{
	if (!pm_parse_decimal(pm_str(value), field) || !*(uint64_t *)field)
		return pm_fail(PM_USAGE, "'%s' is not a version", value);
	return NULL;
}

static struct pm_error *parse_clang(const char *value, void *field)
{
	if (!pm_str_starts(pm_str(value), "clang-"))
		return pm_fail(PM_USAGE, "'%s' is not of the form clang-N", value);
	return parse_version(value + strlen("clang-"), field);
}

static struct pm_error *parse_correlate(const char *value, void *field)
{
	bool is_binary = strcmp(value, "binary") == 0;
	if (!is_binary && strcmp(value, "debug-info") != 0)
		return pm_fail(PM_USAGE, "'%s' is neither debug-info nor binary", value);
	*(int *)field = is_binary ? PM_CORRELATE_BINARY : PM_CORRELATE_DEBUG_INFO;
	return NULL;
}

static struct pm_error *parse_memprof_version(const char *value, void *field)
{
	uint64_t *version = field;
	if (!pm_parse_decimal(pm_str(value), version) || *version < PM_MEMPROF_OLDEST ||
	    *version > PM_MEMPROF_LATEST)
		return pm_fail(PM_USAGE, "'%s' is not a MemProf version; %d to %d are written",
			       value, PM_MEMPROF_OLDEST, PM_MEMPROF_LATEST);
	return NULL;
}

static struct pm_error *parse_density(const char *value, void *field)
{
	char *end;
	float density = *(float *)field = strtof(value, &end);
	if (end == value || *end || !(density >= 0))
		return pm_fail(PM_USAGE, "'%s' is not a number of accesses per byte and second",
			       value);
	return NULL;
}

#define MERGE(field) offsetof(struct pm_instr_merge_flags, field)

// clang-format off
const struct pm_option pm_instr_merge_table[] = {
	{"sparse", PM_OPTION_FLAG, MERGE(options.sparse), NULL,
	 "Leave out functions that never ran"},
	{"for", PM_OPTION_CUSTOM, MERGE(options.for_clang), "clang-N",
	 "Write what this compiler uses in full", .parse = parse_clang},
	{"indexed-version", PM_OPTION_CUSTOM, MERGE(options.indexed_version), "N",
	 "Write this version, 4 to 13", .parse = parse_version},
	{"write-prev-version", PM_OPTION_FLAG, MERGE(write_prev_version), NULL,
	 "The same as --indexed-version=11"},
	{"made-by", PM_OPTION_CUSTOM, MERGE(options.made_by_clang), "clang-N",
	 "Which compiler made inputs that do not tell", .parse = parse_clang},
	{"keep-vtable-symbols", PM_OPTION_FLAG, MERGE(options.keep_vtable_names), NULL,
	 "Keep the names of vtables (default: true)"},
	{"enable-name-compression", PM_OPTION_FLAG, MERGE(options.compress_names), NULL,
	 "Compress them (default: true)"},
	{"temporal-profile-trace-reservoir-size", PM_OPTION_NUMBER, MERGE(options.max_traces), "N",
	 "Keep so many temporal traces (default: 100)"},
	{"temporal-profile-max-trace-length", PM_OPTION_NUMBER, MERGE(options.max_trace_length), "N",
	 "Keep so many functions of each (default: 10000)"},
	{"debug-info", PM_OPTION_TEXT, MERGE(options.correlation.debug_info), "PROGRAM",
	 "Take the records of correlated profiles from its DWARF"},
	{"binary-file", PM_OPTION_TEXT, MERGE(options.correlation.binary_file), "PROGRAM",
	 "Take them from its sections; or the program of --to=fdata|sample"},
	{"correlate", PM_OPTION_CUSTOM, MERGE(options.correlation.correlate), "debug-info|binary",
	 "Find each profile's program by its build id", .parse = parse_correlate},
	{"debug-file-directory", PM_OPTION_LIST, MERGE(debug_directories), "DIR",
	 "Look for it in DIR/.build-id"},
	{"debuginfod", PM_OPTION_FLAG, MERGE(options.correlation.debuginfod), NULL,
	 "Ask the servers of $DEBUGINFOD_URLS for it"},
	{"max-debug-info-correlation-warnings", PM_OPTION_NUMBER,
	 MERGE(options.correlation.max_warnings), "N", "For each program (default: 5; 0 for all)"},
	{"profiled-binary", PM_OPTION_TEXT, MERGE(options.memprof.program), "PROGRAM",
	 "The program that wrote the raw MemProf profiles"},
	{"memprof-version", PM_OPTION_CUSTOM, MERGE(options.memprof.version), "2|3|4",
	 "Write this one (default: 3, or 4 if the inputs need it)", .parse = parse_memprof_version},
	{"memprof-full-schema", PM_OPTION_FLAG, MERGE(options.memprof.full_schema), NULL,
	 "Keep also the fields that the compiler does not use"},
	{"memprof-random-hotness", PM_OPTION_FLAG, MERGE(options.memprof.random_hotness), NULL,
	 "Make each context cold or not at random, for tests"},
	{"memprof-random-hotness-seed", PM_OPTION_NUMBER, MERGE(options.memprof.seed), "N",
	 "The seed for that (default: the time)"},
	{"memprof-lifetime-access-density-cold-threshold", PM_OPTION_CUSTOM,
	 MERGE(options.memprof.rules.cold_density), "X",
	 "In version 4's summary, cold is below this (default: 0.05)", .parse = parse_density},
	{"memprof-ave-lifetime-cold-threshold", PM_OPTION_NUMBER,
	 MERGE(options.memprof.rules.cold_lifetime), "SECONDS", "And lives so long (default: 200)"},
	{"memprof-use-hot-hints", PM_OPTION_FLAG, MERGE(options.memprof.rules.finds_hot), NULL,
	 "Count hot contexts there too"},
	{"memprof-min-ave-lifetime-access-density-hot-threshold", PM_OPTION_NUMBER,
	 MERGE(options.memprof.rules.hot_density), "N", "Hot is above this (default: 1000)"},
	{0},
};
// clang-format on

const struct pm_instr_merge_options *pm_instr_merge_options(struct pm_instr_merge_flags *flags,
							    enum pm_encoding encoding)
{
	if (flags->write_prev_version && !flags->options.indexed_version &&
	    encoding != PM_ENCODING_TEXT)
		flags->options.indexed_version = 11;
	flags->options.correlation.directories = flags->debug_directories.at;
	flags->options.correlation.directory_count = flags->debug_directories.len;
	return &flags->options;
}

struct pm_error *pm_check_programs(const struct pm_instr_merge_options *options,
				   const char *output_path)
{
	const char *const paths[] = {options->correlation.binary_file,
				     options->correlation.debug_info, options->memprof.program};
	return pm_check_none_is_output(paths, PM_COUNT(paths), output_path);
}

static struct pm_error *parse_cutoffs(const char *value, void *field)
{
	struct pm_instr_show_flags *flags = field;
	for (struct pm_str rest = pm_str(value); rest.len;) {
		uint64_t share;
		if (!pm_parse_integer(pm_str_split(&rest, ','), &share) || share > PM_CUTOFF_SCALE)
			return pm_fail(PM_USAGE, "'%s' is not a list of parts per million", value);
		PM_TRY(PM_PUSH(&flags->cutoffs, share));
	}
	return NULL;
}

#define SHOW(field) offsetof(struct pm_instr_show_flags, options.field)

// clang-format off
const struct pm_option pm_instr_show_table[] = {
	{"counts", PM_OPTION_FLAG, SHOW(counts), NULL, "Show each function's counters"},
	{"ic-targets", PM_OPTION_FLAG, SHOW(ic_targets), NULL, "Show the targets of indirect calls"},
	{"memop-sizes", PM_OPTION_FLAG, SHOW(memop_sizes), NULL, "Show the sizes of memory operations"},
	{"show-vtables", PM_OPTION_FLAG, SHOW(show_vtables), NULL, "Show the vtables at virtual calls"},
	{"showcs", PM_OPTION_FLAG, SHOW(showcs), NULL, "Show the context-sensitive records instead"},
	{"text", PM_OPTION_FLAG, SHOW(text), NULL, "Show functions in the text format"},
	{"covered", PM_OPTION_FLAG, SHOW(covered), NULL, "List only the functions that ran"},
	{"value-cutoff", PM_OPTION_NUMBER, SHOW(value_cutoff), "N",
	 "Hide functions whose counts are all below N"},
	{"list-below-cutoff", PM_OPTION_FLAG, SHOW(list_below_cutoff), NULL, "List only those"},
	{"hot-func-list", PM_OPTION_FLAG, SHOW(hot_func_list), NULL, "List the hot functions"},
	{"profile-summary-cutoff-hot", PM_OPTION_NUMBER, SHOW(hot_share), "N",
	 "Hot is within this share, per million (default: 990000)"},
	{"profile-summary-hot-count", PM_OPTION_NUMBER, SHOW(hot_count), "N",
	 "Hot is this count or more instead"},
	{"detailed-summary-cutoffs", PM_OPTION_CUSTOM, 0, "N,...",
	 "Shares for --detailed-summary, per million", .parse = parse_cutoffs},
	{"binary-ids", PM_OPTION_FLAG, SHOW(binary_ids), NULL, "Show the programs' build ids"},
	{"profile-version", PM_OPTION_FLAG, SHOW(profile_version), NULL, "Show the format's version"},
	{"temporal-profile-traces", PM_OPTION_FLAG, SHOW(temporal_profile_traces), NULL,
	 "Show the temporal traces"},
	{"memory", PM_OPTION_FLAG, SHOW(memory), NULL, "Show the MemProf data instead"},
	{"profiled-binary", PM_OPTION_TEXT, SHOW(profiled_binary), "PROGRAM",
	 "The program that wrote a raw MemProf profile"},
	{"debug-info", PM_OPTION_TEXT, SHOW(correlation.debug_info), "PROGRAM",
	 "Show the records in its DWARF, in place of a profile"},
	{"show-prof-sym-list", PM_OPTION_FLAG, SHOW(symbol_list), NULL, "List their names"},
	{"max-debug-info-correlation-warnings", PM_OPTION_NUMBER, SHOW(correlation.max_warnings), "N",
	 "On those that are damaged (default: 5; 0 for all)"},
	{0},
};
// clang-format on

static int compare_shares(const void *left, const void *right)
{
	return PM_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

const struct pm_instr_show_options *pm_instr_show_options(struct pm_instr_show_flags *flags)
{
	PM_SORT(&flags->cutoffs, compare_shares);
	flags->options.cutoffs = flags->cutoffs.at;
	flags->options.cutoff_count = flags->cutoffs.len;
	return &flags->options;
}
