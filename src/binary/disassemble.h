// Instructions as objdump prints them. It takes a tenth of a second to open a large library, so it
// is given small ELF files that hold only the functions wanted, and all of them in one run.
#pragma once

#include "base/arena.h"
#include "base/pool.h"
#include "binary/program.h"

struct pm_instruction {
	uint64_t address;
	struct pm_str text; // all that follows the colon after the address
};

struct pm_listing {
	const struct pm_program *program;
	uint64_t address, end;
	struct pm_instruction *at; // ascending; none if the file does not hold the code
	size_t len;
};

// The instructions live as long as this does. A zeroed one is empty.
struct pm_disassembly {
	PM_VEC(struct pm_listing) listings; // the caller adds them, those of one program together
	PM_VEC(struct pm_objdump_run) runs;
};

// $CMAKE_OBJDUMP names the objdump, and may carry arguments. No shell is started.
struct pm_error *pm_disassemble(struct pm_disassembly *disassembly, struct pm_pool *pool);

void pm_disassembly_free(struct pm_disassembly *disassembly);

// code_image.c: an ELF file with a section for each listing, under a symbol that is
// PM_LISTING_MARK and its number, counted from `first_number`.
#define PM_LISTING_MARK "profmill."
void pm_put_code_image(struct pm_buf *buf, const struct pm_listing *listings, size_t count,
		       size_t first_number);
