// DWARF's line tables, versions 2 to 5, without their file names. libdw would sort all rows by
// address, which takes longer and mixes the rows of code that the linker dropped, and put at
// address 0, with those of the code that lies there.
#pragma once

#include "base/cursor.h"

struct pm_line_row {
	uint64_t start, end; // of code, which is never empty
	uint32_t line, column, discriminator;
};

typedef struct pm_error *pm_line_visitor(void *context, const struct pm_line_row *row);

// Of the table that starts at the cursor.
struct pm_error *pm_visit_lines(struct pm_cursor table, pm_line_visitor *visit, void *context);
