#include "base/buf.h"

#include <stdio.h>

enum { MAX_DIGITS = 20 };

void pm_put_uleb128(struct pm_buf *buf, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		pm_put_char(buf, (char)(value | 0x80));
	pm_put_char(buf, (char)value);
}

void pm_put_padding(struct pm_buf *buf)
{
	pm_put_bytes(buf, &(uint64_t){0}, -buf->len % 8);
}

// The eight digits of a value below 10^8, one a byte and the first in the lowest. Each step halves
// all fields of the word at once, by a multiplication that stands in for the division.
static inline uint64_t eight_digits(uint64_t value)
{
	uint64_t fours = value / 10000 | (value % 10000) << 32;
	uint64_t high = (fours * 5243 >> 19) & 0x0000007f0000007f;
	uint64_t twos = high | (fours - high * 100) << 16;
	high = (twos * 103 >> 10) & 0x000f000f000f000f;
	return high | (twos - high * 10) << 8;
}

static inline char *format_decimal(char *to, uint64_t value)
{
	const uint64_t zeros = 0x3030303030303030;
	if (value < 10) {
		*to = (char)('0' + value);
		return to + 1;
	}
	uint64_t groups[2];
	int count = 0;
	for (; value >= 100000000; value /= 100000000)
		groups[count++] = value % 100000000;

	uint64_t digits = eight_digits(value);
	int leading_zeros = __builtin_ctzll(digits) / 8;
	uint8_t *end = pm_store64((uint8_t *)to, (digits | zeros) >> 8 * leading_zeros);
	end -= leading_zeros;
	while (count)
		end = pm_store64(end, eight_digits(groups[--count]) | zeros);
	return (char *)end;
}

void pm_put_decimal(struct pm_buf *buf, uint64_t value)
{
	char *to = pm_buf_room(buf, MAX_DIGITS);
	if (to)
		buf->len = (size_t)(format_decimal(to, value) - buf->at);
}

void pm_put_decimals(struct pm_buf *buf, const uint64_t *values, size_t count,
		     const char *separator)
{
	// A separator has one or two characters, so two bytes can always be copied.
	size_t separator_len = separator[1] ? 2 : 1;
	char *to = pm_buf_room(buf, count * (MAX_DIGITS + 2));
	if (!to || !count)
		return;
	for (size_t i = 0; i < count; i++) {
		to = format_decimal(to, values[i]);
		memcpy(to, separator, 2);
		to += separator_len;
	}
	buf->len = (size_t)(to - buf->at) - separator_len;
}

void pm_put_padded_decimal(struct pm_buf *buf, uint64_t value, size_t width)
{
	char digits[MAX_DIGITS + 8];
	size_t len = (size_t)(format_decimal(digits, value) - digits);
	pm_put_repeated(buf, ' ', width - PM_MIN(len, width));
	pm_put_bytes(buf, digits, len);
}

void pm_put_percent(struct pm_buf *buf, double percent, int decimals)
{
	unsigned unit = decimals == 2 ? 100 : 1000;
	double scaled = percent * unit + 0.5;
	uint32_t digits = percent >= 0 && percent <= 1000 ? (uint32_t)scaled : 0;
	// printf() is slow, but only it can tell which way a near tie goes.
	if (!(scaled - digits > 1e-6 && scaled - digits < 1 - 1e-6) || percent < 0) {
		pm_printf(buf, "%.*f%%", decimals, percent);
		return;
	}
	pm_put_decimal(buf, digits / unit);
	pm_put_char(buf, '.');
	while (unit /= 10)
		pm_put_char(buf, (char)('0' + digits / unit % 10));
	pm_put_char(buf, '%');
}

// Spreads eight nibbles over eight bytes, then turns all of them into digits at once.
static uint64_t eight_hex_digits(uint64_t value)
{
	const uint64_t ones = 0x0101010101010101;
	value = (value | value << 16) & 0x0000ffff0000ffff;
	value = (value | value << 8) & 0x00ff00ff00ff00ff;
	value = (value | value << 4) & 0x0f0f0f0f0f0f0f0f;
	uint64_t is_letter = (value + 6 * ones) >> 4 & ones;
	return __builtin_bswap64(value + '0' * ones + is_letter * ('a' - '0' - 10));
}

