// The span is cut in the middle. In each round, the items on either side that would gain most from
// crossing over are swapped in pairs.
#include "instr/halving.h"

enum { MAX_ROUNDS = 40, LANES = 8, PART_BUNDLES = 128, FEW_ITEMS = 2048 };

// So many moves are left out at random, which gets out of dead ends.
#define SKIPPED_SHARE 0.1F

// An item's gain is a chain of additions, whose order decides ties. So they cannot be regrouped,
// but the chains of several items can run side by side. A bundle holds the groups of such items,
// interleaved, and padded with group 0, which gains nothing.
struct pm_bundle {
	uint32_t places[LANES];
	size_t start, length; // in `bundled`
};

// What changes when an item moves. Deep in the tree, items belong to nearly all groups that are
// left, and it is quicker to change all at once and take that back for the few others.
struct pm_move {
	const uint32_t *groups;
	uint32_t count;
	bool is_all_but;
};

static void count_members(uint32_t *sizes, const struct pm_member *items, size_t count)
{
	for (size_t place = 0; place < count; place++) {
		const struct pm_member item = items[place];
#pragma GCC unroll 4
		for (uint32_t i = 0; i < item.group_count; i++)
			sizes[item.groups[i]]++;
	}
}

// Keeps the groups that have more than one member in the span, but not all.
static struct pm_error *drop_idle_groups(struct pm_halver *halver, struct pm_item_span *span,
					 uint32_t lefts)
{
	size_t all = (size_t)span->group_count + 1;
	PM_TRY(PM_RESIZE(&halver->new_numbers, all));
	PM_TRY(PM_RESIZE(&halver->group_sizes, all));
	PM_TRY(PM_RESIZE(&halver->on_right, all));
	uint32_t *sizes = memset(halver->group_sizes.at, 0, all * sizeof(*sizes));
	uint32_t *on_right = memset(halver->on_right.at, 0, all * sizeof(*on_right));
	uint32_t *numbers = halver->new_numbers.at, kept = 0;
	halver->all_on_right = 0;
	count_members(sizes, span->items, lefts);
	count_members(on_right, span->items + lefts, span->count - lefts);
	for (uint32_t group = 1; group < all; group++) {
		uint32_t size = sizes[group] + on_right[group];
		bool is_kept = size > 1 && size < span->count;
		sizes[kept + 1] = size;
		on_right[kept + 1] = on_right[group];
		kept += is_kept;
		numbers[group] = is_kept ? kept : 0;
	}
	for (size_t place = 0; place < span->count && kept < span->group_count; place++) {
		struct pm_member *item = &span->items[place];
		uint32_t *to = item->groups, *end = to + item->group_count;
		for (const uint32_t *from = to; from < end; from++) {
			uint32_t number = *to = numbers[*from];
			to += number != 0;
		}
		item->group_count = (uint32_t)(to - item->groups);
	}
	span->group_count = kept;
	return NULL;
}

// Items with about as many groups go together, so that there is little padding.
static struct pm_error *bundle_items(struct pm_halver *halver, const struct pm_item_span *span)
{
	struct pm_keyed *by_size = halver->ranked.at;
	for (uint32_t place = 0; place < span->count; place++)
		by_size[place] =
			(struct pm_keyed){~span->items[place].group_count, .number = place};
	PM_TRY(pm_sort_keys(by_size, span->count));
	PM_TRY(PM_RESIZE(&halver->bundles, pm_div_up(span->count, LANES)));
	halver->bundled.len = 0;
	PM_EACH(bundle, &halver->bundles) {
		size_t first = (size_t)(bundle - halver->bundles.at) * LANES;
		bundle->start = halver->bundled.len;
		bundle->length = span->items[by_size[first].number].group_count;
		PM_TRY(PM_RESERVE(&halver->bundled, bundle->length * LANES));
		uint32_t *to = halver->bundled.at + bundle->start;
		memset(to, 0, bundle->length * LANES * sizeof(*to));
		halver->bundled.len += bundle->length * LANES;
		for (size_t lane = 0; lane < LANES; lane++) {
			// Spare lanes repeat the last item.
			size_t place = by_size[PM_MIN(first + lane, span->count - 1)].number;
			const struct pm_member item = span->items[place];
			bundle->places[lane] = (uint32_t)place;
			for (size_t i = 0; i < item.group_count; i++)
				to[i * LANES + lane] = item.groups[i];
		}
	}
	return NULL;
}

static bool is_in_most(const struct pm_item_span *span, const struct pm_member *item)
{
	return item->group_count > span->group_count / 3 * 2;
}

