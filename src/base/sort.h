// Radix sorts, for arrays on which qsort() would take most of a command's time. Both are stable.
#pragma once

#include "base/error.h"
#include "base/str.h"

struct pm_keyed {
	uint64_t key;
	union {
		void *item;
		uint64_t number;
	};
};

// By ascending key.
struct pm_error *pm_sort_keys(struct pm_keyed *elements, size_t count);

// Bytewise by the text of each element's item. The keys are overwritten.
struct pm_error *pm_sort_texts(struct pm_keyed *elements, size_t count,
			       struct pm_str (*text_of)(const void *item));
