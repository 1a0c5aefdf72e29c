// object = "{\n" [member (",\n" member)*] "\n}\n"
// member = "\t\"" key "\": " (digits | timer | any other number)
// timer  = digit "." 16 digits "e" sign 2 digits
//
// A member is read backwards from the end of its line. Its value is taken a word at a time, and
// what is left is the key, which nobody has to search for quotes or escapes: it is looked up.
// Lines go through each step in batches, so that the processor works on several at a time.
#include "stats/scan.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define ONES UINT64_C(0x0101010101010101)

enum { TIMER_LEN = 22, MAX_SHIFT = 9, BLOCK = 64 };
enum { BATCH = PM_KEY_BATCH - BLOCK }; // of lines; its last block may add so many more

enum state { BEFORE_FIRST, BEFORE_MEMBER, BEFORE_BRACE, BEFORE_OBJECT, LOST };

struct scanner {
	struct pm_str unsearched;
	const char *line; // the start of the next
	enum state state;
	const char *ends[PM_KEY_BATCH + 1];
	struct pm_str keys[PM_KEY_BATCH];
};

// The digits of eight characters, one a byte.
static inline uint64_t load_digits(const char *at)
{
	return pm_load64(at, PM_LITTLE) ^ '0' * ONES;
}

// The top bit of each byte that is at least so large.
static inline uint64_t at_least(uint64_t bytes, unsigned least)
{
	return (((bytes & 0x7f * ONES) + (0x80 - least) * ONES) | bytes) & 0x80 * ONES;
}

