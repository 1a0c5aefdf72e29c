// A hash set of pointers that threads share. Lookups take no lock. Nothing is ever removed, and
// the set does not own its items. A zeroed set is empty.
//
// An item starts with its uint64_t hash, all of whose bits must be well mixed.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/lock.h"
#include "base/prefetch.h"

enum { PM_SET_SHARD_BITS = 6 };

// A slot is zero, or an item's address under 16 bits of its hash, so that a probe rarely has to
// visit an item that it is not looking for.
struct pm_set_table {
	struct pm_set_table *outgrown; // kept, since a lookup may still be reading it
	size_t mask;
	_Atomic(uint64_t) slots[];
};

struct pm_set {
	_Atomic(struct pm_set_table *) tables[1 << PM_SET_SHARD_BITS];
	struct pm_set_shard {
		pm_lock lock;
		size_t count;
		char apart[PM_CACHE_LINE - 2 * sizeof(size_t)];
	} shards[1 << PM_SET_SHARD_BITS];
};

// Whether an item with the right hash is the one for `key`. NULL means that the hash decides.
typedef bool pm_set_match(const void *item, const void *key);

// The low bits pick the shard and the next ones the slot. Hash tables on disk are in the order of
// the low bits too, so reading one sweeps through the set once.
static inline size_t pm_set_shard_of(uint64_t hash)
{
	return hash % (1 << PM_SET_SHARD_BITS);
}

static inline size_t pm_set_slot_of(uint64_t hash)
{
	return hash >> PM_SET_SHARD_BITS;
}

static inline uint64_t pm_set_tag_of(uint64_t hash)
{
	return hash >> 48 << 48;
}

static inline void *pm_set_item_of(uint64_t slot)
{
	return (void *)(uintptr_t)(slot << 16 >> 16);
}

static inline struct pm_set_table *pm_set_table_of(const struct pm_set *set, uint64_t hash)
{
	return atomic_load_explicit(&set->tables[pm_set_shard_of(hash)], memory_order_acquire);
}

static inline void *pm_set_find(const struct pm_set *set, uint64_t hash, pm_set_match *match,
				const void *key)
{
	struct pm_set_table *table = pm_set_table_of(set, hash);
	if (!table)
		return NULL;
	for (size_t i = pm_set_slot_of(hash);; i++) {
		uint64_t slot =
			atomic_load_explicit(&table->slots[i & table->mask], memory_order_acquire);
		if (!slot)
			return NULL;
		if ((slot ^ pm_set_tag_of(hash)) >> 48)
			continue;
		uint64_t *item = pm_set_item_of(slot);
		if (*item == hash && (!match || match(item, key)))
			return item;
	}
}

// For a lookup that follows soon.
static inline void pm_set_prefetch(const struct pm_set *set, uint64_t hash)
{
	struct pm_set_table *table = pm_set_table_of(set, hash);
	if (table)
		pm_prefetch(&table->slots[pm_set_slot_of(hash) & table->mask]);
}

// The second step, once that has arrived: fetches the start of the item that is likely the one, and
// returns it. NULL means that there is none.
static inline void *pm_set_prefetch_item(const struct pm_set *set, uint64_t hash)
{
	struct pm_set_table *table = pm_set_table_of(set, hash);
	for (size_t i = pm_set_slot_of(hash); table; i++) {
		uint64_t slot =
			atomic_load_explicit(&table->slots[i & table->mask], memory_order_acquire);
		if (!slot)
			break;
		if (!((slot ^ pm_set_tag_of(hash)) >> 48)) {
			pm_prefetch(pm_set_item_of(slot));
			pm_prefetch((char *)pm_set_item_of(slot) + PM_CACHE_LINE);
			return pm_set_item_of(slot);
		}
	}
	return NULL;
}

// Adds `item` unless the set has one for `key`. Returns the one that it has now, or NULL if memory
// ran out.
void *pm_set_insert(struct pm_set *set, void *item, pm_set_match *match, const void *key);

// Makes room for about `count` items in all, which saves growing step by step.
struct pm_error *pm_set_reserve(struct pm_set *set, size_t count);

void pm_set_free(struct pm_set *set);
