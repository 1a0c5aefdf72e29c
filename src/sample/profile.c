#include "sample/profile.h"

#include "base/prefetch.h"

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
	pm_builder_free(&worker->backlog_builder);
	free(worker->added.at);
	free(worker->symbols.at);
	free(worker->found_names.at);
	free(worker->batch.at);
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

bool pm_sample_is_printable(struct pm_str name, bool starts_line)
{
	return name.len && !pm_is_space(name.at[0]) && !memchr(name.at, '\n', name.len) &&
	       !(starts_line && (name.at[0] == '#' || name.at[0] == '['));
}

void pm_prefetch_names(const struct pm_sample_function *function)
{
	PM_EACH_NESTED(body, pm_body_alone(function->body)) {
		pm_prefetch(body->name->text);
		for (const struct pm_count *count = body->counts; count < pm_counts_end(body);
		     count++)
			pm_prefetch(pm_is_target(count) ? (void *)pm_target_name(count) : count);
	}
}

static struct pm_name *new_name(struct pm_sample_profile *profile, uint64_t hash,
				struct pm_str text)
{
	unsigned sort = pm_parse_md5_name(text, &(uint64_t){0}) ? PM_SAW_MD5 : PM_SAW_SYMBOL;
	if (!pm_sample_is_printable(text, true))
		sort |= PM_SAW_UNPRINTABLE;
	if (sort & ~atomic_load_explicit(&profile->names_seen, memory_order_relaxed))
		profile->names_seen |= sort;
	return pm_intern(&profile->names, &pm_sample_worker(profile)->names, hash, text);
}

static inline struct pm_error *intern(struct pm_sample_profile *profile, uint64_t hash,
				      struct pm_str text, struct pm_name **ret)
{
	*ret = pm_name_find(&profile->names, hash, text) ?: new_name(profile, hash, text);
	return *ret ? NULL : &pm_no_memory;
}

struct pm_error *pm_sample_name(struct pm_sample_profile *profile, struct pm_str text,
				struct pm_name **ret)
{
	return intern(profile, pm_hash(text), text, ret);
}

struct pm_error *pm_sample_names(struct pm_sample_profile *profile, const struct pm_str *texts,
				 size_t count, struct pm_name **ret)
{
	enum { GROUP = 256 };
	for (size_t done = 0; done < count; done += GROUP) {
		uint64_t hashes[GROUP];
		size_t size = PM_MIN(count - done, GROUP);
		pm_names_guess(&profile->names, texts + done, size, hashes, ret + done);
		for (size_t i = 0; i < size; i++) {
			if (!ret[done + i])
				PM_TRY(intern(profile, hashes[i], texts[done + i], &ret[done + i]));
		}
	}
	return NULL;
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
