// object  = "{\n" [member (",\n" member)*] "\n}\n"
// member  = "\t\"" key "\": " (counter | timer)
// counter = digits
// timer   = digit "." 16 digits "e" sign 2 digits
//
// A member is read backwards from the end of its line. Its value is taken a word at a time, and
// what is left is the key, which nobody has to search for quotes or escapes: it is looked up.
#include "stats/scan.h"

#define ONES UINT64_C(0x0101010101010101)

enum { TIMER_LEN = 22 };

// The digits of eight characters, one a byte.
static inline uint64_t load_digits(const char *at)
{
	return pm_load64(at, PM_LITTLE) ^ '0' * ONES;
}

// The top bit of each byte that is no digit.
static inline uint64_t strays(uint64_t digits)
{
	return (((digits & 0x7f * ONES) + (0x80 - 10) * ONES) | digits) & 0x80 * ONES;
}

// Joins the digits into pairs, fours and one number.
static inline uint64_t value_of(uint64_t digits)
{
	digits = (digits * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
	digits = (digits * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
	return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}

// These two take a value off the end of a line, if it is of the most usual sort. This one takes
// less than ten seconds.
static inline bool take_timer(struct pm_str *line, struct pm_stat *ret)
{
	if (line->len < TIMER_LEN || line->at[line->len - 4] != 'e')
		return false;
	const char *at = line->at + line->len - TIMER_LEN;
	uint64_t first = (uint8_t)(at[0] - '0'), high = load_digits(at + 2),
		 low = load_digits(at + 10), tens = (uint8_t)(at[20] - '0'),
		 units = (uint8_t)(at[21] - '0'), shift = tens * 10 + units;
	bool has_sign = (at[19] == '-') | ((at[19] == '+') & !shift);
	if (strays(high) | strays(low) | (first > 9) | (units > 9) | (at[1] != '.') | !has_sign |
	    (shift >= PM_COUNT(pm_powers_of_ten)))
		return false;
	uint64_t divisor = pm_powers_of_ten[shift];
	uint64_t value = first * PM_STAT_ONE + value_of(high) * 10000000000 + value_of(low) * 100;
	value = (value + divisor / 2) / divisor;
	*ret = (struct pm_stat){value / PM_STAT_ONE, value % PM_STAT_ONE, .is_decimal = true};
	line->len -= TIMER_LEN;
	return true;
}

// Up to seven digits.
static inline bool take_counter(struct pm_str *line, struct pm_stat *ret)
{
	if (line->len < 8)
		return false;
	uint64_t digits = load_digits(line->at + line->len - 8), others = strays(digits);
	if (!others || others >> 63)
		return false;
	size_t len = (size_t)__builtin_clzll(others) / 8;
	const char *at = line->at + line->len - len;
	if ((at[-1] != ' ') | ((at[0] == '0') & (len > 1)))
		return false;
	*ret = (struct pm_stat){value_of(digits & ~(UINT64_MAX >> 8 * len))};
	line->len -= len;
	return true;
}

static bool take_any_number(struct pm_str *line, struct pm_stat *ret)
{
	const char *blank = memrchr(line->at, ' ', line->len);
	if (!blank)
		return false;
	struct pm_str number = pm_str_from(*line, (size_t)(blank + 1 - line->at));
	line->len -= number.len;
	return pm_parse_stat(number, ret);
}

static inline bool scan_member(struct pm_stat_keys *keys, struct pm_str line, pm_stat_list *to)
{
	if (PM_RESERVE(to, 1))
		return false;
	struct pm_stat *stat = &to->at[to->len++];
	if (!take_timer(&line, stat) && !take_counter(&line, stat) && !take_any_number(&line, stat))
		return false;
	if (line.len < 5 || memcmp(line.at, "\t\"", 2) != 0 ||
	    memcmp(line.at + line.len - 3, "\": ", 3) != 0)
		return false;
	const struct pm_name *key = pm_stat_key(keys, (struct pm_str){line.at + 2, line.len - 5});
	if (!key || !pm_stat_key_is_plain(key))
		return false;
	stat->key = pm_stat_key_number(key);
	return true;
}

static inline struct pm_str take_line(struct pm_str *rest)
{
	struct pm_str line = pm_str_split(rest, '\n');
	line.len -= line.len && line.at[line.len - 1] == '\r';
	return line;
}

static bool scan_object(struct pm_stat_keys *keys, struct pm_str *rest, pm_stat_list *to)
{
	if (!pm_str_equal(take_line(rest), pm_str("{")))
		return false;
	struct pm_str line = take_line(rest);
	for (bool has_more = line.len > 0; has_more;) {
		has_more = line.len && line.at[line.len - 1] == ',';
		line.len -= has_more;
		if (!scan_member(keys, line, to))
			return false;
		if (has_more)
			line = take_line(rest);
	}
	return pm_str_equal(take_line(rest), pm_str("}"));
}

bool pm_scan_stats(struct pm_stat_keys *keys, struct pm_str text, pm_stat_list *to)
{
	while (scan_object(keys, &text, to)) {
		if (!text.len)
			return true;
	}
	return false;
}
