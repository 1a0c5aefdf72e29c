// What -profile-correlate=debug-info leaves in DWARF for each instrumented function: a variable
// __profc_NAME within it, which lies at its counters and has annotations for the rest.
#pragma once

#include "base/pool.h"
#include "binary/elf.h"

struct pm_probe {
	struct pm_str name; // these live as long as the list
	uint64_t hash, counters;
	uint64_t address; // of the counters; 0 if the linker dropped them
	bool is_complete;
};

// Where a probe's function is declared. Any of these may be NULL or 0.
struct pm_probe_source {
	const char *linkage_name, *file;
	uint64_t line;
};

// A zeroed list is empty. The file must outlive it.
struct pm_probes {
	PM_VEC(struct pm_probe_unit {
		uint64_t offset;
		PM_VEC(struct pm_probe) probes;
		PM_VEC(struct pm_probe_source) sources; // of each, if they were asked for
	}) units;
	PM_VEC(Dwarf *) readers; // one for each thread, since libdw's caches have no locks
	bool wants_sources;
};

// Reading DWARF unpacks compressed sections in place. After this, threads may read it side by side.
struct pm_error *pm_unpack_dwarf(const struct pm_elf *elf);

// Errors leave out the path. The list must be freed even after one.
struct pm_error *pm_read_probes(struct pm_probes *probes, const struct pm_elf *elf,
				struct pm_pool *pool);
void pm_probes_free(struct pm_probes *probes);
