// In IR profiles, clang 18 changed the name of a function with internal linkage from "file:name"
// to "file;name". Later compilers look for both, earlier ones only for the first.
#include "instr/rename.h"

static struct pm_error *old_name(const void *context, struct pm_store *store, uint64_t md5,
				 struct pm_name **ret)
{
	(void)context;
	const struct pm_name *name = pm_store_name_of(store, md5);
	const char *semicolon = name ? memrchr(name->text, ';', name->len) : NULL;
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

struct pm_error *pm_profile_use_old_names(struct pm_instr_profile *profile)
{
	return pm_profile_rename(profile, old_name, NULL);
}
