// The kind's part in a merge. Each input is staged, which can fail, and then committed, which can
// only run out of memory.
#include "instr/indexed_format.h"
#include "instr/origin.h"
#include "instr/profile.h"
#include "instr/reader.h"
#include "instr/rename.h"
#include "instr/show.h"

enum { FIRST_CLANG_WITH_NEW_NAMES = 18 };

struct merge {
	struct pm_merge_job job;
	struct pm_instr_merge_options options;
	struct pm_instr_profile profile;
	struct pm_instr_reader reader;
	struct pm_correlator correlator;
	struct pm_origins origins;
	const struct pm_input *first_with_memprof;
};

static void destroy(void *state)
{
	struct merge *merge = state;
	pm_instr_reader_free(&merge->reader);
	pm_correlator_free(&merge->correlator);
	pm_memprof_destroy(merge->profile.memprof);
	pm_origins_free(&merge->origins);
	pm_profile_free_extras(&merge->profile);
	free(merge->profile.names.at);
	pm_store_free(&merge->profile.store);
	free(merge);
}

static struct pm_error *create(const struct pm_merge_job *job, void **ret_state)
{
	const struct pm_instr_merge_options *options = job->options;
	if (job->encoding == PM_ENCODING_GCC)
		return pm_fail(PM_USAGE,
			       "unknown format is specified: --gcc is for sample profiles");
	PM_TRY(pm_check_version_options(job));
	struct merge *merge = *ret_state = pm_alloc_lines(1, sizeof(*merge));
	if (!merge)
		return &pm_no_memory;
	merge->options = *options;
	if (job->is_checkpoint) {
		merge->options.sparse = false;
		merge->options.keep_vtable_names = true;
		merge->options.indexed_version = merge->options.for_clang = 0;
	}
	merge->job = *job;
	merge->job.options = &merge->options;
	merge->profile.job = merge->origins.job = &merge->job;
	// These two hold for a checkpoint too, which would else grow with every run.
	merge->profile.traces.max_traces = options->max_traces;
	merge->profile.traces.max_length = options->max_trace_length;
	PM_TRY(pm_correlator_init(&merge->correlator, &merge->options.correlation, job->pool,
				  job->ledger));
	PM_TRY(pm_memprof_create(&merge->job, &merge->options.memprof, &merge->profile.memprof));
	merge->reader.layouts.correlator = &merge->correlator;
	PM_TRY(pm_store_init(&merge->profile.store, job->pool));
	return pm_instr_reader_init(&merge->reader, &merge->profile.store);
}

static struct pm_error *fold_raw(struct merge *merge, struct pm_input *input,
				 struct pm_raw_stage *stage, size_t *ret_records)
{
	PM_TRY(pm_raw_check_counters(stage));
	PM_TRY(pm_raw_commit(stage, pm_input_number(merge->profile.job, input), input->weight));
	PM_EACH(profile, &stage->profiles) {
		const struct pm_census *census = &profile->entry->layout.census;
		struct pm_witness witness = {input, &pm_format_raw, profile->version,
					     profile->flags, .census = census};
		PM_TRY(pm_origins_add(&merge->origins, &witness));
		*ret_records += census->records;
	}
	if (stage->lacks_value_data)
		input->remark = "it has value sites but no value data, as in continuous mode";
	return NULL;
}

static struct pm_error *fold_records(struct merge *merge, struct pm_input *input,
				     const struct pm_format *format, struct pm_instr_input *open,
				     size_t *ret_records)
{
	const struct pm_instr_file *file = &open->file;
	struct pm_staging staging = {&open->records,
				     &merge->profile.store,
				     merge->reader.batches,
				     file,
				     pm_input_number(&merge->job, input),
				     input->weight,
				     merge->job.fails_with_any_input};
	PM_TRY(pm_stage_records(&staging));
	if (file->memprof_section)
		PM_TRY(pm_memprof_stage(merge->profile.memprof, input, file->window.source,
					file->memprof_section));
	PM_TRY(pm_commit_records(&staging));
	*ret_records = open->records.census.records;
	static const struct pm_topic repeats = {"size-repeated", NULL, PM_WARN};
	if (file->repeats_size.len)
		PM_TRY(pm_notify(merge->job.ledger, (struct pm_notice){.topic = &repeats},
				 "invalid profile created by the writer of %s: %.*s has one size "
				 "twice at a site; the counts were added",
				 input->path, PM_STR_ARG(file->repeats_size)));
	struct pm_witness witness = {input,
				     format,
				     file->version,
				     file->flags,
				     file->has_old_bitmaps,
				     &open->records.census};
	return pm_origins_add(&merge->origins, &witness);
}

static struct pm_error *fold(void *state, struct pm_input *input, const struct pm_source *source,
			     const struct pm_format *format)
{
	struct merge *merge = state;
	if (pm_is_memprof_format(format))
		return pm_memprof_stage(merge->profile.memprof, input, source, 0);
	struct pm_instr_input *open;
	size_t records = 0;
	struct pm_error *error = pm_instr_open(&merge->reader, source, format, &open);
	input->version = open->file.version;
	if (!error)
		error = format == &pm_format_raw
				? fold_raw(merge, input, &open->raw, &records)
				: fold_records(merge, input, format, open, &records);
	if (!error)
		error = pm_profile_add_extras(&merge->profile, &open->file, input->weight);
	if (!records && !open->file.traces.len && !open->file.memprof_section)
		input->status = PM_EMPTY;
	pm_instr_close(open);
	return error;
}