static struct pm_error *plan_moves(struct pm_halver *halver, const struct pm_item_span *span)
{
	size_t missed = 1;
	for (const struct pm_member *item = span->items; item < span->items + span->count; item++)
		missed += is_in_most(span, item) ? span->group_count - item->group_count : 0;
	PM_TRY(PM_RESIZE(&halver->missed, missed));
	PM_TRY(PM_RESIZE(&halver->moves, span->count));
	uint32_t *to = halver->missed.at, *last_members = halver->new_numbers.at;
	memset(last_members, 0, halver->new_numbers.len * sizeof(*last_members));
	for (uint32_t place = 0; place < span->count; place++) {
		const struct pm_member item = span->items[place];
		halver->moves.at[place] = (struct pm_move){item.groups, item.group_count};
		if (!is_in_most(span, &item))
			continue;
		halver->moves.at[place] =
			(struct pm_move){to, span->group_count - item.group_count, true};
		for (uint32_t i = 0; i < item.group_count; i++)
			last_members[item.groups[i]] = place + 1;
		for (uint32_t group = 1, last = span->group_count; group <= last; group++) {
			*to = group;
			to += last_members[group] != place + 1;
		}
	}
	return NULL;
}

static void rate_groups(struct pm_halver *halver, uint32_t count)
{
	const float *worth = halver->worth;
	float *gains = halver->group_gains.at;
	for (size_t i = 1; i <= count; i++) {
		ptrdiff_t right = (uint32_t)(halver->on_right.at[i] + halver->all_on_right);
		ptrdiff_t left = halver->group_sizes.at[i] - right;
		float now = worth[left] + worth[right];
		gains[2 * i + PM_LEFT] = worth[left - 1] + worth[right + 1] - now;
		gains[2 * i + PM_RIGHT] = worth[left + 1] + worth[right - 1] - now;
	}
}

static struct pm_error *rate_items(void *context, size_t part)
{
	const struct pm_halver *halver = context;
	size_t end = PM_MIN((part + 1) * PART_BUNDLES, halver->bundles.len);
	for (size_t number = part * PART_BUNDLES; number < end; number++) {
		const struct pm_bundle *bundle = &halver->bundles.at[number];
		const uint32_t *groups = halver->bundled.at + bundle->start;
		const float *tables[LANES];
		float sums[LANES] = {0};
		for (size_t lane = 0; lane < LANES; lane++)
			tables[lane] =
				halver->group_gains.at + halver->sides.at[bundle->places[lane]];
		for (size_t i = 0; i < bundle->length; i++, groups += LANES) {
#pragma GCC unroll 8
			for (size_t lane = 0; lane < LANES; lane++)
				sums[lane] += tables[lane][2 * (size_t)groups[lane]];
		}
		for (size_t lane = 0; lane < LANES; lane++)
			halver->gains.at[bundle->places[lane]] = sums[lane];
	}
	return NULL;
}

// The items of each side, in the order in which they are offered for a swap.
struct ranking {
	const float *gains;
	struct pm_keyed *lists[2];
	size_t counts[2];
	float best[2];
};

// Lists the left items, then the right ones. Misplaced ones change places from the outside in,
// which decides among equal gains. No branch depends on an item's side, which is anyone's guess.
static struct ranking list_by_side(const struct pm_halver *halver, uint32_t count)
{
	const uint8_t *sides = halver->sides.at;
	struct pm_keyed *list = halver->ranked.at;
	uint32_t lefts = count, *low = halver->strays.at, *high = low + count, found = 0;
	for (uint32_t place = 0; place < count; place++) {
		lefts -= sides[place];
		list[place].number = place;
	}
	for (uint32_t place = 0; place < lefts; place++) {
		low[found] = place;
		found += sides[place] == PM_RIGHT;
	}
	for (uint32_t place = count, next = 0; place-- > lefts;) {
		high[next] = place;
		next += sides[place] == PM_LEFT;
	}
	for (uint32_t i = 0; i < found; i++) {
		list[low[i]].number = high[i];
		list[high[i]].number = low[i];
	}
	struct ranking ranking = {halver->gains.at, {list, list + lefts}, {lefts, count - lefts}};
	for (int side = 0; side < 2; side++) {
		float best = -__builtin_inff();
		for (size_t i = 0; i < ranking.counts[side]; i++)
			best = PM_MAX(best, ranking.gains[ranking.lists[side][i].number]);
		ranking.best[side] = best;
	}
	return ranking;
}

