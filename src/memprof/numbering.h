// Dense numbers for 64-bit keys, in order of first appearance, and a tree that is built on them.
// One thread uses each at a time. Zeroed ones are empty.
#pragma once

#include "base/bytes.h"
#include "base/prefetch.h"
#include "base/vec.h"

// The indexed format has 31 bits for a frame, so no more is needed.
#define PM_MAX_NUMBERS INT32_MAX

struct pm_numbering {
	PM_VEC(uint64_t) keys; // by number
	uint64_t *slots;       // zero, or half of a key's hash above its number plus one
	size_t slot_count, used;
};

// The error for a list that has outgrown its numbers.
__attribute__((cold, returns_nonnull)) struct pm_error *pm_fail_too_many(void);

// For pm_number().
struct pm_error *pm_numbering_add(struct pm_numbering *numbering, uint64_t key, uint32_t *ret);

static inline bool pm_find_number(const struct pm_numbering *numbering, uint64_t key, uint32_t *ret)
{
	uint32_t hash = pm_high32(pm_mix(key));
	for (size_t i = hash; numbering->slots; i++) {
		uint64_t slot = numbering->slots[i & (numbering->slot_count - 1)];
		if (!slot)
			break;
		*ret = (uint32_t)slot - 1;
		if (pm_high32(slot) == hash && numbering->keys.at[*ret] == key)
			return true;
	}
	*ret = 0;
	return false;
}

// For a lookup that follows soon.
static inline void pm_prefetch_number(const struct pm_numbering *numbering, uint64_t key)
{
	if (numbering->slots)
		pm_prefetch(
			&numbering->slots[pm_high32(pm_mix(key)) & (numbering->slot_count - 1)]);
}

// A key that is new gets the next number.
static inline struct pm_error *pm_number(struct pm_numbering *numbering, uint64_t key,
					 uint32_t *ret)
{
	return pm_find_number(numbering, key, ret) ? NULL : pm_numbering_add(numbering, key, ret);
}

// For a numbering that serves as a set.
static inline struct pm_error *pm_note_key(struct pm_numbering *numbering, uint64_t key,
					   bool *ret_is_new)
{
	uint32_t number;
	*ret_is_new = !pm_find_number(numbering, key, &number);
	return *ret_is_new ? pm_numbering_add(numbering, key, &number) : NULL;
}

// Releases all but the keys, after which none may be looked up or added.
void pm_numbering_seal(struct pm_numbering *numbering);
void pm_numbering_free(struct pm_numbering *numbering);

// Lists that share their starts. A list is known by its last node, and the empty one is 0. A node's
// number is above its parent's.
struct pm_tree {
	struct pm_numbering nodes; // node 1 has the first key: its parent above its label
};

static inline size_t pm_tree_size(const struct pm_tree *tree)
{
	return tree->nodes.keys.len + 1;
}

static inline uint32_t pm_parent(const struct pm_tree *tree, uint32_t node)
{
	return pm_high32(tree->nodes.keys.at[node - 1]);
}

static inline uint32_t pm_label(const struct pm_tree *tree, uint32_t node)
{
	return (uint32_t)tree->nodes.keys.at[node - 1];
}

// Moves *node to its child with this label. Most nodes of a call tree are made right after their
// parent. Those are found there, so they need no slot and cost no cache miss.
static inline struct pm_error *pm_descend(struct pm_tree *tree, uint32_t *node, uint32_t label)
{
	uint64_t key = pm_pack32(*node, label);
	if (*node >= tree->nodes.keys.len)
		PM_TRY(*node < PM_MAX_NUMBERS ? PM_PUSH(&tree->nodes.keys, key)
					      : pm_fail_too_many());
	else if (tree->nodes.keys.at[*node] != key)
		PM_TRY(pm_number(&tree->nodes, key, node));
	++*node;
	return NULL;
}

// The same, unless there is no such child yet.
static inline bool pm_find_child(const struct pm_tree *tree, uint32_t *node, uint32_t label)
{
	uint64_t key = pm_pack32(*node, label);
	uint32_t number = *node;
	if (number >= tree->nodes.keys.len ||
	    (tree->nodes.keys.at[number] != key && !pm_find_number(&tree->nodes, key, &number)))
		return false;
	*node = number + 1;
	return true;
}

// For either of those two, soon.
static inline void pm_prefetch_child(const struct pm_tree *tree, uint32_t node, uint32_t label)
{
	if (node < tree->nodes.keys.len)
		pm_prefetch(&tree->nodes.keys.at[node]);
	pm_prefetch_number(&tree->nodes, pm_pack32(node, label));
}

typedef PM_VEC(uint32_t) pm_numbers;

// Sets `labels` to a list's, the last first.
struct pm_error *pm_list_labels(const struct pm_tree *tree, uint32_t node, pm_numbers *labels);

// Makes it `count` zeros.
struct pm_error *pm_clear_numbers(pm_numbers *numbers, size_t count);
