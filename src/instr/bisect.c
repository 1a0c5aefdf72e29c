// A span of items is cut in half. In each round, the items on either side that would gain most from
// crossing over are swapped in pairs. Then each half is treated in the same way.
//
// A group with a members on one side and b on the other is worth a log(a+1) + b log(b+1), which is
// most when they are all together.
#include "instr/bisect.h"

#include "base/arena.h"
#include "base/sort.h"
#include "base/twister.h"
#include "base/vec.h"

enum { MAX_DEPTH = 18, MAX_ROUNDS = 40, SHARED_DEPTH = 6, LANES = 8 };
enum { LEFT, RIGHT };

// So many moves are left out at random, which gets out of dead ends.
#define SKIPPED_SHARE 0.1F

struct item {
	uint32_t number, group_count;
	uint32_t *groups; // numbered anew in each span, from 1
};

struct span {
	struct item *items;
	uint32_t count, group_count;
	uint32_t node; // in the tree of spans: 1 at the top, and 2n and 2n + 1 below n
};

struct group {
	uint32_t size, on_right;
};

// An item's gain is a chain of additions, whose order decides ties. So they cannot be regrouped,
// but the chains of several items can run side by side. A bundle holds the groups of such items,
// interleaved, and padded with group 0, which gains nothing.
struct bundle {
	uint32_t places[LANES];
	size_t length;
};

// One thread's, for the span at hand. Items are known by their place in it.
struct scratch {
	_Alignas(PM_CACHE_LINE) struct pm_twister random;
	PM_VEC(uint32_t) new_numbers;
	PM_VEC(struct group) groups;
	PM_VEC(float) group_gains; // by group, then by the side that a member would leave
	PM_VEC(uint8_t) sides;
	PM_VEC(float) gains;
	PM_VEC(struct pm_keyed) ranked;
	PM_VEC(struct bundle) bundles;
	PM_VEC(uint32_t) bundled;
	PM_VEC(struct item) spare;
};

struct bisection {
	struct scratch *scratch;
	float *worth;			      // of so many members on one side
	struct span spans[2 << SHARED_DEPTH]; // by node
	uint32_t first_node;		      // of the level at hand
};

// To the precision of a double, without the cost of loading libm at each start.
static double log2_of(uint32_t number)
{
	int exponent = 31 - __builtin_clz(number);
	double mantissa = (double)number / (double)(1U << exponent);
	double z = (mantissa - 1) / (mantissa + 1), series = 0;
	for (int divisor = 37; divisor > 0; divisor -= 2)
		series = series * z * z + 1.0 / divisor;
	return exponent + 2 * z * series / 0.693147180559945309417;
}

// Groups that have one member in the span, or all, cannot tell its halves apart.
static struct pm_error *drop_idle_groups(struct scratch *scratch, struct span *span)
{
	PM_TRY(PM_RESIZE(&scratch->new_numbers, span->group_count + 1));
	PM_TRY(PM_RESIZE(&scratch->groups, span->group_count + 1));
	uint32_t *numbers = scratch->new_numbers.at, kept = 0;
	struct group *groups = memset(scratch->groups.at, 0, scratch->groups.len * sizeof(*groups));
	for (uint32_t place = 0; place < span->count; place++) {
		const struct item item = span->items[place];
		uint32_t side = scratch->sides.at[place];
		for (uint32_t i = 0; i < item.group_count; i++) {
			groups[item.groups[i]].size++;
			groups[item.groups[i]].on_right += side;
		}
	}
	for (uint32_t group = 1; group <= span->group_count; group++) {
		bool is_kept = groups[group].size > 1 && groups[group].size < span->count;
		groups[kept + 1] = groups[group];
		kept += is_kept;
		numbers[group] = is_kept ? kept : 0;
	}
	for (struct item *item = span->items; item < span->items + span->count; item++) {
		uint32_t *to = item->groups, *end = to + item->group_count;
		for (const uint32_t *from = to; from < end; from++) {
			*to = numbers[*from];
			to += *to != 0;
		}
		item->group_count = (uint32_t)(to - item->groups);
	}
	span->group_count = kept;
	return NULL;
}

// Items with about as many groups go together, so that there is little padding.
static struct pm_error *bundle_items(struct scratch *scratch, const struct span *span)
{
	struct pm_keyed *by_size = scratch->ranked.at;
	for (uint32_t place = 0; place < span->count; place++)
		by_size[place] =
			(struct pm_keyed){~span->items[place].group_count, .number = place};
	PM_TRY(pm_sort_keys(by_size, span->count));
	PM_TRY(PM_RESIZE(&scratch->bundles, pm_div_up(span->count, LANES)));
	scratch->bundled.len = 0;
	PM_EACH(bundle, &scratch->bundles) {
		size_t first = (size_t)(bundle - scratch->bundles.at) * LANES;
		bundle->length = span->items[by_size[first].number].group_count;
		PM_TRY(PM_RESERVE(&scratch->bundled, bundle->length * LANES));
		uint32_t *to = scratch->bundled.at + scratch->bundled.len;
		memset(to, 0, bundle->length * LANES * sizeof(*to));
		scratch->bundled.len += bundle->length * LANES;
		for (size_t lane = 0; lane < LANES; lane++) {
			// Spare lanes repeat the last item.
			size_t place = by_size[PM_MIN(first + lane, span->count - 1)].number;
			const struct item item = span->items[place];
			bundle->places[lane] = (uint32_t)place;
			for (size_t i = 0; i < item.group_count; i++)
				to[i * LANES + lane] = item.groups[i];
		}
	}
	return NULL;
}

