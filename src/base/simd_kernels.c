// The loops of simd.h, written once with the compiler's vector types. The build compiles this file
// for each instruction set, with PM_VARIANT set to its name.
#include "base/prefetch.h"
#include "base/simd.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef uint32_t vector32 __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint64_t vector64 __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

enum { WORDS = VECTOR_BYTES / 4, COUNTS = VECTOR_BYTES / 8 };

// MD5 (RFC 1321). Each step needs the one before, so one text cannot use a vector. Many can: each
// lane works on a text of its own, and takes the next as soon as it is done. Two vectors of lanes
// go through the steps side by side, to fill the time that one spends waiting for its last result.
enum { GROUPS = 2, LANES = GROUPS * WORDS, BLOCK = 64 };

static const uint32_t md5_start[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
static const uint8_t md5_rotations[4][4] = {
	{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
static const uint32_t md5_sines[64] = {
	0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613,
	0xfd469501, 0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193,
	0xa679438e, 0x49b40821, 0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d,
	0x02441453, 0xd8a1e681, 0xe7d3fbc8, 0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed,
	0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a, 0xfffa3942, 0x8771f681, 0x6d9d6122,
	0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70, 0x289b7ec6, 0xeaa127fa,
	0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665, 0xf4292244,
	0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
	0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb,
	0xeb86d391};

struct md5_lanes {
	_Alignas(BLOCK) uint8_t blocks[LANES][BLOCK];
	uint32_t state[4][LANES];
	size_t text[LANES]; // its index
	size_t done[LANES]; // bytes
};

// Bytes `from` to `from` + 63 of the padded text: the text, 0x80, zeros, and at the very end its
// length in bits. Returns whether that is the last block.
static inline bool fill_block(uint8_t *block, struct pm_str text, size_t from)
{
	size_t left = text.len - PM_MIN(from, text.len);
#ifdef __AVX512F__
	uint64_t mask = left >= BLOCK ? UINT64_MAX : ((uint64_t)1 << left) - 1;
	__m512i bytes = _mm512_maskz_loadu_epi8(mask, text.at + (text.len - left));
	bytes = _mm512_mask_set1_epi8(bytes, from <= text.len ? mask + 1 : 0, (char)0x80);
	bytes = _mm512_mask_set1_epi64(bytes, left < 56 ? 0x80 : 0, (long long)text.len * 8);
	_mm512_store_si512(block, bytes);
#else
	if (left >= BLOCK) {
		memcpy(block, text.at + from, BLOCK);
		return false;
	}
	memset(block, 0, BLOCK);
	if (from <= text.len) {
		memcpy(block, text.at + from, left);
		block[left] = 0x80;
	}
	if (left < 56)
		pm_store64(block + 56, (uint64_t)text.len * 8);
#endif
	return left < 56;
}

#if VECTOR_BYTES == 64
#define ZIP(i)                                                                                \
	i, i + 16, i + 1, i + 17, i + 2, i + 18, i + 3, i + 19, i + 4, i + 20, i + 5, i + 21, \
		i + 6, i + 22, i + 7, i + 23
#elif VECTOR_BYTES == 32
#define ZIP(i) i, i + 8, i + 1, i + 9, i + 2, i + 10, i + 3, i + 11
#else
#define ZIP(i) i, i + 4, i + 1, i + 5
#endif

// Turns WORDS words of WORDS blocks into a vector for each word. Zipping the upper half of the rows
// with the lower, log2(WORDS) times, is a transposition.
static inline void transpose(const uint8_t *blocks, vector32 *words)
{
	vector32 rows[WORDS], zipped[WORDS];
#pragma GCC unroll 16
	for (size_t i = 0; i < WORDS; i++)
		rows[i] = *(const vector32 *)(blocks + i * BLOCK);
#pragma GCC unroll 4
	for (size_t width = 1; width < WORDS; width *= 2) {
#pragma GCC unroll 8
		for (size_t i = 0; i < WORDS / 2; i++) {
			vector32 upper = rows[i], lower = rows[i + WORDS / 2];
			zipped[2 * i] = __builtin_shufflevector(upper, lower, ZIP(0));
			zipped[2 * i + 1] = __builtin_shufflevector(upper, lower, ZIP(WORDS / 2));
		}
#pragma GCC unroll 16
		for (size_t i = 0; i < WORDS; i++)
			rows[i] = zipped[i];
	}
#pragma GCC unroll 16
	for (size_t i = 0; i < WORDS; i++)
		words[i] = rows[i];
}

static inline __attribute__((always_inline)) void md5_step(vector32 *state, const vector32 *words,
							   unsigned step)
{
	static const uint8_t strides[4] = {1, 5, 3, 7}, firsts[4] = {0, 1, 5, 0};
	unsigned round = step / 16, rotation = md5_rotations[round][step % 4];
	vector32 *a = &state[-step % 4];
	vector32 b = state[(1 - step) % 4], c = state[(2 - step) % 4], d = state[(3 - step) % 4];
	vector32 mixed = round == 0   ? d ^ (b & (c ^ d))
			 : round == 1 ? c ^ (d & (b ^ c))
			 : round == 2 ? b ^ (c ^ d)
				      : c ^ (b | ~d);
	vector32 word = words[(strides[round] * step + firsts[round]) % 16];
	vector32 sum = *a + word + md5_sines[step] + mixed;
	*a = b + (sum << rotation | sum >> (32 - rotation));
}

static void md5_compress(struct md5_lanes *lanes)
{
	vector32 words[GROUPS][16], state[GROUPS][4];
#pragma GCC unroll 2
	for (size_t group = 0; group < GROUPS; group++) {
		for (size_t word = 0; word < 16; word += WORDS)
			transpose(&lanes->blocks[group * WORDS][4 * word], &words[group][word]);
#pragma GCC unroll 4
		for (size_t i = 0; i < 4; i++)
			state[group][i] = *(vector32 *)&lanes->state[i][group * WORDS];
	}
#pragma GCC unroll 64
	for (unsigned step = 0; step < 64; step++) {
		md5_step(state[0], words[0], step);
		md5_step(state[1], words[1], step);
	}
#pragma GCC unroll 2
	for (size_t group = 0; group < GROUPS; group++) {
#pragma GCC unroll 4
		for (size_t i = 0; i < 4; i++)
			*(vector32 *)&lanes->state[i][group * WORDS] += state[group][i];
	}
}

static void md5(const struct pm_str *texts, size_t count, uint64_t *ret)
{
	struct md5_lanes lanes = {0};
	const uint64_t all = ((uint64_t)1 << LANES) - 1;
	uint64_t busy = 0; // a bit for each lane
	for (size_t next = 0; next < count || busy;) {
		for (uint64_t idle = all & ~busy; idle && next < count; idle &= idle - 1) {
			int lane = __builtin_ctzll(idle);
			busy |= (uint64_t)1 << lane;
			if (next + LANES < count) {
				pm_prefetch(texts[next + LANES].at);
				pm_prefetch(texts[next + LANES].at + BLOCK);
			}
			lanes.text[lane] = next++;
			lanes.done[lane] = 0;
			for (size_t i = 0; i < 4; i++)
				lanes.state[i][lane] = md5_start[i];
		}
		uint64_t ending = 0;
		for (uint64_t left = busy; left; left &= left - 1) {
			int lane = __builtin_ctzll(left);
			bool last = fill_block(lanes.blocks[lane], texts[lanes.text[lane]],
					       lanes.done[lane]);
			lanes.done[lane] += BLOCK;
			ending |= (uint64_t)last << lane;
		}
		md5_compress(&lanes);
		for (busy &= ~ending; ending; ending &= ending - 1) {
			int lane = __builtin_ctzll(ending);
			ret[lanes.text[lane]] =
				lanes.state[0][lane] | (uint64_t)lanes.state[1][lane] << 32;
		}
	}
}

static void digest(struct pm_digest *digest, const void *bytes, size_t size)
{
	XXH128_hash_t hash = XXH3_128bits(bytes, size);
	uint64_t chain[4] = {digest->low, digest->high, hash.low64, hash.high64};
	hash = XXH3_128bits(chain, sizeof(chain));
	*digest = (struct pm_digest){hash.low64, hash.high64};
}

static inline bool any_set(vector64 bits)
{
#if VECTOR_BYTES == 64
	return _mm512_test_epi64_mask((__m512i)bits, (__m512i)bits) != 0;
#elif VECTOR_BYTES == 32
	return !_mm256_testz_si256((__m256i)bits, (__m256i)bits);
#else
	return (bits[0] | bits[1]) != 0;
#endif
}

// Every line is stored, and the next overwrites it if it was zero: there is no branch to
// mispredict.
static size_t pack_lines(const uint64_t *lines, size_t count, uint32_t first, uint64_t *packed,
			 uint32_t *numbers, uint64_t *bits)
{
	vector64 all = {0};
	size_t kept = 0;
	for (size_t line = 0; line < count; line++) {
		vector64 any = {0};
#pragma GCC unroll 4
		for (size_t i = 0; i < PM_LINE_COUNTS; i += COUNTS) {
			vector64 counts = *(const vector64 *)&lines[line * PM_LINE_COUNTS + i];
			*(vector64 *)&packed[kept * PM_LINE_COUNTS + i] = counts;
			any |= counts;
		}
		numbers[kept] = first + (uint32_t)line;
		kept += any_set(any);
		all |= any;
	}
	for (size_t i = 0; i < COUNTS; i++)
		*bits |= all[i];
	return kept;
}

static void add_lines(uint64_t *sums, const uint64_t *packed, const uint32_t *numbers, size_t count)
{
	for (size_t line = 0; line < count; line++) {
		uint64_t *to = &sums[(size_t)numbers[line] * PM_LINE_COUNTS];
#pragma GCC unroll 4
		for (size_t i = 0; i < PM_LINE_COUNTS; i += COUNTS) {
			vector64 counts = *(const vector64 *)&packed[line * PM_LINE_COUNTS + i];
			vector64 sum = *(vector64 *)&to[i] + counts;
			*(vector64 *)&to[i] = sum | (vector64)(sum < counts);
		}
	}
}

#define QUOTE(word) #word
#define VARIANT(word) \
	const struct pm_simd pm_simd_##word = {QUOTE(word), md5, digest, pack_lines, add_lines}
#define EXPANDED_VARIANT(word) VARIANT(word)

EXPANDED_VARIANT(PM_VARIANT);
