// A list of names, as LLVM's binary profiles store one:
//
//     chunk = size:uleb128 stored_size:uleb128 bytes    (zlib, unless stored_size is 0)
#pragma once

#include "base/cursor.h"
#include "base/inflate.h"
#include "base/names.h"

enum { PM_NAME_SEPARATOR = '\1' };

struct pm_stored_names {
	uint64_t offset, size;
	bool is_compressed;
	struct pm_str bytes;
};

struct pm_error *pm_take_names(struct pm_cursor *cursor, struct pm_stored_names *ret);

// The names with separators between them. They may lie in the inflater.
struct pm_error *pm_unpack_names(struct pm_inflater *inflater, const struct pm_stored_names *stored,
				 struct pm_str *ret);

// One chunk, or nothing if there are no names.
void pm_put_names(struct pm_buf *buf, struct pm_name *const *names, size_t count, bool compress);
