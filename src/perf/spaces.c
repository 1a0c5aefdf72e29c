// A space is one life of a process, from a fork or exec to the next. Its mappings lie in a segment
// tree over the addresses where any starts or ends, so a lookup is logarithmic however they
// overlap.
#include "perf/spaces.h"

#include "base/search.h"

struct node {
	uint64_t *ranks; // ascending, of the mappings that cover all of the node's addresses
	size_t count;
};

struct pm_space {
	uint64_t key; // pid << RANK_BITS | the rank of its first change
	uint64_t *bounds;
	size_t leaves; // leaf i starts at bounds[i], and is node leaves + i
	struct node *nodes;
};

enum { RANK_BITS = 31 };
#define RANK_MASK ((UINT64_C(1) << RANK_BITS) - 1)

static const struct pm_space_change *change_at(const struct pm_spaces *spaces, uint64_t rank)
{
	return spaces->by_time.at[rank].item;
}

static size_t leaf_of(const struct pm_space *space, uint64_t address)
{
	return pm_count_up_to(space->bounds, space->leaves, sizeof(uint64_t), address) - 1;
}

static int compare_bounds(const void *left, const void *right)
{
	return PM_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static struct pm_error *find_bounds(struct pm_spaces *spaces, struct pm_space *space,
				    const struct pm_keyed *run, size_t count)
{
	uint64_t *bounds = space->bounds = PM_ARENA_ARRAY(&spaces->arena, uint64_t, 2 * count + 1);
	if (!bounds)
		return &pm_no_memory;
	for (size_t i = 0; i < count; i++) {
		bounds[2 * i] = change_at(spaces, run[i].number)->start;
		bounds[2 * i + 1] = change_at(spaces, run[i].number)->end;
	}
	qsort(bounds, 2 * count + 1, sizeof(*bounds), compare_bounds);
	space->leaves = 1;
	for (size_t i = 1; i <= 2 * count; i++) {
		if (bounds[i] != bounds[space->leaves - 1])
			bounds[space->leaves++] = bounds[i];
	}
	return NULL;
}

static void add_rank(struct node *node, uint64_t rank)
{
	if (node->ranks)
		node->ranks[node->count] = rank;
	node->count++;
}

// Only counts, as long as the nodes have no room.
static void spread(const struct pm_spaces *spaces, struct pm_space *space,
		   const struct pm_keyed *run, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct pm_space_change *change = change_at(spaces, run[i].number);
		size_t low = space->leaves + leaf_of(space, change->start),
		       high = space->leaves + leaf_of(space, change->end);
		for (; low < high; low /= 2, high /= 2) {
			if (low % 2)
				add_rank(&space->nodes[low++], run[i].number);
			if (high % 2)
				add_rank(&space->nodes[--high], run[i].number);
		}
	}
}

static struct pm_error *add_space(struct pm_spaces *spaces, const struct pm_keyed *run,
				  size_t count)
{
	struct pm_space space = {.key = run->key << RANK_BITS | run->number};
	PM_TRY(find_bounds(spaces, &space, run, count));
	space.nodes = PM_ARENA_ARRAY(&spaces->arena, struct node, 2 * space.leaves);
	if (!space.nodes)
		return &pm_no_memory;
	spread(spaces, &space, run, count);
	for (struct node *node = space.nodes; node < space.nodes + 2 * space.leaves; node++) {
		if (!node->count)
			continue;
		node->ranks = PM_ARENA_ARRAY(&spaces->arena, uint64_t, node->count);
		if (!node->ranks)
			return &pm_no_memory;
		node->count = 0;
	}
	spread(spaces, &space, run, count);
	return PM_PUSH(&spaces->spaces, space);
}

static struct pm_error *add_spaces(struct pm_spaces *spaces, struct pm_keyed *by_pid, size_t count)
{
	for (size_t rank = 0; rank < count; rank++)
		by_pid[rank] = (struct pm_keyed){change_at(spaces, rank)->pid, .number = rank};
	PM_TRY(pm_sort_keys(by_pid, count));
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (++end < count && by_pid[end].key == by_pid[start].key &&
		       change_at(spaces, by_pid[end].number)->type == PM_MAP)
			continue;
		PM_TRY(add_space(spaces, by_pid + start, end - start));
	}
	return NULL;
}

