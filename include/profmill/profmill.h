// libprofmill merges, converts and reads the profiles of the LLVM world: instrumentation, sample,
// BOLT, perf and LNT profiles, and compiler statistics. The kind and format of an input are told
// from its content.
//
// Errors   A function that can fail returns NULL for success, or an error for pm_error_free().
//          Nothing here prints, exits or changes how signals are handled.
// Threads  Any threads may call these functions at once, also on one open profile. A call may start
//          threads of its own, which have ended when it returns.
// Growth   Later releases add fields at the end of pm_settings and of the structs that the library
//          hands out, and values at the end of the enums.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "types.h"

#pragma GCC visibility push(default)

// Such as "0.1.0".
const char *pm_version(void);

// An input: a file or a directory, or else bytes in memory, which are needed only during the call.
// It may be compressed with gzip or zstd.
struct pm_file {
	const char *path;  // if there are bytes, only their name in messages, and may be NULL
	const void *bytes; // NULL: read the path
	size_t size;
	uint64_t weight; // multiplies the counts; 0 stands for 1
};

// Something that a user should hear of: an input was empty or skipped, or counts were left out.
struct pm_message {
	const char *topic;    // "skipped", "empty", or a topic of --report, such as "conflict"
	const char *path;     // or NULL
	const char *function; // or NULL
	const char *text;
	uint64_t counts_left_out;
};

// A zero is the default of every field, and NULL stands for all defaults:
//
//     struct pm_settings settings = {sizeof(settings), .sparse = true};
struct pm_settings {
	size_t size; // of this struct

	// Gets the messages, in a fixed order, on the calling thread, before the call returns.
	void (*tell)(void *context, const struct pm_message *message);
	void *context;

	// Only functions whose names match the first POSIX extended expression, and not the second.
	const char *function, *no_function;

	// Opening: what to count, where a profile has several things, such as perf's events.
	const char *metric;

	unsigned threads;	   // 0: as many as the work and the processors are worth
	enum pm_encoding encoding; // of the output
	unsigned for_clang; // instrumentation: write what this major version reads, not the inputs'
	bool sparse;	    // instrumentation: leave out the functions that never ran
	bool skip_bad_inputs; // else one bad input fails the call; with this, all must be bad
};

// Adds the inputs up. The file at `path` is replaced in one step, and only on success. Devices,
// pipes and "-" (standard output) are written in place.
struct pm_error *pm_merge_to_file(const struct pm_file *inputs, size_t count,
				  const struct pm_settings *settings, const char *path);

// The same into memory, which free() releases.
struct pm_error *pm_merge_to_memory(const struct pm_file *inputs, size_t count,
				    const struct pm_settings *settings, void **ret_bytes,
				    size_t *ret_size);

// A profile of any kind, as a list of functions with counts. (For statistics, read "counters".)
struct pm_profile;

// Reads one input, or the sum of several.
struct pm_error *pm_profile_open(const struct pm_file *inputs, size_t count,
				 const struct pm_settings *settings, struct pm_profile **ret);

// Takes NULL too. What the next two functions return lasts until then.
void pm_profile_close(struct pm_profile *profile);

struct pm_profile_info {
	const char *kind;   // "instrumentation", "sample", "bolt", "perf" or "statistics"
	const char *metric; // what is counted
	size_t functions;
	uint64_t total;	 // of their counts; it stops at UINT64_MAX
	unsigned places; // all counts are in units of 10 to the power of minus this
};

const struct pm_profile_info *pm_profile_get_info(const struct pm_profile *profile);

struct pm_profile_function {
	const char *name; // as the profile has it
	uint64_t count;
	uint64_t entries;  // how often it was entered; 0 if the profile does not say
	uint64_t checksum; // equal in two profiles if its code is; 0 if the profile does not say
};

// In bytewise order of their names, then by checksum. NULL after the last.
const struct pm_profile_function *pm_profile_get_function(const struct pm_profile *profile,
							  size_t index);

// Something within a function. It lasts until the visitor returns.
struct pm_profile_item {
	// A function's count is the sum of its "counter", "line", "edge" and "instruction" items.
	// "inlined", "context" and "site" sum up the items below them. "caller" and "value" (a call
	// target, a size, a memory access) only describe.
	const char *type;
	const char *label; // a counter's number, a line, an address or the like
	const char *name;  // a symbol or an instruction's text; may be empty
	uint64_t count;
	unsigned depth; // an item lies below the last one before it that is less deep
};

// Calls `visit` with each item of the function at `index`, until it returns false. A function
// whose counts are all zero may have none.
struct pm_error *pm_profile_visit(const struct pm_profile *profile, size_t index,
				  bool (*visit)(void *context, const struct pm_profile_item *item),
				  void *context);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
