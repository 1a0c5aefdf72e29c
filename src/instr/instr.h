// Instrumentation profiles: -fprofile-instr-generate, -fprofile-generate and source-based coverage.
#pragma once

#include "memprof/memprof.h"
#include "profile/kind.h"

extern const struct pm_kind pm_kind_instr;
extern const struct pm_format pm_format_raw, pm_format_indexed, pm_format_instr_text;
extern const struct pm_format pm_format_memprof_raw, pm_format_memprof_yaml;

static inline bool pm_is_memprof_format(const struct pm_format *format)
{
	return format == &pm_format_memprof_raw || format == &pm_format_memprof_yaml;
}

enum pm_correlate { PM_CORRELATE_NONE, PM_CORRELATE_DEBUG_INFO, PM_CORRELATE_BINARY };

// Where the records are of a raw profile that holds only counters.
struct pm_correlation_options {
	const char *debug_info, *binary_file; // one program
	int correlate; // enum pm_correlate: or each profile's own, found by its build id
	const char *const *directories;
	size_t directory_count;
	bool debuginfod;
	uint64_t max_warnings; // 0: no limit
};

#define PM_CORRELATION_DEFAULTS   \
	{                         \
		.max_warnings = 5 \
	}

// Changes the sums before they are resolved. Sets *ret_marked if it marks a function hot or warm.
struct pm_instr_profile;
typedef struct pm_error *pm_instr_adjuster(const void *context, struct pm_instr_profile *profile,
					   bool *ret_marked);

struct pm_instr_merge_options {
	pm_instr_adjuster *adjust; // may be NULL
	const void *adjust_context;
	bool sparse;
	bool keep_vtable_names;
	bool compress_names;	  // those of vtables
	uint64_t indexed_version; // 0: what the inputs' compiler reads
	uint64_t for_clang;	  // a major version, or 0
	uint64_t made_by_clang;	  // likewise: for inputs whose content leaves that open
	uint64_t max_traces;
	uint64_t max_trace_length;
	struct pm_correlation_options correlation;
	struct pm_memprof_options memprof;
};

#define PM_INSTR_MERGE_DEFAULTS                                                       \
	{                                                                             \
		.keep_vtable_names = true, .compress_names = true, .max_traces = 100, \
		.max_trace_length = 10000, .correlation = PM_CORRELATION_DEFAULTS,    \
		.memprof = PM_MEMPROF_DEFAULTS                                        \
	}

// These are llvm-profdata's flags of the same names.
struct pm_instr_show_options {
	bool counts, text, covered, showcs;
	bool ic_targets, memop_sizes, show_vtables;
	bool binary_ids, profile_version, temporal_profile_traces;
	bool list_below_cutoff;
	bool memory;
	const char *profiled_binary;
	uint64_t value_cutoff;
	bool hot_func_list;
	uint64_t hot_share, hot_count; // for that; a count of 0 takes it from the share
	const uint64_t *cutoffs;       // of the detailed summary, ascending
	size_t cutoff_count;
	struct pm_correlation_options correlation; // only its `debug_info` is shown
	bool symbol_list;			   // of that
};
