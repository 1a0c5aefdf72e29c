// A new name may be another function's old one. So all functions that move are first taken out of
// the store, and only then added to it again.
#include "instr/rename.h"

enum { PART_NAMES = 2048, LOOK_AHEAD = 8, LOCKS = 4096 };

struct renaming {
	struct pm_store *store;
	pm_renamer *renamer;
	const void *context;
	pm_name_list names;
	PM_VEC(struct pm_function *) taken; // for each part, a list of copies with their new names
	pm_lock locks[LOCKS];		    // by new name
};

static struct pm_error *find_new_name(const struct renaming *renaming, uint64_t md5,
				      struct pm_name **ret)
{
	*ret = NULL;
	return renaming->renamer(renaming->context, renaming->store, md5, ret);
}

static struct pm_error *rename_reference(const struct renaming *renaming, uint64_t *md5)
{
	struct pm_name *name;
	PM_TRY(find_new_name(renaming, *md5, &name));
	*md5 = name ? name->hash : *md5;
	return NULL;
}

static struct pm_error *rename_targets(const struct renaming *renaming,
				       struct pm_function *function)
{
	struct pm_value_table *table = function->values;
	bool has_changed = false;
	for (size_t i = 0; table && i <= table->mask; i++) {
		struct pm_value *value = &table->slots[i];
		uint64_t old = value->value;
		if (value->rank &&
		    pm_kind_of_site(function->shape.sites, value->site) != PM_MEMOP_SIZE)
			PM_TRY(rename_reference(renaming, &value->value));
		has_changed |= value->value != old;
	}
	if (!has_changed)
		return NULL;
	function->values = NULL;
	for (size_t i = 0; i <= table->mask; i++) {
		if (table->slots[i].rank)
			PM_TRY(pm_function_add_values(renaming->store, function, &table->slots[i],
						      1, 1));
	}
	return NULL;
}

// Leaves the function as if nothing had been added to it.
static struct pm_error *take_out(struct pm_store *store, struct pm_function *function,
				 struct pm_name *new_name, struct pm_function **list)
{
	size_t size = pm_function_size(&function->shape);
	struct pm_function *copy = pm_arena_alloc(pm_store_arena(store), size);
	if (!copy)
		return &pm_no_memory;
	memcpy(copy, function, size);
	copy->name = new_name;
	copy->next = *list;
	*list = copy;
	memset(function->counts, 0, size - sizeof(*function));
	function->first = PM_NOWHERE;
	function->values = NULL;
	function->saturated = false;
	return NULL;
}

static struct pm_error *take_out_part(void *context, size_t part)
{
	const struct renaming *renaming = context;
	struct pm_name **names = renaming->names.at, *new_name;
	struct pm_function *taken = NULL;
	size_t end = PM_MIN((part + 1) * PART_NAMES, renaming->names.len);
	for (size_t i = part * PART_NAMES; i < end; i++) {
		if (i + 2 * LOOK_AHEAD < end)
			pm_prefetch_records(names[i + 2 * LOOK_AHEAD], names[i + LOOK_AHEAD]);
		PM_TRY(find_new_name(renaming, names[i]->hash, &new_name));
		for (struct pm_function *function = names[i]->data; function;
		     function = function->next) {
			PM_TRY(rename_targets(renaming, function));
			if (new_name)
				PM_TRY(take_out(renaming->store, function, new_name, &taken));
		}
	}
	renaming->taken.at[part] = taken;
	return NULL;
}

static struct pm_error *put_back_part(void *context, size_t part)
{
	struct renaming *renaming = context;
	for (struct pm_function *copy = renaming->taken.at[part]; copy; copy = copy->next) {
		struct pm_function *function =
			pm_store_function(renaming->store, copy->name, copy->hash, &copy->shape);
		if (!function)
			return &pm_no_memory;
		pm_lock *lock = &renaming->locks[copy->name->hash % LOCKS];
		pm_acquire(lock);
		struct pm_error *error =
			pm_function_absorb(renaming->store, function, copy, &(uint64_t){0});
		pm_release(lock);
		PM_TRY(error);
	}
	return NULL;
}

static struct pm_error *rename_functions(struct renaming *renaming)
{
	PM_TRY(pm_store_list(renaming->store, &renaming->names));
	size_t parts = pm_div_up(renaming->names.len, PART_NAMES);
	PM_TRY(PM_RESIZE(&renaming->taken, parts));
	PM_TRY(pm_parallel(renaming->store->pool, parts, take_out_part, renaming));
	return pm_parallel(renaming->store->pool, parts, put_back_part, renaming);
}

static struct pm_error *rename_extras(const struct renaming *renaming,
				      struct pm_instr_profile *profile)
{
	PM_EACH(kept, &profile->traces.kept) {
		for (size_t i = 0; i < kept->trace.length; i++)
			PM_TRY(rename_reference(renaming, (uint64_t *)&kept->trace.name_md5s[i]));
	}
	PM_EACH(name, &profile->vtable_names.list) {
		struct pm_name *new_name;
		PM_TRY(find_new_name(renaming, (*name)->hash, &new_name));
		*name = new_name ? new_name : *name;
	}
	pm_name_set_sort(&profile->vtable_names);
	return NULL;
}

struct pm_error *pm_profile_rename(struct pm_instr_profile *profile, pm_renamer *renamer,
				   const void *context)
{
	struct renaming renaming = {&profile->store, renamer, context};
	struct pm_error *error = rename_extras(&renaming, profile) ?: rename_functions(&renaming);
	free(renaming.names.at);
	free(renaming.taken.at);
	return error;
}

static struct pm_error *apply_rule(const void *remapping, struct pm_store *store, uint64_t md5,
				   struct pm_name **ret)
{
	const struct pm_rule *rule = pm_rule_for(remapping, md5);
	if (!rule)
		return NULL;
	*ret = pm_store_name(store, rule->new_md5, rule->new_name);
	return *ret ? NULL : &pm_no_memory;
}

struct pm_error *pm_profile_remap(struct pm_instr_profile *profile,
				  const struct pm_remapping *remapping)
{
	return pm_profile_rename(profile, apply_rule, remapping);
}
