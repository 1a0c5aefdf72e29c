// What a merge keeps besides records: binary ids, vtable names and temporal traces.
#include "instr/profile.h"

#include <inttypes.h>

static struct pm_error *add_name(struct pm_instr_profile *profile, struct pm_name_set *names,
				 struct pm_name *name)
{
	struct pm_error *error = NULL;
	pm_acquire(&profile->lock);
	if (!pm_name_find(&names->set, name->hash, pm_name_str(name))) {
		struct pm_str text = pm_name_str(name);
		bool added = pm_set_insert(&names->set, name, pm_name_matches, &text);
		error = added ? PM_PUSH(&names->list, name) : &pm_no_memory;
	}
	pm_release(&profile->lock);
	return error;
}

struct pm_error *pm_profile_add_extras(struct pm_instr_profile *profile,
				       const struct pm_instr_file *file, uint64_t weight)
{
	PM_EACH(id, &file->binary_ids) {
		uint64_t hash = pm_hash(*id);
		if (pm_name_find(&profile->binary_ids.set, hash, *id))
			continue;
		struct pm_name *name = pm_new_name(pm_store_arena(&profile->store), hash, *id);
		PM_TRY(name ? add_name(profile, &profile->binary_ids, name) : &pm_no_memory);
	}
	PM_EACH(name, &file->vtable_names) {
		if (!pm_set_find(&profile->vtable_names.set, (*name)->hash, NULL, NULL))
			PM_TRY(add_name(profile, &profile->vtable_names, *name));
	}
	if (!file->traces.len)
		return NULL;
	pm_acquire(&profile->lock);
	struct pm_error *error = pm_sample_traces(&profile->traces, file->traces.at,
						  file->traces.len, file->traces_seen, weight);
	pm_release(&profile->lock);
	return error;
}

void pm_name_set_sort(struct pm_name_set *names)
{
	pm_name_list *list = &names->list;
	PM_SORT(list, pm_compare_names);
	size_t kept = 0;
	for (size_t i = 0; i < list->len; i++) {
		if (!kept || list->at[kept - 1] != list->at[i])
			list->at[kept++] = list->at[i];
	}
	list->len = kept;
}

struct pm_error *pm_profile_finish_extras(struct pm_instr_profile *profile)
{
	static const struct pm_topic traces_cut = {"traces-cut", NULL, PM_TELL};
	const struct pm_instr_merge_options *options = profile->job->options;
	if (!options->keep_vtable_names)
		profile->vtable_names.list.len = 0;
	pm_name_set_sort(&profile->binary_ids);
	pm_name_set_sort(&profile->vtable_names);

	struct pm_trace_sample *traces = &profile->traces;
	struct pm_notice notice = {.topic = &traces_cut};
	pm_trace_sample_finish(traces);
	if (traces->offered > traces->kept.len)
		PM_TRY(pm_notify(profile->job->ledger, notice,
				 "kept %zu of %" PRIu64
				 " temporal traces (--temporal-profile-trace-reservoir-size)",
				 traces->kept.len, traces->offered));
	if (traces->cut)
		PM_TRY(pm_notify(profile->job->ledger, notice,
				 "cut %" PRIu64 " temporal trace%s to %" PRIu64
				 " functions (--temporal-profile-max-trace-length)",
				 traces->cut, PM_PLURAL(traces->cut), traces->max_length));
	return NULL;
}

void pm_profile_free_extras(struct pm_instr_profile *profile)
{
	pm_set_free(&profile->binary_ids.set);
	free(profile->binary_ids.list.at);
	pm_set_free(&profile->vtable_names.set);
	free(profile->vtable_names.list.at);
	pm_trace_sample_free(&profile->traces);
}
