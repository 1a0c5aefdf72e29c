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

// Where the search for a key starts, until the table grows. It must have slots.
static inline size_t pm_bins_home(const struct pm_bins *bins, struct pm_bin_key key)
{
	// The size counts, or else copying one table into a smaller one would fill that in runs.
	return pm_mix(key.words[0] + key.words[1] * 0x9e3779b97f4a7c15 +
		      key.words[2] * 0xc2b2ae3d27d4eb4f + bins->len) &
	       (bins->len - 1);
}

static inline struct pm_bin *pm_bins_search(const struct pm_bins *bins, size_t home,
					    const struct pm_bin_key *key)
{
	const uint64_t *words = key->words;
	for (size_t i = home;; i = (i + 1) & (bins->len - 1)) {
		struct pm_bin *slot = &bins->at[i];
		const uint64_t *held = slot->key.words;
		if (!((held[0] ^ words[0]) | (held[1] ^ words[1]) | (held[2] ^ words[2])) ||
		    !slot->count)
			return slot;
	}
}

// The key's slot, or the free one where it belongs. The table must have slots.
static inline struct pm_bin *pm_bins_slot(const struct pm_bins *bins, struct pm_bin_key key)
{
	return pm_bins_search(bins, pm_bins_home(bins, key), &key);
}

enum { PM_BINS_ROOM = 32 };

// For pm_bins_make_room().
struct pm_error *pm_bins_grow(struct pm_bins *bins);

// For PM_BINS_ROOM more keys.
static inline struct pm_error *pm_bins_make_room(struct pm_bins *bins)
{
	return bins->used + PM_BINS_ROOM > bins->len / 2 ? pm_bins_grow(bins) : NULL;
}

// There must be room, and `count` must not be 0. Both sums stop at 2^64-1.
static inline void pm_bins_add_from(struct pm_bins *bins, size_t home, const struct pm_bin_key *key,
				    uint64_t count, uint64_t amount)
{
	struct pm_bin *slot = pm_bins_search(bins, home, key);
	if (!slot->count) {
		slot->key = *key;
		bins->used++;
	}
	slot->count = pm_add_saturating(slot->count, count);
	slot->amount = pm_add_saturating(slot->amount, amount);
}

static inline struct pm_error *pm_bins_add(struct pm_bins *bins, struct pm_bin_key key,
					   uint64_t count, uint64_t amount)
{
	PM_TRY(pm_bins_make_room(bins));
	pm_bins_add_from(bins, pm_bins_home(bins, key), &key, count, amount);
	return NULL;
}

// Adds `weight` times all of `from`, which is left empty.
struct pm_error *pm_bins_absorb(struct pm_bins *bins, struct pm_bins *from, uint64_t weight);
