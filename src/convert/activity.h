// What recordings tell of one program, by its link-time addresses. The conversions start from it.
#pragma once

#include "binary/flow.h"
#include "perf/counts.h"

struct pm_taken_branch {
	uint64_t source, target; // either may be PM_NO_ADDRESS: in another file
	uint64_t next;		 // the source of the branch after it, likewise
	uint64_t count, mispredictions;
};

// An instruction of a function that was active.
struct pm_step {
	uint64_t address, size;
	struct pm_flow flow; // only with branch stacks
	const struct pm_code_function *function;
	uint64_t runs;	 // samples, or times that it lay between two branches
	uint64_t passes; // of the latter, those that went on to the next instruction
};

struct pm_activity {
	struct pm_pool *pool;
	struct pm_ledger *ledger;
	struct pm_program program;
	struct pm_perf_subject subject;
	struct pm_buf events; // as in fdata's header

	// Either is empty.
	PM_VEC(struct pm_keyed) samples; // ascending addresses, and how often each was hit
	PM_VEC(struct pm_taken_branch) branches;

	PM_VEC(uint64_t) addresses;   // all that those name, ascending
	PM_VEC(struct pm_step) steps; // by address
};

// Opens the program. The activity must be zeroed but for its first two fields, and be freed even
// after an error.
struct pm_error *pm_activity_open(struct pm_activity *activity, const char *path,
				  const struct pm_places *places);

// Fills all but `steps`.
struct pm_error *pm_activity_take(struct pm_activity *activity,
				  const struct pm_perf_counts *counts);

// Disassembles the functions that were active, and fills `steps`.
struct pm_error *pm_activity_trace(struct pm_activity *activity);

// The instruction that starts there, or NULL.
struct pm_step *pm_step_at(const struct pm_activity *activity, uint64_t address);

// Tells the user of samples or branches that the profile has no place for.
struct pm_error *pm_activity_left_out(const struct pm_activity *activity, uint64_t count,
				      const char *why);

void pm_activity_free(struct pm_activity *activity);

// The text of a profile, for the kind that has its writers.
struct pm_error *pm_put_as_fdata(struct pm_buf *buf, struct pm_activity *activity);
struct pm_error *pm_put_as_sample_text(struct pm_buf *buf, struct pm_activity *activity,
				       const struct pm_places *places);

// Whether the program was built with -enable-fs-discriminator.
bool pm_is_flow_sensitive(const struct pm_activity *activity);
