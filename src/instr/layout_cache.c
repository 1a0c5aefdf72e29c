#include "instr/layout_cache.h"

enum { LEAST_BUDGET = 16 << 20 };

static struct pm_store *store_of(const struct pm_layout_cache *cache)
{
	return cache->decoder.names->store;
}

struct pm_error *pm_layout_cache_init(struct pm_layout_cache *cache, struct pm_name_reader *names)
{
	pthread_mutex_init(&cache->mutex, NULL);
	TAILQ_INIT(&cache->idle);
	return pm_layout_decoder_init(&cache->decoder, names);
}

// Takes out the layout that has been idle longest, if the cache holds more than `budget`.
static bool evict(struct pm_layout_cache *cache, size_t budget, struct pm_layout *ret)
{
	pthread_mutex_lock(&cache->mutex);
	struct pm_cached_layout *entry = cache->bytes > budget ? TAILQ_FIRST(&cache->idle) : NULL;
	if (entry) {
		TAILQ_REMOVE(&cache->idle, entry, idle);
		cache->bytes -= entry->layout.arena.size;
		memcpy(ret, &entry->layout, sizeof(*ret));
		entry->layout = (struct pm_layout){0};
		entry->state = PM_LAYOUT_ABSENT;
	}
	pthread_mutex_unlock(&cache->mutex);
	return entry != NULL;
}

static void shrink(struct pm_layout_cache *cache, size_t budget)
{
	struct pm_layout layout;
	while (evict(cache, budget, &layout)) {
		pm_layout_flush(&layout, store_of(cache)->pool);
		pm_layout_free(&layout);
	}
}

static struct pm_error *empty_cache(void *cache, size_t thread)
{
	(void)thread;
	shrink(cache, 0);
	return NULL;
}

void pm_layout_cache_flush(struct pm_layout_cache *cache)
{
	struct pm_pool *pool = store_of(cache)->pool;
	pm_parallel(pool, pm_pool_threads(pool), empty_cache, cache);
}

void pm_layout_cache_free(struct pm_layout_cache *cache)
{
	struct pm_cached_layout *entry;
	TAILQ_FOREACH(entry, &cache->idle, idle)
		pm_layout_free(&entry->layout);
	pm_set_free(&cache->entries);
	pm_arena_free(&cache->arena);
	pm_layout_decoder_free(&cache->decoder);
}

// Called with the mutex.
static struct pm_cached_layout *find_entry(struct pm_layout_cache *cache,
					   const struct pm_digest *fingerprint)
{
	struct pm_cached_layout *entry =
		pm_set_find(&cache->entries, fingerprint->low, pm_digest_matches, fingerprint);
	if (entry)
		return entry;
	entry = pm_arena_alloc(&cache->arena, sizeof(*entry));
	if (!entry)
		return NULL;
	entry->fingerprint = *fingerprint;
	return pm_set_insert(&cache->entries, entry, pm_digest_matches, fingerprint);
}

// Returns with the entry in use, and either ready or the caller's to decode. A thread that finds
// another one decoding it helps with that.
static struct pm_cached_layout *claim(struct pm_layout_cache *cache,
				      const struct pm_digest *fingerprint, bool *ret_ready)
{
	pthread_mutex_lock(&cache->mutex);
	struct pm_cached_layout *entry = find_entry(cache, fingerprint);
	while (entry && entry->state == PM_LAYOUT_DECODING) {
		size_t ended = entry->decodings;
		pthread_mutex_unlock(&cache->mutex);
		pm_pool_await(store_of(cache)->pool, &entry->decodings, ended + 1);
		pthread_mutex_lock(&cache->mutex);
	}
	if (entry) {
		*ret_ready = entry->state == PM_LAYOUT_READY;
		if (!*ret_ready)
			entry->state = PM_LAYOUT_DECODING;
		else if (!entry->users)
			TAILQ_REMOVE(&cache->idle, entry, idle);
		entry->users++;
	}
	pthread_mutex_unlock(&cache->mutex);
	return entry;
}

static void end_decoding(struct pm_layout_cache *cache, struct pm_cached_layout *entry, bool ready)
{
	pthread_mutex_lock(&cache->mutex);
	if (!ready) {
		pm_layout_free(&entry->layout);
		entry->users--;
	}
	entry->state = ready ? PM_LAYOUT_READY : PM_LAYOUT_ABSENT;
	cache->bytes += entry->layout.arena.size;
	pm_pool_advance(store_of(cache)->pool, &entry->decodings);
	pthread_mutex_unlock(&cache->mutex);
}

static struct pm_error *decode_correlated(struct pm_layout_cache *cache,
					  const struct pm_raw_profile *profile,
					  struct pm_layout *layout)
{
	struct pm_stand_in stand_in = {0};
	struct pm_error *error =
		pm_correlate(cache->correlator, profile, cache->decoder.names->store, &stand_in);
	if (!error) {
		struct pm_source source;
		struct pm_window window = {0};
		pm_source_from_memory(&source, pm_buf_str(&stand_in.bytes));
		pm_window_open(&window, &source);
		error = pm_error_in(PM_SAY_UNCORRELATED,
				    pm_layout_decode(&cache->decoder, &window, &stand_in.profile,
						     stand_in.names.at, layout));
		free(window.space.at);
	}
	free(stand_in.bytes.at);
	free(stand_in.names.at);
	return error;
}

struct pm_error *pm_layout_acquire(struct pm_layout_cache *cache, struct pm_window *window,
				   const struct pm_raw_profile *profile, void *chunk,
				   pm_address_list *addresses, struct pm_cached_layout **ret)
{
	struct pm_digest fingerprint;
	PM_TRY(pm_raw_fingerprint(window->source, profile, chunk, addresses, &fingerprint));
	bool ready;
	*ret = claim(cache, &fingerprint, &ready);
	if (!*ret)
		return &pm_no_memory;
	if (ready)
		return NULL;

	struct pm_error *error =
		profile->is_correlated
			? decode_correlated(cache, profile, &(*ret)->layout)
			: pm_layout_decode(&cache->decoder, window, profile, NULL, &(*ret)->layout);
	// Decoding read the bytes again. Had they changed, other files would get a wrong layout.
	if (!error)
		error = pm_raw_fingerprint(window->source, profile, chunk, addresses, &fingerprint);
	if (!error && !pm_digest_matches(*ret, &fingerprint))
		error = pm_fail(PM_MALFORMED,
				PM_SAY_MALFORMED ": the file changed while it was read");
	end_decoding(cache, *ret, !error);
	shrink(cache, LEAST_BUDGET + 2 * store_of(cache)->bytes);
	return error;
}

void pm_layout_release(struct pm_layout_cache *cache, struct pm_cached_layout *entry)
{
	pthread_mutex_lock(&cache->mutex);
	if (--entry->users == 0)
		TAILQ_INSERT_TAIL(&cache->idle, entry, idle);
	pthread_mutex_unlock(&cache->mutex);
}
