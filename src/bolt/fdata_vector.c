// The fast path for branch records and samples as BOLT writes them. The general parser cannot start
// on a field before it has found the end of the last, and branches on whether two names are the
// same. Here the newlines are found first, so lines overlap in the processor, and a line is taken
// apart from both ends without a branch:
//
//     1 source 1a2 1 target 1b0 3 1500
//     ------------>        <----------
//
// Names are not scanned for stray bytes. Each line is seen to have its 8 separators (a sample has
// 4), so if the batch has no more blanks and control characters than that, and no backslash, there
// are none.
#include "base/simd.h"
#include "bolt/fdata_lines.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,lzcnt,popcnt")))
#define INLINE AVX512 __attribute__((always_inline)) static inline

enum { BLOCK = 64, TAIL = 32 }; // how far it reads after the end of a line, and before it

INLINE uint64_t find_in_block(const char *at, char byte)
{
	return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(at), _mm512_set1_epi8(byte));
}

INLINE uint32_t find_blanks(const char *at)
{
	return _mm256_cmpeq_epi8_mask(_mm256_loadu_si256((const __m256i *)at),
				      _mm256_set1_epi8(' '));
}

INLINE uint64_t find_separators(const char *at)
{
	return _mm512_cmple_epu8_mask(_mm512_loadu_si512(at), _mm512_set1_epi8(' '));
}

struct lines {
	size_t count, separators;
	const char *ends[PM_BATCH_ROWS + 1];
	// Of the offset, the target's offset, the count and the mispredictions.
	const char *number_ends[PM_BATCH_ROWS][4];
};

// Returns false if there is a backslash.
INLINE bool find_lines(struct pm_str text, struct lines *ret)
{
	const char *at = text.at, *end = at + (text.len - PM_MIN(text.len, 2 * BLOCK));
	const char **next = ret->ends;
	size_t separators = 0;
	__m512i nearest = _mm512_set1_epi8(1); // to a backslash
	for (; next <= ret->ends + PM_BATCH_ROWS - BLOCK && at < end; at += BLOCK) {
		uint64_t newlines = find_in_block(at, '\n');
		separators += (size_t)_mm_popcnt_u64(find_separators(at));
		nearest = _mm512_min_epu8(nearest, _mm512_loadu_si512(at) ^ _mm512_set1_epi8('\\'));
		const char **ends = next;
		next += _mm_popcnt_u64(newlines);
		do { // two at a time, whether or not they are there, is mostly once
			*ends++ = at + _tzcnt_u64(newlines);
			newlines = _blsr_u64(newlines);
			*ends++ = at + _tzcnt_u64(newlines);
			newlines = _blsr_u64(newlines);
		} while (newlines);
	}
	// Those after the last newline belong to the next batch.
	for (const char *rest = next > ret->ends ? next[-1] + 1 : at; rest < at; rest += BLOCK) {
		unsigned len = (unsigned)PM_MIN(at - rest, BLOCK);
		separators -= (size_t)_mm_popcnt_u64(_bzhi_u64(find_separators(rest), len));
	}
	ret->count = (size_t)(next - ret->ends);
	ret->separators = separators;
	return !_mm512_testn_epi8_mask(nearest, nearest);
}

// The first place of the lines at hand, with the blank after it.
struct source {
	const char *at;
	size_t len, whole; // the bytes in whole blocks
	uint64_t rest;	   // a bit for each of the others
	size_t number;	   // in the batch
};

INLINE bool is_source(const char *at, const struct source *source)
{
	__m512i differing = _mm512_maskz_mov_epi8(
		source->rest, _mm512_loadu_si512(at + source->whole) ^
				      _mm512_loadu_si512(source->at + source->whole));
	for (size_t i = 0; i < source->whole; i += BLOCK)
		differing |= _mm512_loadu_si512(at + i) ^ _mm512_loadu_si512(source->at + i);
	return !_mm512_test_epi64_mask(differing, differing);
}

INLINE bool is_place(struct pm_str place)
{
	return ((uint16_t)(pm_load16(place.at, PM_LITTLE) - ('0' | ' ' << 8)) <= 2) &
	       (place.len > 2);
}

