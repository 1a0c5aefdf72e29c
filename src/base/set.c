#include "base/set.h"

#include <stdlib.h>

static void place(struct pm_set_table *table, const void *item)
{
	uint64_t hash = *(const uint64_t *)item;
	size_t i = pm_set_slot_of(hash);
	while (atomic_load_explicit(&table->slots[i & table->mask], memory_order_relaxed))
		i++;
	atomic_store_explicit(&table->slots[i & table->mask], pm_set_tag_of(hash) | (uintptr_t)item,
			      memory_order_release);
}

// The shard's table, with room for `count` items. Called with the shard's lock.
static struct pm_set_table *make_room(struct pm_set *set, size_t shard, size_t count)
{
	struct pm_set_table *old = atomic_load_explicit(&set->tables[shard], memory_order_relaxed);
	size_t needed = count + count / 3 + 1;
	if (old && needed <= old->mask)
		return old;

	size_t slots = pm_ceil_pow2(PM_MAX(needed + 1, 8));
	struct pm_set_table *table =
		pm_alloc_lines(1, sizeof(*table) + slots * sizeof(table->slots[0]));
	if (!table)
		return NULL;
	table->outgrown = old;
	table->mask = slots - 1;
	for (size_t i = 0; old && i <= old->mask; i++) {
		uint64_t slot = atomic_load_explicit(&old->slots[i], memory_order_relaxed);
		if (slot)
			place(table, pm_set_item_of(slot));
	}
	atomic_store_explicit(&set->tables[shard], table, memory_order_release);
	return table;
}

void *pm_set_insert(struct pm_set *set, void *item, pm_set_match *match, const void *key)
{
	uint64_t hash = *(const uint64_t *)item;
	size_t index = pm_set_shard_of(hash);
	struct pm_set_shard *shard = &set->shards[index];

	pm_acquire(&shard->lock);
	void *found = pm_set_find(set, hash, match, key);
	struct pm_set_table *table = found ? NULL : make_room(set, index, shard->count + 1);
	if (table) {
		place(table, item);
		shard->count++;
		found = item;
	}
	pm_release(&shard->lock);
	return found;
}

struct pm_error *pm_set_reserve(struct pm_set *set, size_t count)
{
	size_t each = count >> PM_SET_SHARD_BITS;
	for (size_t i = 0; each > 4 && i < PM_COUNT(set->shards); i++) {
		pm_acquire(&set->shards[i].lock);
		struct pm_set_table *table = make_room(set, i, each + each / 8);
		pm_release(&set->shards[i].lock);
		if (!table)
			return &pm_no_memory;
	}
	return NULL;
}

void pm_set_free(struct pm_set *set)
{
	for (size_t i = 0; i < PM_COUNT(set->tables); i++) {
		for (struct pm_set_table *table = set->tables[i], *next; table; table = next) {
			next = table->outgrown;
			free(table);
		}
	}
}
