// MemProf's own files belong to this kind, since they merge into an indexed profile.
#include "instr/show.h"

const struct pm_format pm_format_memprof_raw = {"memprof-raw", &pm_kind_instr, pm_is_raw_memprof};
const struct pm_format pm_format_memprof_yaml = {"memprof-yaml", &pm_kind_instr,
						 pm_is_memprof_yaml};

static bool asks_for_counts(const struct pm_show_options *common,
			    const struct pm_instr_show_options *options)
{
	return common->function || common->topn || common->detailed_summary || options->counts ||
	       options->text || options->covered || options->showcs || options->ic_targets ||
	       options->memop_sizes || options->show_vtables || options->binary_ids ||
	       options->profile_version || options->temporal_profile_traces ||
	       options->list_below_cutoff || options->value_cutoff || options->hot_func_list;
}

struct pm_error *pm_show_memory(const struct pm_show_job *job, uint64_t section,
				struct pm_output *output)
{
	static const struct pm_topic idle = {"memory-option-ignored", NULL, PM_WARN};
	const struct pm_instr_show_options *options = job->options;
	if (!section && !pm_is_memprof_format(job->format))
		return pm_fail(PM_INCOMPATIBLE, "%s: it holds no MemProf data", job->path);
	if (asks_for_counts(job->common, options))
		PM_TRY(pm_notify(
			job->ledger, (struct pm_notice){.topic = &idle},
			"MemProf data is shown whole; the options for counts have no effect"));
	struct pm_memprof_options memprof = PM_MEMPROF_DEFAULTS;
	memprof.program = options->profiled_binary;
	return pm_memprof_show(job, &memprof, section, output);
}
