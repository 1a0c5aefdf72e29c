// The kind's part in a merge.
#include "base/lines.h"
#include "sample/input.h"
#include "sample/remap.h"
#include "sample/show.h"
#include "sample/write.h"

// The traits that all inputs must agree on, or that the output has only if all do.
enum { CONTEXTS, PROBES, PARTIAL, SHARED_TRAITS };
static const unsigned shared_traits[SHARED_TRAITS] = {PM_HAS_CONTEXTS, PM_HAS_PROBES,
						      PM_IS_PARTIAL};

struct merge {
	const struct pm_merge_job *job;
	const struct pm_sample_merge_options *options;
	struct pm_sample_profile *profile;
	atomic_uint traits;
	_Atomic(uint64_t) first_input[SHARED_TRAITS][2]; // that lacks the trait, and that has it

	// Large inputs take turns on one stage, with all threads helping, so that memory does not
	// grow with the number of threads.
	struct pm_sample_stage *stage;
	atomic_size_t tickets, turn;
};

static void free_stage(const struct merge *merge, struct pm_sample_stage *stage)
{
	for (unsigned i = 0; stage && i < pm_pool_threads(merge->job->pool); i++)
		free(stage[i].bytes.at);
	free(stage);
}

static void destroy(void *state)
{
	struct merge *merge = state;
	free_stage(merge, merge->stage);
	pm_sample_destroy(merge->profile);
	free(merge);
}

static struct pm_error *add_listed_symbols(struct pm_sample_profile *profile, const char *path,
					   struct pm_buf *text)
{
	PM_TRY(pm_read_stream(path, text));
	PM_TRY(pm_check_encoding(pm_buf_str(text)));
	struct pm_lines lines = pm_lines_of(pm_buf_str(text));
	for (struct pm_str line; pm_lines_next(&lines, &line);) {
		if (memchr(line.at, '\0', line.len))
			return pm_fail(PM_MALFORMED, "line %zu has a NUL byte", lines.number);
		PM_TRY(pm_sample_add_symbol(profile, pm_str_trim(line)));
	}
	return NULL;
}

static bool writes_extbinary(const struct pm_merge_job *job)
{
	return job->encoding == PM_ENCODING_DEFAULT || job->encoding == PM_ENCODING_EXTBINARY;
}

// As in llvm-profdata, these are warnings.
static struct pm_error *report_idle_options(const struct merge *merge)
{
	static const struct pm_topic idle = {"option-ignored", NULL, PM_WARN};
	const struct pm_sample_merge_options *options = merge->options;
	const char *const names[] = {
		options->split && merge->job->encoding != PM_ENCODING_TEXT ? "split-layout" : NULL,
		options->compress ? "compress-all-sections" : NULL,
		options->use_md5 ? "use-md5" : NULL,
		options->partial ? "gen-partial-profile" : NULL,
	};
	for (size_t i = 0; i < PM_COUNT(names) && !writes_extbinary(merge->job); i++) {
		if (names[i])
			PM_TRY(pm_notify(merge->job->ledger, (struct pm_notice){.topic = &idle},
					 "-%s is ignored. Specify -extbinary to enable it",
					 names[i]));
	}
	return NULL;
}

const struct pm_sample_merge_options pm_sample_merge_defaults = {
	.read = PM_SAMPLE_READ_DEFAULTS,
	.cold_frames = 1,
	.cold_share = 999999,
	.cold_count = UINT64_MAX,
	.write_vtables = true,
	.gcov_version = PM_GCOV_BYTES,
};

static struct pm_error *check_options(const struct pm_sample_merge_options *options)
{
	uint64_t version = options->gcov_version;
	if (version != PM_GCOV_WORDS && version != PM_GCOV_BYTES && version != PM_GCOV_407)
		return pm_fail(PM_USAGE, "--gcov-version must be 1, 2 or %#x", PM_GCOV_407);
	if (!options->cold_frames)
		return pm_fail(PM_USAGE,
			       "--sample-frame-depth-for-cold-context must be at least 1");
	if (options->cold_share > pm_default_cutoffs[PM_DEFAULT_CUTOFFS - 1])
		return pm_fail(PM_USAGE, "--profile-summary-cutoff-cold must be at most 999999");
	return NULL;
}

