// The value of a statistic: a decimal number with 18 places. Unlike doubles, these add up exactly,
// so a sum is the same in any order and on any number of threads.
#pragma once

#include "base/buf.h"

#define PM_STAT_ONE UINT64_C(1000000000000000000)
enum { PM_STAT_PLACES = 18 };

// Each value that is read lies within 10^24 of zero, so that no sum can overflow.
struct pm_stat {
	__int128 whole;	   // rounded down, also below zero
	uint64_t fraction; // below PM_STAT_ONE
	uint32_t key;	   // its number in a struct pm_stat_keys
	bool is_decimal;   // a term of it was written with a point or an exponent
};

typedef PM_VEC(struct pm_stat) pm_stat_list;

extern const uint64_t pm_powers_of_ten[20];

static inline void pm_stat_add(struct pm_stat *sum, const struct pm_stat *term)
{
	sum->whole += term->whole;
	sum->fraction += term->fraction;
	sum->is_decimal |= term->is_decimal;
	if (sum->fraction >= PM_STAT_ONE) {
		sum->fraction -= PM_STAT_ONE;
		sum->whole++;
	}
}

static inline int pm_stat_compare(const struct pm_stat *a, const struct pm_stat *b)
{
	return a->whole != b->whole ? PM_COMPARE(a->whole, b->whole)
				    : PM_COMPARE(a->fraction, b->fraction);
}

static inline double pm_stat_double(const struct pm_stat *stat)
{
	return (double)stat->whole + (double)stat->fraction / (double)PM_STAT_ONE;
}

// Whether all of `text` is a JSON number within the limit. Further places are rounded.
bool pm_parse_stat(struct pm_str text, struct pm_stat *ret);

// Whether the product is within the limit.
bool pm_stat_multiply(struct pm_stat *stat, uint64_t weight);

// Exactly, as a JSON number: 116, 2.0 or 0.00101.
void pm_put_stat(struct pm_buf *buf, const struct pm_stat *stat);

// For people: a decimal is rounded to six places, the microseconds that timers measure.
void pm_put_stat_rounded(struct pm_buf *buf, const struct pm_stat *stat);
