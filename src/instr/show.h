// `show`: the records of one file as they are stored, then figures about them. show.c picks the
// records and keeps the figures; a style prints both.
#pragma once

#include "instr/instr.h"
#include "instr/single.h"

struct pm_error *pm_instr_show(const struct pm_show_job *job, struct pm_output *output);

// `show --memory`. `section` is that of an indexed file.
struct pm_error *pm_show_memory(const struct pm_show_job *job, uint64_t section,
				struct pm_output *output);

struct pm_hot_function {
	uint64_t max_count, place;
	struct pm_str name;
};

// Each thread keeps its own; they are merged into the first thread's at the end.
struct pm_show_figures {
	_Alignas(PM_CACHE_LINE) struct pm_summary summary;
	size_t shown, below_cutoff;
	PM_VEC(struct pm_hot_function) hottest;
	struct pm_arena names; // of those
	uint64_t least_hot;    // once `hottest` has been cut, a function must be above this
	bool is_cut;
	struct pm_site_figures {
		uint64_t sites;
		PM_VEC(uint64_t) by_values; // how many sites have each number of values
	} kinds[PM_VALUE_KINDS];
	size_t first_shown; // where in the current part; SIZE_MAX if nowhere
};

struct pm_show {
	const struct pm_show_job *job;
	const struct pm_instr_show_options *options;
	const struct pm_show_style *style;
	struct pm_instr_single single;
	struct pm_show_figures *figures;
	bool has_shown;

	PM_VEC(struct pm_cutoff) cutoffs;      // of the detailed summary
	uint64_t hot_threshold, hot_functions; // for --hot-func-list
};

struct pm_show_style {
	void (*put_head)(const struct pm_show *show, struct pm_buf *buf);
	// Goes before the first record, in place of the separator that each record starts with.
	const char *before_records, *separator;
	void (*put_record)(const struct pm_show *show, const struct pm_record *record,
			   struct pm_buf *buf);
	void (*put_tail)(const struct pm_show *show, struct pm_buf *buf);
};

extern const struct pm_show_style pm_show_text, pm_show_json;

// Demangled, if the user asked for that.
void pm_show_put_name(const struct pm_show *show, struct pm_buf *buf, struct pm_str name);

// The name that a value or trace refers to; empty if the file does not spell it out.
struct pm_str pm_show_name_of(const struct pm_show *show, uint64_t md5);
