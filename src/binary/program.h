// A program or library, with the separate debug file that belongs to it. Only local files are
// looked at.
#pragma once

#include "binary/symbols.h"

// Where the files of a recording are now.
struct pm_places {
	const char *root;  // goes before every recorded path; may be ""
	const char *cache; // perf's build-id cache, or NULL
};

// A zeroed one is closed.
struct pm_program {
	struct pm_elf elf, debug;
	struct pm_symbols symbols;
};

// Opens `elf`: the file at a recorded path, or else the cache's copy. A file whose build id differs
// from `id` is never taken, unless that is empty. The error is about the first, and names it.
struct pm_error *pm_program_find(struct pm_program *program, const struct pm_places *places,
				 const char *path, const struct pm_build_id *id);

// Opens `debug`, if the program lacks the section `wanted` and a matching file has it.
struct pm_error *pm_program_find_debug(struct pm_program *program, const struct pm_places *places,
				       const char *wanted);

struct pm_error *pm_program_read_symbols(struct pm_program *program,
					 const struct pm_places *places);

// "FOLDER/.build-id/ab/cdef...SUFFIX", with a NUL after it.
void pm_put_build_id_path(struct pm_buf *buf, const char *folder, const struct pm_build_id *id,
			  const char *suffix);

void pm_program_close(struct pm_program *program);
