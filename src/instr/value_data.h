// The value profile of one function, as raw and indexed files both store it:
//
//     block = size:u32 kind_count:u32 kind*
//     kind  = kind:u32 site_count:u32 value_count:u8[site_count] padding (value:u64 count:u64)*
#pragma once

#include "base/cursor.h"
#include "instr/record.h"

// No block has more values than its size divided by this.
enum { PM_STORED_VALUE_SIZE = 16 };

// For pm_take_value_data().
struct pm_error *pm_decode_value_data(struct pm_cursor *cursor, uint16_t sites[PM_VALUE_KINDS],
				      struct pm_value *values, size_t *ret_count);

// Takes a block. Fills `sites`, and `values` for as many as *ret_count says.
static inline struct pm_error *pm_take_value_data(struct pm_cursor *cursor,
						  uint16_t sites[PM_VALUE_KINDS],
						  struct pm_value *values, size_t *ret_count)
{
	enum { WITHOUT_KINDS = 8 }; // as most are
	memset(sites, 0, PM_VALUE_KINDS * sizeof(*sites));
	*ret_count = 0;
	if (pm_cursor_left(cursor) < 8 || pm_load32(cursor->pos, cursor->order) != WITHOUT_KINDS ||
	    pm_load32(cursor->pos + 4, cursor->order))
		return pm_decode_value_data(cursor, sites, values, ret_count);
	cursor->pos += WITHOUT_KINDS;
	return NULL;
}

size_t pm_value_data_size(const uint16_t sites[PM_VALUE_KINDS], size_t value_count);

// Returns the byte after the block. No site may have more than PM_MAX_SITE_VALUES.
uint8_t *pm_store_value_data(uint8_t *to, const struct pm_record *record);
