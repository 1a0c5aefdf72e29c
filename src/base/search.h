// Binary search for where a number falls among sorted ones, which bsearch() cannot tell.
#pragma once

#include "base/bytes.h"

// How many elements have a key of at most `key`. Each starts with its uint64_t key, and they
// ascend.
static inline size_t pm_count_up_to(const void *elements, size_t count, size_t width, uint64_t key)
{
	size_t first = 0;
	while (count) {
		size_t half = count / 2;
		bool is_within = pm_load64((const char *)elements + (first + half) * width,
					   PM_LITTLE) <= key;
		first += is_within ? count - half : 0;
		count = half;
	}
	return first;
}

#define PM_COUNT_UP_TO(vec, key) pm_count_up_to((vec)->at, (vec)->len, sizeof(*(vec)->at), key)
