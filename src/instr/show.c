#include "instr/show.h"

#include "binary/demangle.h"
#include "instr/profile.h"

#include <inttypes.h>

void pm_show_put_name(const struct pm_show *show, struct pm_buf *buf, struct pm_str name)
{
	if (show->job->common->demangle)
		pm_put_demangled(buf, name);
	else
		pm_put_str(buf, name);
}

struct pm_str pm_show_name_of(const struct pm_show *show, uint64_t md5)
{
	const struct pm_name *name = pm_store_name_of(&show->single.store, md5);
	return name ? pm_name_str(name) : pm_str("");
}

static struct pm_error *intern_part(void *context, size_t part)
{
	struct pm_show *show = context;
	struct pm_batch *batch;
	PM_TRY(pm_single_read(&show->single, part, &batch));
	for (size_t i = 0; i < batch->count; i++) {
		if (!pm_store_name(&show->single.store, batch->records[i].name_md5,
				   batch->records[i].name))
			return &pm_no_memory;
	}
	return NULL;
}

// By count, and of two that are as hot the earlier first.
static struct pm_error *sort_hottest(const struct pm_hot_function *from, struct pm_keyed *order,
				     size_t count)
{
	for (size_t i = 0; i < count; i++)
		order[i] = (struct pm_keyed){from[i].place, .number = i};
	PM_TRY(pm_sort_keys(order, count));
	for (size_t i = 0; i < count; i++)
		order[i].key = ~from[order[i].number].max_count;
	return pm_sort_keys(order, count);
}

static struct pm_error *cut_hottest(struct pm_show_figures *figures, uint64_t most)
{
	size_t count = figures->hottest.len, kept = PM_MIN(count, most);
	struct pm_keyed *order = reallocarray(NULL, count + 1, sizeof(*order));
	struct pm_hot_function *from = figures->hottest.at;
	struct pm_hot_function *to = reallocarray(NULL, kept + 1, sizeof(*to));
	struct pm_error *error = order && to ? sort_hottest(from, order, count) : &pm_no_memory;
	for (size_t i = 0; !error && i < kept; i++)
		to[i] = from[order[i].number];
	figures->hottest.at = to;
	figures->hottest.len = figures->hottest.cap = error ? 0 : kept;
	free(from);
	free(order);
	return error;
}

// A thread meets its functions in stored order, and of two that are as hot the earlier wins.
static struct pm_error *rank(struct pm_show_figures *figures, uint64_t topn, struct pm_str name,
			     uint64_t max_count, uint64_t place)
{
	if (figures->is_cut && max_count <= figures->least_hot)
		return NULL;
	PM_TRY(pm_arena_copy(&figures->names, name, &name));
	PM_TRY(PM_PUSH(&figures->hottest, (struct pm_hot_function){max_count, place, name}));
	if (figures->hottest.len / 2 > topn) {
		PM_TRY(cut_hottest(figures, topn));
		figures->is_cut = true;
		figures->least_hot = figures->hottest.at[topn - 1].max_count;
	}
	return NULL;
}

static struct pm_error *add_sites(struct pm_site_figures *figures, size_t values, uint64_t sites)
{
	while (figures->by_values.len <= values)
		PM_TRY(PM_PUSH(&figures->by_values, 0));
	figures->by_values.at[values] += sites;
	figures->sites += sites;
	return NULL;
}

static struct pm_error *count_sites(struct pm_show_figures *figures, const struct pm_record *record)
{
	struct pm_site site = {0};
	for (uint32_t i = 0; i < pm_first_site(record->shape.sites, PM_VALUE_KINDS); i++) {
		pm_seek_site(&site, record, i);
		PM_TRY(add_sites(&figures->kinds[pm_kind_of_site(record->shape.sites, i)],
				 site.count, 1));
	}
	return NULL;
}

static bool is_selected(const struct pm_show *show, struct pm_str name)
{
	const struct pm_show_options *common = show->job->common;
	if (common->all_functions)
		return true;
	if (!common->function || !common->function[0])
		return show->style == &pm_show_json;
	size_t len = strlen(common->function);
	if (memmem(name.at, name.len, common->function, len))
		return true;
	if (!common->demangle)
		return false;
	struct pm_buf demangled = {0};
	pm_put_demangled(&demangled, name);
	bool found = memmem(pm_buf_str(&demangled).at, demangled.len, common->function, len);
	free(demangled.at);
	return found;
}

static void put_below_cutoff(const struct pm_show *show, const struct pm_record *record,
			     uint64_t max, struct pm_buf *buf)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < record->shape.counters; i++)
		sum += record->counts[i];
	pm_put(buf, "  ");
	pm_show_put_name(show, buf, record->name);
	pm_printf(buf, ": (Max = %" PRIu64 " Sum = %" PRIu64 ")\n", max, sum);
}

