#include "stats/keys.h"

#include "base/simd.h"
#include "base/sort.h"

static bool is_plain(struct pm_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		if ((uint8_t)(text.at[i] - ' ') > '~' - ' ' || text.at[i] == '"' ||
		    text.at[i] == '\\')
			return false;
	}
	return true;
}

// Called with the lock. A name has its number before other threads can find it.
static const struct pm_name *add(struct pm_stat_keys *keys, uint64_t hash, struct pm_str text)
{
	struct pm_name *name = pm_name_find(&keys->set, hash, text);
	if (name || keys->by_number.len == PM_NO_RANK)
		return name;
	name = pm_new_name(&keys->arena, hash, text);
	if (!name || PM_PUSH(&keys->by_number, name))
		return NULL;
	name->data = (void *)((uintptr_t)is_plain(text) << 32 | (keys->by_number.len - 1));
	return pm_set_insert(&keys->set, name, pm_name_matches, &text);
}

const struct pm_name *pm_stat_key(struct pm_stat_keys *keys, struct pm_str text)
{
	uint64_t hash = pm_hash(text);
	const struct pm_name *name = pm_name_find(&keys->set, hash, text);
	if (!name) {
		pm_acquire(&keys->lock);
		name = add(keys, hash, text);
		pm_release(&keys->lock);
	}
	return name;
}

static struct pm_str text_of(const void *name)
{
	return pm_name_str(name);
}

// Each key is escaped once here, not once for each test that has it.
static struct pm_error *rank(struct pm_stat_keys *keys, const struct pm_name *name,
			     struct pm_buf *json)
{
	json->len = 0;
	pm_put_json_string(json, pm_name_str(name));
	PM_TRY(pm_buf_check(json));
	const struct pm_name *copy = pm_new_name(&keys->arena, 0, pm_buf_str(json));
	if (!copy)
		return &pm_no_memory;
	keys->ranks[pm_stat_key_number(name)] = (uint32_t)keys->sorted.len;
	return PM_PUSH(&keys->sorted, (struct pm_sorted_key){pm_name_str(name), pm_name_str(copy)});
}

struct pm_error *pm_stat_keys_finish(struct pm_stat_keys *keys, const struct pm_filter *filter)
{
	struct pm_keyed *kept = PM_ARENA_ARRAY(&keys->arena, struct pm_keyed, keys->by_number.len);
	keys->ranks = PM_ARENA_ARRAY(&keys->arena, uint32_t, keys->by_number.len);
	if (!kept || !keys->ranks)
		return &pm_no_memory;
	size_t count = 0;
	PM_EACH(name, &keys->by_number) {
		keys->ranks[pm_stat_key_number(*name)] = PM_NO_RANK;
		if (!filter || pm_filter_keeps(filter, (*name)->text))
			kept[count++].item = *name;
	}
	struct pm_buf json = {0};
	struct pm_error *error = pm_sort_texts(kept, count, text_of);
	for (size_t i = 0; i < count && !error; i++)
		error = rank(keys, kept[i].item, &json);
	free(json.at);
	return error;
}

uint32_t pm_stat_key_rank(const struct pm_stat_keys *keys, struct pm_str text)
{
	const struct pm_name *name = pm_name_find(&keys->set, pm_hash(text), text);
	return name ? keys->ranks[pm_stat_key_number(name)] : PM_NO_RANK;
}

void pm_stat_keys_free(struct pm_stat_keys *keys)
{
	pm_set_free(&keys->set);
	pm_arena_free(&keys->arena);
	free(keys->by_number.at);
	free(keys->sorted.at);
}
