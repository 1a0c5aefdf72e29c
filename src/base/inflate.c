#include "base/inflate.h"

#include <inttypes.h>
#include <libdeflate.h>

// The format cannot pack tighter, so a larger claim is refused before anything is allocated.
enum { MAX_DEFLATE_RATIO = 1032 };

struct pm_error *pm_inflate(struct pm_inflater *inflater, struct pm_str stream, uint64_t size)
{
	if (size / MAX_DEFLATE_RATIO <= stream.len) {
		if (!inflater->state)
			inflater->state = libdeflate_alloc_decompressor();
		if (!inflater->state || PM_RESIZE(&inflater->bytes, size))
			return &pm_no_memory;
		if (libdeflate_zlib_decompress(inflater->state, stream.at, stream.len,
					       inflater->bytes.at, size,
					       NULL) == LIBDEFLATE_SUCCESS)
			return NULL;
	}
	return pm_fail(PM_MALFORMED,
		       "failed to uncompress data (zlib): %zu bytes do not inflate to %" PRIu64,
		       stream.len, size);
}

void pm_inflater_free(struct pm_inflater *inflater)
{
	libdeflate_free_decompressor(inflater->state);
	free(inflater->bytes.at);
}

void pm_put_deflated(struct pm_buf *buf, struct pm_str bytes)
{
	struct libdeflate_compressor *state = libdeflate_alloc_compressor(6);
	size_t bound = libdeflate_zlib_compress_bound(NULL, bytes.len);
	char *to = pm_buf_room(buf, bound);
	if (state && to)
		buf->len += libdeflate_zlib_compress(state, bytes.at, bytes.len, to, bound);
	else
		buf->failed = true;
	libdeflate_free_compressor(state);
}
