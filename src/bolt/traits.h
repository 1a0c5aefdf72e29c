// What the inputs' headers say: each distinct value, with the first input that has it.
#pragma once

#include "base/names.h"
#include "profile/ledger.h"

enum pm_bolt_trait {
	// All inputs must agree on these.
	PM_TRAIT_FORMAT,
	PM_TRAIT_BOLTED,
	PM_TRAIT_NO_LBR,
	PM_TRAIT_YAML_SORT,
	PM_TRAIT_HASH_FUNCTION,
	PM_TRAIT_DFS_ORDER,
	// A difference in these is worth a warning.
	PM_TRAIT_EVENT_LIST,
	PM_TRAIT_BINARY,
	PM_TRAIT_BUILD_ID,
	// These are collected.
	PM_TRAIT_EVENT,
	PM_TRAIT_ORIGIN,
	PM_TRAIT_MEMORY_EVENTS,
	PM_TRAIT_BOLTED_LAST,
	PM_TRAIT_LONE_HEADER, // of an fdata file that has no records
	PM_TRAIT_COUNT,
};

// The values of the traits that an input has or lacks.
#define PM_WITH "with"
#define PM_WITHOUT "without"

// A zeroed one is empty.
struct pm_traits {
	pm_lock lock;
	struct pm_arena arena;
	struct pm_set set; // a value's `data` is its first input
	PM_VEC(struct pm_name *) values[PM_TRAIT_COUNT];
};

// From any thread. An empty value says nothing, and is passed over.
struct pm_error *pm_note_trait(struct pm_traits *traits, enum pm_bolt_trait trait,
			       struct pm_str value, const struct pm_input *input);

// Notes each item of a list, without the blanks around it.
struct pm_error *pm_note_traits(struct pm_traits *traits, enum pm_bolt_trait trait,
				struct pm_str list, char separator, const struct pm_input *input);

// The rest is for when all inputs are read.

// Fails if the inputs do not go together, and names one of each sort.
struct pm_error *pm_check_traits(const struct pm_traits *traits);

struct pm_error *pm_warn_of_traits(const struct pm_traits *traits, struct pm_ledger *ledger);

// The value of the first input that has one, or else an empty one.
struct pm_str pm_first_trait(const struct pm_traits *traits, enum pm_bolt_trait trait);

static inline bool pm_trait_is(const struct pm_traits *traits, enum pm_bolt_trait trait,
			       const char *value)
{
	return pm_str_equal(pm_first_trait(traits, trait), pm_str(value));
}

// All values, sorted.
void pm_put_traits(struct pm_buf *buf, struct pm_traits *traits, enum pm_bolt_trait trait,
		   const char *separator);

void pm_traits_free(struct pm_traits *traits);