struct pm_error *pm_spaces_index(struct pm_spaces *spaces)
{
	size_t count = spaces->changes.len;
	spaces->by_time.len = spaces->spaces.len = 0;
	pm_arena_free(&spaces->arena);
	if (count >= RANK_MASK)
		return pm_fail(PM_UNSUPPORTED, "the recording has over two billion mappings");
	PM_EACH(change, &spaces->changes)
		PM_TRY(PM_PUSH(&spaces->by_time, (struct pm_keyed){change->time, .item = change}));
	PM_TRY(pm_sort_keys(spaces->by_time.at, count));
	struct pm_keyed *by_pid = calloc(count + 1, sizeof(*by_pid));
	struct pm_error *error = by_pid ? add_spaces(spaces, by_pid, count) : &pm_no_memory;
	free(by_pid);
	return error;
}

// The changes around a moment that bear on a lookup: the last before it and the first after it.
struct neighbours {
	int64_t before; // -1 if there is none
	uint64_t after;
};

// The life that a process was in when the change of rank `now` was the last.
static const struct pm_space *find_space(const struct pm_spaces *spaces, uint64_t pid, int64_t now,
					 struct neighbours *ranks)
{
	const struct pm_space *all = spaces->spaces.at;
	uint64_t next_key = (pid << RANK_BITS) + (uint64_t)(now + 1);
	size_t next = next_key ? PM_COUNT_UP_TO(&spaces->spaces, next_key - 1) : 0;
	if (next < spaces->spaces.len && all[next].key >> RANK_BITS == pid)
		ranks->after = all[next].key & RANK_MASK;
	if (!next || all[next - 1].key >> RANK_BITS != pid)
		return NULL;
	ranks->before = (int64_t)(all[next - 1].key & RANK_MASK);
	return &all[next - 1];
}

// The rank of the mapping that lay over `address` then, or -1. Narrows the view's addresses.
static int64_t find_mapping(const struct pm_space *space, int64_t now, uint64_t address,
			    struct neighbours *ranks, struct pm_space_view *view)
{
	size_t leaf = leaf_of(space, address);
	view->first_address = PM_MAX(view->first_address, space->bounds[leaf]);
	if (leaf + 1 < space->leaves)
		view->last_address = PM_MIN(view->last_address, space->bounds[leaf + 1] - 1);
	int64_t found = -1;
	for (size_t i = space->leaves + leaf; i; i /= 2) {
		const struct node *node = &space->nodes[i];
		size_t past = pm_count_up_to(node->ranks, node->count, 8, (uint64_t)now);
		if (past)
			found = PM_MAX(found, (int64_t)node->ranks[past - 1]);
		if (past < node->count)
			ranks->after = PM_MIN(ranks->after, node->ranks[past]);
	}
	ranks->before = PM_MAX(ranks->before, found);
	return found;
}

struct pm_space_view pm_spaces_find(const struct pm_spaces *spaces, uint64_t pid, uint64_t time,
				    uint64_t address)
{
	struct pm_space_view view = {pid, 0, UINT64_MAX, 0, UINT64_MAX};
	struct neighbours own = {-1, UINT64_MAX}, inherited = own, *ranks = &own;
	int64_t now = (int64_t)PM_COUNT_UP_TO(&spaces->by_time, time) - 1;
	for (const struct pm_space *space; (space = find_space(spaces, pid, now, ranks));) {
		int64_t found = find_mapping(space, now, address, ranks, &view);
		if (found >= 0) {
			view.object = change_at(spaces, (uint64_t)found)->object;
			view.bias = change_at(spaces, (uint64_t)found)->bias;
			break;
		}
		const struct pm_space_change *first = change_at(spaces, space->key & RANK_MASK);
		if (first->type != PM_FORK)
			break;
		// What the parent does after the fork makes no difference to the child.
		pid = first->parent;
		now = (int64_t)(space->key & RANK_MASK) - 1;
		ranks = &inherited;
	}
	if (own.before >= 0)
		view.first_time = spaces->by_time.at[own.before].key;
	if (own.after != UINT64_MAX)
		view.last_time = spaces->by_time.at[own.after].key - 1;
	return view;
}

void pm_spaces_free(struct pm_spaces *spaces)
{
	free(spaces->changes.at);
	free(spaces->by_time.at);
	free(spaces->spaces.at);
	pm_arena_free(&spaces->arena);
}