static struct pm_error *create(const struct pm_merge_job *job, void **ret_state)
{
	const struct pm_sample_merge_options *options = job->options ?: &pm_sample_merge_defaults;
	PM_TRY(check_options(options));
	struct merge *merge = *ret_state = pm_alloc_lines(1, sizeof(*merge));
	if (!merge)
		return &pm_no_memory;
	merge->job = job;
	merge->options = options;
	for (size_t i = 0; i < SHARED_TRAITS; i++)
		merge->first_input[i][false] = merge->first_input[i][true] = UINT64_MAX;
	PM_TRY(pm_sample_create(job->pool, job->ledger, &merge->profile));
	PM_TRY(report_idle_options(merge));
	if (!options->symbol_list || !options->symbol_list[0])
		return NULL;
	struct pm_buf text = {0};
	struct pm_error *error = add_listed_symbols(merge->profile, options->symbol_list, &text);
	free(text.at);
	return pm_error_in(options->symbol_list, error);
}

static struct pm_error *read_staged(struct merge *merge, struct pm_sample_input *open,
				    const struct pm_format *format, struct pm_sample_stage **stage)
{
	if (!*stage)
		*stage = pm_alloc_lines(pm_pool_threads(merge->job->pool), sizeof(**stage));
	open->stage = *stage;
	return *stage ? pm_sample_read(open, format, !merge->options->drop_symbol_lists)
		      : &pm_no_memory;
}

static struct pm_error *read_input(struct merge *merge, struct pm_sample_input *open,
				   const struct pm_format *format)
{
	if (merge->job->fails_with_any_input)
		return pm_sample_read(open, format, !merge->options->drop_symbol_lists);
	struct pm_error *error;
	if (open->source->size >= PM_SAMPLE_LARGE_INPUT) {
		pm_pool_await(merge->job->pool, &merge->turn, merge->tickets++);
		error = read_staged(merge, open, format, &merge->stage);
		pm_pool_advance(merge->job->pool, &merge->turn);
	} else {
		struct pm_sample_stage *stage = NULL;
		error = read_staged(merge, open, format, &stage);
		free_stage(merge, stage);
	}
	return error;
}

static struct pm_error *take_stock(struct merge *merge, struct pm_input *input,
				   const struct pm_sample_input *open)
{
	static const struct pm_topic unknown = {"unknown-section", NULL, PM_WARN};
	unsigned traits = open->traits;
	if (traits & (PM_HAS_CONTEXTS | PM_HAS_PLAIN_FUNCTIONS)) {
		merge->traits |= traits;
		for (size_t i = 0; i < SHARED_TRAITS; i++)
			pm_atomic_min(&merge->first_input[i][(traits & shared_traits[i]) != 0],
				      open->number);
	} else if (!open->symbols.len) {
		input->status = PM_EMPTY;
	}
	if (!open->unknown_sections)
		return NULL;
	return pm_notify(merge->job->ledger, (struct pm_notice){.topic = &unknown, .input = input},
			 "left out %zu section%s of an unknown type", open->unknown_sections,
			 PM_PLURAL(open->unknown_sections));
}

static struct pm_error *fold(void *state, struct pm_input *input, const struct pm_source *source,
			     const struct pm_format *format)
{
	struct merge *merge = state;
	struct pm_sample_input open = {.profile = merge->profile,
				       .options = &merge->options->read,
				       .source = source,
				       .number = (uint32_t)pm_input_number(merge->job, input),
				       .weight = input->weight};
	struct pm_error *error =
		read_input(merge, &open, format) ?: take_stock(merge, input, &open);
	input->version = open.version;
	pm_sample_input_free(&open);
	return error;
}

static struct pm_error *check_agreement(const struct merge *merge, size_t trait, const char *name)
{
	uint64_t without = merge->first_input[trait][false], with = merge->first_input[trait][true];
	const struct pm_ledger *ledger = merge->job->ledger;
	if (without == UINT64_MAX || with == UINT64_MAX)
		return NULL;
	return pm_fail(PM_INCOMPATIBLE,
		       "cannot merge %s profile with non-%s profile: %s is %s and %s is not", name,
		       name, ledger->inputs.at[with].path, name, ledger->inputs.at[without].path);
}

static struct pm_error *check(void *state)
{
	return check_agreement(state, PROBES, "probe-based")
		       ?: check_agreement(state, CONTEXTS, "CS");
}

