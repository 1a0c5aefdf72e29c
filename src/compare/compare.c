// Both views are sorted by a hash of the name, and threads pair up one range of hashes each. The
// ranges are fixed and their figures are added in order, so no result depends on the threads.
#include "compare/compare.h"

#include "base/simd.h"

#include <math.h>

enum { LOOK_AHEAD = 8, PART_NAMES = 2048 };

const char *const pm_fate_names[PM_FATES] = {"kept", "new", "vanished", "stale"};

// Elements whose items are functions.
struct run {
	struct pm_keyed *at;
	size_t len;
};

struct pairing {
	struct pm_comparison *comparison;
	struct pm_compare_lane *lane;
	struct pm_pair_part *part;
};

double pm_change_of(const struct pm_comparison *comparison, const uint64_t *counts)
{
	const double rounding = 1e-15;
	double old = pm_share_of(comparison, PM_OLD, counts[PM_OLD]);
	double change = pm_share_of(comparison, PM_NEW, counts[PM_NEW]) - old;
	return fabs(change) > old * rounding ? change : 0;
}

// A function's share is spread over its parts in proportion to their counts. Gives how much of the
// two shares then coincides.
static struct pm_error *measure_overlap(const struct pm_comparison *comparison,
					struct pm_pair *pair, const double *shares, double *ret)
{
	struct pm_compare_lane *lane;
	PM_TRY(pm_join_details(comparison, pair, true, &lane));
	double sums[PM_SIDES] = {0};
	for (int side = 0; side < PM_SIDES; side++) {
		PM_EACH(detail, &lane->details[side].list)
			sums[side] += pm_detail_is_part(detail) ? (double)detail->count : 0;
	}
	if (!sums[PM_OLD] || !sums[PM_NEW]) // nothing finer is known
		return NULL;
	double old_unit = 1 / sums[PM_OLD], new_unit = 1 / sums[PM_NEW], within = 0, overall = 0;
	PM_EACH(joined, &lane->joined) {
		if (!joined->sides[PM_OLD] || !joined->sides[PM_NEW] ||
		    !pm_detail_is_part(joined->sides[PM_OLD]))
			continue;
		double old = (double)joined->sides[PM_OLD]->count * old_unit;
		double now = (double)joined->sides[PM_NEW]->count * new_unit;
		within += PM_MIN(old, now);
		overall += PM_MIN(old * shares[PM_OLD], now * shares[PM_NEW]);
	}
	pair->overlap = (float)within;
	*ret = overall;
	return NULL;
}

static struct pm_error *add_pair(const struct pairing *pairing, struct run old, struct run now,
				 bool is_stale)
{
	const struct pm_comparison *comparison = pairing->comparison;
	struct pm_pair pair = {{old.at, now.at}, .member_count = {old.len, now.len}};
	double shares[PM_SIDES];
	for (int side = 0; side < PM_SIDES; side++) {
		for (size_t i = 0; i < pair.member_count[side]; i++) {
			const struct pm_view_function *function = pair.members[side][i].item;
			pm_accumulate(&pair.counts[side], function->count, 1);
		}
		shares[side] = pm_share_of(comparison, side, pair.counts[side]);
	}
	if (!pair.counts[PM_OLD] && !pair.counts[PM_NEW])
		return comparison->keeps_idle ? PM_PUSH(&pairing->part->pairs, pair) : NULL;

	pair.fate = is_stale						? PM_STALE
		    : !pair.counts[PM_OLD]				? PM_APPEARED
		    : !pair.counts[PM_NEW] && comparison->views[PM_NEW] ? PM_VANISHED
									: PM_KEPT;
	struct pm_figures *figures = &pairing->part->figures;
	double common = PM_MIN(shares[PM_OLD], shares[PM_NEW]);
	figures->function_overlap += common;
	if (!is_stale && common) {
		pair.overlap = 1;
		if (comparison->part)
			PM_TRY(measure_overlap(comparison, &pair, shares, &common));
		figures->overlap += common;
	}
	figures->fates[pair.fate].functions++;
	for (int side = 0; side < PM_SIDES; side++)
		figures->fates[pair.fate].shares[side] += shares[side];
	return PM_PUSH(&pairing->part->pairs, pair);
}

