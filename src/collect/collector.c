#include "collect/collector.h"

#include "base/clock.h"
#include "merge/inputs.h"

#include <sys/stat.h>
#include <unistd.h>

// A round reads and writes the whole state, so a batch should be several times as large, and
// rounds that only time brings about should take a small share of it.
enum { LEAST_BATCH_BYTES = 8 << 20, BATCH_PER_STATE = 4, REST_PER_ROUND = 20 };
#define LONGEST_WAIT_SECONDS 1.0

static uint64_t state_size(const struct pm_collector *collector)
{
	struct stat status = {0};
	char *path = pm_spool_path(&collector->spool, "state", 0);
	if (path)
		stat(path, &status);
	free(path);
	return (uint64_t)status.st_size;
}

static struct pm_error *add_state(const struct pm_collector *collector, struct pm_ledger *ledger)
{
	if (!collector->spool.generation)
		return NULL;
	char *path = pm_spool_path(&collector->spool, "state", 0);
	struct pm_error *error =
		path ? pm_append_input(ledger, path, 1, state_size(collector)) : &pm_no_memory;
	free(path);
	if (!error)
		ledger->inputs.at[ledger->inputs.len - 1].is_checkpoint = !collector->had_state;
	return error;
}

static struct pm_error *add_file(struct pm_ledger *ledger, const struct pm_spool_file *file,
				 enum pm_lease lease)
{
	PM_TRY(pm_append_input(ledger, file->path, 1, file->size));
	ledger->inputs.at[ledger->inputs.len - 1].lease = lease;
	return NULL;
}

// A state that is skipped would be lost with the next one.
static struct pm_error *check_state(const struct pm_collector *collector,
				    const struct pm_ledger *ledger)
{
	const struct pm_input *state = ledger->inputs.at;
	if (collector->spool.generation && state->error)
		return pm_fail(PM_SYSTEM, "%s: %s", state->path, state->error->message);
	return NULL;
}

static struct pm_error *scan(struct pm_collector *collector)
{
	const char *except[] = {collector->output_path, collector->report_path, NULL};
	return pm_spool_scan(&collector->spool, except, &collector->files);
}

static struct pm_error *mark_seen(struct pm_collector *collector, const struct pm_spool_file *file)
{
	struct pm_digest *identity = pm_arena_alloc(&collector->arena, sizeof(*identity));
	if (!identity)
		return &pm_no_memory;
	*identity = file->identity;
	collector->has_news = true;
	return pm_set_insert(&collector->seen, identity, pm_digest_matches, identity)
		       ? NULL
		       : &pm_no_memory;
}

// Whether a file is worth taking. One that will not be, unless it changes, is marked as seen.
static struct pm_error *examine(struct pm_collector *collector, const struct pm_spool_file *file,
				bool last, bool *ret_ready)
{
	*ret_ready = false;
	// The runtime makes an empty file when a program starts, and fills it at the end.
	if ((!file->size && !last) ||
	    pm_set_find(&collector->seen, file->identity.low, pm_digest_matches, &file->identity))
		return NULL;
	struct pm_source source;
	enum pm_lease lease = collector->may_delete ? PM_LEASE_REQUIRED : PM_LEASE_IF_POSSIBLE;
	struct pm_error *error =
		pm_open_input(&(struct pm_input){.path = file->path, .lease = lease}, &source);
	bool is_busy = error && error->code == PM_BUSY;
	if (!error) {
		*ret_ready = collector->may_delete && !file->is_link &&
			     (!source.size || pm_recognize(source.head, collector->options->kinds));
		pm_source_close(&source);
	}
	pm_error_free(error);
	return *ret_ready || is_busy ? NULL : mark_seen(collector, file);
}

// Moves what a round has merged from its ledger to the history.
static struct pm_error *remember(struct pm_collector *collector, struct pm_ledger *round,
				 size_t first)
{
	PM_VEC(size_t) places = {0};
	struct pm_error *error = PM_RESIZE(&places, round->inputs.len);
	if (!error)
		error = PM_RESERVE(&collector->history.inputs, round->inputs.len);
	if (!error)
		error = PM_RESERVE(&collector->notices, round->notices.len);
	for (size_t i = 0; !error && i < round->inputs.len; i++) {
		struct pm_input *input = &round->inputs.at[i];
		bool is_gone =
			i >= first && (input->status == PM_MERGED || input->status == PM_EMPTY);
		places.at[i] = is_gone ? collector->history.inputs.len : SIZE_MAX;
		if (is_gone) {
			collector->history.inputs.at[collector->history.inputs.len++] =
				pm_input_summary(input);
			input->path = NULL;
		}
	}
	while (!error && round->notices.len) {
		struct pm_notice notice = round->notices.at[--round->notices.len];
		size_t place = notice.input ? places.at[notice.input - round->inputs.at] : SIZE_MAX;
		collector->notices.at[collector->notices.len++] =
			(struct pm_past_notice){notice, place};
	}
	free(places.at);
	return error;
}

