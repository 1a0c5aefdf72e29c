// A program built with -profile-correlate writes only its counters. Their records and names stay in
// its file: in two sections that are not loaded, or in its DWARF.
//
// They are made up into a stand-in for the raw profile's own, from which the layout is decoded.
// That happens once for each program; its runs are then added like any others.
#pragma once

#include "binary/probes.h"
#include "instr/instr.h"
#include "instr/raw_format.h"
#include "instr/store.h"

#define PM_COUNTERS_SECTION "__llvm_prf_cnts"
#define PM_SAY_UNCORRELATED "unable to correlate profile"

// Shared by all threads. A zeroed one can be freed.
struct pm_correlator {
	const struct pm_correlation_options *options;
	struct pm_pool *pool;
	struct pm_ledger *ledger;
	struct pm_elf named; // by --debug-info or --binary-file
};

// Checks the options, and opens the program if they name one.
struct pm_error *pm_correlator_init(struct pm_correlator *correlator,
				    const struct pm_correlation_options *options,
				    struct pm_pool *pool, struct pm_ledger *ledger);
void pm_correlator_free(struct pm_correlator *correlator);

// Whether the options suit a profile. `correlator` may be NULL.
struct pm_error *pm_correlator_check(const struct pm_correlator *correlator,
				     const struct pm_raw_profile *profile);

// Its two arrays are for free(), also after an error.
struct pm_stand_in {
	struct pm_raw_profile profile; // its records and its table of names lie in `bytes`
	struct pm_buf bytes;
	pm_name_list names; // from DWARF, in place of that table: each record's, in the store
};

struct pm_error *pm_correlate(struct pm_correlator *correlator,
			      const struct pm_raw_profile *profile, struct pm_store *store,
			      struct pm_stand_in *ret);

// The probes in the named program's DWARF that have counters, whose addresses become offsets in
// their section. It is an error if there are none.
struct pm_error *pm_correlator_probes(struct pm_correlator *correlator, struct pm_probes *probes);

// `show --debug-info`. The job has no file.
struct pm_error *pm_show_probes(const struct pm_show_job *job, struct pm_output *output);
