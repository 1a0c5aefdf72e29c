#include "sample/remap.h"

#include "sample/passes.h"

static struct pm_error *note(pm_keyed_list *noted, struct pm_name *old, struct pm_name *new)
{
	PM_TRY(PM_PUSH(noted, (struct pm_keyed){.item = old}));
	pm_set_name_note(old, (uintptr_t) new);
	return NULL;
}

// A name that is known by its MD5 gets the MD5 of its new name.
static struct pm_error *note_rule(struct pm_sample_profile *profile, const struct pm_rule *rule,
				  pm_keyed_list *noted)
{
	struct pm_name *new,
		*old = pm_name_find(&profile->names, pm_hash(rule->old_name), rule->old_name);
	if (old) {
		PM_TRY(pm_sample_name(profile, rule->new_name, &new));
		PM_TRY(note(noted, old, new));
	}
	if (!(profile->names_seen & PM_SAW_MD5))
		return NULL;
	PM_TRY(pm_sample_md5_name(profile, rule->old_md5, &old));
	PM_TRY(pm_sample_md5_name(profile, rule->new_md5, &new));
	return note(noted, old, new);
}

static struct pm_error *remap(struct pm_sample_profile *profile,
			      const struct pm_remapping *remapping, pm_keyed_list *noted)
{
	PM_EACH(rule, &remapping->rules) {
		if (pm_rule_for(remapping, rule->old_md5) == rule)
			PM_TRY(note_rule(profile, rule, noted));
	}
	PM_TRY(pm_sample_collect(profile, &profile->functions));
	return pm_sample_add_renamed(profile, &profile->functions);
}

struct pm_error *pm_sample_remap(struct pm_sample_profile *profile,
				 const struct pm_remapping *remapping)
{
	pm_keyed_list noted = {0};
	struct pm_error *error = remap(profile, remapping, &noted);
	pm_sample_forget_names(&noted);
	return error;
}
