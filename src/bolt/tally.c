#include "bolt/tally.h"

#include "base/prefetch.h"

enum { MAX_ROWS = 1 << 29 }; // of one name, so that a slot's number has 32 bits

struct pm_error *pm_tally_init(struct pm_tally *tally, const struct pm_pool *pool, size_t width)
{
	tally->width = width;
	tally->lanes = pm_alloc_lines(pm_pool_threads(pool), sizeof(*tally->lanes));
	if (!tally->lanes)
		return &pm_no_memory;
	tally->lane_count = pm_pool_threads(pool);
	return NULL;
}

void pm_tally_free(struct pm_tally *tally)
{
	for (unsigned i = 0; i < tally->lane_count; i++) {
		free(tally->lanes[i].with_rows.at);
		pm_arena_free(&tally->lanes[i].arena);
	}
	free(tally->lanes);
	pm_set_free(&tally->names);
}

static inline struct pm_row *row_at(const void *first, size_t index, size_t width)
{
	return (struct pm_row *)((const char *)first + index * width);
}

// The slot that holds the number, from 1, of the row with this key; or else the free one for it.
static inline uint32_t *find_slot(struct pm_rows *rows, const uint64_t *key, size_t width)
{
	uint64_t slots = (uint64_t)rows->cap * PM_SLOTS_PER_ROW;
	uint64_t hash = key[0] * 0x9e3779b97f4a7c15 + key[1] * 0xbf58476d1ce4e5b9 +
			key[2] * 0x94d049bb133111eb;
	for (uint64_t i = (hash >> 32) * slots >> 32;; i = i + 1 < slots ? i + 1 : 0) {
		if (!rows->slots[i])
			return &rows->slots[i];
		const uint64_t *other = row_at(pm_first_row(rows), rows->slots[i] - 1, width)->key;
		if (!((other[0] ^ key[0]) | (other[1] ^ key[1]) | (other[2] ^ key[2])))
			return &rows->slots[i];
	}
}

static size_t table_size(size_t cap, size_t width)
{
	return sizeof(struct pm_rows) + cap * (PM_SLOTS_PER_ROW * sizeof(uint32_t) + width);
}

// Rounds *cap up to one of the sizes, and returns its number.
static size_t size_for(size_t *cap)
{
	int shift = 61 - __builtin_clzll(*cap | 4);
	size_t quarters = pm_div_up(*cap, (size_t)1 << shift);
	*cap = quarters << shift;
	return 4 * (size_t)shift + quarters;
}

// With free slots, or NULL.
static struct pm_rows *new_table(struct pm_tally_lane *lane, size_t *cap, size_t width)
{
	if (*cap > MAX_ROWS)
		return NULL;
	void **list = &lane->outgrown[size_for(cap)], *table = *list;
	if (!table)
		return pm_arena_alloc(&lane->arena, table_size(*cap, width));
	memcpy(list, table, sizeof(*list));
	return memset(table, 0, table_size(*cap, 0));
}

// Gives the name a table for at least `cap` rows in place of the one that it has, if any.
static struct pm_rows *grow(struct pm_tally *tally, struct pm_name *name, size_t cap)
{
	struct pm_tally_lane *lane = &tally->lanes[pm_worker()];
	size_t width = tally->width;
	struct pm_rows *old = pm_rows_of(name), *rows = new_table(lane, &cap, width);
	if (!rows)
		return NULL;
	rows->cap = (uint32_t)cap;
	if (old) {
		rows->is_saturated = old->is_saturated;
		memcpy(pm_first_row(rows), pm_first_row(old), old->len * width);
		for (; rows->len < old->len; rows->len++) {
			const struct pm_row *row = row_at(pm_first_row(rows), rows->len, width);
			*find_slot(rows, row->key, width) = rows->len + 1;
		}
		void **list = &lane->outgrown[size_for(&(size_t){old->cap})];
		*list = memcpy(old, list, sizeof(*list));
	}
	atomic_store_explicit(&name->data, rows, memory_order_relaxed);
	return rows;
}

