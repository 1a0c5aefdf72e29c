// From DWARF: the source line and the stack of inlined calls of every byte of some functions.
#pragma once

#include "base/arena.h"
#include "binary/line_table.h"
#include "binary/program.h"

// A function, or one inlined call within it. A caller precedes its callees.
struct pm_scope {
	struct pm_str name; // the linkage name, if there is one
	size_t function;    // the place of the outermost scope, which may be its own
	size_t caller;	    // likewise, of the next one
	uint32_t first_line;
	uint32_t call_line, call_column, call_discriminator; // in the caller
	const char *unit; // the path of the file that was compiled; may be empty
};

// Code that has one scope and one line.
struct pm_span {
	struct pm_line_row row;
	size_t scope;
};

// Where a function's code starts. One that the compiler has split has several.
struct pm_code_start {
	uint64_t address;
	size_t scope;
	bool is_only;
};

// A zeroed one is empty.
struct pm_source_map {
	PM_VEC(struct pm_scope) scopes;
	PM_VEC(struct pm_span) spans;	     // by address
	PM_VEC(struct pm_code_start) starts; // likewise
	size_t missing_units; // that were needed, and lie in a .dwo file that is not there
	struct pm_arena arena;
};

// For the functions that hold any of the ascending `addresses`. Units that hold none are not read.
// Errors leave out the path.
struct pm_error *pm_map_sources(struct pm_source_map *map, const struct pm_program *program,
				const uint64_t *addresses, size_t count);

// NULL if there is none.
const struct pm_span *pm_span_at(const struct pm_source_map *map, uint64_t address);

void pm_source_map_free(struct pm_source_map *map);
