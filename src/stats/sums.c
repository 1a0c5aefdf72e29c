#include "stats/sums.h"

struct pm_sums_lane {
	_Alignas(PM_CACHE_LINE) struct pm_stat_tally tally, joined;
	pm_scope_list run, next; // the scopes of the tally, and of the file at hand
	struct pm_buf scratch;
	struct pm_ranked_stats ranked;
};

struct pm_error *pm_stat_sums_init(struct pm_stat_sums *sums, const struct pm_suite *suite,
				   unsigned threads)
{
	*sums = (struct pm_stat_sums){suite, threads,
				      .scope_count = suite ? suite->scope_count : 1};
	sums->lanes = pm_alloc_lines(threads, sizeof(*sums->lanes));
	sums->scopes = calloc(sums->scope_count, sizeof(*sums->scopes));
	return sums->lanes && sums->scopes ? NULL : &pm_no_memory;
}

// Scopes are many, so each keeps a bare list, and the thread lends it an index.
static struct pm_error *add_to_scope(struct pm_sums_lane *lane, struct pm_scope_sum *scope)
{
	const pm_stat_list *sums = &lane->tally.sums;
	if (scope->count) {
		lane->joined.sums.len = 0;
		PM_TRY(pm_stat_tally_add(&lane->joined, scope->sums, scope->count));
		PM_TRY(pm_stat_tally_add(&lane->joined, sums->at, sums->len));
		sums = &lane->joined.sums;
	}
	struct pm_stat *room = reallocarray(scope->sums, sums->len, sizeof(*room));
	if (!room)
		return &pm_no_memory;
	scope->sums = memcpy(room, sums->at, sums->len * sizeof(*room));
	scope->count = sums->len;
	return NULL;
}

static struct pm_error *end_run(struct pm_stat_sums *sums, struct pm_sums_lane *lane)
{
	for (size_t i = 0; lane->tally.sums.len && i < lane->run.len; i++) {
		struct pm_scope_sum *scope = &sums->scopes[lane->run.at[i]];
		pm_acquire(&scope->lock);
		struct pm_error *error = add_to_scope(lane, scope);
		pm_release(&scope->lock);
		PM_TRY(error);
	}
	lane->tally.sums.len = 0;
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
	*ret = &lane->ranked.list;
	return pm_rank_stats(keys, sums->scopes[scope].sums, sums->scopes[scope].count,
			     &lane->ranked);
}

void pm_stat_sums_free(struct pm_stat_sums *sums)
{
	for (unsigned i = 0; sums->lanes && i < sums->threads; i++) {
		struct pm_sums_lane *lane = &sums->lanes[i];
		pm_stat_tally_free(&lane->tally);
		free(lane->run.at);
		free(lane->next.at);
		free(lane->scratch.at);
		pm_stat_tally_free(&lane->joined);
		pm_ranked_stats_free(&lane->ranked);
	}
	for (size_t i = 0; sums->scopes && i < sums->scope_count; i++)
		free(sums->scopes[i].sums);
	free(sums->lanes);
	free(sums->scopes);
}
