#include "base/unpack.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <zstd.h>

// Profiles shrink 5 to 50 times. zstd could stand for 30,000 times its size.
enum { MAX_RATIO = 250, ALWAYS_ALLOWED = 64 << 20, LEAST_GUESS = 4096 };

#define GZIP_MAGIC "\x1f\x8b\x08"

static uint64_t limit_for(struct pm_str packed)
{
	return ALWAYS_ALLOWED + MAX_RATIO * (uint64_t)packed.len;
}

static struct pm_error *fail_too_large(struct pm_str packed)
{
	return pm_fail(PM_UNSUPPORTED,
		       "too much profile data: it unpacks to more than %d times its %zu bytes, "
		       "plus %d MiB",
		       MAX_RATIO, packed.len, ALWAYS_ALLOWED >> 20);
}

// Several members may follow each other. The last ends with its size, modulo 2^32, which is the
// first guess at the room needed.
static struct pm_error *gunzip(struct libdeflate_decompressor *state, struct pm_str packed,
			       struct pm_buf *to)
{
	uint64_t limit = limit_for(packed);
	uint64_t room = packed.len < 4 ? 0 : pm_load32(packed.at + packed.len - 4, PM_LITTLE);
	room = PM_MIN(room, 100 * (uint64_t)packed.len) +
	       LEAST_GUESS; // of a cut file, it is no size
	for (struct pm_str rest = packed; rest.len;) {
		PM_TRY(PM_RESERVE(to, room));
		size_t used, made, space = PM_MIN(to->cap, limit) - to->len;
		enum libdeflate_result result = libdeflate_gzip_decompress_ex(
			state, rest.at, rest.len, to->at + to->len, space, &used, &made);
		if (result == LIBDEFLATE_SUCCESS) {
			to->len += made;
			rest = pm_str_from(rest, used);
			room = LEAST_GUESS;
		} else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
			return pm_fail(PM_MALFORMED,
				       "failed to uncompress data (gzip): what starts at byte %zu "
				       "is damaged or cut short",
				       packed.len - rest.len);
		} else if (to->cap >= limit) {
			return fail_too_large(packed);
		} else {
			room = space + 1;
		}
	}
	return NULL;
}

static struct pm_error *unzstd(ZSTD_DCtx *state, struct pm_str packed, struct pm_buf *to)
{
	uint64_t limit = limit_for(packed),
		 stated = ZSTD_getFrameContentSize(packed.at, packed.len);
	if (stated < ZSTD_CONTENTSIZE_ERROR && stated > limit)
		return fail_too_large(packed);
	if (stated < ZSTD_CONTENTSIZE_ERROR)
		PM_TRY(PM_RESERVE(to, stated + LEAST_GUESS));
	ZSTD_inBuffer in = {packed.at, packed.len, 0};
	for (size_t wanted = 1; wanted || in.pos < in.size;) {
		PM_TRY(PM_RESERVE(to, LEAST_GUESS));
		ZSTD_outBuffer out = {to->at, to->cap, to->len};
		wanted = ZSTD_decompressStream(state, &out, &in);
		to->len = out.pos;
		if (ZSTD_isError(wanted))
			return pm_fail(PM_MALFORMED,
				       "failed to uncompress data (zstd) after byte %zu: %s",
				       in.pos, ZSTD_getErrorName(wanted));
		if (to->len > limit)
			return fail_too_large(packed);
		if (wanted && in.pos == in.size && out.pos < out.size)
			return pm_fail(PM_TRUNCATED,
				       "failed to uncompress data (zstd): the file is cut short at "
				       "%zu bytes",
				       in.size);
	}
	return NULL;
}

static struct pm_error *unpack(struct pm_str packed, struct pm_buf *to)
{
	struct pm_error *error = &pm_no_memory;
	if (pm_str_starts(packed, GZIP_MAGIC)) {
		struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
		if (state)
			error = gunzip(state, packed, to);
		libdeflate_free_decompressor(state);
	} else {
		ZSTD_DCtx *state = ZSTD_createDCtx();
		if (state)
			error = unzstd(state, packed, to);
		ZSTD_freeDCtx(state);
	}
	return error;
}

struct pm_error *pm_source_unpack(struct pm_source *source)
{
	uint32_t magic = source->head.len < 4 ? 0 : pm_load32(source->head.at, PM_LITTLE);
	bool is_zstd = magic == ZSTD_MAGICNUMBER ||
		       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
	if (!is_zstd && !pm_str_starts(source->head, GZIP_MAGIC))
		return NULL;
	struct pm_window window = {0};
	struct pm_buf unpacked = {0};
	struct pm_str packed;
	pm_window_open(&window, source);
	struct pm_error *error = pm_window_view(&window, 0, source->size, &packed);
	if (!error)
		error = unpack(packed, &unpacked);
	free(window.space.at);
	source->unpacked = unpacked.at;
	source->head = pm_buf_str(&unpacked);
	source->size = unpacked.len;
	return error;
}
