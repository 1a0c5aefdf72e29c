#include "base/str.h"

static unsigned digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned)(c - '0');
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a') + 10 : 16;
}

bool pm_parse_hex(struct pm_str str, uint64_t *ret)
{
	if (pm_str_starts(str, "0x"))
		str = pm_str_from(str, 2);
	*ret = 0;
	for (size_t i = 0; i < str.len; i++) {
		unsigned digit = digit_value(str.at[i]);
		if (digit >= 16 || *ret >> 60)
			return false;
		*ret = *ret << 4 | digit;
	}
	return str.len > 0;
}

bool pm_parse_integer(struct pm_str str, uint64_t *ret)
{
	if (str.len < 2 || str.at[0] != '0')
		return pm_parse_decimal(str, ret);

	int letter = str.at[1] | 0x20;
	unsigned base = letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
	str = pm_str_from(str, base != 8 || letter == 'o' ? 2 : 1);

	uint64_t value = 0;
	for (size_t i = 0; i < str.len; i++) {
		unsigned digit = digit_value(str.at[i]);
		if (digit >= base || pm_accumulate(&(uint64_t){digit}, value, base))
			return false;
		value = value * base + digit;
	}
	*ret = value;
	return str.len > 0;
}
