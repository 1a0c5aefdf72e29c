// From calling contexts to inlined callees. A context whose caller has no samples of its own
// becomes a function at the top, and is added to any other of that name.
#include "base/search.h"
#include "sample/passes.h"

struct nesting {
	struct pm_sample_profile *profile;
	bool keep_bases;
	pm_functions roots;
	// The other contexts, by their caller's index above the place of the call.
	pm_keyed_list callees;
	PM_VEC(size_t) first_callee; // by index, and one past the last
};

static uint64_t call_place(const struct pm_sample_function *function, size_t frame)
{
	return frame ? function->frames[frame - 1].place : 0;
}

// Where contexts end up as one function, LLVM keeps the attributes of the one that it meets first.
// It walks the tree of contexts callees first, and siblings in the order of this number.
static uint64_t sibling_key(const struct pm_sample_function *function, size_t frame)
{
	uint64_t place = call_place(function, frame);
	return pm_name_note(function->frames[frame].name) + 33 * (place << 32 | place >> 32);
}

static uint64_t root_key(const struct pm_sample_function *function)
{
	return sibling_key(function, 0);
}

// How many frames two contexts start with that are the same calls.
static size_t common_depth(const struct pm_sample_function *a, const struct pm_sample_function *b)
{
	size_t depth = 0;
	while (depth < PM_MIN(a->depth, b->depth) &&
	       a->frames[depth].name == b->frames[depth].name &&
	       call_place(a, depth) == call_place(b, depth))
		depth++;
	return depth;
}

static int compare_in_walk(const void *left, const void *right)
{
	const struct pm_sample_function *a = ((const struct pm_keyed *)left)->item;
	const struct pm_sample_function *b = ((const struct pm_keyed *)right)->item;
	size_t depth = common_depth(a, b);
	if (depth == PM_MIN(a->depth, b->depth))
		return PM_COMPARE(b->depth, a->depth);
	return PM_COMPARE(sibling_key(a, depth), sibling_key(b, depth))
		       ?: PM_COMPARE(call_place(a, depth), call_place(b, depth))
				  ?: pm_name_order(a->frames[depth].name, b->frames[depth].name);
}

static struct pm_error *sort_for_walk(struct pm_sample_profile *profile)
{
	pm_keyed_list names = {0};
	struct pm_error *error = pm_sample_list_names(profile, false, &names);
	PM_EACH(name, &names)
		pm_set_name_note(name->item, pm_name_md5(name->item));
	error = error ?: pm_sample_sort(&profile->functions, root_key, compare_in_walk);
	pm_sample_forget_names(&names);
	return error;
}

static struct pm_error *find_callers(struct nesting *nesting)
{
	const pm_functions *list = &nesting->profile->functions;
	const struct pm_sample_function *above[PM_MAX_NESTING + 1];
	size_t height = 0;
	for (size_t i = list->len; i--;) {
		struct pm_sample_function *function = list->at[i];
		function->index = (uint32_t)i;
		while (height &&
		       common_depth(above[height - 1], function) < above[height - 1]->depth)
			height--;
		struct pm_keyed call = {call_place(function, function->depth - 1),
					.item = function};
		PM_TRY(height && above[height - 1]->depth + 1 == function->depth
			       ? (nesting->first_callee.at[i] = above[height - 1]->index,
				  PM_PUSH(&nesting->callees, call))
			       : PM_PUSH(&nesting->roots, function));
		above[height++] = function;
	}
	return NULL;
}

// Until this is done, `first_callee` holds each context's caller.
static struct pm_error *group_callees(struct nesting *nesting)
{
	pm_keyed_list *callees = &nesting->callees;
	PM_TRY(pm_sort_keys(callees->at, callees->len));
	PM_EACH(call, callees)
		call->key =
			nesting->first_callee.at[((struct pm_sample_function *)call->item)->index];
	PM_TRY(pm_sort_keys(callees->at, callees->len));
	for (size_t caller = 0, i = 0; caller < nesting->first_callee.len; caller++) {
		while (i < callees->len && callees->at[i].key < caller)
			i++;
		nesting->first_callee.at[caller] = i;
	}
	return NULL;
}

struct calls {
	struct pm_keyed *at, *end;
};

static uint64_t place_of(const struct pm_keyed *call)
{
	const struct pm_sample_function *callee = call->item;
	return call_place(callee, callee->depth - 1);
}

// Takes the calls that are made at `place` off `rest`.
static struct calls take_calls(struct calls *rest, uint64_t place)
{
	while (rest->at < rest->end && place_of(rest->at) < place)
		rest->at++;
	struct calls here = {rest->at, rest->at};
	while (here.end < rest->end && place_of(here.end) == place)
		here.end++;
	rest->at = here.end;
	return here;
}

// Makes the calls' keys those of their targets. Only the thread that builds the caller uses them.
static struct pm_error *sort_by_target(struct calls calls)
{
	for (struct pm_keyed *call = calls.at; call < calls.end; call++)
		call->key = (uintptr_t)((struct pm_sample_function *)call->item)->body->name;
	return pm_sort_keys(calls.at, (size_t)(calls.end - calls.at));
}