// Before the new state is committed, the batch must hold only what it counts.
static struct pm_error *put_back_unmerged(struct pm_collector *collector,
					  const struct pm_input *inputs,
					  const struct pm_spool_file *files, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		bool is_bad = inputs[i].status == PM_SKIPPED;
		if (is_bad)
			PM_TRY(mark_seen(collector, &files[i]));
		if (inputs[i].stored_at && (is_bad || inputs[i].status == PM_UNREAD))
			PM_TRY(pm_spool_put_back(&collector->spool, inputs[i].stored_at,
						 is_bad && collector->owns_folder));
	}
	return NULL;
}

static struct pm_error *delete_input(void *inputs, size_t item)
{
	const struct pm_input *input = (const struct pm_input *)inputs + item;
	if (input->stored_at && (input->status == PM_MERGED || input->status == PM_EMPTY))
		unlink(input->stored_at); // if not, settling the spool tries again, and reports it
	return NULL;
}

// Deleting a large file takes longer than merging it, and most of that is waiting behind the disk's
// other work. With few threads, deleting falls behind the writers for good.
static struct pm_error *delete_folded(const struct pm_ledger *round)
{
	enum { DELETING_THREADS = 32 };
	struct pm_pool *pool;
	PM_TRY(pm_pool_create((unsigned)PM_MIN(round->inputs.len, DELETING_THREADS), &pool));
	pm_parallel(pool, round->inputs.len, delete_input, round->inputs.at);
	pm_pool_destroy(pool);
	return NULL;
}

// Its last `count` inputs are `files`. Committing the output makes it the state.
static struct pm_error *write_state(struct pm_collector *collector, struct pm_ledger *round,
				    const struct pm_spool_file *files, size_t count,
				    struct pm_output *output)
{
	struct pm_merge_options options = PM_MERGE_DEFAULTS;
	memcpy(options.kind_options, collector->options->kind_options,
	       sizeof(options.kind_options));
	options.kinds = collector->options->kinds;
	options.threads = collector->options->threads;
	options.failure_mode = PM_FAIL_NEVER;
	options.is_checkpoint = true;
	output->is_durable = true;
	PM_TRY(pm_merge(&options, round, output));
	PM_TRY(check_state(collector, round));
	return put_back_unmerged(collector, round->inputs.at + round->inputs.len - count, files,
				 count);
}

static struct pm_error *merge_batch(struct pm_collector *collector, struct pm_ledger *round,
				    const struct pm_spool_file *files, size_t count,
				    const char *path)
{
	struct pm_output output;
	PM_TRY(pm_output_open(&output, path));
	struct pm_error *error = write_state(collector, round, files, count, &output);
	// A state with no counts would decide the kind, and empty files need none.
	if (!error && !collector->spool.generation && !pm_ledger_totals(round).inputs[PM_MERGED])
		pm_output_discard(&output);
	else
		PM_TRY(pm_output_close(&output, error));
	PM_TRY(delete_folded(round));
	return remember(collector, round, round->inputs.len - count);
}

static struct pm_error *take_batch(struct pm_collector *collector, struct pm_ledger *round,
				   const struct pm_spool_file *files, size_t count,
				   size_t *ret_taken)
{
	PM_TRY(add_state(collector, round));
	for (size_t i = 0; i < count; i++) {
		PM_TRY(add_file(round, &files[i], PM_LEASE_REQUIRED));
		struct pm_input *input = &round->inputs.at[round->inputs.len - 1];
		// One that cannot be moved stays, and goes into the output from where it is.
		input->error = pm_spool_take(&collector->spool, files[i].path, &input->stored_at);
		*ret_taken += !input->error;
	}
	return NULL;
}

// Files that do not go with the others fail a merge as a whole, so they are found by halving.
static struct pm_error *fold(struct pm_collector *collector, const struct pm_spool_file *files,
			     size_t count)
{
	struct pm_ledger round = {0};
	size_t taken = 0;
	char *path = pm_spool_path(&collector->spool, "state", 1);
	struct pm_error *error =
		path ? take_batch(collector, &round, files, count, &taken) : &pm_no_memory;
	if (!error && taken)
		error = merge_batch(collector, &round, files, count, path);
	else if (!error) // as on a full disk
		error = pm_fail(PM_SYSTEM, "%s",
				round.inputs.at[round.inputs.len - 1].error->message);
	free(path);
	pm_ledger_free(&round);
	struct pm_error *unsettled = pm_spool_settle(&collector->spool);
	if (unsettled || !error || error->code != PM_INCOMPATIBLE) {
		collector->has_news |= !error;
		pm_error_free(error ? unsettled : NULL);
		return error ? error : unsettled;
	}
	pm_error_free(error);
	if (count == 1)
		return mark_seen(collector, files);
	PM_TRY(fold(collector, files, count / 2));
	return fold(collector, files + count / 2, count - count / 2);
}

