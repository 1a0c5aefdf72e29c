// Python's pickles, protocols 0 to 5, as far as they hold plain data. Any opcode that would name or
// call something is refused, so nothing in one is ever run.
#pragma once

#include "base/arena.h"
#include "base/buf.h"

enum pm_value_type { PM_NONE, PM_INTEGER, PM_FLOAT, PM_STRING, PM_LIST, PM_DICT };

struct pm_item {
	const struct pm_pickled *value;
	struct pm_item *next;
};

// A tuple is a list. A dict's items are its keys and values in turn. Containers may hold
// themselves.
struct pm_pickled {
	enum pm_value_type type;
	bool is_negative; // of an integer
	union {
		uint64_t magnitude;
		double real;
		struct pm_str string;
		struct {
			struct pm_item *first, *last;
			size_t len;
		};
	};
};

// The values lie in `arena`, and their strings there or in `pickle`.
struct pm_error *pm_unpickle(struct pm_str pickle, const char *phrase, struct pm_arena *arena,
			     const struct pm_pickled **ret);
