#include "instr/store.h"

struct variant {
	uint64_t key_hash;
	struct pm_function *function;
};

struct variant_key {
	const struct pm_name *name;
	uint64_t hash;
	const struct pm_shape *shape;
};

struct pm_error *pm_store_init(struct pm_store *store, struct pm_pool *pool)
{
	store->pool = pool;
	store->workers = pm_alloc_lines(pm_pool_threads(pool), sizeof(*store->workers));
	return store->workers ? NULL : &pm_no_memory;
}

static struct pm_error *free_worker(void *workers, size_t number)
{
	struct pm_store_worker *worker = (struct pm_store_worker *)workers + number;
	pm_arena_free(&worker->arena);
	free(worker->names.at);
	return NULL;
}

void pm_store_free(struct pm_store *store)
{
	if (store->workers) // giving pages back takes long enough to share out
		pm_parallel(store->pool, pm_pool_threads(store->pool), free_worker, store->workers);
	free(store->workers);
	pm_set_free(&store->names);
	pm_set_free(&store->variants);
}

static struct pm_function *allocate(struct pm_store *store, const struct variant_key *key)
{
	struct pm_store_worker *worker = &store->workers[pm_worker()];
	struct pm_function *function = pm_arena_alloc(&worker->arena, pm_function_size(key->shape));
	if (!function)
		return NULL;
	function->hash = key->hash;
	function->shape = *key->shape;
	function->name = (struct pm_name *)key->name;
	atomic_init(&function->first, PM_NOWHERE);
	if (worker->counted != worker->arena.size) {
		store->bytes += worker->arena.size - worker->counted;
		worker->counted = worker->arena.size;
	}
	return function;
}

static bool variant_matches(const void *item, const void *wanted)
{
	const struct pm_function *function = ((const struct variant *)item)->function;
	const struct variant_key *key = wanted;
	return function->name == key->name && pm_function_is(function, key->hash, key->shape);
}

// Every test binary has a `main` of its own, so a name's list can be too long to search.
static struct pm_function *find_variant(struct pm_store *store, struct pm_function *first,
					const struct variant_key *key)
{
	uint64_t shape[2];
	memcpy(shape, key->shape, sizeof(shape));
	uint64_t key_hash =
		pm_mix(pm_mix(pm_mix(key->name->hash ^ key->hash) ^ shape[0]) ^ shape[1]);
	struct variant *found = pm_set_find(&store->variants, key_hash, variant_matches, key);
	if (found)
		return found->function;

	struct pm_function *function = allocate(store, key);
	struct variant *variant = pm_arena_alloc(pm_store_arena(store), sizeof(*variant));
	if (!function || !variant)
		return NULL;
	*variant = (struct variant){key_hash, function};
	found = pm_set_insert(&store->variants, variant, variant_matches, key);
	if (found == variant) {
		pm_acquire(&first->lock);
		function->next = first->next;
		first->next = function;
		pm_release(&first->lock);
	}
	return found ? found->function : NULL;
}

struct pm_function *pm_store_new_function(struct pm_store *store, struct pm_name *name,
					  uint64_t hash, const struct pm_shape *shape)
{
	const struct variant_key key = {name, hash, shape};
	void *first = name->data;
	if (!first) {
		struct pm_store_worker *worker = &store->workers[pm_worker()];
		struct pm_function *function = allocate(store, &key);
		if (!function || PM_RESERVE(&worker->names, 1))
			return NULL;
		if (atomic_compare_exchange_strong(&name->data, &first, function)) {
			worker->names.at[worker->names.len++] = name;
			return function;
		}
	}
	return pm_function_is(first, hash, shape) ? first : find_variant(store, first, &key);
}

struct pm_error *pm_store_list(const struct pm_store *store, pm_name_list *names)
{
	for (unsigned i = 0; i < pm_pool_threads(store->pool); i++) {
		PM_TRY(PM_RESERVE(names, store->workers[i].names.len));
		PM_EACH(name, &store->workers[i].names)
			names->at[names->len++] = *name;
	}
	return NULL;
}

static void add_counts(struct pm_function *function, const uint64_t *counts, uint64_t weight)
{
	bool saturated = false;
	for (size_t i = 0, count = function->shape.counters; i < count; i++) {
		uint64_t sum = function->counts[i];
		pm_accumulate(&sum, counts[i], weight);
		saturated |= sum > PM_MAX_COUNT;
		function->counts[i] = PM_MIN(sum, PM_MAX_COUNT);
	}
	function->saturated |= saturated;
}

void pm_function_add(struct pm_function *function, const uint64_t *counts, const uint8_t *bitmap,
		     uint64_t weight)
{
	pm_acquire(&function->lock);
	if (!function->shape.is_marker) {
		add_counts(function, counts, weight);
	} else {
		for (size_t i = 0; i < function->shape.counters; i++) // hot is above warm
			function->counts[i] = PM_MAX(function->counts[i], counts[i]);
	}
	for (size_t i = 0; bitmap && i < function->shape.bitmap_bytes; i++)
		pm_function_bitmap(function)[i] |= bitmap[i];
	pm_release(&function->lock);
}

struct pm_error *pm_function_add_values(struct pm_store *store, struct pm_function *function,
					const struct pm_value *values, size_t count,
					uint64_t weight)
{
	struct pm_arena *arena = pm_store_arena(store);
	struct pm_error *error = NULL;
	pm_acquire(&function->lock);
	struct pm_value_table *table = function->values;
	for (size_t i = 0; i < count && !error; i++)
		error = pm_value_table_add(&table, arena, &values[i], weight, &function->saturated);
	atomic_store_explicit(&function->values, table, memory_order_relaxed);
	pm_release(&function->lock);
	return error;
}

struct pm_error *pm_function_absorb(struct pm_store *store, struct pm_function *function,
				    const struct pm_function *other, uint64_t *left_out)
{
	bool same_bitmap = function->shape.bitmap_bytes == other->shape.bitmap_bytes;
	pm_function_add(function, other->counts, same_bitmap ? pm_function_bitmap(other) : NULL, 1);
	function->saturated |= other->saturated;
	pm_atomic_min(&function->first, other->first);

	const uint16_t *sites = function->shape.sites, *other_sites = other->shape.sites;
	for (size_t i = 0; other->values && i <= other->values->mask; i++) {
		struct pm_value value = other->values->slots[i];
		if (!value.rank)
			continue;
		enum pm_value_kind kind = pm_kind_of_site(other_sites, value.site);
		value.site += pm_first_site(sites, kind) - pm_first_site(other_sites, kind);
		if (sites[kind] == other_sites[kind])
			PM_TRY(pm_function_add_values(store, function, &value, 1, 1));
		else
			pm_accumulate(left_out, value.count, 1);
	}
	return NULL;
}
