#include "base/names.h"

#include "base/simd.h"

struct pm_str pm_name_text(const void *name)
{
	return pm_name_str(name);
}

int pm_compare_names(const void *left, const void *right)
{
	const struct pm_name *const *a = left, *const *b = right;
	return pm_str_compare(pm_name_str(*a), pm_name_str(*b));
}

void pm_names_guess(const struct pm_set *names, const struct pm_str *texts, size_t count,
		    uint64_t *ret_hashes, struct pm_name **ret)
{
	// Each step runs some names behind the one that fetches what it needs.
	const size_t lag = 12;
	for (size_t i = 0; i < count + 2 * lag; i++) {
		size_t second = i - lag, third = second - lag;
		if (i < count) {
			ret_hashes[i] = pm_hash(texts[i]);
			pm_set_prefetch(names, ret_hashes[i]);
		}
		if (second < count)
			ret[second] =
				pm_prefetch_name(names, ret_hashes[second], texts[second].len);
		if (third < count && ret[third] && !pm_name_matches(ret[third], &texts[third]))
			ret[third] = NULL;
	}
}

struct pm_name *pm_new_name(struct pm_arena *arena, uint64_t hash, struct pm_str text)
{
	if (text.len > UINT32_MAX)
		return NULL;
	struct pm_name *name = pm_arena_alloc(arena, offsetof(struct pm_name, text) + text.len + 1);
	if (name) {
		name->hash = hash;
		name->len = (uint32_t)text.len;
		memcpy(name->text, text.at, text.len);
	}
	return name;
}

struct pm_name *pm_intern(struct pm_set *names, struct pm_arena *arena, uint64_t hash,
			  struct pm_str text)
{
	struct pm_name *name = pm_name_find(names, hash, text);
	if (name)
		return name;
	name = pm_new_name(arena, hash, text);
	return name ? pm_set_insert(names, name, pm_name_matches, &text) : NULL;
}