static struct pm_error *visit(const struct pm_show *show, struct pm_show_figures *figures,
			      const struct pm_record *record, uint64_t place, struct pm_buf *buf)
{
	const struct pm_instr_show_options *options = show->options;
	bool selected = is_selected(show, record->name);
	if (selected && options->text) {
		pm_put_text_record(buf, record, &show->single.store);
		return NULL;
	}
	uint64_t max;
	PM_TRY(pm_summarize(&figures->summary, record, &max));
	if (options->covered) {
		if (max || record->shape.is_marker) {
			pm_show_put_name(show, buf, record->name);
			pm_put_char(buf, '\n');
		}
		return NULL;
	}
	if (!record->shape.is_marker) {
		bool below = max < options->value_cutoff;
		figures->below_cutoff += below;
		if (below && options->list_below_cutoff)
			put_below_cutoff(show, record, max, buf);
		if (below || options->list_below_cutoff)
			return NULL;
		// What is hot is known only at the end.
		uint64_t topn = options->hot_func_list ? UINT64_MAX : show->job->common->topn;
		if (show->job->common->topn || (topn && max))
			PM_TRY(rank(figures, topn, record->name, max, place));
		if (selected &&
		    (options->ic_targets || options->memop_sizes || options->show_vtables))
			PM_TRY(count_sites(figures, record));
	}
	if (selected) {
		figures->shown++;
		figures->first_shown = PM_MIN(figures->first_shown, buf->len);
		show->style->put_record(show, record, buf);
	}
	return NULL;
}

static struct pm_error *make_part(void *context, size_t part, struct pm_buf *buf)
{
	const struct pm_show *show = context;
	struct pm_show_figures *figures = &show->figures[pm_worker()];
	figures->first_shown = SIZE_MAX;
	figures->summary.wants_cutoffs = show->cutoffs.len || show->options->hot_func_list;
	struct pm_batch *batch;
	PM_TRY(pm_single_read(&show->single, part, &batch));
	for (size_t i = 0; i < batch->count; i++) {
		const struct pm_record *record = &batch->records[i];
		bool sensitive = record->hash & PM_HASH_CONTEXT_SENSITIVE;
		if (!(show->single.file->flags & PM_IR_LEVEL) || sensitive == show->options->showcs)
			PM_TRY(visit(show, figures, record, pm_position(part, i), buf));
	}
	return NULL;
}

// Only in the order of the parts is it known which record is the first.
static struct pm_error *mark_first_record(void *context, size_t part, struct pm_buf *buf)
{
	(void)part;
	struct pm_show *show = context;
	size_t at = show->figures[pm_worker()].first_shown;
	if (show->has_shown || at == SIZE_MAX)
		return NULL;
	show->has_shown = true;
	struct pm_str before = pm_str(show->style->before_records);
	size_t rest = at + strlen(show->style->separator);
	if (buf->failed || !pm_buf_room(buf, before.len))
		return &pm_no_memory;
	memmove(buf->at + at + before.len, buf->at + rest, buf->len - rest);
	memcpy(buf->at + at, before.at, before.len);
	buf->len += at + before.len - rest;
	return NULL;
}

static struct pm_error *merge_figures(struct pm_show_figures *all, struct pm_show_figures *one)
{
	PM_TRY(pm_summary_merge(&all->summary, &one->summary));
	all->shown += one->shown;
	all->below_cutoff += one->below_cutoff;
	PM_TRY(PM_RESERVE(&all->hottest, one->hottest.len));
	while (one->hottest.len)
		all->hottest.at[all->hottest.len++] = one->hottest.at[--one->hottest.len];
	for (int kind = 0; kind < PM_VALUE_KINDS; kind++) {
		for (size_t i = 0; i < one->kinds[kind].by_values.len; i++)
			PM_TRY(add_sites(&all->kinds[kind], i, one->kinds[kind].by_values.at[i]));
	}
	return NULL;
}

// Counts the hot functions, and keeps the others in `hottest` only for --topn.
static struct pm_error *find_hot(struct pm_show *show)
{
	const struct pm_instr_show_options *options = show->options;
	struct pm_cutoff cutoff = {.least_count = options->hot_count};
	uint64_t share = options->hot_share; // LLVM knows only the shares of its summary
	for (size_t i = PM_DEFAULT_CUTOFFS; i-- && pm_default_cutoffs[i] >= options->hot_share;)
		share = pm_default_cutoffs[i];
	if (!options->hot_count)
		PM_TRY(pm_summary_cutoffs(&show->figures->summary, &share, 1, &cutoff));
	show->hot_threshold = cutoff.least_count;
	size_t kept = 0;
	PM_EACH(function, &show->figures->hottest) {
		bool is_hot = function->max_count >= PM_MAX(cutoff.least_count, 1);
		show->hot_functions += is_hot;
		show->figures->hottest.at[kept] = *function;
		kept += is_hot || show->job->common->topn;
	}
	show->figures->hottest.len = kept;
	return NULL;
}

