// The stacks of a view, and the two formats in which they are written.
#pragma once

#include "compare/compare.h"

struct pm_stack_frame {
	struct pm_str name; // as it is stored
	bool is_inlined;    // into the frame before it
	uint64_t count;	    // of the stack that ends here
};

// Gets the frames from the outermost on. The last has a count above zero.
typedef struct pm_error *pm_stack_visitor(void *context, const struct pm_stack_frame *frames,
					  size_t count);

// For a comparison of one view, from any thread.
struct pm_error *pm_each_stack(const struct pm_comparison *comparison, const struct pm_pair *pair,
			       pm_stack_visitor *visit, void *context);

struct pm_error *pm_write_pprof(const struct pm_comparison *comparison, struct pm_output *output);
