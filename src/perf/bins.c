#include "perf/bins.h"

#include "base/arena.h"

struct pm_error *pm_bins_grow(struct pm_bins *bins)
{
	struct pm_bins grown = {.len = bins->len ? (bins->len < 16384 ? 4 : 2) * bins->len : 256,
				.used = bins->used};
	// calloc()'s pages would fault twice, since a slot is read before it is written.
	grown.at = pm_alloc_lines(grown.len, sizeof(*grown.at));
	if (!grown.at)
		return &pm_no_memory;
	PM_EACH_BIN(entry, bins)
		*pm_bins_slot(&grown, entry->key) = *entry;
	free(bins->at);
	*bins = grown;
	return NULL;
}

struct pm_error *pm_bins_absorb(struct pm_bins *bins, struct pm_bins *from, uint64_t weight)
{
	if (!bins->at && weight == 1) {
		*bins = *from;
	} else {
		PM_EACH_BIN(entry, from)
			PM_TRY(pm_bins_add(bins, entry->key,
					   pm_mul_saturating(entry->count, weight),
					   pm_mul_saturating(entry->amount, weight)));
		free(from->at);
	}
	*from = (struct pm_bins){0};
	return NULL;
}