static struct pm_error *check_options(const struct pm_show *show)
{
	const struct pm_instr_show_options *options = show->options;
	if (show->job->common->format == PM_SHOW_YAML)
		return pm_fail(PM_USAGE, "YAML output is not supported for instr profiles");
	if (show->style == &pm_show_json && (options->text || options->covered ||
					     options->list_below_cutoff || options->hot_func_list))
		return pm_fail(PM_USAGE, "--text, --covered, --list-below-cutoff and "
					 "--hot-func-list have no JSON form");
	if (options->hot_share > PM_CUTOFF_SCALE)
		return pm_fail(PM_USAGE, "--profile-summary-cutoff-hot must be at most 1000000");
	if (options->text && show->job->common->demangle)
		return pm_fail(PM_USAGE,
			       "--text writes a profile, whose names --demangle would spoil");
	return NULL;
}

static struct pm_error *open_file(struct pm_show *show)
{
	const struct pm_show_job *job = show->job;
	const struct pm_instr_show_options *options = show->options;
	show->single.path = job->path;
	PM_TRY(pm_error_in(job->path,
			   pm_single_load(&show->single, job->pool, job->source, job->format)));
	if (job->format == &pm_format_raw)
		return NULL;

	// Values and traces refer to functions that may be stored after them.
	if (!options->ic_targets && !options->show_vtables && !options->text &&
	    !options->temporal_profile_traces && show->style != &pm_show_json)
		return NULL;
	PM_TRY(pm_set_reserve(&show->single.store.names, show->single.file->expected_names));
	return pm_parallel(job->pool, show->single.file->parts, intern_part, show);
}

static struct pm_error *run(struct pm_show *show, struct pm_output *output)
{
	const struct pm_show_job *job = show->job;
	const struct pm_instr_show_options *options = show->options;
	const uint64_t *shares = options->cutoff_count ? options->cutoffs : pm_default_cutoffs;
	size_t share_count = options->cutoff_count ? options->cutoff_count : PM_DEFAULT_CUTOFFS;
	if (options->profiled_binary && job->format != &pm_format_memprof_raw)
		PM_TRY(pm_tell_of_idle_program(job->ledger));
	if (pm_is_memprof_format(job->format))
		return pm_show_memory(job, 0, output);
	if (!options->memory)
		PM_TRY(check_options(show));
	PM_TRY(PM_RESIZE(&show->cutoffs, job->common->detailed_summary ? share_count : 0));
	PM_TRY(open_file(show));
	if (options->memory)
		return pm_show_memory(job, show->single.file->memprof_section, output);

	struct pm_buf buf = {0};
	show->style->put_head(show, &buf);
	PM_TRY(pm_output_drain(output, &buf));
	PM_TRY(pm_output_parts(
		output, job->pool,
		&(struct pm_parts){show->single.file->parts, make_part, mark_first_record, show}));

	struct pm_show_figures *all = show->figures;
	for (unsigned i = 1; i < pm_pool_threads(job->pool); i++)
		PM_TRY(merge_figures(all, &show->figures[i]));
	if (options->hot_func_list)
		PM_TRY(find_hot(show));
	PM_TRY(cut_hottest(all, PM_MAX(job->common->topn, show->hot_functions)));
	PM_TRY(pm_summary_cutoffs(&all->summary, shares, show->cutoffs.len, show->cutoffs.at));
	show->style->put_tail(show, &buf);
	return pm_output_drain(output, &buf);
}

struct pm_error *pm_instr_show(const struct pm_show_job *job, struct pm_output *output)
{
	unsigned threads = pm_pool_threads(job->pool);
	struct pm_show show = {.job = job,
			       .options = job->options,
			       .style = job->common->format == PM_SHOW_JSON ? &pm_show_json
									    : &pm_show_text,
			       .figures = pm_alloc_lines(threads, sizeof(*show.figures))};
	if (!show.figures)
		return &pm_no_memory;
	struct pm_error *error = run(&show, output);

	for (struct pm_show_figures *figures = show.figures; figures < show.figures + threads;
	     figures++) {
		pm_arena_free(&figures->names);
		free(figures->hottest.at);
		pm_summary_free(&figures->summary);
		for (int kind = 0; kind < PM_VALUE_KINDS; kind++)
			free(figures->kinds[kind].by_values.at);
	}
	free(show.figures);
	free(show.cutoffs.at);
	pm_single_close(&show.single);
	return error;
}
