// Sample profiles (AutoFDO, CSSPGO): what the rest of profmill sees of them.
#pragma once

#include "profile/kind.h"

extern const struct pm_kind pm_kind_sample;
extern const struct pm_format pm_format_sample_text, pm_format_sample_binary,
	pm_format_sample_extbinary, pm_format_sample_compact, pm_format_sample_gcc;

// The last pass whose bits of a flow-sensitive discriminator are kept.
enum pm_fs_pass { PM_FS_BASE, PM_FS_PASS1, PM_FS_PASS2, PM_FS_PASS3, PM_FS_LAST };

struct pm_sample_read_options {
	bool is_flow_sensitive; // for the formats that do not record it
	int fs_pass;		// enum pm_fs_pass
	uint64_t max_symbols;	// of each symbol list
	bool summary_ignores_contexts;
};

#define PM_SAMPLE_READ_DEFAULTS                                                                    \
	{                                                                                          \
		.fs_pass = PM_FS_LAST, .max_symbols = UINT64_MAX, .summary_ignores_contexts = true \
	}

enum pm_sample_layout { PM_LAYOUT_KEEP, PM_LAYOUT_NEST, PM_LAYOUT_FLAT };

// The versions of GCC's format: for GCC 5 to 11, for GCC 12 to 15, and the one that LLVM reads.
enum { PM_GCOV_WORDS = 1, PM_GCOV_BYTES = 2, PM_GCOV_407 = 0x3430372a };

struct pm_sample_merge_options {
	struct pm_sample_read_options read;

	int layout; // enum pm_sample_layout
	bool merged_base_profiles;
	bool merge_cold, trim_cold;
	uint64_t cold_frames;
	uint64_t cold_share; // per million
	uint64_t cold_count; // UINT64_MAX takes it from the share

	const char *symbol_list; // a file, or NULL
	bool drop_symbol_lists;
	uint64_t size_limit; // 0 for none
	bool compress, use_md5, partial, split, write_vtables;
	uint64_t gcov_version;
};

extern const struct pm_sample_merge_options pm_sample_merge_defaults;

struct pm_sample_show_options {
	struct pm_sample_read_options read;
	bool hot_functions, symbol_list, sections_only;
};
