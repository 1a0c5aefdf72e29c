#include "sample/profile.h"

struct pm_error *pm_sample_create(struct pm_pool *pool, struct pm_ledger *ledger,
				  struct pm_sample_profile **ret)
{
	struct pm_sample_profile *profile = *ret = pm_alloc_lines(1, sizeof(*profile));
	if (!profile)
		return &pm_no_memory;
	profile->pool = pool;
	profile->ledger = ledger;
	profile->workers = pm_alloc_lines(pm_pool_threads(pool), sizeof(*profile->workers));
	return profile->workers ? NULL : &pm_no_memory;
}

static void free_worker(struct pm_sample_worker *worker)
{
	pm_arena_free(&worker->names);
	pm_arena_free(&worker->functions);
	pm_arena_free(&worker->bodies);
	pm_builder_free(&worker->builder);
	free(worker->added.at);
	free(worker->symbols.at);
	free(worker->found_names.at);
	free(worker->frames.at);
	free(worker->sum.at);
	free(worker->text.at);
	free(worker->window.space.at);
	free(worker->table_window.space.at);
}

void pm_sample_destroy(struct pm_sample_profile *profile)
{
	if (!profile)
		return;
	for (unsigned i = 0; profile->workers && i < pm_pool_threads(profile->pool); i++)
		free_worker(&profile->workers[i]);
	pm_set_free(&profile->names);
	pm_set_free(&profile->table);
	pm_set_free(&profile->symbol_set);
	free(profile->workers);
	free(profile->functions.at);
	free(profile->symbols.at);
	free(profile);
}

bool pm_sample_is_printable(struct pm_str name)
{
	return name.len && !pm_is_space(name.at[0]) && name.at[0] != '#' &&
	       !memchr(name.at, '\n', name.len);
}

struct pm_name *pm_sample_new_name(struct pm_sample_profile *profile, uint64_t hash,
				   struct pm_str text)
{
	unsigned sort = pm_parse_md5_name(text, &(uint64_t){0}) ? PM_SAW_MD5 : PM_SAW_SYMBOL;
	if (!pm_sample_is_printable(text))
		sort |= PM_SAW_UNPRINTABLE;
	if (sort & ~atomic_load_explicit(&profile->names_seen, memory_order_relaxed))
		profile->names_seen |= sort;
	return pm_intern(&profile->names, &pm_sample_worker(profile)->names, hash, text);
}

struct pm_error *pm_sample_md5_name(struct pm_sample_profile *profile, uint64_t md5,
				    struct pm_name **ret)
{
	struct pm_buf *text = &pm_sample_worker(profile)->text;
	text->len = 0;
	pm_put_decimal(text, md5);
	PM_TRY(pm_buf_check(text));
	return pm_sample_name(profile, pm_buf_str(text), ret);
}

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

static struct pm_error *make_room(struct pm_sample_worker *worker, struct pm_function *function,
				  size_t size)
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
		*(void **)function->body = worker->free_bodies[function->size_class];
		worker->free_bodies[function->size_class] = function->body;
	}
	function->body = room;
	function->size_class = (uint8_t)size_class;
	return NULL;
}

struct pm_error *pm_sample_replace(struct pm_sample_profile *profile, struct pm_function *function,
				   struct pm_bodies bodies)
{
	size_t size = pm_bodies_size(bodies);
	PM_TRY(make_room(pm_sample_worker(profile), function, size));
	memcpy(function->body, bodies.at, size);
	function->size = (uint32_t)size;
	return NULL;
}

static bool has_context(const void *item, const void *key)
{
	const struct pm_function *function = item;
	const struct pm_context *context = key;
	return function->depth == context->depth &&
	       memcmp(function->frames, context->frames,
		      context->depth * sizeof(*context->frames)) == 0;
}

static struct pm_error *find_function(struct pm_sample_profile *profile, struct pm_context context,
				      struct pm_function **ret)
{
	struct pm_sample_worker *worker = pm_sample_worker(profile);
	size_t size = context.depth * sizeof(*context.frames);
	uint64_t hash = pm_hash((struct pm_str){(const char *)context.frames, size});
	*ret = pm_set_find(&profile->table, hash, has_context, &context);
	if (*ret)
		return NULL;
	struct pm_function *function = pm_arena_alloc(&worker->functions, sizeof(*function) + size);
	if (!function)
		return &pm_no_memory;
	function->hash = hash;
	function->depth = (uint16_t)context.depth;
	memcpy(function->frames, context.frames, size);
	*ret = pm_set_insert(&profile->table, function, has_context, &context);
	if (!*ret)
		return &pm_no_memory;
	return *ret == function ? PM_PUSH(&worker->added, function) : NULL;
}

static struct pm_error *add_to(struct pm_sample_profile *profile, struct pm_function *function,
			       struct pm_bodies bodies)
{
	if (!function->body)
		return pm_sample_replace(profile, function, bodies);
	struct pm_buf *sum = &pm_sample_worker(profile)->sum;
	PM_TRY(pm_bodies_add(sum, pm_bodies_over(function->body, function->size), bodies,
			     &function->overflowed));
	return pm_sample_replace(profile, function, pm_bodies_over(sum->at, sum->len));
}

struct pm_error *pm_sample_add(struct pm_sample_profile *profile, struct pm_context context,
			       struct pm_bodies bodies, bool overflowed)
{
	struct pm_frame itself = {bodies.at->name, 0};
	struct pm_function *function;
	PM_TRY(find_function(profile, context.depth ? context : (struct pm_context){&itself, 1},
			     &function));
	pm_acquire(&function->lock);
	function->overflowed |= overflowed;
	struct pm_error *error = add_to(profile, function, bodies);
	pm_release(&function->lock);
	return error;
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
	list->len = 0;
	for (unsigned i = 0; i < pm_pool_threads(profile->pool); i++) {
		PM_EACH(function, &profile->workers[i].added)
			PM_TRY(PM_PUSH(list, *function));
		profile->workers[i].added.len = 0;
	}
	pm_set_free(&profile->table);
	memset(&profile->table, 0, sizeof(profile->table));
	return NULL;
}

struct pm_error *pm_sample_add_symbol(struct pm_sample_profile *profile, struct pm_str text)
{
	struct pm_sample_worker *worker = pm_sample_worker(profile);
	struct pm_name *name = pm_intern(&profile->symbol_set, &worker->names, pm_hash(text), text);
	if (!name)
		return &pm_no_memory;
	if (atomic_exchange(&name->data, name))
		return NULL;
	return PM_PUSH(&worker->symbols, (struct pm_keyed){.item = name});
}

struct pm_error *pm_move_keyed(pm_keyed_list *to, pm_keyed_list *from)
{
	PM_TRY(PM_RESERVE(to, from->len));
	PM_EACH(element, from)
		to->at[to->len++] = *element;
	from->len = 0;
	return NULL;
}

static struct pm_str text_of_name(const void *name)
{
	return pm_name_str(name);
}

struct pm_error *pm_sort_names(pm_keyed_list *names)
{
	return pm_sort_texts(names->at, names->len, text_of_name);
}

struct pm_error *pm_sample_sort_symbols(struct pm_sample_profile *profile)
{
	for (unsigned i = 0; i < pm_pool_threads(profile->pool); i++)
		PM_TRY(pm_move_keyed(&profile->symbols, &profile->workers[i].symbols));
	return pm_sort_names(&profile->symbols);
}
