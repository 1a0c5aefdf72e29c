#include "memprof/numbering.h"

#include "profile/phrases.h"

struct pm_error *pm_fail_too_many(void)
{
	return pm_fail(PM_UNSUPPORTED, PM_SAY_TOO_LARGE ": 2^31 MemProf frames or contexts");
}

static void place(uint64_t *slots, size_t slot_count, uint64_t slot)
{
	size_t i = pm_high32(slot);
	while (slots[i & (slot_count - 1)])
		i++;
	slots[i & (slot_count - 1)] = slot;
}

static struct pm_error *grow(struct pm_numbering *numbering)
{
	size_t slot_count = PM_MAX(2 * numbering->slot_count, 64);
	uint64_t *slots = calloc(slot_count, sizeof(*slots));
	if (!slots)
		return &pm_no_memory;
	for (size_t i = 0; i < numbering->slot_count; i++) {
		if (numbering->slots[i])
			place(slots, slot_count, numbering->slots[i]);
	}
	free(numbering->slots);
	numbering->slots = slots;
	numbering->slot_count = slot_count;
	return NULL;
}

struct pm_error *pm_numbering_add(struct pm_numbering *numbering, uint64_t key, uint32_t *ret)
{
	*ret = (uint32_t)numbering->keys.len;
	if (*ret >= PM_MAX_NUMBERS)
		return pm_fail_too_many();
	if (numbering->used >= numbering->slot_count / 4 * 3)
		PM_TRY(grow(numbering));
	PM_TRY(PM_PUSH(&numbering->keys, key));
	place(numbering->slots, numbering->slot_count, pm_pack32(pm_high32(pm_mix(key)), *ret + 1));
	numbering->used++;
	return NULL;
}

void pm_numbering_seal(struct pm_numbering *numbering)
{
	free(numbering->slots);
	numbering->slots = NULL;
}

void pm_numbering_free(struct pm_numbering *numbering)
{
	free(numbering->keys.at);
	free(numbering->slots);
}

struct pm_error *pm_list_labels(const struct pm_tree *tree, uint32_t node, pm_numbers *labels)
{
	for (labels->len = 0; node; node = pm_parent(tree, node))
		PM_TRY(PM_PUSH(labels, pm_label(tree, node)));
	return NULL;
}

struct pm_error *pm_clear_numbers(pm_numbers *numbers, size_t count)
{
	PM_TRY(PM_RESIZE(numbers, count));
	memset(numbers->at, 0, count * sizeof(*numbers->at));
	return NULL;
}
