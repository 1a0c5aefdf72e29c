// What a kind of profile gives the commands. The merge driver owns all that is the same for every
// kind: inputs, weights, threads, failure modes, the ledger and the output file.
#pragma once

#include "base/output.h"
#include "base/source.h"
#include "profile/filter.h"
#include "profile/ledger.h"
#include "profile/summary.h"

enum pm_kind_id {
	PM_KIND_INSTR,
	PM_KIND_SAMPLE,
	PM_KIND_BOLT,
	PM_KIND_PERF,
	PM_KIND_STATS,
	PM_KIND_COUNT,
};

struct pm_merge_job {
	struct pm_pool *pool;
	struct pm_ledger *ledger; // its list of inputs is complete, and does not move
	const struct pm_filter *filter;
	const struct pm_remapping *remapping; // may be NULL
	enum pm_encoding encoding;
	const void *options; // the kind's own
	// One bad input means that nothing is written, so a fold that fails may leave the sums
	// spoilt.
	bool fails_with_any_input;
	// Only a later merge will read the output. It must lose nothing, whatever the options say.
	bool is_checkpoint;
};

enum pm_show_format { PM_SHOW_TEXT, PM_SHOW_JSON, PM_SHOW_YAML };

struct pm_show_options {
	int format; // enum pm_show_format
	const char *function;
	bool all_functions;
	bool demangle;
	bool detailed_summary;
	uint64_t topn;
};

struct pm_show_job {
	struct pm_pool *pool;
	struct pm_ledger *ledger; // for notices; the file is its only input
	const char *path;
	const struct pm_source *source;
	const struct pm_format *format;
	const struct pm_show_options *common;
	const void *options; // the kind's own
};

struct pm_format {
	const char *name;
	const struct pm_kind *kind;
	// Sees only the first bytes, and allocates nothing. It says yes only to what is
	// recognizably this format, since the first input that is recognized decides the kind of a
	// merge.
	bool (*probe)(struct pm_str head);
};

struct pm_kind {
	enum pm_kind_id id;
	const char *name;
	const char *unrecognized; // the peer's phrase for a file of no format of this kind
	// Gets any text that no format recognizes, so that the error can name a line. May be NULL.
	const struct pm_format *text_format;
	bool reads_empty_files; // else a file of no bytes counts as empty, and is not folded
	bool reads_other_files; // so the inputs' size says nothing of the work

	// The job outlives the state. A state that is set is destroyed, also after an error.
	struct pm_error *(*create)(const struct pm_merge_job *job, void **ret_state);

	// Adds all of an input, or returns an error and adds none of it. It is called for several
	// inputs at once, in any order, and may run parallel loops of its own. It may set the
	// input's version and remark, and its status to PM_EMPTY. Its errors leave out the path.
	struct pm_error *(*fold)(void *state, struct pm_input *input,
				 const struct pm_source *source, const struct pm_format *format);

	// If not NULL, called after all folds and before the failure mode is applied: an error if
	// the inputs do not go together.
	struct pm_error *(*check)(void *state);

	// Called once, after all folds. An error here fails the merge in every failure mode.
	struct pm_error *(*write)(void *state, struct pm_output *output);

	void (*destroy)(void *state);

	// Its errors name the file.
	struct pm_error *(*show)(const struct pm_show_job *job, struct pm_output *output);
};

// An input's place in the expanded list. Where the first input wins, the lowest number does.
static inline size_t pm_input_number(const struct pm_merge_job *job, const struct pm_input *input)
{
	return (size_t)(input - job->ledger->inputs.at);
}
