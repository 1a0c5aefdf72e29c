// Pairs up the functions in one range of hashes, and measures how they overlap.
#include "base/prefetch.h"
#include "base/simd.h"
#include "compare/compare.h"

enum { LOOK_AHEAD = 8 };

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

static int compare_identities(const struct pm_keyed *left, const struct pm_keyed *right)
{
	const struct pm_view_function *a = function_at(left), *b = function_at(right);
	return PM_COMPARE(a->checksum, b->checksum) ?: pm_str_compare(a->name, b->name);
}

static int by_identity(const void *left, const void *right)
{
	return compare_identities(left, right)
		       ?: PM_COMPARE(function_at(right)->count, function_at(left)->count);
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

// Those that found none with their checksum and full name: hottest with hottest.
static struct pm_error *pair_spares(const struct pairing *pairing)
{
	struct pm_compare_lane *lane = pairing->lane;
	for (int side = 0; side < PM_SIDES; side++)
		PM_SORT(&lane->spare[side], spare_by_heat);
	for (size_t i = 0; i < lane->spare[PM_OLD].len || i < lane->spare[PM_NEW].len; i++) {
		struct run runs[PM_SIDES] = {0};
		uint64_t checksums[PM_SIDES] = {0};
		for (int side = 0; side < PM_SIDES; side++) {
			if (i >= lane->spare[side].len)
				continue;
			runs[side] = (struct run){lane->spare[side].at[i].item, 1};
			checksums[side] = function_at(runs[side].at)->checksum;
		}
		bool is_stale = checksums[PM_OLD] && checksums[PM_NEW] &&
				checksums[PM_OLD] != checksums[PM_NEW];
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
	sort_run(old, by_identity);
	sort_run(now, by_identity);
	lane->spare[PM_OLD].len = lane->spare[PM_NEW].len = 0;
	for (size_t i = 0, j = 0; i < old.len || j < now.len;) {
		int order = i == old.len   ? 1
			    : j == now.len ? -1
					   : compare_identities(old.at + i, now.at + j);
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
			pm_prefetch(far + line * PM_CACHE_LINE);
		pm_prefetch(function_at(rest.at + LOOK_AHEAD)->source);
	}
}

struct pm_error *pm_pair_part(void *context, size_t part)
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
