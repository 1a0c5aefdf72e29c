// Interned strings: each distinct name is stored once, so that its address identifies it.
#pragma once

#include "base/prefetch.h"
#include "base/set.h"
#include "base/str.h"

struct pm_name {
	uint64_t hash;	      // MD5 where the format has it at hand, else pm_hash()
	_Atomic(void *) data; // what the owner of the set keeps under this name
	uint32_t len;
	char text[]; // ends in a NUL
};

static inline struct pm_str pm_name_str(const struct pm_name *name)
{
	return (struct pm_str){name->text, name->len};
}

// For pm_sort_texts().
struct pm_str pm_name_text(const void *name);

// For qsort() of pointers to names: bytewise.
int pm_compare_names(const void *left, const void *right);

static inline bool pm_name_matches(const void *name, const void *text)
{
	return pm_str_equal(pm_name_str(name), *(const struct pm_str *)text);
}

static inline struct pm_name *pm_name_find(const struct pm_set *names, uint64_t hash,
					   struct pm_str text)
{
	return pm_set_find(names, hash, pm_name_matches, &text);
}

// Like pm_set_prefetch_item(), for all of a name of that length.
static inline struct pm_name *pm_prefetch_name(const struct pm_set *names, uint64_t hash,
					       size_t len)
{
	struct pm_name *name = pm_set_prefetch_item(names, hash);
	uintptr_t end = (uintptr_t)name + offsetof(struct pm_name, text) + len;
	pm_prefetch((const void *)end);
	pm_prefetch((const void *)(end - PM_CACHE_LINE));
	return name;
}

// Looks many up at once, which is several times as fast, since their cache misses overlap. Fills in
// their pm_hash() too. A name is NULL if it is not there, and now and then if it is.
void pm_names_guess(const struct pm_set *names, const struct pm_str *texts, size_t count,
		    uint64_t *ret_hashes, struct pm_name **ret);

// A name that is in no set yet, or NULL if memory ran out.
struct pm_name *pm_new_name(struct pm_arena *arena, uint64_t hash, struct pm_str text);

// Finds the name, or adds a copy of it from the calling thread's arena. NULL if memory ran out.
struct pm_name *pm_intern(struct pm_set *names, struct pm_arena *arena, uint64_t hash,
			  struct pm_str text);
