// From the text of fdata records to rows, a batch at a time. Names are only pointed at, so that the
// caller can look up a whole batch of them with their cache misses overlapped.
#pragma once

#include "bolt/fdata.h"

enum { PM_BATCH_ROWS = 256 };

struct pm_fdata_batch {
	size_t row_count, run_count, place_count;
	struct pm_row rows[PM_BATCH_ROWS]; // the target is a number in `places`, or 0 for none
	// Lines with the same first place.
	struct pm_fdata_run {
		uint32_t place, first_row;
	} runs[PM_BATCH_ROWS + 1];
	struct pm_str
		places[2 * PM_BATCH_ROWS + 1]; // from 1. One may have extra blanks after TYPE.
};

// Takes lines off `*rest` until it is used up or the batch is full. Returns NULL, or which field is
// malformed; `*rest` then starts with its line.
const char *pm_parse_fdata(struct pm_str *rest, bool no_lbr, struct pm_fdata_batch *batch);

// The same, faster, for branches or samples without any irregularity. It takes nothing and returns
// false if it meets one, or the processor lacks AVX-512. It may read back as far as `readable`.
bool pm_parse_plain_fdata(struct pm_str *rest, const char *readable, bool no_lbr,
			  struct pm_fdata_batch *batch);

// Returns where the number ends, or NULL if there is none or it is too large.
const char *pm_read_digits(const char *start, const char *end, unsigned base, uint64_t *ret);
