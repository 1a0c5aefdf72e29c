// Bytes and text on their way out. A failed allocation sticks, so a writer puts many pieces and
// the buffer is checked once. A zeroed buffer is empty; free(buf.at) releases it.
#pragma once

#include "base/str.h"
#include "base/vec.h"

struct pm_buf {
	char *at;
	size_t len, cap;
	bool failed;
};

// Room for `size` bytes at the end, or NULL. The caller adds what it used to `len`.
static inline void *pm_buf_room(struct pm_buf *buf, size_t size)
{
	if (PM_RESERVE(buf, size)) {
		buf->failed = true;
		return NULL;
	}
	return buf->at + buf->len;
}

static inline struct pm_error *pm_buf_check(const struct pm_buf *buf)
{
	return buf->failed ? &pm_no_memory : NULL;
}

static inline struct pm_str pm_buf_str(const struct pm_buf *buf)
{
	return (struct pm_str){buf->at ? buf->at : "", buf->len};
}

static inline void pm_put_bytes(struct pm_buf *buf, const void *bytes, size_t size)
{
	char *to = pm_buf_room(buf, size);
	if (to && size) {
		buf->len += size;
		memcpy(to, bytes, size);
	}
}

static inline void pm_put(struct pm_buf *buf, const char *text)
{
	pm_put_bytes(buf, text, strlen(text));
}

static inline void pm_put_str(struct pm_buf *buf, struct pm_str str)
{
	pm_put_bytes(buf, str.at, str.len);
}

static inline void pm_put_char(struct pm_buf *buf, char c)
{
	pm_put_bytes(buf, &c, 1);
}

static inline void pm_put_repeated(struct pm_buf *buf, char c, size_t count)
{
	char *to = pm_buf_room(buf, count);
	if (to) {
		buf->len += count;
		memset(to, c, count);
	}
}

static inline void pm_put_le64(struct pm_buf *buf, uint64_t value)
{
	value = htole64(value);
	pm_put_bytes(buf, &value, sizeof(value));
}

void pm_put_uleb128(struct pm_buf *buf, uint64_t value);

// Zeros, up to a length that is a multiple of 8.
void pm_put_padding(struct pm_buf *buf);

void pm_put_decimal(struct pm_buf *buf, uint64_t value);

static inline void pm_put_number(struct pm_buf *buf, const char *before, uint64_t value)
{
	pm_put(buf, before);
	pm_put_decimal(buf, value);
}

// The same, and a newline.
static inline void pm_put_figure(struct pm_buf *buf, const char *before, uint64_t value)
{
	pm_put_number(buf, before, value);
	pm_put_char(buf, '\n');
}

// Decimal numbers with `separator` between them.
void pm_put_decimals(struct pm_buf *buf, const uint64_t *values, size_t count,
		     const char *separator);

// Like "%*llu", but faster.
void pm_put_padded_decimal(struct pm_buf *buf, uint64_t value, size_t width);

// Like "%.*f%%", but faster. `decimals` is 2 or 3.
void pm_put_percent(struct pm_buf *buf, double percent, int decimals);

// Sixteen digits.
void pm_put_hex64(struct pm_buf *buf, uint64_t value);

#define PM_LOWER_HEX "0123456789abcdef"
#define PM_UPPER_HEX "0123456789ABCDEF"

// Without leading zeros. `digits` is one of those two.
static inline void pm_put_short_hex(struct pm_buf *buf, const char *before, uint64_t value,
				    const char *digits)
{
	pm_put(buf, before);
	char *to = pm_buf_room(buf, 16);
	if (!to)
		return;
	size_t len = 16 - (size_t)__builtin_clzll(value | 1) / 4;
	buf->len += len;
	for (; len; value >>= 4)
		to[--len] = digits[value & 15];
}

// Two digits a byte.
void pm_put_hex(struct pm_buf *buf, struct pm_str bytes);

// A control character becomes the text \xNN, so that a name cannot steer the terminal.
void pm_put_printable(struct pm_buf *buf, struct pm_str text);

// The length of the well-formed multi-byte UTF-8 sequence that starts `str`, or 0.
size_t pm_utf8_length(struct pm_str str);

// In quotes and escaped. A byte that is not part of valid UTF-8 becomes the text \xNN.
void pm_put_json_string(struct pm_buf *buf, struct pm_str str);

PM_PRINTF(2, 3) void pm_printf(struct pm_buf *buf, const char *format, ...);

// A string for free(), or NULL if memory ran out.
PM_PRINTF(1, 2) char *pm_new_text(const char *format, ...);

// "1 input", "2 inputs".
#define PM_PLURAL(count) ((count) == 1 ? "" : "s")
