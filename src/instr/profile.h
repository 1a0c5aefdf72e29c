// The result of a merge, and its way from the folded inputs to a writer.
#pragma once

#include "instr/file.h"
#include "instr/instr.h"
#include "instr/traces.h"

// Distinct names, to which threads add.
struct pm_name_set {
	struct pm_set set;
	pm_name_list list;
};

// Sorts the list bytewise, and drops any repeats that renaming has made.
void pm_name_set_sort(struct pm_name_set *names);

struct pm_instr_profile {
	const struct pm_merge_job *job;
	struct pm_store store;

	// What the inputs hold besides records.
	pm_lock lock; // for these three
	struct pm_name_set binary_ids, vtable_names;
	struct pm_trace_sample traces;
	struct pm_memprof_merge *memprof;

	// Set once all inputs are folded.
	uint64_t flags;
	bool has_old_bitmaps;
	unsigned version;   // of an indexed output
	pm_name_list names; // in no order. Each one's `data` is its list of functions, by hash.
};

// Adds all of a file that is not a record.
struct pm_error *pm_profile_add_extras(struct pm_instr_profile *profile,
				       const struct pm_instr_file *file, uint64_t weight);

// Puts them in order, and tells of traces that are left out.
struct pm_error *pm_profile_finish_extras(struct pm_instr_profile *profile);
void pm_profile_free_extras(struct pm_instr_profile *profile);

// Moves each function named "file;name" to "file:name", under which clang 17 and older look for it.
struct pm_error *pm_profile_use_old_names(struct pm_instr_profile *profile);

// Settles conflicts, cuts value sites, applies the filters and sets `names`. *ret_twins tells
// whether some function has one hash both with and without its top four bits.
struct pm_error *pm_profile_resolve(struct pm_instr_profile *profile, bool *ret_twins);

struct pm_error *pm_write_indexed(const struct pm_instr_profile *profile, struct pm_output *output);
struct pm_error *pm_write_instr_text(const struct pm_instr_profile *profile,
				     struct pm_output *output);

// One record of the text format. Returns how many of its targets have no known name.
size_t pm_put_text_record(struct pm_buf *buf, const struct pm_record *record,
			  const struct pm_store *store);

// A marker has no counts, and is left out.
static inline struct pm_error *pm_summarize(struct pm_summary *summary,
					    const struct pm_record *record, uint64_t *ret_max)
{
	*ret_max = 0;
	if (record->shape.is_marker)
		return NULL;
	uint64_t entry = record->counts[0], internal;
	PM_TRY(pm_summary_add(summary, record->counts, 1, &entry));
	PM_TRY(pm_summary_add(summary, record->counts + 1, record->shape.counters - 1, &internal));
	summary->functions++;
	summary->max_function_count = PM_MAX(summary->max_function_count, entry);
	summary->max_internal_count = PM_MAX(summary->max_internal_count, internal);
	*ret_max = PM_MAX(entry, internal);
	return NULL;
}
