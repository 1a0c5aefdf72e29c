// The table of functions. Finding one and its body takes three dependent cache misses, so additions
// wait in batches, and a whole group of them takes each step together.
#include "sample/profile.h"

enum { BATCH_BYTES = 32 << 10, GROUP = 16, LOPSIDED = 64 };

// In a batch, this is followed by the bodies.
struct addition {
	uint64_t hash;
	uint32_t size;
	uint16_t depth;
	bool overflowed;
	struct pm_frame frames[];
};

// Bodies grow as inputs add lines. Their memory comes in four sizes to each power of two, so most
// grow in place, and what one leaves behind serves another.
static unsigned size_class_of(size_t size)
{
	unsigned power = 61 - (unsigned)__builtin_clzll(size - 1);
	return 4 * power + (unsigned)((size - 1) >> power & 3);
}

static size_t size_of_class(unsigned size_class)
{
	return (size_t)(5 + size_class % 4) << size_class / 4;
}

static struct pm_error *make_room(struct pm_sample_worker *worker,
				  struct pm_sample_function *function, size_t size)
{
	if (function->body && size <= size_of_class(function->size_class))
		return NULL;
	unsigned size_class = size_class_of(size);
	void *room = worker->free_bodies[size_class];
	if (room)
		worker->free_bodies[size_class] = *(void **)room;
	else
		room = pm_arena_alloc(&worker->bodies, size_of_class(size_class));
	if (!room)
		return &pm_no_memory;
	if (function->body) {
		memcpy(room, function->body, function->size);
		*(void **)function->body = worker->free_bodies[function->size_class];
		worker->free_bodies[function->size_class] = function->body;
	}
	function->body = room;
	function->size_class = (uint8_t)size_class;
	return NULL;
}

struct pm_error *pm_sample_replace(struct pm_sample_profile *profile,
				   struct pm_sample_function *function, struct pm_bodies bodies)
{
	size_t size = pm_bodies_size(bodies);
	function->size = function->backlog = 0;
	PM_TRY(make_room(pm_sample_worker(profile), function, size));
	memcpy(function->body, bodies.at, size);
	function->size = (uint32_t)size;
	return NULL;
}

static size_t frames_size(const struct addition *addition)
{
	return addition->depth * sizeof(*addition->frames);
}

static struct pm_bodies bodies_of(struct addition *addition)
{
	return pm_bodies_over(addition->frames + addition->depth, addition->size);
}

static bool has_context(const void *item, const void *key)
{
	const struct pm_sample_function *function = item;
	const struct addition *addition = key;
	return function->depth == addition->depth &&
	       memcmp(function->frames, addition->frames, frames_size(addition)) == 0;
}

static struct pm_error *find_function(struct pm_sample_profile *profile,
				      const struct addition *addition,
				      struct pm_sample_function **ret)
{
	struct pm_sample_worker *worker = pm_sample_worker(profile);
	*ret = pm_set_find(&profile->table, addition->hash, has_context, addition);
	if (*ret)
		return NULL;
	struct pm_sample_function *function =
		pm_arena_alloc(&worker->functions, sizeof(*function) + frames_size(addition));
	if (!function)
		return &pm_no_memory;
	function->hash = addition->hash;
	function->depth = addition->depth;
	memcpy(function->frames, addition->frames, frames_size(addition));
	*ret = pm_set_insert(&profile->table, function, has_context, addition);
	if (!*ret)
		return &pm_no_memory;
	return *ret == function ? PM_PUSH(&worker->added, function) : NULL;
}

static struct pm_error *add_backlog(struct pm_sample_profile *profile,
				    struct pm_sample_function *function)
{
	struct pm_builder *builder = &pm_sample_worker(profile)->backlog_builder;
	struct pm_bodies sum;
	PM_TRY(pm_build_start(builder));
	PM_EACH_BODY(body, pm_bodies_over(function->body, function->size))
		PM_TRY(pm_build_copy(builder, body));
	PM_TRY(pm_build_finish(builder, &sum));
	function->overflowed |= builder->overflowed;
	return pm_sample_replace(profile, function, sum);
}

// Adding is a pass over the whole function. So a large one saves up small additions, until they
// are a fair share of it.
static struct pm_error *defer(struct pm_sample_profile *profile,
			      struct pm_sample_function *function, struct pm_bodies bodies)
{
	size_t size = pm_bodies_size(bodies);
	if (function->size + size > UINT32_MAX)
		return pm_fail_body_size();
	PM_TRY(make_room(pm_sample_worker(profile), function, function->size + size));
	memcpy((char *)function->body + function->size, bodies.at, size);
	function->size += (uint32_t)size;
	function->backlog += (uint32_t)size;
	return function->backlog > function->size / 4 ? add_backlog(profile, function) : NULL;
}