// A key that sorts the greatest first.
static uint32_t key_of(float gain)
{
	uint32_t bits;
	memcpy(&bits, &gain, sizeof(bits));
	return bits ^ ((bits >> 31) - 1) >> 1;
}

// Sorts by gain those items that are worth a swap with the best of the other side.
static struct pm_error *rank_side(void *context, size_t side)
{
	struct ranking *ranking = context;
	struct pm_keyed *list = ranking->lists[side];
	float best_other = ranking->best[!side];
	size_t kept = 0;
	for (size_t i = 0, count = ranking->counts[side]; i < count; i++) {
		float gain = ranking->gains[list[i].number];
		list[kept] = (struct pm_keyed){key_of(gain), .number = list[i].number};
		kept += gain + best_other > 0;
	}
	ranking->counts[side] = kept;
	return pm_sort_keys(list, kept);
}

static inline bool try_to_move(struct pm_halver *halver, size_t place)
{
	if ((float)pm_twister_next(&halver->random) * 0x1p-32F <= SKIPPED_SHARE)
		return false;
	const struct pm_move move = halver->moves.at[place];
	uint32_t *on_right = halver->on_right.at;
	uint32_t change = (halver->sides.at[place] ^= 1) == PM_RIGHT ? 1 : UINT32_MAX;
	halver->all_on_right += move.is_all_but ? change : 0;
	change = move.is_all_but ? -change : change;
#pragma GCC unroll 4
	for (uint32_t i = 0; i < move.count; i++)
		on_right[move.groups[i]] += change;
	return true;
}

static struct pm_error *swap_pairs(struct pm_halver *halver, uint32_t count, bool *ret_moved)
{
	struct ranking ranking = list_by_side(halver, count);
	PM_TRY(count > FEW_ITEMS ? pm_parallel(halver->pool, 2, rank_side, &ranking)
				 : rank_side(&ranking, PM_LEFT) ?: rank_side(&ranking, PM_RIGHT));
	*ret_moved = false;
	for (size_t i = 0; i < PM_MIN(ranking.counts[PM_LEFT], ranking.counts[PM_RIGHT]); i++) {
		size_t left = ranking.lists[PM_LEFT][i].number;
		size_t right = ranking.lists[PM_RIGHT][i].number;
		if (ranking.gains[left] + ranking.gains[right] <= 0)
			break;
		*ret_moved |= try_to_move(halver, left);
		*ret_moved |= try_to_move(halver, right);
	}
	return NULL;
}

struct pm_error *pm_choose_sides(struct pm_halver *halver, struct pm_item_span *span)
{
	uint32_t lefts = (span->count + 1) / 2;
	PM_TRY(PM_RESIZE(&halver->sides, span->count));
	memset(halver->sides.at, PM_LEFT, lefts);
	memset(halver->sides.at + lefts, PM_RIGHT, span->count - lefts);
	PM_TRY(drop_idle_groups(halver, span, lefts));
	if (!span->group_count)
		return NULL;
	PM_TRY(PM_RESIZE(&halver->ranked, span->count));
	PM_TRY(PM_RESIZE(&halver->gains, span->count));
	PM_TRY(PM_RESIZE(&halver->strays, 2 * (size_t)span->count));
	PM_TRY(PM_RESIZE(&halver->group_gains, 2 * ((size_t)span->group_count + 1)));
	PM_TRY(bundle_items(halver, span));
	PM_TRY(plan_moves(halver, span));
	halver->group_gains.at[PM_LEFT] = halver->group_gains.at[PM_RIGHT] = 0;
	pm_twister_seed(&halver->random, span->node);
	size_t parts = pm_div_up(halver->bundles.len, PART_BUNDLES);
	bool has_moved = true;
	for (int round = 0; round < MAX_ROUNDS && has_moved; round++) {
		rate_groups(halver, span->group_count);
		PM_TRY(pm_parallel(halver->pool, parts, rate_items, halver));
		PM_TRY(swap_pairs(halver, span->count, &has_moved));
	}
	return NULL;
}

void pm_halver_free(struct pm_halver *halver)
{
	free(halver->sides.at);
	free(halver->group_sizes.at);
	free(halver->on_right.at);
	free(halver->new_numbers.at);
	free(halver->group_gains.at);
	free(halver->gains.at);
	free(halver->ranked.at);
	free(halver->bundles.at);
	free(halver->moves.at);
	free(halver->bundled.at);
	free(halver->missed.at);
	free(halver->strays.at);
}
