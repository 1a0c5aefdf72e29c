// zlib streams whose size is known in advance, as in all of LLVM's formats.
#pragma once

#include "base/buf.h"

// One thread's state. A zeroed one is ready.
struct pm_inflater {
	struct libdeflate_decompressor *state;
	struct pm_buf bytes; // the last result
};

// Fails with PM_MALFORMED unless `stream` inflates to exactly `size` bytes.
struct pm_error *pm_inflate(struct pm_inflater *inflater, struct pm_str stream, uint64_t size);

void pm_inflater_free(struct pm_inflater *inflater);

void pm_put_deflated(struct pm_buf *buf, struct pm_str bytes);
