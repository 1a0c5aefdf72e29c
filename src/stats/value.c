#include "stats/value.h"

enum { MAX_WHOLE_DIGITS = 24, ROUNDED_PLACES = 6 };
#define LIMIT ((__int128)PM_STAT_ONE * 1000000)

// clang-format off
const uint64_t pm_powers_of_ten[20] = {
	1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000,
	100000000000, 1000000000000, 10000000000000, 100000000000000, 1000000000000000,
	10000000000000000, 100000000000000000, 1000000000000000000, 10000000000000000000U,
};
// clang-format on

static void negate(struct pm_stat *stat)
{
	stat->whole = -stat->whole - (stat->fraction != 0);
	stat->fraction = stat->fraction ? PM_STAT_ONE - stat->fraction : 0;
}

static bool take_digits(struct pm_str *rest, struct pm_str *ret)
{
	*ret = (struct pm_str){rest->at, 0};
	while (ret->len < rest->len && (unsigned)(rest->at[ret->len] - '0') <= 9)
		ret->len++;
	*rest = pm_str_from(*rest, ret->len);
	return ret->len > 0;
}

static bool take_exponent(struct pm_str *rest, int64_t *ret)
{
	bool is_negative = pm_str_take(rest, '-');
	if (!is_negative)
		pm_str_take(rest, '+');
	struct pm_str digits;
	if (!take_digits(rest, &digits))
		return false;
	uint64_t size = UINT64_MAX;
	pm_parse_decimal(digits, &size);
	size = PM_MIN(size, PM_STAT_ONE); // more than any text has digits
	*ret = is_negative ? -(int64_t)size : (int64_t)size;
	return true;
}

// Adds digits of which the first counts 10^place.
static bool add_digits(struct pm_stat *stat, struct pm_str digits, int64_t place)
{
	for (size_t i = 0; i < digits.len; i++, place--) {
		uint64_t digit = (uint64_t)(digits.at[i] - '0');
		if (!digit || place < -PM_STAT_PLACES - 1)
			continue;
		if (place >= MAX_WHOLE_DIGITS)
			return false;
		if (place >= PM_STAT_PLACES)
			stat->whole +=
				(__int128)(digit * pm_powers_of_ten[place - PM_STAT_PLACES]) *
				PM_STAT_ONE;
		else if (place >= 0)
			stat->whole += digit * pm_powers_of_ten[place];
		else if (place >= -PM_STAT_PLACES)
			stat->fraction += digit * pm_powers_of_ten[place + PM_STAT_PLACES];
		else
			pm_stat_add(stat, &(struct pm_stat){.fraction = digit >= 5});
	}
	return true;
}

// number = ["-"] ("0" | digits that start with no "0") ["." digits] [("e" | "E") [sign] digits]
bool pm_parse_stat(struct pm_str text, struct pm_stat *ret)
{
	struct pm_str whole, places = {"", 0};
	int64_t exponent = 0;
	bool is_negative = pm_str_take(&text, '-');
	if (!take_digits(&text, &whole) || (whole.len > 1 && whole.at[0] == '0'))
		return false;
	*ret = (struct pm_stat){.is_decimal = text.len > 0};
	if (pm_str_take(&text, '.') && !take_digits(&text, &places))
		return false;
	if ((pm_str_take(&text, 'e') || pm_str_take(&text, 'E')) &&
	    !take_exponent(&text, &exponent))
		return false;
	if (text.len || !add_digits(ret, whole, exponent + (int64_t)whole.len - 1) ||
	    !add_digits(ret, places, exponent - 1))
		return false;
	if (is_negative)
		negate(ret);
	return true;
}

bool pm_stat_multiply(struct pm_stat *stat, uint64_t weight)
{
	__int128 fraction = (__int128)stat->fraction * weight;
	stat->fraction = (uint64_t)(fraction % PM_STAT_ONE);
	return !__builtin_mul_overflow(stat->whole, weight, &stat->whole) &&
	       !__builtin_add_overflow(stat->whole, fraction / PM_STAT_ONE, &stat->whole) &&
	       stat->whole >= -LIMIT && stat->whole < LIMIT;
}

// Writes `lead` and all 18 digits of a value below PM_STAT_ONE.
static void put_padded(struct pm_buf *buf, char lead, uint64_t value)
{
	pm_put_decimal(buf, PM_STAT_ONE + value);
	if (!buf->failed)
		buf->at[buf->len - PM_STAT_PLACES - 1] = lead;
}

static void put_whole(struct pm_buf *buf, __int128 whole)
{
	if (whole <= UINT64_MAX) {
		pm_put_decimal(buf, (uint64_t)whole);
		return;
	}
	__int128 high = whole / PM_STAT_ONE;
	put_whole(buf, high / 10); // at most twice, as 2^127 has 39 digits
	put_padded(buf, (char)('0' + high % 10), (uint64_t)(whole % PM_STAT_ONE));
}

// With all 18 places, if it is a decimal.
static void put_in_full(struct pm_buf *buf, struct pm_stat stat, uint64_t rounding)
{
	if (stat.whole < 0) {
		pm_put_char(buf, '-');
		negate(&stat);
	}
	pm_stat_add(&stat, &(struct pm_stat){.fraction = rounding});
	put_whole(buf, stat.whole);
	if (stat.is_decimal)
		put_padded(buf, '.', stat.fraction);
}

void pm_put_stat(struct pm_buf *buf, const struct pm_stat *stat)
{
	put_in_full(buf, *stat, 0);
	if (!stat->is_decimal || buf->failed)
		return;
	size_t len = buf->len, shortest = len - PM_STAT_PLACES + 1;
	while (len > shortest && buf->at[len - 1] == '0')
		len--;
	buf->len = len;
}

void pm_put_stat_rounded(struct pm_buf *buf, const struct pm_stat *stat)
{
	put_in_full(buf, *stat, pm_powers_of_ten[PM_STAT_PLACES - ROUNDED_PLACES] / 2);
	if (stat->is_decimal && !buf->failed)
		buf->len -= PM_STAT_PLACES - ROUNDED_PLACES;
}