static const struct pm_view_function *function_at(const struct pm_keyed *element)
{
	return element->item;
}

static int by_checksum(const void *left, const void *right)
{
	const struct pm_view_function *a = function_at(left), *b = function_at(right);
	return PM_COMPARE(a->checksum, b->checksum) ?: PM_COMPARE(b->count, a->count);
}

static int by_heat(const void *left, const void *right)
{
	const struct pm_view_function *a = function_at(left), *b = function_at(right);
	return PM_COMPARE(b->count, a->count)
		       ?: pm_str_compare(a->name, b->name) ?: PM_COMPARE(a->checksum, b->checksum);
}

static int spare_by_heat(const void *left, const void *right)
{
	return by_heat(((const struct pm_keyed *)left)->item,
		       ((const struct pm_keyed *)right)->item);
}

static void sort_run(struct run run, int (*compare)(const void *, const void *))
{
	if (run.len > 1)
		qsort(run.at, run.len, sizeof(*run.at), compare);
}

// Those whose checksums found no partner: hottest with hottest.
static struct pm_error *pair_spares(const struct pairing *pairing)
{
	struct pm_compare_lane *lane = pairing->lane;
	for (int side = 0; side < PM_SIDES; side++)
		PM_SORT(&lane->spare[side], spare_by_heat);
	for (size_t i = 0; i < lane->spare[PM_OLD].len || i < lane->spare[PM_NEW].len; i++) {
		struct run runs[PM_SIDES] = {0};
		bool is_stale = true;
		for (int side = 0; side < PM_SIDES; side++) {
			if (i < lane->spare[side].len)
				runs[side] = (struct run){lane->spare[side].at[i].item, 1};
			is_stale &= runs[side].len && function_at(runs[side].at)->checksum;
		}
		PM_TRY(add_pair(pairing, runs[PM_OLD], runs[PM_NEW], is_stale));
	}
	return NULL;
}

static struct pm_error *pair_namesakes(const struct pairing *pairing, struct run old,
				       struct run now)
{
	if (pairing->comparison->naming != PM_BY_NAME) {
		sort_run(old, by_heat);
		sort_run(now, by_heat);
		return add_pair(pairing, old, now, false);
	}
	struct pm_compare_lane *lane = pairing->lane;
	sort_run(old, by_checksum);
	sort_run(now, by_checksum);
	lane->spare[PM_OLD].len = lane->spare[PM_NEW].len = 0;
	for (size_t i = 0, j = 0; i < old.len || j < now.len;) {
		int order = i == old.len   ? 1
			    : j == now.len ? -1
					   : PM_COMPARE(function_at(old.at + i)->checksum,
							function_at(now.at + j)->checksum);
		if (order < 0)
			PM_TRY(PM_PUSH(&lane->spare[PM_OLD],
				       (struct pm_keyed){.item = old.at + i}));
		else if (order > 0)
			PM_TRY(PM_PUSH(&lane->spare[PM_NEW],
				       (struct pm_keyed){.item = now.at + j}));
		else
			PM_TRY(add_pair(pairing, (struct run){old.at + i, 1},
					(struct run){now.at + j, 1}, false));
		i += order <= 0;
		j += order >= 0;
	}
	return pair_spares(pairing);
}

// Takes those off the front of a run that have this key and match `name`. If there are others with
// the key, which takes a collision of hashes, they stay.
static struct run take_namesakes(const struct pairing *pairing, int side, struct run *rest,
				 uint64_t key, struct pm_str name)
{
	struct run taken = {rest->at, 0};
	for (size_t i = 0; i < rest->len && rest->at[i].key == key; i++) {
		struct pm_keyed element = rest->at[i];
		if (!pm_str_equal(name, pm_matching_name(pairing->comparison, side,
							 function_at(&element)->name,
							 &pairing->lane->names[1])))
			continue;
		rest->at[i] = rest->at[taken.len];
		rest->at[taken.len++] = element;
	}
	if (taken.len)
		*rest = (struct run){rest->at + taken.len, rest->len - taken.len};
	return taken;
}

