// The sections of an extensible binary file.
#pragma once

#include "base/inflate.h"
#include "sample/binary_read.h"

// Reads their headers, and checks that they lie within the file.
typedef PM_VEC(struct pm_sample_section) pm_sections;
struct pm_error *pm_read_sections(struct pm_sample_input *input, pm_sections *ret);

// The memory for one section at a time. A zeroed one is ready.
struct pm_section_space {
	struct pm_window window;
	struct pm_inflater inflater;
};

void pm_section_space_free(struct pm_section_space *space);

// In a compressed section, errors count bytes from the start of what it inflates to.
struct pm_error *pm_load_section(const struct pm_source *source,
				 const struct pm_sample_section *section,
				 struct pm_section_space *space, struct pm_decoder *ret);

// The decoder's error, or else one if it has bytes left.
struct pm_error *pm_check_section_end(const struct pm_decoder *decoder);
