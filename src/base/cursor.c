#include "base/cursor.h"

#include <inttypes.h>

struct pm_error *pm_fail_cut_short(const char *phrase, const char *what, uint64_t needed,
				   uint64_t size)
{
	return pm_fail(PM_TRUNCATED,
		       "%s: the file is cut short in its %s: expected at least %" PRIu64
		       " bytes, found %" PRIu64,
		       phrase, what, needed, size);
}

struct pm_error *pm_cursor_overrun(struct pm_cursor cursor, uint64_t size, const char *what)
{
	uint64_t offset = pm_cursor_offset(&cursor);
	if (cursor.code == PM_TRUNCATED)
		return pm_fail_cut_short(cursor.phrase, what, pm_add_saturating(offset, size),
					 cursor.end_offset);
	return pm_fail(cursor.code,
		       "%s: not enough data to read %s at byte %" PRIu64 ": need %" PRIu64
		       " bytes, %zu left",
		       cursor.phrase, what, offset, size, pm_cursor_left(&cursor));
}

struct pm_error *pm_take_uleb128(struct pm_cursor *cursor, const char *what, uint64_t *ret)
{
	uint64_t offset = pm_cursor_offset(cursor);
	*ret = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		const uint8_t *byte;
		PM_TRY(pm_take(cursor, 1, 1, what, &byte));
		if (shift == 63 && *byte > 1)
			break;
		*ret |= (uint64_t)(*byte & 0x7f) << shift;
		if (*byte < 0x80)
			return NULL;
	}
	return pm_fail(PM_MALFORMED, "%s: %s at byte %" PRIu64 " does not fit 64 bits",
		       cursor->phrase, what, offset);
}