struct pm_error *pm_collect(struct pm_collector *collector, bool last)
{
	double before = pm_processor_seconds();
	if (collector->may_delete) // a round that failed may have left a batch
		PM_TRY(pm_spool_settle(&collector->spool));
	PM_TRY(scan(collector));
	pm_spool_files *files = &collector->files;
	collector->has_news |= !collector->may_delete && files->len < collector->file_count;
	collector->file_count = files->len;

	size_t count = 0;
	uint64_t bytes = 0;
	for (size_t i = 0; i < files->len; i++) {
		struct pm_spool_file file = files->at[i];
		bool is_ready;
		PM_TRY(examine(collector, &file, last, &is_ready));
		if (is_ready) {
			files->at[i] = files->at[count];
			files->at[count++] = file;
			bytes += file.size;
		}
	}
	collector->look_seconds = pm_processor_seconds() - before;
	double start = pm_seconds();
	if (!count || !collector->due)
		collector->due = count ? start + LONGEST_WAIT_SECONDS +
						 REST_PER_ROUND * collector->round_seconds
				       : 0;
	bool is_enough =
		bytes >= LEAST_BATCH_BYTES && bytes >= BATCH_PER_STATE * state_size(collector);
	if (!count || (!last && !is_enough && start < collector->due))
		return NULL;
	collector->due = 0;
	struct pm_error *error = fold(collector, files->at, count);
	collector->round_seconds = pm_seconds() - start;
	return error;
}

static struct pm_error *add_copies(struct pm_ledger *ledger, const struct pm_ledger *from)
{
	PM_EACH(input, &from->inputs) {
		PM_TRY(PM_PUSH(&ledger->inputs, pm_input_summary(input)));
		struct pm_input *copy = &ledger->inputs.at[ledger->inputs.len - 1];
		copy->path = strdup(input->path);
		if (input->stream.at)
			pm_put_str(&copy->stream, pm_buf_str(&input->stream));
		if (!copy->path || copy->stream.failed)
			return &pm_no_memory;
	}
	return NULL;
}

static struct pm_error *list_everything(struct pm_collector *collector, struct pm_ledger *ledger)
{
	PM_TRY(scan(collector));
	PM_TRY(add_state(collector, ledger));
	size_t first = ledger->inputs.len;
	PM_TRY(add_copies(ledger, &collector->history));
	PM_EACH(file, &collector->files)
		PM_TRY(add_file(ledger, file, PM_LEASE_IF_POSSIBLE));
	if (ledger->inputs.len || !collector->needs_files)
		PM_TRY(add_copies(ledger, collector->extra_inputs));
	PM_EACH(past, &collector->notices) {
		struct pm_notice notice = past->notice;
		notice.input =
			past->input == SIZE_MAX ? NULL : &ledger->inputs.at[first + past->input];
		PM_TRY(pm_notify(ledger, notice, "%s", notice.message));
	}
	return NULL;
}

struct pm_error *pm_collector_publish(struct pm_collector *collector, struct pm_ledger *ledger)
{
	collector->has_news = false;
	PM_TRY(list_everything(collector, ledger));
	if (!ledger->inputs.len)
		return NULL;
	struct pm_output output;
	PM_TRY(pm_output_open(&output, collector->output_path));
	output.is_durable = true;
	struct pm_error *error = pm_merge(collector->options, ledger, &output);
	return pm_output_close(&output, error ? error : check_state(collector, ledger));
}

// A wrong option or path should stop things before hours of tests, not after.
static struct pm_error *rehearse(const struct pm_collector *collector)
{
	struct pm_output output;
	PM_TRY(pm_output_open(&output, collector->output_path));
	bool is_file = output.target != NULL;
	struct pm_ledger nothing = {0};
	struct pm_error *error =
		is_file ? pm_merge(collector->options, &nothing, &output)
			: pm_fail(PM_USAGE, "%s: the output must be a regular file, given with -o",
				  collector->output_path);
	pm_ledger_free(&nothing);
	pm_output_discard(&output);
	return error;
}

struct pm_error *pm_collector_open(struct pm_collector *collector)
{
	PM_TRY(rehearse(collector));
	PM_TRY(pm_spool_open(&collector->spool, collector->folder, collector->may_delete));
	collector->had_state = collector->has_news = collector->spool.generation != 0;
	return NULL;
}

void pm_collector_close(struct pm_collector *collector)
{
	PM_EACH(past, &collector->notices)
		pm_notice_free(&past->notice);
	free(collector->notices.at);
	pm_ledger_free(&collector->history);
	pm_spool_files_clear(&collector->files);
	free(collector->files.at);
	pm_set_free(&collector->seen);
	pm_arena_free(&collector->arena);
	pm_spool_close(&collector->spool);
}
