// Both views are sorted by a hash of the name, and threads pair up one range of hashes each. The
// ranges are fixed and their figures are added in order, so no result depends on the threads.
#include "compare/compare.h"

#include "base/prefetch.h"
#include "base/simd.h"

#include <math.h>

enum { PART_NAMES = 2048, PREFETCHED_PAIRS = 128 };

const char *const pm_fate_names[PM_FATES] = {"kept", "new", "vanished", "stale"};

double pm_change_of(const struct pm_comparison *comparison, const uint64_t *counts)
{
	const double rounding = 1e-15;
	double old = pm_share_of(comparison, PM_OLD, counts[PM_OLD]);
	double change = pm_share_of(comparison, PM_NEW, counts[PM_NEW]) - old;
	return fabs(change) > old * rounding ? change : 0;
}

struct renaming {
	const struct pm_comparison *comparison;
	int side;
};

static struct pm_error *hash_matching_names(void *context, size_t part)
{
	const struct renaming *renaming = context;
	const struct pm_view *view = renaming->comparison->views[renaming->side];
	struct pm_buf *buf = renaming->comparison->lanes[pm_worker()].names;
	size_t end = PM_MIN((part + 1) * PART_NAMES, view->functions.len);
	for (struct pm_keyed *element = view->functions.at + part * PART_NAMES;
	     element < view->functions.at + end; element++) {
		const struct pm_view_function *function = element->item;
		element->key = pm_hash(pm_matching_name(renaming->comparison, renaming->side,
							function->name, buf));
	}
	return pm_buf_check(buf);
}

static struct pm_error *sort_side(void *context, size_t side)
{
	struct pm_comparison *comparison = context;
	struct pm_view *view = comparison->views[side];
	if (comparison->naming != PM_BY_NAME || view->stem_of || view->has_md5_names)
		PM_TRY(pm_parallel(view->pool, pm_div_up(view->functions.len, PART_NAMES),
				   hash_matching_names, &(struct renaming){comparison, (int)side}));
	PM_TRY(pm_sort_keys(view->functions.at, view->functions.len));
	PM_EACH(element, &view->functions) {
		struct pm_pair_part *part =
			&comparison->parts[element->key >> (64 - PM_PAIR_PART_BITS)];
		if (!part->function_count[side]++)
			part->functions[side] = element;
	}
	comparison->totals[side] = (double)view->total;
	return NULL;
}

static bool have_common_metric(const struct pm_view *old, const struct pm_view *now)
{
	PM_EACH(one, &old->metrics) {
		PM_EACH(other, &now->metrics) {
			if (strcmp(*one, *other) == 0)
				return true;
		}
	}
	return false;
}

static bool has_only_md5_names(const struct pm_view *view)
{
	if (!view->has_md5_names)
		return false;
	PM_EACH(element, &view->functions) {
		const struct pm_view_function *function = element->item;
		if (!pm_parse_decimal(function->name, &(uint64_t){0}))
			return false;
	}
	return true;
}

static struct pm_error *choose_terms(struct pm_comparison *comparison)
{
	const struct pm_view *old = comparison->views[PM_OLD], *now = comparison->views[PM_NEW];
	if (!now)
		return NULL;
	bool is_md5_mixed = old->has_md5_names != now->has_md5_names ||
			    has_only_md5_names(old) != has_only_md5_names(now);
	if (old->kind != now->kind && (!old->symbol_of || !now->symbol_of ||
				       (is_md5_mixed && (old->has_code || now->has_code))))
		return pm_fail(
			PM_INCOMPATIBLE,
			"%s (%s) and %s (%s) do not name functions in a way that can be matched",
			old->path, old->kind->name, now->path, now->kind->name);
	bool is_same_metric = strcmp(old->metric, now->metric) == 0;
	if (old->kind == now->kind && !is_same_metric && have_common_metric(old, now))
		return pm_fail(PM_INCOMPATIBLE,
			       "%s counts %s, but %s counts %s; --metric picks one that both have",
			       old->path, old->metric, now->path, now->metric);
	bool is_same_sort = old->kind == now->kind && old->dialect == now->dialect;
	comparison->has_one_unit = is_same_sort && is_same_metric && old->places == now->places;
	comparison->naming = is_md5_mixed ? PM_BY_MD5 : is_same_sort ? PM_BY_NAME : PM_BY_SYMBOL;
	if (comparison->naming == PM_BY_NAME) {
		comparison->part = old->part;
		comparison->has_checksums = old->has_checksums && now->has_checksums;
	}
	return NULL;
}

