// Prints a comparison of two profiles.
#pragma once

#include "compare/gates.h"

enum pm_diff_format { PM_DIFF_TEXT, PM_DIFF_JSON, PM_DIFF_CSV, PM_DIFF_MARKDOWN };

struct pm_diff_options {
	int format;	      // enum pm_diff_format
	uint64_t topn;	      // the length of each list; 0 for all
	const char *function; // if not NULL, only those so named are listed, with their details
	bool has_colour;
	struct pm_gate gates[PM_GATES];
};

// The comparison's gates must be judged.
struct pm_error *pm_write_diff(const struct pm_comparison *comparison,
			       const struct pm_diff_options *options, struct pm_output *output);

// For the formats.

struct pm_diff {
	const struct pm_comparison *comparison;
	const struct pm_diff_options *options;
	struct pm_output *output;
	PM_VEC(struct pm_keyed) chosen; // pairs, ranked
};

struct pm_error *pm_write_diff_table(const struct pm_diff *diff);
struct pm_error *pm_write_diff_data(const struct pm_diff *diff);

// Writes what `put` makes of the first `count` of a list of pairs, with threads, ties broken.
typedef struct pm_error *pm_pair_writer(const void *context, const struct pm_pair *pair,
					size_t place, struct pm_buf *buf);
struct pm_error *pm_write_pairs(const struct pm_diff *diff, struct pm_keyed *pairs, size_t len,
				pm_pair_writer *put, const void *context);

// A count of each side, where it has the detail.
static inline void pm_counts_of(const struct pm_joined *joined, uint64_t *ret)
{
	for (int side = 0; side < PM_SIDES; side++)
		ret[side] = joined->sides[side] ? joined->sides[side]->count : 0;
}

// Its label and its name.
void pm_put_detail(const struct pm_comparison *comparison, const struct pm_joined *joined,
		   struct pm_buf *buf);

// With up to six decimal places, as JSON spells a number.
void pm_put_share_number(struct pm_buf *buf, double share);

// The figures of the comparison as members of a JSON object, without its braces.
void pm_put_comparison_json(const struct pm_comparison *comparison, struct pm_buf *buf);