static struct pm_error *sum_memprof(void *state)
{
	struct merge *merge = state;
	PM_TRY(pm_memprof_sum(merge->profile.memprof, &merge->first_with_memprof));
	if (merge->first_with_memprof)
		pm_origins_add_memprof(&merge->origins, merge->first_with_memprof,
				       pm_memprof_version(merge->profile.memprof));
	return NULL;
}

static struct pm_error *report_memprof(const struct merge *merge)
{
	static const struct pm_topic topic = {"memprof-untouched", NULL, PM_WARN};
	const struct pm_merge_job *job = &merge->job;
	struct pm_notice notice = {&topic, merge->first_with_memprof};
	if (job->encoding == PM_ENCODING_TEXT)
		return pm_notify(job->ledger, notice,
				 "left out all MemProf data, which the text format does not hold");
	if (job->remapping || job->filter->keep.text || job->filter->drop.text)
		return pm_notify(
			job->ledger, notice,
			"MemProf data has no names, so it is neither filtered nor renamed");
	return NULL;
}

// Nearly every raw file has a binary id, and no compiler reads them, so their loss is no warning.
static struct pm_error *report_losses(const struct pm_instr_profile *profile)
{
	static const struct pm_topic ids_lost = {"binary-ids-left-out", NULL, PM_REPORT_ONLY};
	size_t ids = profile->binary_ids.list.len;
	if (!ids || profile->version >= PM_INDEXED_BINARY_IDS)
		return NULL;
	return pm_notify(profile->job->ledger, (struct pm_notice){.topic = &ids_lost},
			 "left out %zu binary id%s: only indexed version %d and later hold them",
			 ids, PM_PLURAL(ids), PM_INDEXED_BINARY_IDS);
}

static struct pm_error *write_text(struct merge *merge, struct pm_output *output)
{
	static const struct pm_topic old_hashes = {"old-hashes-in-text", NULL, PM_WARN};
	struct pm_ledger *ledger = merge->profile.job->ledger;
	const struct pm_input *old = pm_origins_predate_text(&merge->origins);
	if (old)
		PM_TRY(pm_notify(
			ledger, (struct pm_notice){.topic = &old_hashes, .input = old},
			"its function hashes are older than clang 12's, which text does not "
			"record; give --made-by when you convert the text back"));
	ledger->format = pm_format_instr_text.name;
	return pm_write_instr_text(&merge->profile, output);
}

static struct pm_error *write_indexed(struct merge *merge, bool has_twins, struct pm_output *output)
{
	struct pm_instr_profile *profile = &merge->profile;
	PM_TRY(pm_output_check_binary(output));
	PM_TRY(pm_choose_version(&merge->origins, has_twins, &profile->version));
	profile->job->ledger->format = pm_format_indexed.name;
	profile->job->ledger->version = profile->version;
	return pm_write_indexed(profile, output);
}

static struct pm_error *finish_and_write(void *state, struct pm_output *output)
{
	struct merge *merge = state;
	struct pm_instr_profile *profile = &merge->profile;
	const struct pm_instr_merge_options *options = profile->job->options;
	PM_TRY(pm_origins_check(&merge->origins));
	profile->flags = pm_origins_flags(&merge->origins);
	profile->has_old_bitmaps = pm_origins_have_old_bitmaps(&merge->origins);

	pm_layout_cache_flush(&merge->reader.layouts);
	pm_instr_reader_free(&merge->reader); // the writer can use its memory
	PM_TRY(pm_profile_finish_extras(profile));
	if (profile->job->remapping)
		PM_TRY(pm_profile_remap(profile, profile->job->remapping));
	bool has_marked = false;
	if (options->adjust)
		PM_TRY(options->adjust(options->adjust_context, profile, &has_marked));
	if (has_marked)
		pm_origins_add_markers(&merge->origins);
	if (profile->flags & PM_IR_LEVEL && options->for_clang &&
	    options->for_clang < FIRST_CLANG_WITH_NEW_NAMES)
		PM_TRY(pm_profile_use_old_names(profile));
	bool has_twins;
	PM_TRY(pm_profile_resolve(profile, &has_twins));
	PM_TRY(profile->job->encoding == PM_ENCODING_TEXT
		       ? write_text(merge, output)
		       : write_indexed(merge, has_twins, output));
	if (merge->first_with_memprof)
		PM_TRY(report_memprof(merge));
	return report_losses(profile);
}

const struct pm_kind pm_kind_instr = {
	.id = PM_KIND_INSTR,
	.name = "instrumentation",
	.unrecognized = "unrecognized instrumentation profile encoding format",
	.text_format = &pm_format_instr_text,
	.create = create,
	.fold = fold,
	.check = sum_memprof,
	.write = finish_and_write,
	.destroy = destroy,
	.show = pm_instr_show,
};
