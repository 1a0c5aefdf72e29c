// The checked way through binary data. A whole array is checked at once, before anything is
// allocated for it; the caller then loops over it freely.
#pragma once

#include "base/error.h"
#include "base/str.h"

struct pm_cursor {
	const uint8_t *pos, *end;
	uint64_t end_offset; // where `end` lies in the file
	enum pm_byte_order order;
	// How running past the end is reported: is the file cut short, or a length in it wrong?
	enum pm_code code;
	const char *phrase;
};

// Over bytes that lie at `offset` of a file, and whose size the file has stated.
static inline struct pm_cursor pm_cursor_over(struct pm_str bytes, uint64_t offset,
					      enum pm_byte_order order, const char *phrase)
{
	const uint8_t *start = (const uint8_t *)bytes.at;
	return (struct pm_cursor){start, start + bytes.len, offset + bytes.len,
				  order, PM_MALFORMED,	    phrase};
}

static inline size_t pm_cursor_left(const struct pm_cursor *cursor)
{
	return (size_t)(cursor->end - cursor->pos);
}

static inline uint64_t pm_cursor_offset(const struct pm_cursor *cursor)
{
	return cursor->end_offset - pm_cursor_left(cursor);
}

// It takes a copy, so that a caller's cursor can stay in registers.
__attribute__((cold, returns_nonnull)) struct pm_error *
pm_cursor_overrun(struct pm_cursor cursor, uint64_t size, const char *what);

// Takes `count` elements of `width` bytes.
static inline struct pm_error *pm_take(struct pm_cursor *cursor, uint64_t count, size_t width,
				       const char *what, const uint8_t **ret)
{
	uint64_t size = pm_mul_saturating(count, width);
	*ret = cursor->pos;
	if (size > pm_cursor_left(cursor))
		return pm_cursor_overrun(*cursor, size, what);
	cursor->pos += size;
	return NULL;
}

static inline struct pm_error *pm_take64(struct pm_cursor *cursor, const char *what, uint64_t *ret)
{
	const uint8_t *bytes;
	*ret = 0;
	PM_TRY(pm_take(cursor, 1, 8, what, &bytes));
	*ret = pm_load64(bytes, cursor->order);
	return NULL;
}

// Takes `size` bytes as a cursor of their own.
static inline struct pm_error *pm_take_cursor(struct pm_cursor *cursor, uint64_t size,
					      const char *what, struct pm_cursor *ret)
{
	const uint8_t *start;
	struct pm_error *error = pm_take(cursor, size, 1, what, &start);
	*ret = (struct pm_cursor){start,	 cursor->pos,  pm_cursor_offset(cursor),
				  cursor->order, cursor->code, cursor->phrase};
	return error;
}

static inline struct pm_error *pm_take_str(struct pm_cursor *cursor, uint64_t len, const char *what,
					   struct pm_str *ret)
{
	const uint8_t *bytes;
	*ret = (struct pm_str){"", 0};
	PM_TRY(pm_take(cursor, len, 1, what, &bytes));
	*ret = (struct pm_str){(const char *)bytes, len};
	return NULL;
}

struct pm_error *pm_take_uleb128(struct pm_cursor *cursor, const char *what, uint64_t *ret);

// The error for a file of `size` bytes whose `what` ends at `needed`.
__attribute__((cold, returns_nonnull)) struct pm_error *
pm_fail_cut_short(const char *phrase, const char *what, uint64_t needed, uint64_t size);