// Joins the digits into pairs, fours and one number.
static inline uint64_t value_of(uint64_t digits)
{
	digits = (digits * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
	digits = (digits * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
	return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}

// Rounds value / 10^shift. A product stands in for the division, and is at most one too low.
static inline uint64_t shift_down(uint64_t value, uint32_t shift)
{
	static const uint64_t reciprocals[MAX_SHIFT + 1] = {UINT64_MAX,
							    UINT64_MAX / 10,
							    UINT64_MAX / 100,
							    UINT64_MAX / 1000,
							    UINT64_MAX / 10000,
							    UINT64_MAX / 100000,
							    UINT64_MAX / 1000000,
							    UINT64_MAX / 10000000,
							    UINT64_MAX / 100000000,
							    UINT64_MAX / 1000000000};
	uint64_t divisor = pm_powers_of_ten[shift];
	value += divisor / 2;
	uint64_t quotient = (uint64_t)((unsigned __int128)value * reciprocals[shift] >> 64);
	return quotient + (value - quotient * divisor >= divisor);
}

// The next three take a value off the end of a line. This one takes a timer of less than ten
// seconds.
static inline bool take_timer(struct pm_str *line, struct pm_stat *ret)
{
	if (line->len < TIMER_LEN)
		return false;
	const char *at = line->at + line->len - TIMER_LEN;
	// "e-0N" gives N and "e+00" gives 0. All else gives more than 9.
	uint32_t exponent = pm_load32(at + 18, PM_BIG);
	uint32_t shift =
		(exponent ^ pm_load32("e-00", PM_BIG)) * (exponent != pm_load32("e+00", PM_BIG));
	if (shift > MAX_SHIFT)
		return false;
	uint64_t first = pm_load16(at, PM_LITTLE) ^ pm_load16("0.", PM_LITTLE);
	uint64_t high = load_digits(at + 2), low = load_digits(at + 10);
	if (first > 9 || (at_least(high, 10) | at_least(low, 10)))
		return false;
	uint64_t whole = first * !shift;
	uint64_t places =
		(first - whole) * PM_STAT_ONE + value_of(high) * 10000000000 + value_of(low) * 100;
	*ret = (struct pm_stat){whole, shift_down(places, shift), .is_decimal = true};
	line->len -= TIMER_LEN;
	return true;
}

// Up to seven digits.
static inline bool take_counter(struct pm_str *line, struct pm_stat *ret)
{
	if (line->len < 8)
		return false;
	uint64_t digits = load_digits(line->at + line->len - 8), others = at_least(digits, 10);
	if (!others || others >> 63)
		return false;
	size_t len = (size_t)__builtin_clzll(others) / 8;
	const char *at = line->at + line->len - len;
	if ((at[-1] != ' ') | ((at[0] == '0') & (len > 1)))
		return false;
	*ret = (struct pm_stat){value_of(digits & ~(UINT64_MAX >> 8 * len))};
	line->len -= len;
	return true;
}

static inline bool take_any_number(struct pm_str *line, struct pm_stat *ret)
{
	const char *blank = memrchr(line->at, ' ', line->len);
	if (!blank)
		return false;
	struct pm_str number = pm_str_from(*line, (size_t)(blank + 1 - line->at));
	line->len -= number.len;
	return pm_parse_stat(number, ret);
}

static inline bool scan_member(struct pm_str line, struct pm_stat *ret, struct pm_str *ret_key)
{
	if (!take_timer(&line, ret) && !take_counter(&line, ret) && !take_any_number(&line, ret))
		return false;
	*ret_key = (struct pm_str){line.at + 2, line.len - 5};
	return line.len >= 5 && memcmp(line.at, "\t\"", 2) == 0 &&
	       memcmp(line.at + line.len - 3, "\": ", 3) == 0;
}

// A bit for each newline in a block.
static inline uint64_t newlines_in(const char *block)
{
	uint64_t found = 0;
#ifdef __SSE2__
	for (int i = 0; i < BLOCK / 16; i++) {
		__m128i bytes = _mm_loadu_si128((const __m128i *)block + i);
		found |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')))
			 << 16 * i;
	}
#else
	for (int i = 0; i < BLOCK / 8; i++) {
		uint64_t tops = at_least(pm_load64(block + 8 * i, PM_LITTLE) ^ '\n' * ONES, 1);
		found |= ((tops ^ 0x80 * ONES) * 0x0002040810204081 >> 56) << 8 * i;
	}
#endif
	return found;
}

// Lists the next newlines in `ends`, and returns how many.
static size_t find_lines(struct scanner *scanner)
{
	struct pm_str rest = scanner->unsearched;
	size_t count = 0;
	for (; rest.len >= BLOCK && count < BATCH; rest = pm_str_from(rest, BLOCK)) {
		// Few blocks have more than three. Writing three in any case saves a branch.
		uint64_t found = newlines_in(rest.at);
		do {
			for (int i = 0; i < 3; i++, found &= found - 1) {
				scanner->ends[count] =
					rest.at + __builtin_ctzll(found | 1ULL << 63);
				count += found != 0;
			}
		} while (found);
	}
	for (; rest.len && count < BATCH; rest = pm_str_from(rest, 1)) {
		scanner->ends[count] = rest.at;
		count += rest.at[0] == '\n';
	}
	scanner->unsearched = rest;
	return count;
}

// What may follow a line that is no member.
static enum state after_frame(enum state state, struct pm_str line)
{
	if (state == BEFORE_OBJECT && pm_str_equal(line, pm_str("{")))
		return BEFORE_FIRST;
	if (state == BEFORE_FIRST && !line.len)
		return BEFORE_BRACE;
	return state == BEFORE_BRACE && pm_str_equal(line, pm_str("}")) ? BEFORE_OBJECT : LOST;
}

// Leaves the keys in `keys`, and returns how many members there were.
static size_t scan_lines(struct scanner *scanner, size_t count, struct pm_stat *members)
{
	const char *start = scanner->line;
	enum state state = scanner->state;
	size_t found = 0;
	for (size_t i = 0; i < count && state != LOST; start = scanner->ends[i++] + 1) {
		struct pm_str line = {start, (size_t)(scanner->ends[i] - start)};
		if (line.len && line.at[line.len - 1] == '\r')
			line.len--;
		if (state == BEFORE_BRACE || state == BEFORE_OBJECT || !line.len) {
			state = after_frame(state, line);
			continue;
		}
		state = BEFORE_BRACE;
		if (line.at[line.len - 1] == ',') {
			state = BEFORE_MEMBER;
			line.len--;
		}
		if (scan_member(line, &members[found], &scanner->keys[found]))
			found++;
		else
			state = LOST;
	}
	scanner->line = start;
	scanner->state = state;
	return found;
}

bool pm_scan_stats(struct pm_stat_keys *keys, struct pm_str text, pm_stat_list *to)
{
	struct scanner scanner;
	scanner.unsearched = text;
	scanner.line = text.at;
	scanner.state = BEFORE_OBJECT;
	for (size_t lines; (lines = find_lines(&scanner));) {
		if (PM_RESERVE(to, lines))
			return false;
		struct pm_stat *members = to->at + to->len;
		size_t count = scan_lines(&scanner, lines, members);
		if (scanner.state == LOST ||
		    !pm_number_plain_keys(keys, scanner.keys, count, members))
			return false;
		to->len += count;
	}
	return text.len && scanner.state == BEFORE_OBJECT && scanner.line == text.at + text.len;
}
