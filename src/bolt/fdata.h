// fdata, the text that perf2bolt and instrumented programs write:
//
//     file   = ["boltedcollection"] ["no_lbr" EVENT...] record...     one to a line
//     branch = place OFFSET place OFFSET MISPREDICTIONS COUNT         without no_lbr
//     sample = place OFFSET COUNT                                     with it
//     memory = place OFFSET place OFFSET COUNT
//     place  = TYPE NAME
//
// TYPE is 0 for an object file, 1 for a symbol and 2 for a local one; in memory records it is 3
// more. Offsets are hexadecimal. In a name, a backslash comes before each blank and backslash.
//
// The tally's names are places, spelled as in the file, so that they sort memory records last,
// where BOLT needs them. A record is a row under its first place.
#pragma once

#include "bolt/profile.h"

enum { PM_FDATA_OFFSET, PM_FDATA_TARGET, PM_FDATA_TARGET_OFFSET }; // a sample has no target
enum { PM_FDATA_COUNT, PM_FDATA_MISPREDICTIONS };

static inline bool pm_place_is_memory(const char *place)
{
	return place[0] >= '3';
}

static inline bool pm_place_is_symbol(const char *place)
{
	return place[0] != '0' && place[0] != '3';
}

// The name alone, without its escapes.
void pm_put_place_name(struct pm_buf *buf, struct pm_str place);

// perf2bolt and merge-fdata put boltedcollection before no_lbr, but llvm-bolt 22 reads only the
// other order. So the inputs' order is kept.
struct pm_fdata_header {
	bool is_bolted, no_lbr, is_bolted_last;
	struct pm_str events;
};

void pm_put_fdata_header(struct pm_buf *buf, const struct pm_fdata_header *header);

int pm_compare_fdata_rows(const void *left, const void *right);

// As a kind's `fold`.
struct pm_error *pm_fold_fdata(struct pm_bolt_profile *profile, struct pm_input *input,
			       const struct pm_source *source);

struct pm_error *pm_write_fdata(struct pm_bolt_profile *profile, struct pm_output *output);