static void rate_groups(const float *worth, struct scratch *scratch, uint32_t count)
{
	for (size_t i = 1; i <= count; i++) {
		ptrdiff_t right = scratch->groups.at[i].on_right;
		ptrdiff_t left = scratch->groups.at[i].size - right;
		float now = worth[left] + worth[right];
		scratch->group_gains.at[2 * i + LEFT] = worth[left - 1] + worth[right + 1] - now;
		scratch->group_gains.at[2 * i + RIGHT] = worth[left + 1] + worth[right - 1] - now;
	}
}

static void rate_items(struct scratch *scratch)
{
	const uint32_t *groups = scratch->bundled.at;
	PM_EACH(bundle, &scratch->bundles) {
		const float *tables[LANES];
		float sums[LANES] = {0};
		for (size_t lane = 0; lane < LANES; lane++)
			tables[lane] =
				scratch->group_gains.at + scratch->sides.at[bundle->places[lane]];
		for (size_t i = 0; i < bundle->length; i++, groups += LANES) {
#pragma GCC unroll 8
			for (size_t lane = 0; lane < LANES; lane++)
				sums[lane] += tables[lane][2 * (size_t)groups[lane]];
		}
		for (size_t lane = 0; lane < LANES; lane++)
			scratch->gains.at[bundle->places[lane]] = sums[lane];
	}
}

// A key that sorts the greatest first.
static uint32_t key_of(float gain)
{
	uint32_t bits;
	memcpy(&bits, &gain, sizeof(bits));
	return bits >> 31 ? bits : ~bits << 1 >> 1;
}

// Lists the left items, then the right ones. Misplaced ones change places from the outside in,
// which decides among equal gains. Returns how many are on the left.
static size_t list_by_side(const struct scratch *scratch, size_t count)
{
	const uint8_t *sides = scratch->sides.at;
	struct pm_keyed *list = scratch->ranked.at;
	size_t low = 0, high = count;
	while (low < high) {
		if (sides[low] == LEFT) {
			list[low].number = low;
			low++;
		} else if (sides[--high] == RIGHT) {
			list[high].number = high;
		} else {
			list[low].number = high;
			list[high].number = low++;
		}
	}
	return low;
}

// Sorts by gain those items that are worth a swap with the best of the other side.
static struct pm_error *rank(const float *gains, struct pm_keyed *list, size_t *count,
			     float best_other)
{
	size_t kept = 0;
	for (size_t i = 0; i < *count; i++) {
		float gain = gains[list[i].number];
		list[kept] = (struct pm_keyed){key_of(gain), .number = list[i].number};
		kept += gain + best_other > 0;
	}
	*count = kept;
	return pm_sort_keys(list, kept);
}

static float best_gain(const float *gains, const struct pm_keyed *list, size_t count)
{
	float best = -__builtin_inff();
	for (size_t i = 0; i < count; i++)
		best = PM_MAX(best, gains[list[i].number]);
	return best;
}

static bool try_to_move(struct scratch *scratch, const struct span *span, size_t place)
{
	if ((float)pm_twister_next(&scratch->random) * 0x1p-32F <= SKIPPED_SHARE)
		return false;
	const struct item item = span->items[place];
	struct group *groups = scratch->groups.at;
	uint32_t change = (scratch->sides.at[place] ^= 1) == RIGHT ? 1 : UINT32_MAX;
#pragma GCC unroll 4
	for (uint32_t i = 0; i < item.group_count; i++)
		groups[item.groups[i]].on_right += change;
	return true;
}

static struct pm_error *swap_pairs(struct scratch *scratch, const struct span *span,
				   bool *ret_moved)
{
	const float *gains = scratch->gains.at;
	size_t lefts = list_by_side(scratch, span->count), rights = span->count - lefts;
	struct pm_keyed *left = scratch->ranked.at, *right = left + lefts;
	float best_left = best_gain(gains, left, lefts);
	PM_TRY(rank(gains, left, &lefts, best_gain(gains, right, rights)));
	PM_TRY(rank(gains, right, &rights, best_left));
	*ret_moved = false;
	for (size_t i = 0; i < PM_MIN(lefts, rights); i++) {
		if (gains[left[i].number] + gains[right[i].number] <= 0)
			break;
		*ret_moved |= try_to_move(scratch, span, left[i].number);
		*ret_moved |= try_to_move(scratch, span, right[i].number);
	}
	return NULL;
}

