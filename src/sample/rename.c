// Gives functions, callees, targets and frames other names.

#include "sample/passes.h"

// While names are replaced, a name's note is its new name, such as an MD5's symbol.
static struct pm_name *new_name_of(struct pm_name *name)
{
	return (struct pm_name *)pm_name_note(name) ?: name;
}

static struct pm_error *build_renamed(struct pm_builder *builder, struct pm_bodies bodies)
{
	PM_EACH_BODY(body, bodies) {
		PM_TRY(pm_build_open(builder, body));
		pm_build_current(builder)->name = new_name_of(body->name);
		PM_EACH_SITE(site, body) {
			PM_TRY(pm_build_site(builder, site->key, site->count));
			PM_EACH_TARGET(target, site, body)
				PM_TRY(pm_build_target(builder, new_name_of(pm_target_name(target)),
						       target->count));
		}
		PM_TRY(build_renamed(builder, pm_callees(body)));
		PM_TRY(pm_build_close(builder));
	}
	return NULL;
}

static struct pm_error *add_renamed(void *context, struct pm_sample_function *function)
{
	struct pm_sample_profile *profile = context;
	struct pm_builder *builder = &pm_sample_worker(profile)->builder;
	for (size_t i = 0; i < function->depth; i++)
		function->frames[i].name = new_name_of(function->frames[i].name);
	PM_TRY(pm_build_start(builder));
	builder->overflowed = function->overflowed;
	PM_TRY(build_renamed(builder, pm_bodies_over(function->body, function->size)));
	return pm_sample_add_built(profile, pm_context_of(function));
}

struct pm_error *pm_sample_add_renamed(struct pm_sample_profile *profile, const pm_functions *list)
{
	return pm_sample_each(profile, list, add_renamed, profile);
}

struct pm_error *pm_sample_note_symbols(struct pm_sample_profile *profile, pm_keyed_list *names)
{
	PM_TRY(pm_sample_list_names(profile, true, names));
	PM_EACH(name, names)
		pm_set_name_note(name->item, 0);
	for (size_t i = 0, count = names->len; i < count; i++) {
		struct pm_name *symbol = names->at[i].item, *md5;
		if (pm_name_is_md5(symbol))
			continue;
		PM_TRY(pm_sample_md5_name(profile, pm_name_md5(symbol), &md5));
		PM_TRY(PM_PUSH(names, (struct pm_keyed){.item = md5}));
		pm_set_name_note(md5, (uintptr_t)symbol);
	}
	return NULL;
}