static struct pm_error *add_to(struct pm_sample_profile *profile,
			       struct pm_sample_function *function, struct addition *addition)
{
	function->overflowed |= addition->overflowed;
	if (!function->body)
		return pm_sample_replace(profile, function, bodies_of(addition));
	if (function->backlog || addition->size < function->size / LOPSIDED)
		return defer(profile, function, bodies_of(addition));
	struct pm_buf *sum = &pm_sample_worker(profile)->sum;
	PM_TRY(pm_bodies_add(sum, pm_bodies_over(function->body, function->size),
			     bodies_of(addition), &function->overflowed));
	return pm_sample_replace(profile, function, pm_bodies_over(sum->at, sum->len));
}

static struct pm_error *add_group(struct pm_sample_profile *profile, struct addition *const *group,
				  size_t count)
{
	struct pm_sample_function *functions[GROUP];
	for (size_t i = 0; i < count; i++)
		pm_set_prefetch(&profile->table, group[i]->hash);
	for (size_t i = 0; i < count; i++)
		pm_set_prefetch_item(&profile->table, group[i]->hash);
	for (size_t i = 0; i < count; i++) {
		PM_TRY(find_function(profile, group[i], &functions[i]));
		pm_acquire(&functions[i]->lock);
		pm_prefetch_body(functions[i]);
		pm_release(&functions[i]->lock);
	}
	for (size_t i = 0; i < count; i++) {
		pm_acquire(&functions[i]->lock);
		struct pm_error *error = add_to(profile, functions[i], group[i]);
		pm_release(&functions[i]->lock);
		PM_TRY(error);
	}
	return NULL;
}

struct pm_error *pm_sample_add_batch(struct pm_sample_profile *profile, struct pm_buf *batch)
{
	size_t len = batch->len;
	batch->len = 0;
	for (size_t offset = 0; offset < len;) {
		struct addition *group[GROUP];
		size_t count = 0;
		for (; count < GROUP && offset < len; count++) {
			group[count] = (struct addition *)(batch->at + offset);
			offset = (size_t)((char *)bodies_of(group[count]).end - batch->at);
		}
		PM_TRY(add_group(profile, group, count));
	}
	return NULL;
}

struct pm_error *pm_sample_batch(struct pm_buf *batch, struct pm_context context,
				 struct pm_bodies bodies, bool overflowed)
{
	struct pm_frame itself = {bodies.at->name, 0};
	if (!context.depth)
		context = (struct pm_context){&itself, 1};
	struct pm_str frames = {(const char *)context.frames, context.depth * sizeof(itself)};
	size_t size = pm_bodies_size(bodies);
	PM_TRY(PM_RESERVE(batch, sizeof(struct addition) + frames.len + size));
	struct addition *addition = (struct addition *)(batch->at + batch->len);
	*addition = (struct addition){pm_hash(frames), (uint32_t)size, (uint16_t)context.depth,
				      overflowed};
	memcpy(mempcpy(addition->frames, frames.at, frames.len), bodies.at, size);
	batch->len += sizeof(*addition) + frames.len + size;
	return NULL;
}

struct pm_error *pm_sample_add(struct pm_sample_profile *profile, struct pm_context context,
			       struct pm_bodies bodies, bool overflowed)
{
	struct pm_buf *batch = &pm_sample_worker(profile)->batch;
	PM_TRY(pm_sample_batch(batch, context, bodies, overflowed));
	return batch->len < BATCH_BYTES ? NULL : pm_sample_add_batch(profile, batch);
}

struct pm_error *pm_sample_add_built(struct pm_sample_profile *profile, struct pm_context context)
{
	struct pm_builder *builder = &pm_sample_worker(profile)->builder;
	struct pm_bodies bodies;
	PM_TRY(pm_build_finish(builder, &bodies));
	return pm_sample_add(profile, context, bodies, builder->overflowed);
}

struct pm_error *pm_sample_collect(struct pm_sample_profile *profile, pm_functions *list)
{
	struct pm_sample_worker *workers = profile->workers;
	unsigned threads = pm_pool_threads(profile->pool);
	for (unsigned i = 0; i < threads; i++)
		PM_TRY(pm_sample_add_batch(profile, &workers[i].batch));
	list->len = 0;
	for (unsigned i = 0; i < threads; i++) {
		PM_EACH(function, &workers[i].added) {
			if ((*function)->backlog)
				PM_TRY(add_backlog(profile, *function));
			PM_TRY(PM_PUSH(list, *function));
		}
		workers[i].added.len = 0;
	}
	pm_set_free(&profile->table);
	memset(&profile->table, 0, sizeof(profile->table));
	return NULL;
}