static struct pm_error *choose_sides(const float *worth, struct scratch *scratch, struct span *span)
{
	PM_TRY(PM_RESIZE(&scratch->sides, span->count));
	for (uint32_t place = 0; place < span->count; place++)
		scratch->sides.at[place] = place < (span->count + 1) / 2 ? LEFT : RIGHT;
	PM_TRY(drop_idle_groups(scratch, span));
	if (!span->group_count)
		return NULL;
	PM_TRY(PM_RESIZE(&scratch->ranked, span->count));
	PM_TRY(PM_RESIZE(&scratch->gains, span->count));
	PM_TRY(PM_RESIZE(&scratch->group_gains, 2 * ((size_t)span->group_count + 1)));
	PM_TRY(bundle_items(scratch, span));
	scratch->group_gains.at[LEFT] = scratch->group_gains.at[RIGHT] = 0;
	pm_twister_seed(&scratch->random, span->node);
	bool has_moved = true;
	for (int round = 0; round < MAX_ROUNDS && has_moved; round++) {
		rate_groups(worth, scratch, span->group_count);
		rate_items(scratch);
		PM_TRY(swap_pairs(scratch, span, &has_moved));
	}
	return NULL;
}

static bool is_final(const struct span *span)
{
	return span->count <= 2 || !span->group_count || span->node >> MAX_DEPTH;
}

// The items of each half keep their order.
static struct pm_error *halve(const struct bisection *bisection, struct span span,
			      struct span halves[2])
{
	struct scratch *scratch = &bisection->scratch[pm_worker()];
	PM_TRY(choose_sides(bisection->worth, scratch, &span));
	PM_TRY(PM_RESIZE(&scratch->spare, span.count));
	uint32_t lefts = 0, rights = 0;
	for (uint32_t place = 0; place < span.count; place++) {
		if (scratch->sides.at[place] == LEFT)
			span.items[lefts++] = span.items[place];
		else
			scratch->spare.at[rights++] = span.items[place];
	}
	memcpy(span.items + lefts, scratch->spare.at, rights * sizeof(*span.items));
	halves[LEFT] = (struct span){span.items, lefts, span.group_count, 2 * span.node};
	halves[RIGHT] =
		(struct span){span.items + lefts, rights, span.group_count, 2 * span.node + 1};
	return NULL;
}

static struct pm_error *finish(const struct bisection *bisection, struct span span)
{
	if (is_final(&span))
		return NULL;
	struct span halves[2];
	PM_TRY(halve(bisection, span, halves));
	return finish(bisection, halves[LEFT]) ?: finish(bisection, halves[RIGHT]);
}

// The threads share out the top levels one by one, and then take whole subtrees.
static struct pm_error *work_on_span(void *context, size_t item)
{
	struct bisection *bisection = context;
	size_t node = bisection->first_node + item;
	struct span span = bisection->spans[node];
	if (node >> SHARED_DEPTH || is_final(&span))
		return finish(bisection, span);
	return halve(bisection, span, &bisection->spans[2 * node]);
}

static struct pm_error *run(struct pm_pool *pool, struct bisection *bisection,
			    const struct pm_memberships *memberships, struct item *items)
{
	uint32_t count = memberships->items;
	for (uint32_t i = 0; i <= count; i++)
		bisection->worth[i] = (float)i * (float)log2_of(i + 1);
	for (uint32_t i = 0; i < count; i++)
		items[i] = (struct item){i, memberships->starts[i + 1] - memberships->starts[i],
					 memberships->groups + memberships->starts[i]};
	bisection->spans[1] = (struct span){items, count, memberships->group_count, 1};
	for (int depth = 0; depth <= SHARED_DEPTH; depth++) {
		bisection->first_node = 1U << depth;
		PM_TRY(pm_parallel(pool, bisection->first_node, work_on_span, bisection));
	}
	return NULL;
}

static void free_scratch(struct scratch *scratch)
{
	free(scratch->new_numbers.at);
	free(scratch->groups.at);
	free(scratch->group_gains.at);
	free(scratch->sides.at);
	free(scratch->gains.at);
	free(scratch->ranked.at);
	free(scratch->bundles.at);
	free(scratch->bundled.at);
	free(scratch->spare.at);
}

struct pm_error *pm_bisect(struct pm_pool *pool, const struct pm_memberships *memberships,
			   uint32_t *ret)
{
	size_t count = memberships->items, threads = pm_pool_threads(pool);
	// It starts at -1, for the gain of leaving a side on which a group has no member.
	float *worth = calloc(count + 2, sizeof(*worth));
	struct item *items = calloc(count + 1, sizeof(*items));
	struct scratch *scratch = pm_alloc_lines(threads, sizeof(*scratch));
	struct pm_error *error =
		worth && items && scratch
			? run(pool, &(struct bisection){scratch, worth + 1}, memberships, items)
			: &pm_no_memory;
	for (size_t i = 0; !error && i < count; i++)
		ret[i] = items[i].number;
	for (size_t i = 0; scratch && i < threads; i++)
		free_scratch(&scratch[i]);
	free(scratch);
	free(items);
	free(worth);
	return error;
}