static bool is_inlined(struct calls calls, const struct pm_count *target)
{
	size_t past = pm_count_up_to(calls.at, (size_t)(calls.end - calls.at), sizeof(*calls.at),
				     target->key);
	return past && calls.at[past - 1].key == target->key;
}

// The line loses the calls that are inlined now, and goes if nothing is left of its count.
static struct pm_error *build_line(struct pm_builder *builder, const struct pm_body *body,
				   const struct pm_count *line, struct calls calls,
				   uint64_t *removed)
{
	uint64_t left = line->count;
	PM_TRY(sort_by_target(calls));
	PM_EACH_TARGET(target, line, body) {
		if (is_inlined(calls, target))
			left -= PM_MIN(left, target->count);
	}
	*removed = pm_add_saturating(*removed, line->count - left);
	if (!left)
		return NULL;
	PM_TRY(pm_build_site(builder, line->key, left));
	PM_EACH_TARGET(target, line, body) {
		if (!is_inlined(calls, target))
			PM_TRY(pm_build_target(builder, pm_target_name(target), target->count));
	}
	return NULL;
}

static bool are_deeper_than(struct pm_bodies bodies, size_t levels)
{
	PM_EACH_BODY(body, bodies) {
		if (!levels || are_deeper_than(pm_callees(body), levels - 1))
			return true;
	}
	return false;
}

static struct pm_error *build_own(struct pm_builder *builder, const struct pm_body *body,
				  struct calls calls, uint64_t *ret_removed)
{
	*ret_removed = 0;
	size_t callers = pm_build_depth(builder) - 1;
	if (are_deeper_than(pm_callees(body), PM_MAX_NESTING - callers))
		return pm_fail_nesting();
	PM_EACH_SITE(site, body) {
		struct calls here = {0};
		if (pm_is_line(site))
			here = take_calls(&calls, pm_count_place(site));
		PM_TRY(here.at != here.end ? build_line(builder, body, site, here, ret_removed)
					   : pm_build_copy_site(builder, body, site));
	}
	PM_EACH_BODY(callee, pm_callees(body))
		PM_TRY(pm_build_copy(builder, callee));
	return NULL;
}

static struct pm_error *add_base(struct pm_sample_profile *profile, struct pm_body *callee)
{
	uint64_t place = callee->place;
	callee->place = 0;
	PM_TRY(pm_sample_add(profile, (struct pm_context){0}, pm_body_alone(callee), false));
	callee->place = place;
	callee->attributes |= PM_DUPLICATED_INTO_BASE;
	return NULL;
}

static struct pm_error *build_nested(const struct nesting *nesting,
				     const struct pm_sample_function *function, uint64_t place)
{
	struct pm_builder *builder = &pm_sample_worker(nesting->profile)->builder;
	const size_t *range = &nesting->first_callee.at[function->index];
	struct calls calls = {nesting->callees.at + range[0], nesting->callees.at + range[1]};
	uint64_t total = function->body->total, removed;
	PM_TRY(pm_build_open(builder, function->body));
	PM_TRY(build_own(builder, function->body, calls, &removed));
	for (; calls.at < calls.end; calls.at++) {
		PM_TRY(build_nested(nesting, calls.at->item, place_of(calls.at)));
		struct pm_body *callee = pm_build_last_callee(builder);
		builder->overflowed |= pm_accumulate(&total, callee->total, 1);
		if (nesting->keep_bases)
			PM_TRY(add_base(nesting->profile, callee));
	}
	struct pm_body *body = pm_build_current(builder);
	body->place = place;
	body->total = total - PM_MIN(total, removed);
	body->first = function->index;
	return pm_build_close(builder);
}

static struct pm_error *add_root(void *context, struct pm_sample_function *function)
{
	const struct nesting *nesting = context;
	PM_TRY(pm_build_start(&pm_sample_worker(nesting->profile)->builder));
	PM_TRY(build_nested(nesting, function, 0));
	return pm_sample_add_built(nesting->profile, (struct pm_context){0});
}

static struct pm_error *add_roots(struct nesting *nesting)
{
	struct pm_sample_profile *profile = nesting->profile;
	PM_TRY(sort_for_walk(profile));
	PM_TRY(PM_RESIZE(&nesting->first_callee, profile->functions.len + 1));
	PM_TRY(PM_RESERVE(&nesting->callees, profile->functions.len));
	PM_TRY(find_callers(nesting));
	PM_TRY(group_callees(nesting));
	return pm_sample_each(profile, &nesting->roots, add_root, nesting);
}

struct pm_error *pm_sample_nest(struct pm_sample_profile *profile, bool keep_bases)
{
	struct nesting nesting = {profile, keep_bases};
	struct pm_error *error = add_roots(&nesting);
	free(nesting.roots.at);
	free(nesting.callees.at);
	free(nesting.first_callee.at);
	profile->traits &= ~PM_HAS_CONTEXTS;
	return error ?: pm_sample_settle(profile, false);
}
