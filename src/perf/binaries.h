// The programs, libraries, kernels and JIT maps that samples hit, as they can be found now. One
// binary stands for all objects that turn out to be the same code.
#pragma once

#include "binary/program.h"
#include "perf/counts.h"

struct pm_perf_places {
	struct pm_places files;
	const char *kallsyms; // the user's, or NULL
};

struct pm_hit {
	uint64_t address; // at link time; PM_NO_ADDRESS if the binary has no code there
	const struct pm_name *event;
	uint64_t periods;
};

struct pm_binary {
	const struct pm_perf_object *object; // NULL for the samples that lay in no mapping
	struct pm_program program;
	struct pm_error *absence; // why it has no symbols, with its path; or NULL
	PM_VEC(struct pm_hit) hits;
};

typedef PM_VEC(struct pm_binary) pm_binaries;

// Opens the ELF files, but reads no symbols yet. The order does not depend on that of the inputs.
struct pm_error *pm_find_binaries(const struct pm_perf_counts *counts,
				  const struct pm_perf_places *places, pm_binaries *ret);

// A binary that has none to read gets an `absence`.
struct pm_error *pm_binary_read_symbols(struct pm_binary *binary,
					const struct pm_perf_places *places);

void pm_binaries_free(pm_binaries *binaries);
