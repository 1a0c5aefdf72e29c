// In IR profiles, clang 18 changed the name of a function with internal linkage from "file:name"
// to "file;name". Later compilers look for both, earlier ones only for the first.
#include "instr/profile.h"

// *ret is the name itself if it needs no change.
static struct pm_error *old_name(struct pm_store *store, struct pm_name *name, struct pm_name **ret)
{
	*ret = name;
	const char *semicolon = memrchr(name->text, ';', name->len);
	if (!semicolon)
		return NULL;
	char *copy = malloc(name->len);
	if (!copy)
		return &pm_no_memory;
	struct pm_str text = {memcpy(copy, name->text, name->len), name->len};
	copy[semicolon - name->text] = ':';
	*ret = pm_store_name(store, pm_md5(text), text);
	free(copy);
	return *ret ? NULL : &pm_no_memory;
}

static struct pm_error *rename_reference(struct pm_store *store, uint64_t *md5)
{
	struct pm_name *name = pm_set_find(&store->names, *md5, NULL, NULL);
	if (name) {
		PM_TRY(old_name(store, name, &name));
		*md5 = name->hash;
	}
	return NULL;
}

static struct pm_error *rename_targets(struct pm_store *store, struct pm_function *function)
{
	const struct pm_value_table *table = function->values;
	function->values = NULL;
	for (size_t i = 0; table && i <= table->mask; i++) {
		struct pm_value value = table->slots[i];
		if (!value.rank)
			continue;
		if (pm_kind_of_site(function->shape.sites, value.site) == PM_CALL_TARGET)
			PM_TRY(rename_reference(store, &value.value));
		PM_TRY(pm_function_add_values(store, function, &value, 1, 1));
	}
	return NULL;
}

static struct pm_error *rename_functions(struct pm_store *store, struct pm_name *name)
{
	struct pm_name *renamed;
	PM_TRY(old_name(store, name, &renamed));
	for (struct pm_function *function = name->data; function; function = function->next) {
		PM_TRY(rename_targets(store, function));
		if (renamed == name)
			continue;
		struct pm_function *moved =
			pm_store_function(store, renamed, function->hash, &function->shape);
		if (!moved)
			return &pm_no_memory;
		PM_TRY(pm_function_absorb(store, moved, function, &(uint64_t){0}));
		function->first = PM_NOWHERE;
	}
	return NULL;
}

struct pm_error *pm_profile_use_old_names(struct pm_instr_profile *profile)
{
	PM_EACH(kept, &profile->traces.kept) {
		for (size_t i = 0; i < kept->trace.length; i++)
			PM_TRY(rename_reference(&profile->store,
						(uint64_t *)&kept->trace.name_md5s[i]));
	}
	pm_name_list names = {0};
	struct pm_error *error = pm_store_list(&profile->store, &names);
	for (size_t i = 0; i < names.len && !error; i++)
		error = rename_functions(&profile->store, names.at[i]);
	free(names.at);
	return error;
}
