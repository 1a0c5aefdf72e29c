// A view of bytes that someone else owns. It need not end in a NUL.
#pragma once

#include "base/bytes.h"

struct pm_str {
	const char *at;
	size_t len;
};

// For "%.*s" in a message, where a damaged file must not fill the screen.
#define PM_STR_ARG(str) (int)PM_MIN((str).len, 400), (str).at

static inline struct pm_str pm_str(const char *text)
{
	return (struct pm_str){text, strlen(text)};
}

static inline bool pm_str_equal(struct pm_str a, struct pm_str b)
{
	return a.len == b.len && memcmp(a.at, b.at, a.len) == 0;
}

// Bytewise, a prefix first.
static inline int pm_str_compare(struct pm_str a, struct pm_str b)
{
	int order = memcmp(a.at, b.at, PM_MIN(a.len, b.len));
	return order ? order : PM_COMPARE(a.len, b.len);
}

static inline bool pm_str_starts(struct pm_str str, const char *prefix)
{
	size_t len = strlen(prefix);
	return str.len >= len && memcmp(str.at, prefix, len) == 0;
}

static inline bool pm_str_ends(struct pm_str str, const char *suffix)
{
	size_t len = strlen(suffix);
	return str.len >= len && memcmp(str.at + str.len - len, suffix, len) == 0;
}

static inline struct pm_str pm_str_from(struct pm_str str, size_t start)
{
	return (struct pm_str){str.at + start, str.len - start};
}

// Takes what lies before the first `separator` off `*rest`, or all of it if there is none.
static inline struct pm_str pm_str_split(struct pm_str *rest, char separator)
{
	const char *found = memchr(rest->at, separator, rest->len);
	struct pm_str head = {rest->at, found ? (size_t)(found - rest->at) : rest->len};
	*rest = pm_str_from(*rest, head.len + (found != NULL));
	return head;
}

// Takes `c` off `*rest` if that starts with it.
static inline bool pm_str_take(struct pm_str *rest, char c)
{
	bool found = rest->len && rest->at[0] == c;
	*rest = pm_str_from(*rest, found);
	return found;
}

static inline bool pm_is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline struct pm_str pm_str_trim_end(struct pm_str str)
{
	while (str.len && pm_is_space(str.at[str.len - 1]))
		str.len--;
	return str;
}

static inline struct pm_str pm_str_trim(struct pm_str str)
{
	while (str.len && pm_is_space(str.at[0]))
		str = pm_str_from(str, 1);
	return pm_str_trim_end(str);
}

// Whether all of `str` is a decimal number below 2^64.
static inline bool pm_parse_decimal(struct pm_str str, uint64_t *ret)
{
	uint64_t value = 0;
	for (size_t i = 0; i < str.len; i++) {
		unsigned digit = (unsigned char)str.at[i] - (unsigned)'0';
		if (digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*ret = value;
	return str.len > 0;
}

// Likewise, with LLVM's prefixes for other bases: 0x, 0b, 0o and a leading 0.
bool pm_parse_integer(struct pm_str str, uint64_t *ret);

// Likewise in hexadecimal, with or without 0x.
bool pm_parse_hex(struct pm_str str, uint64_t *ret);
