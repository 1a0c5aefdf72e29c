#include "stats/keys.h"

#include "base/simd.h"

enum { PIECE = 16, PIECES = 4, MANY_KEYS = 256, ROOM_FOR_MANY = 4096 };

// A name's data is its number, and above that whether it is plain.
#define PLAIN ((uintptr_t)1 << 32)

static uint32_t number_of(const struct pm_name *name)
{
	return (uint32_t)(uintptr_t)name->data;
}

// The lengths of keys follow no pattern, so a branch on them is mispredicted. Nearly all are
// covered by four pieces that overlap as far as they have to.
static inline bool fits_pieces(size_t len)
{
	return len >= PIECE && len <= PIECES * PIECE;
}

typedef uint64_t piece __attribute__((vector_size(PIECE), aligned(1), may_alias));

static inline piece piece_of(const char *text, size_t len, size_t number)
{
	return *(const piece *)(text + PM_MIN(number * PIECE, len - PIECE));
}

static inline uint64_t hash_of(struct pm_str text)
{
	if (!fits_pieces(text.len))
		return pm_hash(text);
	uint64_t hash = text.len;
	for (size_t i = 0; i < PIECES; i++) {
		piece words = piece_of(text.at, text.len, i);
		unsigned __int128 product = (unsigned __int128)(words[0] ^ pm_mix(2 * i + 1)) *
					    (words[1] ^ pm_mix(2 * i + 2));
		hash += (uint64_t)product ^ (uint64_t)(product >> 64);
	}
	return hash;
}

static inline bool matches(const void *item, const void *key)
{
	const struct pm_name *name = item;
	const struct pm_str *text = key;
	if (name->len != text->len || !fits_pieces(text->len))
		return pm_name_matches(name, text);
	piece differences = {0};
	for (size_t i = 0; i < PIECES; i++)
		differences |=
			piece_of(name->text, text->len, i) ^ piece_of(text->at, text->len, i);
	return !(differences[0] | differences[1]);
}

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
	// A set that is mostly empty finds nearly every key at the first try.
	if (keys->by_number.len == MANY_KEYS && pm_set_reserve(&keys->set, ROOM_FOR_MANY))
		return NULL;
	name = pm_new_name(&keys->arena, hash, text);
	if (!name || PM_RESERVE(&keys->by_number, 1))
		return NULL;
	name->data = (void *)((is_plain(text) ? PLAIN : 0) | keys->by_number.len);
	if (!pm_set_insert(&keys->set, name, pm_name_matches, &text))
		return NULL;
	keys->by_number.at[keys->by_number.len++] = name;
	return name;
}

static inline const struct pm_name *find_or_add(struct pm_stat_keys *keys, uint64_t hash,
						const struct pm_str *text)
{
	const struct pm_name *name = pm_set_find(&keys->set, hash, matches, text);
	if (!name) {
		pm_acquire(&keys->lock);
		name = add(keys, hash, *text);
		pm_release(&keys->lock);
	}
	return name;
}

struct pm_error *pm_number_key(struct pm_stat_keys *keys, struct pm_str text, uint32_t *ret)
{
	const struct pm_name *name = find_or_add(keys, hash_of(text), &text);
	*ret = name ? number_of(name) : 0;
	return name ? NULL : &pm_no_memory;
}

bool pm_number_plain_keys(struct pm_stat_keys *keys, const struct pm_str *texts, size_t count,
			  struct pm_stat *members)
{
	uint64_t hashes[PM_KEY_BATCH];
	for (size_t i = 0; i < count; i++)
		hashes[i] = hash_of(texts[i]);
	for (size_t i = 0; i < count; i++) {
		const struct pm_name *name = find_or_add(keys, hashes[i], &texts[i]);
		if (!name || !((uintptr_t)name->data & PLAIN))
			return false;
		members[i].key = number_of(name);
	}
	return true;
}

// Each key is escaped once here, not once for each test that has it.
static struct pm_error *rank(struct pm_stat_keys *keys, const struct pm_name *name,
			     struct pm_buf *json)
{
	json->len = 0;
	pm_put_json_string(json, pm_name_str(name));
	PM_TRY(pm_buf_check(json));
	struct pm_sorted_key key = {pm_name_str(name)};
	PM_TRY(pm_arena_copy(&keys->arena, pm_buf_str(json), &key.json));
	keys->ranks[number_of(name)] = (uint32_t)keys->sorted.len;
	return PM_PUSH(&keys->sorted, key);
}

struct pm_error *pm_stat_keys_finish(struct pm_stat_keys *keys, const struct pm_filter *filter)
{
	struct pm_keyed *kept = PM_ARENA_ARRAY(&keys->arena, struct pm_keyed, keys->by_number.len);
	keys->ranks = PM_ARENA_ARRAY(&keys->arena, uint32_t, keys->by_number.len);
	if (!kept || !keys->ranks)
		return &pm_no_memory;
	size_t count = 0;
	PM_EACH(name, &keys->by_number) {
		keys->ranks[number_of(*name)] = PM_NO_RANK;
		if (!filter || pm_filter_keeps(filter, (*name)->text))
			kept[count++].item = *name;
	}
	struct pm_buf json = {0};
	struct pm_error *error = pm_sort_texts(kept, count, pm_name_text);
	for (size_t i = 0; i < count && !error; i++)
		error = rank(keys, kept[i].item, &json);
	free(json.at);
	return error;
}

uint32_t pm_stat_key_rank(const struct pm_stat_keys *keys, struct pm_str text)
{
	const struct pm_name *name = pm_name_find(&keys->set, hash_of(text), text);
	return name ? keys->ranks[number_of(name)] : PM_NO_RANK;
}

void pm_stat_keys_free(struct pm_stat_keys *keys)
{
	pm_set_free(&keys->set);
	pm_arena_free(&keys->arena);
	free(keys->by_number.at);
	free(keys->sorted.at);
}

struct pm_error *pm_rank_stats(const struct pm_stat_keys *keys, const struct pm_stat *sums,
			       size_t count, struct pm_ranked_stats *ret)
{
	ret->order.len = 0;
	for (size_t i = 0; i < count; i++) {
		struct pm_keyed element = {keys->ranks[sums[i].key], .number = i};
		if (element.key != PM_NO_RANK)
			PM_TRY(PM_PUSH(&ret->order, element));
	}
	PM_TRY(pm_sort_keys(ret->order.at, ret->order.len));
	PM_TRY(PM_RESIZE(&ret->list, ret->order.len));
	for (size_t i = 0; i < ret->order.len; i++) {
		ret->list.at[i] = sums[ret->order.at[i].number];
		ret->list.at[i].key = (uint32_t)ret->order.at[i].key;
	}
	return NULL;
}

void pm_ranked_stats_free(struct pm_ranked_stats *ranked)
{
	free(ranked->list.at);
	free(ranked->order.at);
}
