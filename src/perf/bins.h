// Sums by key, in a flat hash table that one thread uses at a time. A zeroed one is empty;
// free(bins.at) releases it.
#pragma once

#include "base/bytes.h"
#include "base/vec.h"

struct pm_bin_key {
	uint64_t words[3];
};

struct pm_bin {
	struct pm_bin_key key;
	uint64_t count; // 0 in a free slot
	uint64_t amount;
};

struct pm_bins {
	struct pm_bin *at;
	size_t len; // of `at`, a power of two
	size_t used;
};

// Runs `entry` over the slots in use, in no particular order.
#define PM_EACH_BIN(entry, bins) \
	PM_EACH(entry, bins)     \
		if ((entry)->count)

// It depends on the size, or else copying one table into a smaller one would fill that in runs.
static inline uint64_t pm_bins_hash(const struct pm_bins *bins, struct pm_bin_key key)
{
	return pm_mix(key.words[0] + key.words[1] * 0x9e3779b97f4a7c15 +
		      key.words[2] * 0xc2b2ae3d27d4eb4f + bins->len);
}

static inline void pm_bins_prefetch(const struct pm_bins *bins, struct pm_bin_key key)
{
	if (!bins->len)
		return;
	const struct pm_bin *slot = &bins->at[pm_bins_hash(bins, key) & (bins->len - 1)];
	__builtin_prefetch(slot);
	__builtin_prefetch(&slot->amount);
}

// The key's slot, or the free one where it belongs. The table must have slots.
static inline struct pm_bin *pm_bins_slot(const struct pm_bins *bins, struct pm_bin_key key)
{
	const uint64_t *words = key.words;
	for (uint64_t hash = pm_bins_hash(bins, key);; hash++) {
		struct pm_bin *slot = &bins->at[hash & (bins->len - 1)];
		const uint64_t *held = slot->key.words;
		if (!((held[0] ^ words[0]) | (held[1] ^ words[1]) | (held[2] ^ words[2])) ||
		    !slot->count)
			return slot;
	}
}

// For pm_bins_add().
struct pm_error *pm_bins_grow(struct pm_bins *bins);

// `count` must not be 0. Both sums stop at 2^64-1.
static inline struct pm_error *pm_bins_add(struct pm_bins *bins, struct pm_bin_key key,
					   uint64_t count, uint64_t amount)
{
	if (bins->used >= bins->len / 2)
		PM_TRY(pm_bins_grow(bins));
	struct pm_bin *slot = pm_bins_slot(bins, key);
	if (!slot->count) {
		slot->key = key;
		bins->used++;
	}
	slot->count = pm_add_saturating(slot->count, count);
	slot->amount = pm_add_saturating(slot->amount, amount);
	return NULL;
}

// Adds `weight` times all of `from`, which is left empty.
struct pm_error *pm_bins_absorb(struct pm_bins *bins, struct pm_bins *from, uint64_t weight);
