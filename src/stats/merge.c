// The kind's part in a merge. A file is read to its end before any of it is added.
#include "stats/per_test.h"
#include "stats/print.h"
#include "stats/read.h"
#include "stats/top.h"

struct merge {
	const struct pm_merge_job *job;
	const struct pm_stats_options *options;
	struct pm_stats_reader reader;
	struct pm_stat_sums sums;
	atomic_size_t strays; // inputs that belong to no test

	uint32_t top_key;
	pm_lock top_lock;
	pm_stat_list top_terms;
};

static void destroy(void *state)
{
	struct merge *merge = state;
	pm_stats_reader_free(&merge->reader);
	pm_stat_sums_free(&merge->sums);
	free(merge->top_terms.at);
	free(merge);
}

static struct pm_error *create(const struct pm_merge_job *job, void **ret_state)
{
	static const struct pm_stats_options defaults = {0};
	if (job->encoding != PM_ENCODING_DEFAULT && job->encoding != PM_ENCODING_TEXT)
		return pm_fail(PM_USAGE, "compiler statistics have no binary format");
	struct merge *merge = *ret_state = pm_alloc_lines(1, sizeof(*merge));
	if (!merge)
		return &pm_no_memory;
	merge->job = job;
	merge->options = job->options ? job->options : &defaults;
	PM_TRY(pm_stats_reader_init(&merge->reader, job->pool));
	if (merge->options->top_key)
		PM_TRY(pm_number_key(&merge->reader.keys, pm_str(merge->options->top_key),
				     &merge->top_key));
	return pm_stat_sums_init(&merge->sums, merge->options->suite, pm_pool_threads(job->pool));
}

static struct pm_error *fold_top(struct merge *merge, const struct pm_input *input,
				 const pm_stat_list *members)
{
	struct pm_stat term = {.key = (uint32_t)pm_input_number(merge->job, input)};
	bool has_key = false;
	PM_EACH(member, members) {
		if (member->key == merge->top_key) {
			pm_stat_add(&term, member);
			has_key = true;
		}
	}
	if (!has_key)
		return NULL;
	pm_acquire(&merge->top_lock);
	struct pm_error *error = PM_PUSH(&merge->top_terms, term);
	pm_release(&merge->top_lock);
	return error;
}

static struct pm_error *fold(void *state, struct pm_input *input, const struct pm_source *source,
			     const struct pm_format *format)
{
	(void)format;
	struct merge *merge = state;
	pm_stat_list *members;
	PM_TRY(pm_read_stats(&merge->reader, source, &members));
	if (!members->len) {
		input->status = PM_EMPTY;
		input->remark = "it has no keys; the compiler may be built without statistics";
		return NULL;
	}
	for (size_t i = 0; input->weight != 1 && i < members->len; i++) {
		if (!pm_stat_multiply(&members->at[i], input->weight))
			return pm_fail(PM_UNSUPPORTED,
				       "its weight takes a value beyond the limit of 10^24");
	}
	if (merge->options->top_key)
		return fold_top(merge, input, members);
	bool has_scope;
	PM_TRY(pm_stat_sums_add(&merge->sums, input->path, members, &has_scope));
	if (!has_scope) {
		input->remark = "it belongs to no test";
		merge->strays++;
	}
	return NULL;
}

static struct pm_error *write_top(struct merge *merge, struct pm_output *output)
{
	if (!merge->top_terms.len)
		return pm_fail(PM_USAGE, "no input has the key '%s'", merge->options->top_key);
	struct pm_buf text = {0};
	pm_put_top_inputs(&text, merge->job, &merge->top_terms);
	return pm_output_drain(output, &text);
}

static struct pm_error *write_sum(struct merge *merge, struct pm_output *output)
{
	const pm_stat_list *sum;
	PM_TRY(pm_stat_sum_of(&merge->sums, &merge->reader.keys, 0, &sum));
	struct pm_buf text = {0};
	pm_put_stats(&text, &merge->reader.keys, sum, merge->options->style);
	return pm_output_drain(output, &text);
}

static struct pm_error *report_losses(const struct merge *merge)
{
	static const struct pm_topic no_match = {"no-key-matches", NULL, PM_WARN};
	static const struct pm_topic strays = {"outside-tests", NULL, PM_TELL};
	struct pm_ledger *ledger = merge->job->ledger;
	const struct pm_stat_keys *keys = &merge->reader.keys;
	if (keys->by_number.len && !keys->sorted.len)
		PM_TRY(pm_notify(ledger, (struct pm_notice){.topic = &no_match},
				 "the filter leaves no key"));
	if (!merge->strays)
		return NULL;
	return pm_notify(ledger, (struct pm_notice){.topic = &strays},
			 "left out %zu file%s that no test owns; --report says which",
			 (size_t)merge->strays, PM_PLURAL(merge->strays));
}

static struct pm_error *finish_and_write(void *state, struct pm_output *output)
{
	static const char *const names[] = {[PM_STATS_TABLE] = "table", [PM_STATS_CSV] = "csv"};
	struct merge *merge = state;
	const struct pm_stats_options *options = merge->options;
	merge->job->ledger->format = options->style	? names[options->style]
				     : options->suite	? "lit-results"
				     : options->top_key ? "json"
							: pm_format_stats.name;
	if (options->top_key)
		return write_top(merge, output);
	PM_TRY(pm_stat_sums_finish(&merge->sums));
	PM_TRY(pm_stat_keys_finish(&merge->reader.keys, merge->job->filter));
	PM_TRY(report_losses(merge));
	if (options->suite)
		return pm_write_per_test(merge->job, &merge->sums, &merge->reader.keys, output);
	return write_sum(merge, output);
}

const struct pm_format pm_format_stats = {"stats-json", &pm_kind_stats, pm_probe_stats};

const struct pm_kind pm_kind_stats = {
	.id = PM_KIND_STATS,
	.name = "statistics",
	.unrecognized = "not compiler statistics",
	.text_format = &pm_format_stats,
	.reads_empty_files = true,
	.create = create,
	.fold = fold,
	.write = finish_and_write,
	.destroy = destroy,
	.show = pm_stats_show,
};