// Converts a row's four numbers at once, from the 8 bytes before the end of each. Returns false
// unless all have 1 to 7 digits.
INLINE bool convert(const char *const ends[4], struct pm_row *row)
{
	__m256i text = _mm256_setr_epi64x((long long)pm_load64(ends[0] - 8, PM_LITTLE),
					  (long long)pm_load64(ends[1] - 8, PM_LITTLE),
					  (long long)pm_load64(ends[2] - 8, PM_LITTLE),
					  (long long)pm_load64(ends[3] - 8, PM_LITTLE));
	__m256i before = _mm256_cmpeq_epi8(text, _mm256_set1_epi8(' '));
	before |= _mm256_srli_epi64(before, 8);
	before |= _mm256_srli_epi64(before, 16);
	before |= _mm256_srli_epi64(before, 32);

	// Zero before the number; a letter's value is 10 or more, and that of all else too much.
	__m256i digits = _mm256_sub_epi8(text, _mm256_set1_epi8('0'));
	__m256i letters = _mm256_adds_epu8(_mm256_sub_epi8(text, _mm256_set1_epi8('a')),
					   _mm256_set1_epi8(10));
	digits = _mm256_mask_mov_epi8(digits, _mm256_cmpgt_epu8_mask(digits, _mm256_set1_epi8(9)),
				      letters);
	digits = _mm256_andnot_si256(before, digits);
	uint32_t invalid = _mm256_cmpgt_epu8_mask(
		digits, _mm256_setr_m128i(_mm_set1_epi8(15), _mm_set1_epi8(9)));

	// Neighbouring groups of digits are joined three times.
	__m256i values =
		_mm256_maddubs_epi16(digits, _mm256_setr_m128i(_mm_set1_epi16(1 << 8 | 16),
							       _mm_set1_epi16(1 << 8 | 10)));
	values = _mm256_madd_epi16(values, _mm256_setr_m128i(_mm_set1_epi32(1 << 16 | 256),
							     _mm_set1_epi32(1 << 16 | 100)));
	values = _mm256_mul_epu32(values, _mm256_setr_epi64x(65536, 65536, 10000, 10000)) +
		 _mm256_srli_epi64(values, 32);
	row->key[PM_FDATA_OFFSET] = (uint64_t)values[0];
	row->key[PM_FDATA_TARGET_OFFSET] = (uint64_t)values[1];
	row->counts[PM_FDATA_COUNT] = (uint64_t)values[2];
	row->counts[PM_FDATA_MISPREDICTIONS] = (uint64_t)values[3];
	return !(invalid | (((uint32_t)_mm256_movemask_epi8(before) & 0x81818181) ^ 0x01010101));
}

// Each number is known to follow a blank.
static bool convert_long(const char *const ends[4], struct pm_row *row)
{
	uint64_t *const values[] = {&row->key[PM_FDATA_OFFSET], &row->key[PM_FDATA_TARGET_OFFSET],
				    &row->counts[PM_FDATA_COUNT],
				    &row->counts[PM_FDATA_MISPREDICTIONS]};
	for (size_t i = 0; i < 4; i++) {
		const char *start = ends[i];
		while (start[-1] != ' ')
			start--;
		if (pm_read_digits(start, ends[i], i < 2 ? 16 : 10, values[i]) != ends[i])
			return false;
	}
	return true;
}

INLINE bool take_numbers(const struct lines *lines, struct pm_fdata_batch *batch)
{
	uint16_t others[PM_BATCH_ROWS];
	size_t count = lines->count, other_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (!convert(lines->number_ends[i], &batch->rows[i]))
			others[other_count++] = (uint16_t)i;
	}
	for (size_t i = 0; i < other_count; i++) {
		if (!convert_long(lines->number_ends[others[i]], &batch->rows[others[i]]))
			return false;
	}
	return true;
}

// The blanks of a line's tail are taken from its end.
INLINE const char *take_last_blank(const char *end, uint32_t *blanks)
{
	unsigned distance = _lzcnt_u32(*blanks);
	*blanks = _bzhi_u32(*blanks, TAIL - 1 - distance);
	return end - 1 - distance;
}

INLINE const char *find_blank(const char *at)
{
	uint64_t blanks;
	while (!(blanks = find_in_block(at, ' ')))
		at += BLOCK;
	return at + _tzcnt_u64(blanks);
}

// Starts a run of lines with the same source.
INLINE bool start_run(const char *line, const char *name_end, size_t row, struct source *source,
		      struct pm_fdata_batch *batch)
{
	struct pm_str place = {line, (size_t)(name_end - line)};
	size_t len = place.len + 1;
	*source = (struct source){line, len, len / BLOCK * BLOCK,
				  _bzhi_u64(UINT64_MAX, len % BLOCK), source->number};
	batch->places[source->number] = place;
	batch->runs[batch->run_count++] =
		(struct pm_fdata_run){(uint32_t)source->number, (uint32_t)row};
	return is_place(place);
}