static struct pm_error *find_cold_threshold(const struct merge *merge, uint64_t *ret)
{
	const struct pm_sample_merge_options *options = merge->options;
	*ret = options->cold_count;
	if (options->cold_count != UINT64_MAX || !options->cold_share)
		return NULL;
	const uint64_t *share = pm_default_cutoffs;
	while (*share < options->cold_share)
		share++;
	struct pm_sample_summary summary = {0};
	struct pm_error *error = pm_sample_summarize(
		merge->profile, options->read.summary_ignores_contexts, share, 1, &summary);
	if (!error)
		*ret = summary.cutoffs.at[0].least_count;
	pm_sample_summary_free(&summary);
	return error;
}

static struct pm_error *transform(const struct merge *merge)
{
	const struct pm_sample_merge_options *options = merge->options;
	struct pm_sample_profile *profile = merge->profile;
	bool has_contexts = profile->traits & PM_HAS_CONTEXTS;
	if (options->trim_cold || (has_contexts && options->merge_cold)) {
		uint64_t threshold;
		PM_TRY(find_cold_threshold(merge, &threshold));
		PM_TRY(pm_sample_trim(profile, threshold, options));
	}
	if (options->layout == PM_LAYOUT_FLAT)
		return pm_sample_flatten(profile);
	if (options->layout == PM_LAYOUT_NEST && has_contexts)
		return pm_sample_nest(profile, options->merged_base_profiles);
	return NULL;
}

// A function that is known by its MD5 also matches a pattern that is its whole name.
static bool is_named_by(const struct pm_sample_function *function, const struct pm_pattern *pattern,
			uint64_t md5)
{
	return pattern->text && function->depth == 1 && pm_name_is_md5(function->body->name) &&
	       pm_name_md5(function->body->name) == md5;
}

static struct pm_error *filter_functions(const struct merge *merge)
{
	const struct pm_filter *filter = merge->job->filter;
	if (!filter || (!filter->keep.text && !filter->drop.text))
		return NULL;
	uint64_t keep = pm_md5(pm_str(filter->keep.text ?: ""));
	uint64_t drop = pm_md5(pm_str(filter->drop.text ?: ""));
	pm_functions *list = &merge->profile->functions;
	struct pm_buf *text = &pm_sample_worker(merge->profile)->text;
	size_t all = list->len;
	list->len = 0;
	for (size_t i = 0; i < all; i++) {
		struct pm_sample_function *function = list->at[i];
		text->len = 0;
		pm_put_context(text, function, pm_put_str);
		pm_put_char(text, '\0');
		PM_TRY(pm_buf_check(text));
		if (!is_named_by(function, &filter->drop, drop) &&
		    (is_named_by(function, &filter->keep, keep) ||
		     pm_filter_keeps(filter, text->at)))
			list->at[list->len++] = function;
	}
	return pm_filter_notify(filter, merge->job->ledger, all - list->len, all);
}

static struct pm_error *finish_and_write(void *state, struct pm_output *output)
{
	struct merge *merge = state;
	struct pm_sample_profile *profile = merge->profile;
	free_stage(merge, merge->stage); // the writer can use its memory
	merge->stage = NULL;
	PM_TRY(check(merge));
	profile->traits = merge->traits;
	if (merge->first_input[PARTIAL][false] != UINT64_MAX)
		profile->traits &= ~PM_IS_PARTIAL;
	if (merge->options->partial && writes_extbinary(merge->job))
		profile->traits |= PM_IS_PARTIAL;

	if (merge->job->remapping)
		PM_TRY(pm_sample_remap(profile, merge->job->remapping));
	PM_TRY(pm_sample_settle_inputs(profile));
	PM_TRY(pm_sample_sort_symbols(profile));
	if (merge->job->is_checkpoint)
		return pm_sample_write_checkpoint(profile, output);
	PM_TRY(transform(merge));
	PM_TRY(filter_functions(merge));
	return pm_sample_write(profile, merge->job->encoding, merge->options, output);
}

const struct pm_kind pm_kind_sample = {
	.id = PM_KIND_SAMPLE,
	.name = "sample",
	.unrecognized = PM_SAMPLE_UNRECOGNIZED,
	.text_format = &pm_format_sample_text,
	.create = create,
	.fold = fold,
	.check = check,
	.write = finish_and_write,
	.destroy = destroy,
	.show = pm_sample_show,
};
