// A sample of all temporal traces. Each gets a priority from a hash of its content, and the lowest
// are kept, so the sample is fair and yet does not depend on the order of the inputs.
#pragma once

#include "base/set.h"
#include "base/vec.h"
#include "instr/record.h"

struct pm_kept_trace {
	struct pm_trace trace;
	uint64_t priority;
	const struct pm_trace_content *content;
};

// Start with a zeroed one and set the two limits. One thread uses it at a time.
struct pm_trace_sample {
	uint64_t max_traces, max_length;
	uint64_t seen;	       // all traces that the inputs stand for
	uint64_t offered, cut; // those that they held, and those that were too long

	struct pm_set contents;
	struct pm_arena arena;
	PM_VEC(struct pm_kept_trace) kept;
};

// Adds the traces of one input, which stand for `seen` traces in all.
struct pm_error *pm_sample_traces(struct pm_trace_sample *sample, const struct pm_trace *traces,
				  size_t count, uint64_t seen, uint64_t weight);

// Cuts `kept` to the limit and puts it in order. The traces of a single input keep theirs.
void pm_trace_sample_finish(struct pm_trace_sample *sample);

void pm_trace_sample_free(struct pm_trace_sample *sample);
