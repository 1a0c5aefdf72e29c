#include "instr/value_table.h"

#include <stdlib.h>

static int compare_values(const void *left, const void *right)
{
	const struct pm_value *a = left, *b = right;
	if (a->site != b->site)
		return PM_COMPARE(a->site, b->site);
	return a->count != b->count ? PM_COMPARE(b->count, a->count)
				    : PM_COMPARE(a->value, b->value);
}

void pm_rank_values(struct pm_value *values, size_t count, const uint16_t *sites)
{
	for (size_t start = 0, end; start < count; start = end) {
		uint32_t site = values[start].site, unknown = 0;
		for (end = start; end < count && values[end].site == site; end++) {
			values[end].rank = 1;
			unknown += values[end].value == 0;
		}
		if (unknown < 2 || pm_kind_of_site(sites, site) == PM_MEMOP_SIZE)
			continue;
		qsort(values + start, end - start, sizeof(*values), compare_values);
		for (size_t i = end; i-- > start;) {
			if (values[i].value == 0)
				values[i].rank = unknown--;
		}
	}
}

static struct pm_value *find_slot(struct pm_value_table *table, const struct pm_value *value)
{
	uint64_t place = pm_pack32(value->site, value->rank);
	for (size_t i = pm_mix(value->value + place * 0x9e3779b97f4a7c15);; i++) {
		struct pm_value *slot = &table->slots[i & table->mask];
		if (!slot->rank || (slot->value == value->value && slot->site == value->site &&
				    slot->rank == value->rank))
			return slot;
	}
}

static struct pm_error *grow(struct pm_value_table **table, struct pm_arena *arena)
{
	const struct pm_value_table *old = *table;
	size_t slots = old ? 2 * (old->mask + 1) : 4;
	struct pm_value_table *grown =
		pm_arena_alloc(arena, sizeof(*grown) + slots * sizeof(grown->slots[0]));
	if (!grown)
		return &pm_no_memory;
	grown->mask = slots - 1;
	for (size_t i = 0; old && i <= old->mask; i++) {
		if (old->slots[i].rank) {
			*find_slot(grown, &old->slots[i]) = old->slots[i];
			grown->count++;
		}
	}
	*table = grown;
	return NULL;
}

struct pm_error *pm_value_table_add(struct pm_value_table **table, struct pm_arena *arena,
				    const struct pm_value *value, uint64_t weight, bool *saturated)
{
	struct pm_value *slot = *table ? find_slot(*table, value) : NULL;
	if (!slot || !slot->rank) {
		if (!slot || 4 * (*table)->count > 3 * (*table)->mask) {
			PM_TRY(grow(table, arena));
			slot = find_slot(*table, value);
		}
		*slot = (struct pm_value){value->value, 0, value->site, value->rank};
		(*table)->count++;
	}
	*saturated |= pm_accumulate(&slot->count, value->count, weight);
	return NULL;
}

static int compare_unknown_first(const void *left, const void *right)
{
	const struct pm_value *a = left, *b = right;
	if (a->site == b->site && !a->value != !b->value)
		return a->value ? 1 : -1;
	return compare_values(a, b);
}

static int compare_layers(const void *left, const void *right)
{
	const struct pm_value *a = left, *b = right;
	return a->rank != b->rank ? PM_COMPARE(a->rank, b->rank) : compare_values(a, b);
}

size_t pm_value_table_finish(struct pm_value_table *table, bool unknown_first)
{
	struct pm_value *values = table->slots;
	size_t count = 0;
	for (size_t i = 0; i <= table->mask; i++) {
		if (values[i].rank)
			values[count++] = values[i];
	}
	qsort(values, count, sizeof(*values),
	      unknown_first ? compare_unknown_first : compare_values);

	size_t beyond = 0;
	for (size_t i = 0, site_start = 0; i < count; i++) {
		site_start = values[i].site == values[site_start].site ? site_start : i;
		values[i].rank = (uint32_t)((i - site_start) / PM_MAX_SITE_VALUES);
		beyond += values[i].rank > 0;
	}
	if (beyond)
		qsort(values, count, sizeof(*values), compare_layers);
	table->count = count - beyond;
	return beyond;
}
