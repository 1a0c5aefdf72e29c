#include "base/sort.h"

#include "base/prefetch.h"
#include "base/vec.h"

enum { INSERTION_LIMIT = 24, MAX_DIGIT_BITS = 10, LOOK_AHEAD = 16 };

static void insertion_sort(struct pm_keyed *elements, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct pm_keyed moving = elements[i];
		size_t j = i;
		for (; j && elements[j - 1].key > moving.key; j--)
			elements[j] = elements[j - 1];
		elements[j] = moving;
	}
}

// Splits on the highest bits in which the keys differ, into about as many groups as there are
// elements. Each level uses up at least four bits, which bounds the recursion.
static void radix_sort(struct pm_keyed *elements, struct pm_keyed *spare, size_t count)
{
	if (count <= INSERTION_LIMIT) {
		insertion_sort(elements, count);
		return;
	}
	uint64_t differing = 0;
	for (size_t i = 1; i < count; i++)
		differing |= elements[i].key ^ elements[0].key;
	if (!differing)
		return;

	int bits = PM_MIN(63 - __builtin_clzll(count), MAX_DIGIT_BITS);
	int shift = PM_MAX(64 - __builtin_clzll(differing) - bits, 0);
	size_t mask = ((size_t)1 << bits) - 1;
	size_t next[(1 << MAX_DIGIT_BITS) + 1];
	memset(next, 0, (mask + 2) * sizeof(next[0]));
	for (size_t i = 0; i < count; i++)
		next[(elements[i].key >> shift & mask) + 1]++;
	for (size_t digit = 1; digit <= mask; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		spare[next[elements[i].key >> shift & mask]++] = elements[i];
	memcpy(elements, spare, count * sizeof(*elements));

	for (size_t digit = 0, start = 0; shift && digit <= mask; start = next[digit++]) {
		if (next[digit] - start > 1)
			radix_sort(elements + start, spare, next[digit] - start);
	}
}

struct pm_error *pm_sort_keys(struct pm_keyed *elements, size_t count)
{
	if (count <= INSERTION_LIMIT) {
		insertion_sort(elements, count);
		return NULL;
	}
	struct pm_keyed *spare = reallocarray(NULL, count, sizeof(*spare));
	if (!spare)
		return &pm_no_memory;
	radix_sort(elements, spare, count);
	free(spare);
	return NULL;
}

// Seven bytes of text over a byte that says how many there were, so that a prefix comes first.
static uint64_t text_key(struct pm_str text)
{
	if (text.len >= 8)
		return pm_load64(text.at, PM_BIG) >> 8 << 8 | 8;
	uint8_t bytes[8] = {[7] = (uint8_t)text.len};
	memcpy(bytes, text.at, text.len);
	return pm_load64(bytes, PM_BIG);
}

// Elements whose texts agree in the first `depth` bytes.
struct run {
	struct pm_keyed *elements;
	size_t count, depth;
};

struct pm_error *pm_sort_texts(struct pm_keyed *elements, size_t count,
			       struct pm_str (*text_of)(const void *item))
{
	PM_VEC(struct run) runs = {0};
	struct pm_keyed *spare = reallocarray(NULL, count + 1, sizeof(*spare));
	struct pm_error *error =
		spare ? PM_PUSH(&runs, (struct run){elements, count, 0}) : &pm_no_memory;
	while (runs.len && !error) {
		struct run run = runs.at[--runs.len];
		struct pm_keyed *at = run.elements;
		for (size_t i = 0; i < run.count; i++) {
			if (i + LOOK_AHEAD < run.count)
				pm_prefetch(at[i + LOOK_AHEAD].item);
			at[i].key = text_key(pm_str_from(text_of(at[i].item), run.depth));
		}
		radix_sort(at, spare, run.count);

		for (size_t i = 0, end; i < run.count && !error; i = end) {
			for (end = i + 1; end < run.count && at[end].key == at[i].key;)
				end++;
			if (end - i > 1 && (at[i].key & 0xff) == 8)
				error = PM_PUSH(&runs,
						(struct run){at + i, end - i, run.depth + 7});
		}
	}
	free(runs.at);
	free(spare);
	return error;
}
