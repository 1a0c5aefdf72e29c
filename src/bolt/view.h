// A finished profile as functions and their records, whichever format it is in.
#pragma once

#include "bolt/profile.h"

enum pm_bolt_record_type {
	// From fdata, where positions are offsets.
	PM_BOLT_BRANCH,
	PM_BOLT_SAMPLE,
	PM_BOLT_MEMORY,
	// From YAML, where they are the numbers of blocks.
	PM_BOLT_BLOCK, // its count is of samples
	PM_BOLT_CALL,
	PM_BOLT_SUCCESSOR,
};

struct pm_bolt_record {
	enum pm_bolt_record_type type;
	uint64_t from, to;    // for a call, `to` is its offset in the block
	struct pm_str target; // the name that `to` lies in, or that is called; empty if not known
	uint64_t count, mispredictions;
};

// In fdata, an object file that has records outside all functions counts as one.
struct pm_bolt_function {
	struct pm_str name;
	uint64_t entries;
	uint64_t count;	   // of all records but those of memory
	uint64_t branches; // as merge-fdata counts them, which for YAML is without calls
	uint64_t mispredictions, memory_accesses;
	size_t records;
	size_t first_source, source_count;
};

// BOLT puts "/FILE/1" after a local symbol, and "(*2)" after one that has aliases.
static inline struct pm_str pm_bolt_symbol_of(struct pm_str name)
{
	name = pm_str_split(&name, '/');
	return pm_str_split(&name, '(');
}

// A zeroed view is empty.
struct pm_bolt_view {
	const struct pm_bolt_profile *profile;
	PM_VEC(struct pm_bolt_function) functions; // by name

	const struct pm_tally *tally;
	PM_VEC(struct pm_keyed) sources; // names in the tally that belong to them
	struct pm_arena arena;
	struct pm_buf scratch;
	pm_row_list rows;
};

struct pm_error *pm_bolt_view_init(struct pm_bolt_view *view,
				   const struct pm_bolt_profile *profile);
void pm_bolt_view_free(struct pm_bolt_view *view);

// The record lasts until it returns.
typedef struct pm_error *pm_bolt_visitor(void *context, const struct pm_bolt_record *record);

// In the order in which they are written.
struct pm_error *pm_bolt_each_record(struct pm_bolt_view *view,
				     const struct pm_bolt_function *function,
				     pm_bolt_visitor *visit, void *context);

// Elements whose items are the functions, by the uint64_t at `field` from the highest down. Equal
// ones are in order of their names, or in reverse.
struct pm_error *pm_bolt_rank(const struct pm_bolt_view *view, size_t field, bool ties_reversed,
			      pm_row_list *ret);