static void prefetch(struct run rest)
{
	if (rest.len > 2 * LOOK_AHEAD) {
		const char *far = rest.at[2 * LOOK_AHEAD].item;
		for (size_t line = 0; line < 3; line++)
			__builtin_prefetch(far + line * PM_CACHE_LINE);
		__builtin_prefetch(function_at(rest.at + LOOK_AHEAD)->source);
	}
}

static struct pm_error *pair_part(void *context, size_t part)
{
	struct pm_comparison *comparison = context;
	struct pm_pair_part own = comparison->parts[part]; // apart from other threads' cache lines
	struct pairing pairing = {comparison, &comparison->lanes[pm_worker()], &own};
	struct run old = {own.functions[PM_OLD], own.function_count[PM_OLD]};
	struct run now = {own.functions[PM_NEW], own.function_count[PM_NEW]};
	struct pm_error *error = NULL;
	while (!error && (old.len || now.len)) {
		prefetch(old);
		prefetch(now);
		int side = !old.len || (now.len && now.at->key < old.at->key);
		struct pm_keyed first = side ? *now.at : *old.at;
		struct pm_buf *names = pairing.lane->names;
		struct pm_str name =
			pm_matching_name(comparison, side, function_at(&first)->name, names);
		struct run olds = take_namesakes(&pairing, PM_OLD, &old, first.key, name);
		struct run news = take_namesakes(&pairing, PM_NEW, &now, first.key, name);
		error = pm_buf_check(&names[0]) ?: pm_buf_check(&names[1]) ?: pair_namesakes(&pairing, olds, news);
	}
	comparison->parts[part] = own;
	return error;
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
	     element < view->functions.at + end; element++)
		element->key = pm_hash(pm_matching_name(renaming->comparison, renaming->side,
							function_at(element)->name, buf));
	return pm_buf_check(buf);
}

static struct pm_error *sort_side(void *context, size_t side)
{
	struct pm_comparison *comparison = context;
	struct pm_view *view = comparison->views[side];
	if (comparison->naming != PM_BY_NAME)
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

static struct pm_error *choose_terms(struct pm_comparison *comparison)
{
	const struct pm_view *old = comparison->views[PM_OLD], *now = comparison->views[PM_NEW];
	if (!now)
		return NULL;
	bool is_md5_mixed = old->has_md5_names != now->has_md5_names;
	if (old->kind != now->kind && (!old->symbol_of || !now->symbol_of ||
				       (is_md5_mixed && (old->has_code || now->has_code))))
		return pm_fail(
			PM_INCOMPATIBLE,
			"%s (%s) and %s (%s) do not name functions in a way that can be matched",
			old->path, old->kind->name, now->path, now->kind->name);
	if (old->kind == now->kind && strcmp(old->metric, now->metric) != 0)
		return pm_fail(PM_INCOMPATIBLE,
			       "%s counts %s, but %s counts %s; --metric picks one that both have",
			       old->path, old->metric, now->path, now->metric);
	bool is_same_sort = old->kind == now->kind && strcmp(old->part ?: "", now->part ?: "") == 0;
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
	PM_TRY(pm_parallel(pool, PM_COUNT(comparison->parts), pair_part, comparison));
	for (size_t i = 0; i < PM_COUNT(comparison->parts); i++)
		PM_TRY(collect(comparison, &comparison->parts[i]));
	return pm_sort_keys(comparison->pairs.at, comparison->pairs.len);
}

static struct pm_str name_of_pair(const void *pair)
{
	return pm_pair_name(pair);
}

struct pm_error *pm_break_ties(struct pm_keyed *pairs, size_t len, size_t count)
{
	for (size_t start = 0, end; start < PM_MIN(len, count); start = end) {
		uint64_t key = pairs[start].key;
		for (end = start + 1; end < len && pairs[end].key == key;)
			end++;
		if (end - start > 1)
			PM_TRY(pm_sort_texts(pairs + start, end - start, name_of_pair));
		for (size_t i = start; i < end; i++)
			pairs[i].key = key;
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