// Inlined for each width.
__attribute__((always_inline)) static inline struct pm_error *
add_rows(struct pm_tally *tally, struct pm_name *name, const void *first, size_t count,
	 uint64_t weight, size_t width)
{
	struct pm_rows *rows = pm_rows_of(name);
	for (size_t i = 0; i < count; i++) {
		const struct pm_row *row = row_at(first, i, width);
		uint32_t *slot = find_slot(rows, row->key, width);
		if (!*slot) {
			if (rows->len == rows->cap) {
				rows = grow(tally, name, (size_t)rows->cap * 2);
				if (!rows)
					return &pm_no_memory;
				slot = find_slot(rows, row->key, width);
			}
			struct pm_row *added = row_at(pm_first_row(rows), rows->len, width);
			memcpy(added, row, width);
			added->counts[0] = added->counts[1] = 0;
			*slot = ++rows->len;
		}
		struct pm_row *sum = row_at(pm_first_row(rows), *slot - 1, width);
		if (pm_accumulate(&sum->counts[0], row->counts[0], weight))
			rows->is_saturated = true;
		if (pm_accumulate(&sum->counts[1], row->counts[1], weight))
			rows->is_saturated = true;
		if (width == sizeof(struct pm_marked_row)) {
			uint64_t *least = &((struct pm_marked_row *)sum)->least;
			*least = PM_MIN(*least, ((const struct pm_marked_row *)row)->least);
		}
	}
	return NULL;
}

static struct pm_error *add_locked(struct pm_tally *tally, struct pm_name *name, const void *rows,
				   size_t count, uint64_t weight)
{
	if (!pm_rows_of(name)) {
		pm_tally_names *list = &tally->lanes[pm_worker()].with_rows;
		PM_TRY(PM_RESERVE(list, 1));
		// Other inputs will bring a few rows more.
		if (!grow(tally, name, count + count / 2 + 1))
			return &pm_no_memory;
		list->at[list->len++] = (struct pm_keyed){.item = name};
	}
	if (tally->width == sizeof(struct pm_row))
		return add_rows(tally, name, rows, count, weight, sizeof(struct pm_row));
	return add_rows(tally, name, rows, count, weight, sizeof(struct pm_marked_row));
}

struct pm_error *pm_tally_add(struct pm_tally *tally, struct pm_name *name, const void *rows,
			      size_t count, uint64_t weight)
{
	pm_lock *lock = &tally->locks[name->hash % PM_TALLY_LOCKS].lock;
	pm_acquire(lock);
	struct pm_error *error = add_locked(tally, name, rows, count, weight);
	pm_release(lock);
	return error;
}

// The table's own size cannot be read without the lock, nor without the wait that is to be avoided.
void pm_tally_prefetch(const struct pm_tally *tally, const struct pm_name *name, size_t count)
{
	pm_prefetch_to_write(&tally->locks[name->hash % PM_TALLY_LOCKS]);
	uintptr_t table = (uintptr_t)pm_rows_of(name);
	size_t size = table ? table_size(count + count / 2 + 1, tally->width) : 0;
	for (size_t at = 0; at < size; at += PM_CACHE_LINE)
		pm_prefetch_to_write((const void *)(table + at));
}

struct pm_error *pm_tally_list(const struct pm_tally *tally, pm_tally_names *ret)
{
	for (unsigned i = 0; i < tally->lane_count; i++) {
		PM_EACH(element, &tally->lanes[i].with_rows)
			PM_TRY(PM_PUSH(ret, *element));
	}
	return pm_sort_texts(ret->at, ret->len, pm_name_text);
}

struct pm_row *pm_tally_find(const struct pm_tally *tally, const struct pm_name *name,
			     const uint64_t key[3])
{
	struct pm_rows *rows = pm_rows_of(name);
	return row_at(pm_first_row(rows), *find_slot(rows, key, tally->width) - 1, tally->width);
}

struct pm_error *pm_tally_sort(const struct pm_tally *tally, const struct pm_name *name,
			       pm_row_order *order, pm_row_list *ret)
{
	struct pm_rows *rows = pm_rows_of(name);
	PM_TRY(PM_RESIZE(ret, rows->len));
	for (size_t i = 0; i < ret->len; i++) {
		struct pm_row *row = row_at(pm_first_row(rows), i, tally->width);
		ret->at[i] = (struct pm_keyed){row->key[0], {row}};
	}
	PM_TRY(pm_sort_keys(ret->at, ret->len));
	for (size_t start = 0, end; start < ret->len; start = end) {
		for (end = start + 1; end < ret->len && ret->at[end].key == ret->at[start].key;)
			end++;
		if (end - start > 1)
			qsort(ret->at + start, end - start, sizeof(*ret->at), order);
	}
	return NULL;
}
