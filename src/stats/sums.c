#include "stats/sums.h"

struct pm_partial_sum {
	struct pm_partial_sum *next;
	const struct pm_stat *terms;
	size_t count;
};

struct pm_sums_lane {
	_Alignas(PM_CACHE_LINE) struct pm_stat_tally tally;
	pm_scope_list run, next; // the scopes of the tally, and of the file at hand
	struct pm_buf scratch;
	struct pm_arena arena;
	pm_stat_list sorted;
};

struct pm_error *pm_stat_sums_init(struct pm_stat_sums *sums, const struct pm_suite *suite,
				   unsigned threads)
{
	*sums = (struct pm_stat_sums){suite, threads};
	sums->lanes = pm_alloc_lines(threads, sizeof(*sums->lanes));
	sums->scopes = calloc(suite ? suite->scope_count + 1 : 1, sizeof(*sums->scopes));
	return sums->lanes && sums->scopes ? NULL : &pm_no_memory;
}

static struct pm_error *end_run(struct pm_stat_sums *sums, struct pm_sums_lane *lane)
{
	size_t count = lane->tally.sums.len;
	if (!count)
		return NULL;
	struct pm_stat *terms = PM_ARENA_ARRAY(&lane->arena, struct pm_stat, count);
	if (!terms)
		return &pm_no_memory;
	memcpy(terms, lane->tally.sums.at, count * sizeof(*terms));
	lane->tally.sums.len = 0;
	PM_EACH(scope, &lane->run) {
		struct pm_partial_sum *partial = pm_arena_alloc(&lane->arena, sizeof(*partial));
		if (!partial)
			return &pm_no_memory;
		*partial = (struct pm_partial_sum){NULL, terms, count};
		partial->next = atomic_exchange(&sums->scopes[*scope], partial);
	}
	return NULL;
}

static bool are_same(const pm_scope_list *a, const pm_scope_list *b)
{
	return a->len == b->len && memcmp(a->at, b->at, a->len * sizeof(*a->at)) == 0;
}

struct pm_error *pm_stat_sums_add(struct pm_stat_sums *sums, const char *path,
				  const pm_stat_list *members, bool *ret_has_scope)
{
	struct pm_sums_lane *lane = &sums->lanes[pm_worker()];
	lane->next.len = 0;
	PM_TRY(sums->suite ? pm_suite_scopes_of(sums->suite, path, &lane->scratch, &lane->next)
			   : PM_PUSH(&lane->next, 0));
	*ret_has_scope = lane->next.len > 0;
	if (!lane->next.len)
		return NULL;
	if (!are_same(&lane->run, &lane->next)) {
		PM_TRY(end_run(sums, lane));
		pm_scope_list old = lane->run;
		lane->run = lane->next;
		lane->next = old;
	}
	return pm_stat_tally_add(&lane->tally, members->at, members->len);
}

struct pm_error *pm_stat_sums_finish(struct pm_stat_sums *sums)
{
	for (unsigned i = 0; i < sums->threads; i++)
		PM_TRY(end_run(sums, &sums->lanes[i]));
	return NULL;
}

struct pm_error *pm_stat_sum_of(struct pm_stat_sums *sums, const struct pm_stat_keys *keys,
				uint32_t scope, const pm_stat_list **ret)
{
	struct pm_sums_lane *lane = &sums->lanes[pm_worker()];
	*ret = &lane->sorted;
	lane->tally.sums.len = 0;
	for (const struct pm_partial_sum *partial = sums->scopes[scope]; partial;
	     partial = partial->next)
		PM_TRY(pm_stat_tally_add(&lane->tally, partial->terms, partial->count));
	return pm_stat_tally_sort(&lane->tally, keys, &lane->sorted);
}

void pm_stat_sums_free(struct pm_stat_sums *sums)
{
	for (unsigned i = 0; sums->lanes && i < sums->threads; i++) {
		struct pm_sums_lane *lane = &sums->lanes[i];
		pm_stat_tally_free(&lane->tally);
		free(lane->run.at);
		free(lane->next.at);
		free(lane->scratch.at);
		pm_arena_free(&lane->arena);
		free(lane->sorted.at);
	}
	free(sums->lanes);
	free(sums->scopes);
}