void pm_put_hex64(struct pm_buf *buf, uint64_t value)
{
	pm_put_le64(buf, eight_hex_digits(value >> 32));
	pm_put_le64(buf, eight_hex_digits(value & UINT32_MAX));
}

void pm_put_hex(struct pm_buf *buf, struct pm_str bytes)
{
	for (size_t i = 0; i < bytes.len; i++) {
		pm_put_char(buf, PM_LOWER_HEX[(uint8_t)bytes.at[i] >> 4]);
		pm_put_char(buf, PM_LOWER_HEX[bytes.at[i] & 15]);
	}
}

void pm_put_printable(struct pm_buf *buf, struct pm_str text)
{
	while (text.len) {
		size_t len = 0;
		while (len < text.len && (uint8_t)text.at[len] >= ' ' && text.at[len] != 0x7f)
			len++;
		pm_put_bytes(buf, text.at, len);
		if (len < text.len)
			pm_printf(buf, "\\x%02x", text.at[len++]);
		text = pm_str_from(text, len);
	}
}

size_t pm_utf8_length(struct pm_str str)
{
	static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
	uint8_t lead = (uint8_t)str.at[0];
	size_t len = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
	if (!len || len > str.len)
		return 0;
	uint32_t code = lead & (0x7fU >> len);
	for (size_t i = 1; i < len; i++) {
		if ((str.at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (str.at[i] & 0x3f);
	}
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	return code >= least[len] && code <= 0x10ffff && !surrogate ? len : 0;
}

static bool is_plain_json(char c)
{
	return (uint8_t)(c - 0x20) < 0x60 && c != '"' && c != '\\';
}

// How many bytes at the start need no escape.
static size_t plain_json_length(struct pm_str str)
{
	typedef int8_t bytes __attribute__((vector_size(16)));
	typedef uint64_t words __attribute__((vector_size(16)));
	size_t len = 0;
	while (str.len >= sizeof(bytes)) {
		size_t start = PM_MIN(len, str.len - sizeof(bytes)); // the last block overlaps
		bytes block;
		memcpy(&block, str.at + start, sizeof(block));
		words special = (words)((block < ' ') | (block == '"') | (block == '\\'));
		if (special[0] | special[1])
			break;
		len = start + sizeof(block);
		if (len == str.len)
			break;
	}
	while (len < str.len && is_plain_json(str.at[len]))
		len++;
	return len;
}

// Writes the character that starts `str`, which is not plain, and returns its length.
static size_t put_json_special(struct pm_buf *buf, struct pm_str str)
{
	uint8_t c = (uint8_t)str.at[0];
	size_t len = pm_utf8_length(str);
	if (len)
		pm_put_bytes(buf, str.at, len);
	else if (c >= 0x80)
		pm_printf(buf, "\\\\x%02x", c);
	else if (c < 0x20)
		pm_printf(buf, "\\u%04x", c);
	else
		pm_printf(buf, "\\%c", c);
	return len ? len : 1;
}

void pm_put_json_string(struct pm_buf *buf, struct pm_str str)
{
	pm_put_char(buf, '"');
	while (str.len) {
		size_t len = plain_json_length(str);
		pm_put_bytes(buf, str.at, len);
		if (len < str.len)
			len += put_json_special(buf, pm_str_from(str, len));
		str = pm_str_from(str, len);
	}
	pm_put_char(buf, '"');
}

void pm_printf(struct pm_buf *buf, const char *format, ...)
{
	for (size_t room = 128; pm_buf_room(buf, room);) {
		va_list args;
		va_start(args, format);
		size_t len = (size_t)vsnprintf(buf->at + buf->len, room, format, args);
		va_end(args);
		if (len < room) {
			buf->len += len;
			return;
		}
		room = PM_MAX(len, len + 1); // a failure gives SIZE_MAX, which no buffer holds
	}
}

char *pm_new_text(const char *format, ...)
{
	char *text;
	va_list args;
	va_start(args, format);
	int len = vasprintf(&text, format, args);
	va_end(args);
	return len < 0 ? NULL : text;
}
