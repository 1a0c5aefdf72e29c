// The layouts that have been seen, by fingerprint. When there are so many programs that their
// layouts outweigh the store, those that were used longest ago are flushed and dropped.
#pragma once

#include "instr/correlate.h"
#include "instr/layout.h"
#include "instr/raw_fingerprint.h"

#include <pthread.h>
#include <sys/queue.h>

struct pm_cached_layout {
	struct pm_digest fingerprint;
	struct pm_layout layout;
	enum { PM_LAYOUT_ABSENT, PM_LAYOUT_DECODING, PM_LAYOUT_READY } state;
	atomic_size_t decodings; // how many have ended
	size_t users;
	TAILQ_ENTRY(pm_cached_layout) idle; // while it is ready and has no users
};

// Shared by all threads. A zeroed one can be freed.
struct pm_layout_cache {
	struct pm_layout_decoder decoder;
	struct pm_correlator *correlator; // may be set after the cache is started
	pthread_mutex_t mutex;		  // guards the rest, and each entry apart from its layout
	struct pm_set entries;
	struct pm_arena arena;
	TAILQ_HEAD(, pm_cached_layout) idle;
	size_t bytes;
};

struct pm_error *pm_layout_cache_init(struct pm_layout_cache *cache, struct pm_name_reader *names);

// No layout may be in use for these two.
void pm_layout_cache_flush(struct pm_layout_cache *cache);
void pm_layout_cache_free(struct pm_layout_cache *cache);

// Finds or decodes the layout of a profile, and holds it until it is released. `chunk` and
// `addresses` are as for pm_raw_fingerprint().
struct pm_error *pm_layout_acquire(struct pm_layout_cache *cache, struct pm_window *window,
				   const struct pm_raw_profile *profile, void *chunk,
				   pm_address_list *addresses, struct pm_cached_layout **ret);
void pm_layout_release(struct pm_layout_cache *cache, struct pm_cached_layout *entry);
