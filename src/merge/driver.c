#include "merge/driver.h"

#include "base/linux.h"
#include "merge/inputs.h"
#include "merge/opened.h"

#include <sys/resource.h>

struct driver {
	const struct pm_merge_options *options;
	struct pm_merge_job job;
	struct pm_filter filter;
	const struct pm_kind *kind;
	void *state;
	pm_lock progress_lock;
	struct pm_progress progress;
};

const struct pm_kind *pm_detect_kind(const struct pm_ledger *ledger, pm_kind_set kinds)
{
	bool is_open_question = kinds & (kinds - 1);
	for (size_t i = 0; is_open_question && i < ledger->inputs.len; i++) {
		if (ledger->inputs.at[i].status != PM_UNREAD || ledger->inputs.at[i].error)
			continue;
		struct pm_source source;
		struct pm_error *error = pm_open_input(&ledger->inputs.at[i], &source);
		if (error) { // it comes again when the input is read
			pm_error_free(error);
			continue;
		}
		const struct pm_format *format = pm_recognize(source.head, kinds);
		pm_source_close(&source);
		if (format)
			return format->kind;
	}
	return pm_kind_of(__builtin_ctz(kinds));
}

static struct pm_error *fold_source(const struct driver *driver, struct pm_input *input,
				    const struct pm_source *source)
{
	input->size = source->unpacked ? input->size : source->size;
	input->status = source->size ? PM_MERGED : PM_EMPTY;
	if (!source->size && !driver->kind->reads_empty_files) {
		input->remark = "the file has no bytes; its process may have been killed";
		return NULL;
	}
	const struct pm_format *format;
	PM_TRY(pm_format_for(driver->kind, source->head, &format));
	input->format = format->name;
	return driver->kind->fold(driver->state, input, source, format);
}

static void tell_progress(struct driver *driver, uint64_t bytes)
{
	pm_acquire(&driver->progress_lock);
	driver->progress.inputs_done++;
	driver->progress.bytes_done += bytes;
	driver->options->progress(driver->options->progress_context, &driver->progress);
	pm_release(&driver->progress_lock);
}

// Neighbours in the list tend to come from one program, and threads that took them together would
// wait for each other. So the list is cut into a stretch for each thread, and these take turns.
static struct pm_input *input_in_turn(const struct pm_merge_job *job, size_t turn)
{
	size_t count = job->ledger->inputs.len, stretches = pm_pool_threads(job->pool);
	size_t stretch = turn % stretches;
	size_t start = stretch * (count / stretches) + PM_MIN(stretch, count % stretches);
	return &job->ledger->inputs.at[start + turn / stretches];
}

static struct pm_error *fold_input(void *context, size_t item)
{
	struct driver *driver = context;
	struct pm_input *input = input_in_turn(&driver->job, item);
	if (input->error) // it failed as it was listed
		input->status = PM_SKIPPED;
	if (input->status != PM_UNREAD) {
		if (driver->options->progress)
			tell_progress(driver, 0);
		return NULL;
	}
	uint64_t listed_size = input->size;
	struct pm_source source;
	struct pm_error *error = pm_open_input(input, &source);
	if (!error) {
		error = fold_source(driver, input, &source);
		pm_source_close(&source);
	}
	if (driver->options->progress)
		tell_progress(driver, listed_size);
	if (error && (error->code == PM_NO_MEMORY || error->code == PM_NOT_FOUND)) {
		input->status = PM_UNREAD;
		return pm_error_in(input->path, error); // in every failure mode
	}
	if (error) {
		input->status = error->code == PM_BUSY ? PM_UNREAD : PM_SKIPPED;
		input->error = error;
	}
	return NULL;
}

