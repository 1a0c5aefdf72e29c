// What became of each input of a merge, and everything else that the user should know. The
// messages on standard error and --report are both made from it.
#pragma once

#include "base/buf.h"
#include "base/lock.h"
#include "base/source.h"

enum pm_status {
	PM_UNREAD, // the merge stopped before it, or it was still being written
	PM_MERGED,
	PM_EMPTY,
	PM_SKIPPED, // nothing of it was merged; `error` says why
	PM_STATUS_COUNT,
};

struct pm_input {
	char *path;
	uint64_t weight;
	uint64_t size;
	struct pm_buf stream; // all of a pipe, which can be read only once; else `at` is NULL

	char *stored_at;    // if it has been moved from `path`
	uint8_t lease;	    // enum pm_lease
	bool is_checkpoint; // it stands for other inputs of the ledger, so totals and reports omit
			    // it

	enum pm_status status;	// one that is set before a merge is left as it is
	struct pm_error *error; // without the path
	const char *format;	// NULL if it was not recognized
	unsigned version;	// 0 if the format has none
	const char *remark;	// on an input that was merged, for the report
};

// A copy that shares the path, and has nothing else to free.
static inline struct pm_input pm_input_summary(const struct pm_input *input)
{
	return (struct pm_input){.path = input->path,
				 .weight = input->weight,
				 .size = input->size,
				 .status = input->status,
				 .format = input->format,
				 .version = input->version,
				 .remark = input->remark};
}

// A sort of notice. As a rule, only the first few of each are printed.
struct pm_topic {
	const char *id;	  // for the report
	const char *hint; // printed once, or NULL
	enum { PM_WARN, PM_TELL, PM_REPORT_ONLY } level;
	bool prints_all;
};

struct pm_notice {
	const struct pm_topic *topic;
	const struct pm_input *input; // or NULL
	const char *function;	      // or NULL
	uint64_t counts_left_out;
	char *message;
};

struct pm_ledger {
	PM_VEC(struct pm_input) inputs;
	PM_VEC(struct pm_notice) notices;
	pm_lock lock;	    // for `notices`
	const char *kind;   // of the inputs, once it is known
	const char *format; // of the output, likewise
	unsigned version;
};

// Adds a notice, from any thread. Its strings are copied, and `message` is made here.
PM_PRINTF(3, 4)
struct pm_error *pm_notify(struct pm_ledger *ledger, struct pm_notice notice, const char *format,
			   ...);

void pm_notice_free(struct pm_notice *notice);

// Puts the notices into an order that does not depend on timing: by topic, input and function. Of
// several that are the same and leave no counts out, it keeps one.
void pm_ledger_sort(struct pm_ledger *ledger);

struct pm_ledger_totals {
	size_t all, inputs[PM_STATUS_COUNT];
	uint64_t counts_left_out;
};

struct pm_ledger_totals pm_ledger_totals(const struct pm_ledger *ledger);

void pm_ledger_free(struct pm_ledger *ledger);
