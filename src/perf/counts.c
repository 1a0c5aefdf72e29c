// Reads a recording from start to end, and only then adds it to the counts.
#include "perf/recording.h"

#include <inttypes.h>

struct reading {
	struct pm_recording recording;
	PM_VEC(struct pm_source *) files; // of a directory
};

static struct pm_error *scan_file(struct reading *reading, const char *path)
{
	PM_TRY(PM_RESERVE(&reading->files, 1));
	struct pm_source *source = malloc(sizeof(*source));
	if (!source)
		return &pm_no_memory;
	reading->files.at[reading->files.len++] = source;
	PM_TRY(pm_source_open(source, path));
	return pm_scan_records(&reading->recording,
			       &(struct pm_perf_part){source, 0, source->size});
}

static struct pm_error *fail_missing_part(const char *header_path, size_t number)
{
	return pm_fail(PM_TRUNCATED,
		       PM_PERF_TRUNCATED ": it was made with --threads, and %s.%zu, which holds "
					 "samples, is missing",
		       header_path, number);
}

static struct pm_error *scan_files(struct reading *reading, const char *header_path,
				   const pm_paths *paths)
{
	if (!paths->len)
		return fail_missing_part(header_path, 0);
	for (size_t i = 0; i < paths->len; i++) {
		if (strtoull(strrchr(paths->at[i], '.') + 1, NULL, 10) != i)
			PM_TRY(pm_bear_shortfall(&reading->recording,
						 fail_missing_part(header_path, i)));
		PM_TRY(pm_error_in(paths->at[i], scan_file(reading, paths->at[i])));
	}
	return NULL;
}

// Each of perf's threads wrote bare records to a file of its own.
static struct pm_error *scan_directory(struct reading *reading, const char *header_path)
{
	pm_paths paths = {0};
	char *stem = pm_new_text("%s.", header_path);
	struct pm_error *error = stem ? pm_find_numbered(stem, &paths) : &pm_no_memory;
	error = error ?: scan_files(reading, header_path, &paths);
	pm_paths_free(&paths);
	free(stem);
	return error;
}

static struct pm_error *count_part(void *context, size_t part)
{
	const struct pm_recording *recording = context;
	return pm_count_part(recording, &recording->parts.at[part]);
}

static struct pm_error *read_all(struct reading *reading, const char *path,
				 const struct pm_source *source)
{
	struct pm_recording *recording = &reading->recording;
	PM_TRY(pm_read_perf_header(recording, source));
	PM_TRY(pm_scan_records(recording, &recording->data));
	if (recording->is_directory)
		PM_TRY(scan_directory(reading, path));
	if (recording->head.source && !recording->has_news)
		return pm_check_contents(recording) ?: pm_count_part(recording, &recording->head);
	for (unsigned i = 0; i < pm_pool_threads(recording->pool); i++)
		pm_clear_lane(&recording->lanes[i]);
	PM_TRY(pm_prepare_lookups(recording));
	PM_TRY(pm_check_contents(recording));
	return pm_parallel(recording->pool, recording->parts.len, count_part, recording);
}

static struct pm_error *report_losses(const struct pm_recording *recording, uint64_t strays,
				      struct pm_ledger *ledger, const struct pm_input *input)
{
	static const struct pm_topic cut_short = {"recording-cut-short", NULL, PM_WARN},
				     lost = {"lost-samples", NULL, PM_WARN};
	if (recording->shortfall)
		PM_TRY(pm_notify(ledger, (struct pm_notice){&cut_short, input},
				 "%s; the samples that it holds are counted",
				 recording->shortfall->message));
	// Newer versions of perf state the same loss both ways.
	uint64_t count = PM_MAX(recording->lost_records, recording->lost_samples);
	if (count)
		PM_TRY(pm_notify(ledger, (struct pm_notice){&lost, input},
				 "perf lost %" PRIu64 " sample%s while it recorded", count,
				 PM_PLURAL(count)));
	if (strays)
		PM_TRY(pm_notify(ledger, (struct pm_notice){&lost, input, NULL, strays},
				 "left out %" PRIu64
				 " sample%s of events that it does not describe",
				 strays, PM_PLURAL(strays)));
	return NULL;
}

static struct pm_error *commit(const struct pm_recording *recording, struct pm_ledger *ledger,
			       struct pm_input *input)
{
	struct pm_perf_counts *counts = recording->counts;
	struct pm_error *error = NULL;
	uint64_t strays = 0, entries = 0;
	pm_acquire(&counts->lock);
	for (unsigned i = 0; i < pm_pool_threads(recording->pool) && !error; i++) {
		struct pm_perf_lane *lane = &recording->lanes[i];
		strays += lane->strays;
		entries += lane->samples.used + lane->branches.used;
		error = pm_bins_absorb(&counts->samples, &lane->samples, input->weight)
				?: pm_bins_absorb(&counts->branches, &lane->branches,
						  input->weight);
		error = error ?: pm_bins_absorb(&counts->branch_events, &lane->branch_events, 1);
	}
	pm_release(&counts->lock);
	if (!entries) {
		input->status = PM_EMPTY;
		input->remark = "the recording has no samples";
	}
	return error ?: report_losses(recording, strays, ledger, input);
}

static void release(struct reading *reading)
{
	struct pm_recording *recording = &reading->recording;
	PM_EACH(file, &reading->files) {
		pm_source_close(*file);
		free(*file);
	}
	free(reading->files.at);
	for (unsigned i = 0; recording->lanes && i < pm_pool_threads(recording->pool); i++) {
		free(recording->lanes[i].window.space.at);
		pm_clear_lane(&recording->lanes[i]);
	}
	free(recording->lanes);
	free(recording->changes.at);
	free(recording->parts.at);
	pm_error_free(recording->shortfall);
	pm_events_free(&recording->events);
	pm_spaces_free(&recording->spaces);
	pm_set_free(&recording->paths);
	pm_arena_free(&recording->arena);
}

struct pm_error *pm_perf_add(struct pm_perf_counts *counts, struct pm_pool *pool,
			     struct pm_ledger *ledger, struct pm_input *input,
			     const struct pm_source *source)
{
	struct reading reading = {
		{counts, pool, pm_alloc_lines(pm_pool_threads(pool), sizeof(struct pm_perf_lane))}};
	struct pm_error *error =
		reading.recording.lanes ? read_all(&reading, input->path, source) : &pm_no_memory;
	if (!error)
		error = commit(&reading.recording, ledger, input);
	release(&reading);
	return error;
}

void pm_perf_counts_free(struct pm_perf_counts *counts)
{
	free(counts->samples.at);
	free(counts->branches.at);
	free(counts->branch_events.at);
	pm_set_free(&counts->objects);
	pm_set_free(&counts->events);
	pm_arena_free(&counts->arena);
}
