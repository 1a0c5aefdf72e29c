#include "sample/passes.h"

enum { RUN_BYTES = 128 << 10 };

struct pm_error *pm_sample_cut(const pm_functions *list, pm_runs *ret)
{
	size_t size = RUN_BYTES;
	for (size_t i = 0; i < list->len; i++) {
		if (size >= RUN_BYTES) {
			PM_TRY(PM_PUSH(ret, i));
			size = 0;
		}
		size += list->at[i]->size + list->at[i]->depth * sizeof(struct pm_body);
	}
	return PM_PUSH(ret, list->len);
}

struct walk {
	const pm_functions *list;
	pm_runs runs;
	pm_function_task *task;
	void *context;
};

static struct pm_error *walk_run(void *context, size_t run)
{
	const struct walk *walk = context;
	for (size_t i = walk->runs.at[run]; i < walk->runs.at[run + 1]; i++)
		PM_TRY(walk->task(walk->context,
				  pm_function_in_turn(walk->list, i, walk->runs.at[run + 1])));
	return NULL;
}

struct pm_error *pm_sample_each(struct pm_sample_profile *profile, const pm_functions *list,
				pm_function_task *task, void *context)
{
	struct walk walk = {.list = list, .task = task, .context = context};
	struct pm_error *error =
		pm_sample_cut(list, &walk.runs)
			?: pm_parallel(profile->pool, walk.runs.len - 1, walk_run, &walk);
	free(walk.runs.at);
	return error;
}

struct pm_error *pm_sample_sort(pm_functions *list,
				uint64_t (*key_of)(const struct pm_sample_function *),
				int (*compare)(const void *, const void *))
{
	pm_keyed_list keyed = {0};
	PM_TRY(PM_RESIZE(&keyed, list->len));
	for (size_t i = 0; i < list->len; i++)
		keyed.at[i] = (struct pm_keyed){key_of(list->at[i]), .item = list->at[i]};
	struct pm_error *error = pm_sort_keys(keyed.at, keyed.len);
	for (size_t start = 0, end; start < keyed.len && !error; start = end) {
		for (end = start + 1; end < keyed.len && keyed.at[end].key == keyed.at[start].key;)
			end++;
		if (end - start > 1)
			qsort(keyed.at + start, end - start, sizeof(*keyed.at), compare);
	}
	for (size_t i = 0; i < list->len; i++)
		list->at[i] = keyed.at[i].item;
	free(keyed.at);
	return error;
}

int pm_compare_contexts(const void *left, const void *right)
{
	const struct pm_sample_function *a = ((const struct pm_keyed *)left)->item;
	const struct pm_sample_function *b = ((const struct pm_keyed *)right)->item;
	for (size_t i = 0; i < PM_MIN(a->depth, b->depth); i++) {
		int order = pm_name_order(a->frames[i].name, b->frames[i].name)
				    ?: PM_COMPARE(a->frames[i].place, b->frames[i].place);
		if (order)
			return order;
	}
	return PM_COMPARE(a->depth, b->depth);
}

struct name_search {
	struct pm_sample_profile *profile;
	bool with_vtables;
};

static inline struct pm_error *find_name(pm_keyed_list *found, struct pm_name *name)
{
	if (pm_name_note(name) || atomic_exchange(&name->data, name))
		return NULL;
	return PM_PUSH(found, (struct pm_keyed){.item = name});
}

static struct pm_error *find_names(void *context, struct pm_sample_function *function)
{
	const struct name_search *search = context;
	pm_keyed_list *found = &pm_sample_worker(search->profile)->found_names;
	for (size_t i = 0; i < function->depth; i++)
		PM_TRY(find_name(found, function->frames[i].name));
	PM_EACH_NESTED(body, pm_bodies_over(function->body, function->size)) {
		PM_TRY(find_name(found, body->name));
		for (const struct pm_count *count = body->counts; count < pm_counts_end(body);
		     count++) {
			if (pm_is_target(count))
				PM_TRY(find_name(found, pm_target_name(count)));
			else if (count->key >= PM_KEY_VTABLES && !search->with_vtables)
				break;
		}
	}
	return NULL;
}

struct pm_error *pm_sample_list_names(struct pm_sample_profile *profile, bool with_vtables,
				      pm_keyed_list *ret)
{
	struct name_search search = {profile, with_vtables};
	PM_TRY(pm_sample_each(profile, &profile->functions, find_names, &search));
	for (unsigned i = 0; i < pm_pool_threads(profile->pool); i++)
		PM_TRY(pm_move_keyed(ret, &profile->workers[i].found_names));
	PM_TRY(pm_sort_names(ret));
	for (size_t i = 0; i < ret->len; i++)
		pm_set_name_note(ret->at[i].item, i + 1);
	return NULL;
}

void pm_sample_forget_names(pm_keyed_list *names)
{
	PM_EACH(name, names)
		pm_set_name_note(name->item, 0);
	free(names->at);
}

void pm_put_place(struct pm_buf *buf, uint64_t place)
{
	pm_put_decimal(buf, pm_place_line(place));
	if (pm_place_discriminator(place)) {
		pm_put_char(buf, '.');
		pm_put_decimal(buf, pm_place_discriminator(place));
	}
}

void pm_put_context(struct pm_buf *buf, const struct pm_sample_function *function,
		    pm_name_writer *put_name)
{
	for (size_t i = 0; i < function->depth; i++) {
		put_name(buf, pm_name_str(function->frames[i].name));
		if (i + 1 < function->depth) {
			pm_put_char(buf, ':');
			pm_put_place(buf, function->frames[i].place);
			pm_put(buf, " @ ");
		}
	}
}
