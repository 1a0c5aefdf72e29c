#include "stats/tally.h"

static inline struct pm_stat *find(const struct pm_stat_tally *tally, uint32_t key)
{
	if (key >= tally->places.len)
		return NULL;
	uint32_t place = tally->places.at[key];
	return place < tally->sums.len && tally->sums.at[place].key == key ? &tally->sums.at[place]
									   : NULL;
}

static struct pm_error *start_sum(struct pm_stat_tally *tally, const struct pm_stat *term)
{
	while (tally->places.len <= term->key)
		PM_TRY(PM_PUSH(&tally->places, 0));
	tally->places.at[term->key] = (uint32_t)tally->sums.len;
	return PM_PUSH(&tally->sums, *term);
}

struct pm_error *pm_stat_tally_add(struct pm_stat_tally *tally, const struct pm_stat *terms,
				   size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct pm_stat *sum = find(tally, terms[i].key);
		if (sum)
			pm_stat_add(sum, &terms[i]);
		else
			PM_TRY(start_sum(tally, &terms[i]));
	}
	return NULL;
}

void pm_stat_tally_free(struct pm_stat_tally *tally)
{
	free(tally->sums.at);
	free(tally->places.at);
}
