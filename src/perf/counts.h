// What recordings add up to: samples by the file and offset that they hit. No program is opened
// until all have been added, and the size follows the code that ran, not the number of samples.
#pragma once

#include "base/names.h"
#include "base/source.h"
#include "binary/build_id.h"
#include "perf/bins.h"
#include "perf/files.h"
#include "profile/ledger.h"

enum pm_object_type {
	PM_OBJECT_FILE,	  // offsets are those of an ELF file
	PM_OBJECT_JIT,	  // offsets are addresses, which the perf-PID.map at `path` names
	PM_OBJECT_KERNEL, // offsets count from the symbol that follows PM_KERNEL_NAME in `path`
	PM_OBJECT_MODULE, // offsets count from `base`
};

#define PM_KERNEL_NAME "[kernel.kallsyms]"

#define PM_REPLACED "it is newer than the recording, which has no build id to check it by"

// Something that held code, as recordings describe it. Its address identifies it.
struct pm_perf_object {
	uint64_t hash;
	enum pm_object_type type;
	const char *path;
	struct pm_build_id id;
	uint64_t base;	      // where a kernel or module lay
	bool is_of_this_host; // a kernel or module whose host and release are the running ones
	bool is_replaced;     // a file that has no id here, and was written after the recording
	bool is_subject;
};

// The one program whose samples a conversion wants.
struct pm_perf_subject {
	const char *path, *real_path;
	struct pm_build_id id;
};

// In a branch: outside the subject, or not recorded.
#define PM_ELSEWHERE UINT64_MAX

// Zero all but the first three fields to start.
struct pm_perf_counts {
	const struct pm_perf_subject *subject; // or NULL
	const char *event;		       // the only one to count, or NULL
	bool is_lenient;		       // a recording that is cut short gives what it holds

	// {offset, object or NULL, the event's pm_name}: samples, and the sum of their periods.
	struct pm_bins samples;
	// With a subject, samples with branch stacks go here instead. {source, target, source of
	// the next branch}, as offsets in the subject: times taken, and times mispredicted.
	struct pm_bins branches;
	struct pm_bins branch_events; // {the pm_name of each event that has given branches}

	pm_lock lock;
	struct pm_set objects, events;
	struct pm_arena arena;
};

static inline const struct pm_perf_object *pm_sample_object(const struct pm_bin *sample)
{
	return (const struct pm_perf_object *)(uintptr_t)sample->key.words[1];
}

static inline const struct pm_name *pm_sample_event(const struct pm_bin *sample)
{
	return (const struct pm_name *)(uintptr_t)sample->key.words[2];
}

// Adds all of a recording or none of it, as a kind's fold does.
struct pm_error *pm_perf_add(struct pm_perf_counts *counts, struct pm_pool *pool,
			     struct pm_ledger *ledger, struct pm_input *input,
			     const struct pm_source *source);

void pm_perf_counts_free(struct pm_perf_counts *counts);
