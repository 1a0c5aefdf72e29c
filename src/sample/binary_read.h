// What the readers of LLVM's binary formats share.
#pragma once

#include "base/cursor.h"
#include "sample/binary_format.h"
#include "sample/input.h"

// A cursor whose first error sticks: from then on it is empty, and yields zeros.
struct pm_decoder {
	struct pm_cursor cursor;
	struct pm_error *error;
};

void pm_decode_fail(struct pm_decoder *decoder, struct pm_error *error);

// For pm_decode().
uint64_t pm_decode_slowly(struct pm_decoder *decoder, const char *what);

// A ULEB128 number, with no branch on its length if that is at most 8 bytes.
static inline uint64_t pm_decode(struct pm_decoder *decoder, const char *what)
{
	struct pm_cursor *cursor = &decoder->cursor;
	if (pm_cursor_left(cursor) < 8)
		return pm_decode_slowly(decoder, what);
	uint64_t word = pm_load64(cursor->pos, PM_LITTLE), ends = ~word & 0x8080808080808080;
	if (!ends)
		return pm_decode_slowly(decoder, what);
	cursor->pos += __builtin_ctzll(ends) / 8 + 1;
	word &= ends ^ (ends - 1);
	word = (word & 0x007f007f007f007f) | (word >> 1 & 0x3f803f803f803f80);
	word = (word & 0x00003fff00003fff) | (word >> 2 & 0x0fffc0000fffc000);
	return (word & 0x0fffffff) | (word >> 4 & 0x00fffffff0000000);
}

// One that is nearly always below 128.
static inline uint64_t pm_decode_small(struct pm_decoder *decoder, const char *what)
{
	struct pm_cursor *cursor = &decoder->cursor;
	if (cursor->pos < cursor->end && *cursor->pos < 0x80)
		return *cursor->pos++;
	return pm_decode(decoder, what);
}

// How many elements follow, each of which takes at least a byte.
static inline size_t pm_decode_count(struct pm_decoder *decoder, const char *what)
{
	uint64_t count = pm_decode_small(decoder, what);
	if (count <= pm_cursor_left(&decoder->cursor))
		return count;
	pm_decode_fail(decoder, pm_cursor_overrun(decoder->cursor, count, what));
	return 0;
}

uint64_t pm_decode_place(struct pm_decoder *decoder);

// Fails unless the next number is below `count`.
struct pm_error *pm_decode_index(struct pm_decoder *decoder, size_t count, size_t *ret);

// A name is interned when it is first used, so that finding one function costs little.
struct pm_listed_name {
	const char *text; // NULL for an MD5
	uint64_t len_or_md5;
};

struct pm_sample_names {
	struct pm_sample_profile *profile;
	PM_VEC(struct pm_listed_name) listed;
	_Atomic(struct pm_name *) *interned;
};

// `flags` are those of a section of names. The bytes must outlive the list.
struct pm_error *pm_decode_names(struct pm_decoder *decoder, uint64_t flags,
				 struct pm_sample_names *names);
// Interns them all now, which is faster if most will be used.
struct pm_error *pm_intern_names(struct pm_sample_names *names);

struct pm_error *pm_name_at(const struct pm_sample_names *names, size_t index,
			    struct pm_name **ret);
struct pm_error *pm_decode_name(struct pm_decoder *decoder, const struct pm_sample_names *names,
				struct pm_name **ret);
void pm_name_list_free(struct pm_sample_names *names);

// Takes the magic number and the version.
struct pm_error *pm_decode_start(struct pm_decoder *decoder, struct pm_sample_input *input);
struct pm_error *pm_decode_summary(struct pm_decoder *decoder, struct pm_sample_input *input);

struct pm_body_decoder {
	struct pm_decoder decoder;
	const struct pm_sample_names *names;
	struct pm_builder *builder;
	uint64_t place_mask;
	uint32_t input_number;
	bool has_vtables;
};

struct pm_body_decoder pm_body_decoder(const struct pm_sample_input *input, struct pm_cursor cursor,
				       const struct pm_sample_names *names);

// Takes a function's body, which follows its head count and name.
struct pm_error *pm_decode_function(struct pm_body_decoder *bodies, struct pm_name *name,
				    uint64_t head, struct pm_bodies *ret);