static struct pm_error *collect(struct pm_comparison *comparison, const struct pm_pair_part *part)
{
	struct pm_figures *all = &comparison->figures;
	all->overlap += part->figures.overlap;
	all->function_overlap += part->figures.function_overlap;
	for (int fate = 0; fate < PM_FATES; fate++) {
		all->fates[fate].functions += part->figures.fates[fate].functions;
		for (int side = 0; side < PM_SIDES; side++)
			all->fates[fate].shares[side] += part->figures.fates[fate].shares[side];
	}
	PM_EACH(pair, &part->pairs) {
		// Positive doubles are in the order of their bits. Idle functions come last of all.
		double change = fabs(pm_change_of(comparison, pair->counts));
		bool is_idle = !pair->counts[PM_OLD] && !pair->counts[PM_NEW];
		uint64_t key = ~(pm_load64(&change, PM_LITTLE) + !is_idle);
		PM_TRY(PM_PUSH(&comparison->pairs, (struct pm_keyed){key, {pair}}));
	}
	return NULL;
}

struct pm_error *pm_compare(struct pm_comparison *comparison)
{
	struct pm_pool *pool = comparison->views[PM_OLD]->pool;
	comparison->lanes = pm_alloc_lines(pm_pool_threads(pool), sizeof(*comparison->lanes));
	if (!comparison->lanes)
		return &pm_no_memory;
	PM_TRY(choose_terms(comparison));
	PM_TRY(pm_parallel(pool, (size_t)pm_side_count(comparison), sort_side, comparison));
	PM_TRY(pm_parallel(pool, PM_COUNT(comparison->parts), pm_pair_part, comparison));
	for (size_t i = 0; i < PM_COUNT(comparison->parts); i++)
		PM_TRY(collect(comparison, &comparison->parts[i]));
	return pm_sort_keys(comparison->pairs.at, comparison->pairs.len);
}

static void prefetch_lines(const char *start)
{
	for (size_t line = 0; start && line < 3; line++)
		pm_prefetch(start + line * PM_CACHE_LINE);
}

// Each step reads what the one before it has fetched.
void pm_prefetch_pairs(const struct pm_keyed *pairs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pm_prefetch(pairs[i].item);
	for (int step = 0; step < 3; step++) {
		for (size_t i = 0; i < count * PM_SIDES; i++) {
			const struct pm_pair *pair = pairs[i / PM_SIDES].item;
			const struct pm_keyed *member = pair->members[i % PM_SIDES];
			if (!pair->member_count[i % PM_SIDES])
				continue;
			if (step == 0)
				pm_prefetch(member);
			else if (step == 1)
				prefetch_lines(member->item);
			else
				prefetch_lines(
					((const struct pm_view_function *)member->item)->source);
		}
	}
}

// A pair is three cache misses away from its name, which the sort looks at many times.
struct named_pair {
	struct pm_str name;
	void *pair;
};

static struct pm_str name_of_pair(const void *named)
{
	return ((const struct named_pair *)named)->name;
}

static struct pm_error *sort_by_name(struct pm_keyed *pairs, size_t count)
{
	uint64_t key = pairs->key;
	struct named_pair *named = reallocarray(NULL, count, sizeof(*named));
	if (!named)
		return &pm_no_memory;
	for (size_t i = 0; i < count; i++) {
		if (i % PREFETCHED_PAIRS == 0)
			pm_prefetch_pairs(pairs + i, PM_MIN(count - i, PREFETCHED_PAIRS));
		named[i] = (struct named_pair){pm_pair_name(pairs[i].item), pairs[i].item};
		pairs[i].item = &named[i];
	}
	struct pm_error *error = pm_sort_texts(pairs, count, name_of_pair);
	for (size_t i = 0; i < count; i++)
		pairs[i] = (struct pm_keyed){key, {((struct named_pair *)pairs[i].item)->pair}};
	free(named);
	return error;
}

struct pm_error *pm_break_ties(struct pm_keyed *pairs, size_t len, size_t count)
{
	for (size_t start = 0, end; start < PM_MIN(len, count); start = end) {
		for (end = start + 1; end < len && pairs[end].key == pairs[start].key;)
			end++;
		if (end - start > 1)
			PM_TRY(sort_by_name(pairs + start, end - start));
	}
	return NULL;
}

void pm_comparison_free(struct pm_comparison *comparison)
{
	for (unsigned i = 0;
	     comparison->lanes && i < pm_pool_threads(comparison->views[PM_OLD]->pool); i++) {
		struct pm_compare_lane *lane = &comparison->lanes[i];
		for (int side = 0; side < PM_SIDES; side++) {
			pm_details_free(&lane->details[side]);
			free(lane->names[side].at);
			free(lane->spare[side].at);
		}
		free(lane->joined.at);
	}
	for (size_t i = 0; i < PM_COUNT(comparison->parts); i++)
		free(comparison->parts[i].pairs.at);
	free(comparison->lanes);
	free(comparison->pairs.at);
}