// Gives it the next number among the places, unless it is the source.
INLINE uint64_t take_target(struct pm_str target, const struct source *source, size_t *places,
			    struct pm_fdata_batch *batch)
{
	// It is compared in any case, so that only the source's length decides on branches.
	size_t is_same = target.len + 1 == source->len;
	is_same &= is_source(source->at + ((size_t)(target.at - source->at) & -is_same), source);
	batch->places[*places] = target;
	uint64_t number = *places + ((source->number - *places) & -is_same);
	*places += !is_same;
	return number;
}

// All that follows a branch's source.
INLINE bool take_branch(const char *offset, const char *name_end, const struct source *source,
			size_t *places, struct pm_fdata_batch *batch, size_t row,
			const char **ret_offset_end)
{
	const char *offset_end = *ret_offset_end = offset + _tzcnt_u32(find_blanks(offset));
	struct pm_str target = {offset_end + 1, (size_t)(name_end - offset_end - 1)};
	if (offset_end >= name_end || *offset_end != ' ' || !is_place(target))
		return false;
	batch->rows[row].key[PM_FDATA_TARGET] = take_target(target, source, places, batch);
	return true;
}

INLINE bool take_lines(const char *line, bool no_lbr, struct lines *lines,
		       struct pm_fdata_batch *batch)
{
	struct source source = {.at = line, .len = PTRDIFF_MAX};
	size_t places = 1, count = lines->count;
	batch->run_count = 0;
	for (size_t i = 0; i < count; line = lines->ends[i++] + 1) {
		// NOLINTNEXTLINE(*.uninitialized.Assign): the analyzer does not know popcnt
		const char *end = lines->ends[i];
		uint32_t blanks = find_blanks(end - TAIL);
		if (_mm_popcnt_u32(blanks) < (no_lbr ? 2 : 3))
			return false;
		const char *last = take_last_blank(end, &blanks);
		const char *second = no_lbr ? last : take_last_blank(end, &blanks);
		const char *name_end = take_last_blank(end, &blanks); // of the last name
		ptrdiff_t room = name_end + 1 - line, len = (ptrdiff_t)source.len;
		if ((no_lbr ? room != len : room < len) || !is_source(line, &source)) {
			source.number = places++;
			if (name_end <= line + 2 ||
			    !start_run(line, no_lbr ? name_end : find_blank(line + 2), i, &source,
				       batch))
				return false;
		}
		// A sample's two numbers are converted twice.
		const char **ends = lines->number_ends[i];
		ends[0] = last, ends[1] = second, ends[2] = end, ends[3] = no_lbr ? end : last;
		if (!no_lbr &&
		    !take_branch(line + source.len, name_end, &source, &places, batch, i, &ends[0]))
			return false;
	}
	batch->row_count = batch->runs[batch->run_count].first_row = (uint32_t)count;
	batch->place_count = places;
	return true;
}

INLINE bool parse(struct pm_str *rest, const char *readable, bool no_lbr,
		  struct pm_fdata_batch *batch)
{
	struct lines lines;
	if (!find_lines(*rest, &lines) || !lines.count ||
	    lines.separators != lines.count * (no_lbr ? 4 : 8) || lines.ends[0] - readable < TAIL)
		return false;
	if (!take_lines(rest->at, no_lbr, &lines, batch))
		return false;
	// NOLINTNEXTLINE(*.UndefinedBinaryOperatorResult): there is a line, so these are set
	if (lines.number_ends[0][0] - readable < 8 || !take_numbers(&lines, batch))
		return false;
	for (struct pm_row *row = batch->rows; no_lbr && row < batch->rows + lines.count; row++) {
		row->key[PM_FDATA_TARGET] = row->key[PM_FDATA_TARGET_OFFSET] = 0;
		row->counts[PM_FDATA_MISPREDICTIONS] = 0;
	}
	*rest = pm_str_from(*rest, (size_t)(lines.ends[lines.count - 1] + 1 - rest->at));
	return true;
}

AVX512 static bool parse_either(struct pm_str *rest, const char *readable, bool no_lbr,
				struct pm_fdata_batch *batch)
{
	return no_lbr ? parse(rest, readable, true, batch) : parse(rest, readable, false, batch);
}

bool pm_parse_plain_fdata(struct pm_str *rest, const char *readable, bool no_lbr,
			  struct pm_fdata_batch *batch)
{
	return strcmp(pm_simd()->name, "avx512") == 0 &&
	       parse_either(rest, readable, no_lbr, batch);
}

#else

bool pm_parse_plain_fdata(struct pm_str *rest, const char *readable, bool no_lbr,
			  struct pm_fdata_batch *batch)
{
	(void)rest, (void)readable, (void)no_lbr, (void)batch;
	return false;
}

#endif
