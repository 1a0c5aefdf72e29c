// The items are split into two halves, and then each half is treated in the same way.
//
// A group with a members on one side and b on the other is worth a log(a+1) + b log(b+1), which is
// most when they are all together.
#include "instr/bisect.h"

#include "instr/halving.h"

enum { MAX_DEPTH = 18, SHARED_DEPTH = 6 };

// One thread's.
struct scratch {
	struct pm_halver halver;
	PM_VEC(struct pm_member) spare;
};

struct bisection {
	struct scratch *scratch;
	float *worth;				      // of so many members on one side
	struct pm_item_span spans[2 << SHARED_DEPTH]; // by node
	uint32_t first_node;			      // of the level at hand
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

static bool is_final(const struct pm_item_span *span)
{
	return span->count <= 2 || !span->group_count || span->node >> MAX_DEPTH;
}

// The items of each half keep their order.
static struct pm_error *halve(const struct bisection *bisection, struct pm_item_span span,
			      struct pm_item_span halves[2])
{
	struct scratch *scratch = &bisection->scratch[pm_worker()];
	PM_TRY(pm_choose_sides(&scratch->halver, &span));
	PM_TRY(PM_RESIZE(&scratch->spare, span.count));
	uint32_t lefts = 0, rights = 0;
	for (uint32_t place = 0; place < span.count; place++) {
		if (scratch->halver.sides.at[place] == PM_LEFT)
			span.items[lefts++] = span.items[place];
		else
			scratch->spare.at[rights++] = span.items[place];
	}
	memcpy(span.items + lefts, scratch->spare.at, rights * sizeof(*span.items));
	halves[PM_LEFT] = (struct pm_item_span){span.items, lefts, span.group_count, 2 * span.node};
	halves[PM_RIGHT] = (struct pm_item_span){span.items + lefts, rights, span.group_count,
						 2 * span.node + 1};
	return NULL;
}

static struct pm_error *finish(const struct bisection *bisection, struct pm_item_span span)
{
	if (is_final(&span))
		return NULL;
	struct pm_item_span halves[2];
	PM_TRY(halve(bisection, span, halves));
	return finish(bisection, halves[PM_LEFT]) ?: finish(bisection, halves[PM_RIGHT]);
}

// The threads share out the top levels one by one, and then take whole subtrees.
static struct pm_error *work_on_span(void *context, size_t item)
{
	struct bisection *bisection = context;
	size_t node = bisection->first_node + item;
	struct pm_item_span span = bisection->spans[node];
	if (node >> SHARED_DEPTH || is_final(&span))
		return finish(bisection, span);
	return halve(bisection, span, &bisection->spans[2 * node]);
}

static struct pm_error *run(struct pm_pool *pool, struct bisection *bisection,
			    const struct pm_memberships *memberships, struct pm_member *items)
{
	uint32_t count = memberships->items;
	for (uint32_t i = 0; i <= count; i++)
		bisection->worth[i] = (float)i * (float)log2_of(i + 1);
	for (uint32_t i = 0; i < count; i++)
		items[i] =
			(struct pm_member){i, memberships->starts[i + 1] - memberships->starts[i],
					   memberships->groups + memberships->starts[i]};
	for (unsigned i = 0; i < pm_pool_threads(pool); i++)
		bisection->scratch[i].halver = (struct pm_halver){pool, bisection->worth};
	bisection->spans[1] = (struct pm_item_span){items, count, memberships->group_count, 1};
	for (int depth = 0; depth <= SHARED_DEPTH; depth++) {
		bisection->first_node = 1U << depth;
		PM_TRY(pm_parallel(pool, bisection->first_node, work_on_span, bisection));
	}
	return NULL;
}

struct pm_error *pm_bisect(struct pm_pool *pool, const struct pm_memberships *memberships,
			   uint32_t *ret)
{
	size_t count = memberships->items, threads = pm_pool_threads(pool);
	// It starts at -1, for the gain of leaving a side on which a group has no member.
	float *worth = calloc(count + 2, sizeof(*worth));
	struct pm_member *items = calloc(count + 1, sizeof(*items));
	struct scratch *scratch = pm_alloc_lines(threads, sizeof(*scratch));
	struct pm_error *error =
		worth && items && scratch
			? run(pool, &(struct bisection){scratch, worth + 1}, memberships, items)
			: &pm_no_memory;
	for (size_t i = 0; !error && i < count; i++)
		ret[i] = items[i].number;
	for (size_t i = 0; scratch && i < threads; i++) {
		pm_halver_free(&scratch[i].halver);
		free(scratch[i].spare.at);
	}
	free(scratch);
	free(items);
	free(worth);
	return error;
}
