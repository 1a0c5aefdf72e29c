#include "base/clock.h"
#include "cli/cli.h"

#include <stdio.h>
#include <unistd.h>

#define QUIET_SECONDS 0.5
#define SECONDS_PER_UPDATE 0.1
#define CLEAR_LINE "\r\033[K"

static void update(void *context, const struct pm_progress *progress)
{
	struct pm_progress_line *line = context;
	if (progress->inputs_done == progress->inputs) { // the output may go to the terminal too
		pm_progress_end(line);
		return;
	}
	double time = pm_seconds();
	if (time < line->next_time)
		return;
	line->next_time = time + SECONDS_PER_UPDATE;
	line->is_shown = true;
	fprintf(stderr, CLEAR_LINE "merging: %zu of %zu inputs, %.0f of %.0f MB",
		progress->inputs_done, progress->inputs, (double)progress->bytes_done / 1e6,
		(double)progress->bytes / 1e6);
}

void pm_progress_start(struct pm_progress_line *line, struct pm_merge_options *options)
{
	*line = (struct pm_progress_line){.next_time = pm_seconds() + QUIET_SECONDS};
	if (isatty(STDERR_FILENO)) {
		options->progress = update;
		options->progress_context = line;
	}
}

void pm_progress_end(struct pm_progress_line *line)
{
	if (line->is_shown)
		fputs(CLEAR_LINE, stderr);
	line->is_shown = false;
}
