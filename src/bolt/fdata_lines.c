// Nearly all of a line is its names, and most names repeat the one before. Those are compared, not
// scanned. Numbers are read a word at a time, since a loop over their digits would be mispredicted.
#include "bolt/fdata_lines.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define INLINE __attribute__((always_inline)) static inline
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define BYTES(byte) (0x0101010101010101U * (byte))

struct text {
	const char *at, *end;
};

// The end of the text counts as the end of a line.
INLINE char peek(const struct text *text)
{
	return LIKELY(text->at < text->end) ? *text->at : '\n';
}

INLINE bool take_blanks(struct text *text)
{
	if (peek(text) != ' ')
		return false;
	do
		text->at++;
	while (!LIKELY(peek(text) != ' '));
	return true;
}

INLINE bool take_line_end(struct text *text)
{
	for (; !LIKELY(peek(text) == '\n'); text->at++) {
		if (!pm_is_space(*text->at))
			return false;
	}
	text->at += text->at < text->end;
	return true;
}

// The top bit of each byte that lies in [low, high]. A byte outside ASCII may spoil those after it.
INLINE uint64_t bytes_within(uint64_t word, unsigned low, unsigned high)
{
	return (word + BYTES(0x80 - low)) & ~(word + BYTES(0x7f - high)) & ~word & BYTES(0x80);
}

const char *pm_read_digits(const char *start, const char *end, unsigned base, uint64_t *ret)
{
	struct text text = {start, end};
	for (*ret = 0;; text.at++) {
		unsigned digit = (unsigned)peek(&text) - '0', letter = (peek(&text) | 0x20U) - 'a';
		if (digit > 9 && (base == 10 || letter > 5))
			return text.at > start ? text.at : NULL;
		uint64_t value = digit > 9 ? letter + 10 : digit;
		if (pm_accumulate(&value, *ret, base))
			return NULL;
		*ret = value;
	}
}

INLINE bool take_number(struct text *text, uint64_t base, uint64_t *ret)
{
	uint64_t word = LIKELY(text->end - text->at >= 8) ? pm_load64(text->at, PM_LITTLE) : 0;
	uint64_t letters = base == 16 ? bytes_within(word | BYTES(0x20), 'a', 'f') : 0;
	uint64_t others = (bytes_within(word, '0', '9') | letters) ^ BYTES(0x80);
	if (!LIKELY(others && !(others & 0x80))) {
		const char *end = pm_read_digits(text->at, text->end, (unsigned)base, ret);
		text->at = end ?: text->at;
		return end;
	}
	unsigned len = (unsigned)__builtin_ctzll(others) / 8;
	text->at += len;
	// Each step joins neighbouring groups of digits, by one multiplication for the whole word.
	word = ((word & BYTES(0x0f)) + (letters >> 7) * 9) << (64 - 8 * len);
	word = (word * (base << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
	word = (word * (base * base << 16 | 1) >> 16) & 0x0000ffff0000ffff;
	*ret = word * (base * base * base * base << 32 | 1) >> 32;
	return true;
}

// To the next blank, control character or backslash.
INLINE void skip_plain(struct text *text)
{
#ifdef __SSE2__
	for (; text->end - text->at >= 64; text->at += 64) {
		uint64_t found = 0;
		for (int i = 0; i < 4; i++) {
			__m128i bytes = _mm_loadu_si128((const __m128i *)text->at + i);
			__m128i low =
				_mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(' ')), bytes);
			__m128i stops =
				_mm_or_si128(low, _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
			found |= (uint64_t)_mm_movemask_epi8(stops) << 16 * i;
		}
		if (found) {
			text->at += __builtin_ctzll(found);
			return;
		}
	}
#endif
	while ((uint8_t)peek(text) > ' ' && *text->at != '\\')
		text->at++;
}

// Returns whether the name is followed by a blank.
INLINE bool skip_name(struct text *text)
{
	for (;; text->at++) {
		skip_plain(text);
		if (LIKELY(peek(text) == ' '))
			return true;
		text->at += peek(text) == '\\';
		if (peek(text) == '\n' || !*text->at)
			return false;
	}
}

// Takes the place if it is that one.
INLINE bool take_same_place(struct text *text, struct pm_str place)
{
	// With the blank that follows it.
	if ((size_t)(text->end - text->at) <= place.len ||
	    memcmp(text->at, place.at, place.len + 1) != 0)
		return false;
	text->at += place.len;
	return true;
}

INLINE const char *take_new_place(struct text *text, char least_type, char greatest_type,
				  struct pm_fdata_batch *batch)
{
	const char *start = text->at;
	if (peek(text) < least_type || peek(text) > greatest_type)
		return "entry type";
	text->at++;
	if (!take_blanks(text))
		return "entry type";
	if (!skip_name(text))
		return "name";
	batch->places[batch->place_count++] = (struct pm_str){start, (size_t)(text->at - start)};
	return NULL;
}

INLINE bool take_field(struct text *text, uint64_t base, uint64_t *ret)
{
	return take_number(text, base, ret) && take_blanks(text);
}

// All that follows the first place, which is places[source].
INLINE const char *take_rest(struct text *text, bool no_lbr, size_t source,
			     struct pm_fdata_batch *batch, struct pm_row *row)
{
	bool is_memory = pm_place_is_memory(batch->places[source].at);
	*row = (struct pm_row){0};
	take_blanks(text);
	if (!take_field(text, 16, &row->key[PM_FDATA_OFFSET]))
		return "offset";
	if (!no_lbr || is_memory) {
		row->key[PM_FDATA_TARGET] = source;
		if (!take_same_place(text, batch->places[source])) {
			row->key[PM_FDATA_TARGET] = batch->place_count;
			const char *fault = take_new_place(text, is_memory ? '3' : '0',
							   is_memory ? '5' : '2', batch);
			if (fault)
				return fault;
		}
		take_blanks(text);
		if (!take_field(text, 16, &row->key[PM_FDATA_TARGET_OFFSET]))
			return "offset";
		if (!is_memory && !take_field(text, 10, &row->counts[PM_FDATA_MISPREDICTIONS]))
			return "misprediction count";
	}
	if (!take_number(text, 10, &row->counts[PM_FDATA_COUNT]) || !take_line_end(text))
		return "execution count";
	return NULL;
}

const char *pm_parse_fdata(struct pm_str *rest, bool no_lbr, struct pm_fdata_batch *batch)
{
	struct text text = {rest->at, rest->at + rest->len};
	const char *line = text.at, *fault = NULL;
	size_t rows = 0, runs = 0, source = 0;
	batch->place_count = 1;
	while (!fault && rows < PM_BATCH_ROWS && text.at < text.end) {
		line = text.at;
		if (!source || !take_same_place(&text, batch->places[source])) {
			if (pm_is_space(*text.at)) {
				text.at++;
				continue;
			}
			source = batch->place_count;
			batch->runs[runs++] =
				(struct pm_fdata_run){(uint32_t)source, (uint32_t)rows};
			fault = take_new_place(&text, '0', '5', batch);
		}
		if (!fault)
			fault = take_rest(&text, no_lbr, source, batch, &batch->rows[rows++]);
	}
	batch->row_count = batch->runs[runs].first_row = (uint32_t)rows;
	batch->run_count = runs;
	*rest = pm_str_from(*rest, (size_t)((fault ? line : text.at) - rest->at));
	return fault;
}
