// MemProf: how the memory from each allocation context is used (-fmemory-profile). It is not a kind
// of its own, since its indexed form is a section of an instrumentation profile. This is what that
// kind calls.
#pragma once

#include "profile/kind.h"

enum { PM_MEMPROF_OLDEST = 2, PM_MEMPROF_USUAL = 3, PM_MEMPROF_LATEST = 4 };

// How the summary tells cold and hot contexts. These are the compiler's options.
struct pm_hotness_rules {
	float cold_density;	// accesses per byte and second
	uint64_t cold_lifetime; // seconds
	uint64_t hot_density;
	bool finds_hot;
};

struct pm_memprof_options {
	const char *program; // that wrote the raw profiles
	struct pm_hotness_rules rules;
	uint64_t version; // 0: the usual one, unless the inputs need a later one
	bool full_schema;
	bool random_hotness;
	uint64_t seed; // 0: the time
};

#define PM_MEMPROF_DEFAULTS                                                                  \
	{                                                                                    \
		.rules = {.cold_density = 0.05F, .cold_lifetime = 200, .hot_density = 1000 } \
	}

bool pm_is_raw_memprof(struct pm_str head);
bool pm_is_memprof_yaml(struct pm_str head);

// Below, `section` is the offset of the MemProf data in an indexed file, or 0 for the other
// formats.

// Its errors name the file.
struct pm_error *pm_memprof_show(const struct pm_show_job *job,
				 const struct pm_memprof_options *options, uint64_t section,
				 struct pm_output *output);

// Warns that a program was named, but no input needs one.
struct pm_error *pm_tell_of_idle_program(struct pm_ledger *ledger);

struct pm_memprof_merge;

// The job and the options outlive it. One that is set must be destroyed, also after an error.
struct pm_error *pm_memprof_create(const struct pm_merge_job *job,
				   const struct pm_memprof_options *options,
				   struct pm_memprof_merge **ret);
void pm_memprof_destroy(struct pm_memprof_merge *merge);

// From any thread. The input only counts if its status is PM_MERGED in the end.
struct pm_error *pm_memprof_stage(struct pm_memprof_merge *merge, struct pm_input *input,
				  const struct pm_source *source, uint64_t section);

// Adds the staged inputs up. It may still find a raw one useless, and mark it as skipped. Sets
// *ret_first to the first input that counts, or NULL.
struct pm_error *pm_memprof_sum(struct pm_memprof_merge *merge, const struct pm_input **ret_first);

// After that: the version that is written.
unsigned pm_memprof_version(const struct pm_memprof_merge *merge);

// Appends the section to a buffer that will lie at `base` of the file, and tells of what it lacks.
struct pm_error *pm_memprof_put_section(struct pm_memprof_merge *merge, struct pm_buf *buf,
					uint64_t base);
