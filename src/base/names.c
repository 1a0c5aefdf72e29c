#include "base/names.h"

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