struct pm_error *pm_apply_failure_mode(const struct pm_merge_options *options,
				       const struct pm_ledger *ledger)
{
	struct pm_ledger_totals totals = pm_ledger_totals(ledger);
	size_t inputs = totals.all, skipped = totals.inputs[PM_SKIPPED];
	if ((options->failure_mode == PM_FAIL_IF_ANY && skipped) ||
	    (options->failure_mode == PM_FAIL_IF_ALL && skipped && skipped == inputs))
		return pm_fail(PM_MALFORMED, "no profile can be merged");
	if (skipped > options->max_skipped ||
	    (double)skipped * 100 > options->max_skipped_percent * (double)inputs)
		return pm_fail(
			PM_MALFORMED,
			"skipped %zu of %zu input%s, which is more than --max-skipped allows",
			skipped, inputs, PM_PLURAL(inputs));
	return NULL;
}

static unsigned threads_for(const struct pm_kind *kind, const struct pm_ledger *ledger)
{
	return kind->reads_other_files ? PM_MIN(pm_usable_cpus(), PM_MAX_THREADS)
				       : pm_default_threads(ledger);
}

// Each thread has an input open, and none may be skipped for want of a descriptor.
unsigned pm_choose_threads(const struct pm_merge_options *options, const struct pm_kind *kind,
			   const struct pm_ledger *ledger)
{
	uint64_t threads = options->threads ? options->threads : threads_for(kind, ledger);
	struct rlimit files;
	if (threads > 1 && getrlimit(RLIMIT_NOFILE, &files) == 0)
		threads = PM_MIN(threads, files.rlim_cur / 4);
	return (unsigned)PM_MIN(threads, PM_MAX_THREADS);
}

static struct pm_error *run(struct driver *driver, struct pm_output *output)
{
	const struct pm_merge_options *options = driver->options;
	struct pm_merge_job *job = &driver->job;
	struct pm_ledger *ledger = job->ledger;
	PM_TRY(pm_filter_init(&driver->filter, options->function, options->no_function));
	driver->kind = pm_detect_kind(ledger, options->kinds);
	ledger->kind = driver->kind->name;
	job->options = options->kind_options[driver->kind->id];
	job->remapping = options->remapping;
	job->is_checkpoint = options->is_checkpoint;
	job->fails_with_any_input = options->failure_mode == PM_FAIL_IF_ANY;

	PM_TRY(pm_pool_create(pm_choose_threads(options, driver->kind, ledger), &job->pool));
	PM_TRY(driver->kind->create(job, &driver->state));
	driver->progress.inputs = ledger->inputs.len;
	PM_EACH(input, &ledger->inputs)
		driver->progress.bytes += input->size;
	PM_TRY(pm_parallel(job->pool, ledger->inputs.len, fold_input, driver));
	if (driver->kind->check)
		PM_TRY(driver->kind->check(driver->state));
	PM_TRY(pm_apply_failure_mode(options, ledger));
	return driver->kind->write(driver->state, output);
}

struct pm_error *pm_merge(const struct pm_merge_options *options, struct pm_ledger *ledger,
			  struct pm_output *output)
{
	struct driver driver = {.options = options};
	driver.job = (struct pm_merge_job){
		.ledger = ledger, .filter = &driver.filter, .encoding = options->encoding};
	struct pm_error *error = run(&driver, output);
	if (driver.state)
		driver.kind->destroy(driver.state);
	pm_pool_destroy(driver.job.pool);
	pm_filter_free(&driver.filter);
	pm_ledger_sort(ledger);
	return error;
}

struct pm_error *pm_show(struct pm_ledger *ledger, const struct pm_kind *kind,
			 const struct pm_show_options *options,
			 const void *const kind_options[PM_KIND_COUNT], struct pm_output *output)
{
	struct pm_input *input = ledger->inputs.at;
	struct pm_opened file;
	PM_TRY(pm_open_profile(input, kind, &file));
	struct pm_show_job job = {.ledger = ledger,
				  .path = file.path,
				  .source = &file.source,
				  .format = file.format,
				  .common = options,
				  .options = kind_options[kind->id]};
	struct pm_error *error =
		pm_pool_create(threads_for(kind, ledger), &job.pool) ?: kind->show(&job, output);
	if (!error)
		input->status = PM_MERGED;
	pm_pool_destroy(job.pool);
	pm_source_close(&file.source);
	return error;
}
