// One input on its way into a profile. A reader builds each function in its thread's builder and
// hands it on with pm_sample_emit().
#pragma once

#include "sample/passes.h"

// llvm-profdata's phrases, which scripts look for.
#define PM_SAMPLE_UNRECOGNIZED "Unrecognized sample profile encoding format"
#define PM_SAMPLE_MALFORMED "Malformed sample profile data"
#define PM_SAMPLE_TRUNCATED "Truncated profile data"
#define PM_SAMPLE_BAD_VERSION "Unsupported sample profile format version"
#define PM_SAMPLE_BAD_NAME "Truncated function name table"
#define PM_SAMPLE_BAD_LINE "Illegal line offset in sample profile data"

// An input of this many bytes keeps all threads busy.
enum { PM_SAMPLE_LARGE_INPUT = 4 << 20 };

struct pm_sample_input {
	struct pm_sample_profile *profile;
	const struct pm_sample_read_options *options;
	const struct pm_source *source;
	uint32_t number;
	uint64_t weight;
	// Where functions wait until the whole input is known to be good: a buffer for each thread.
	// If it is NULL they are added at once, and after an error the profile is of no use.
	struct pm_sample_stage {
		_Alignas(PM_CACHE_LINE) struct pm_buf bytes;
	} * stage;
	const char *only; // if not NULL, a reader may skip the functions that are not so named

	// What the reader found.
	atomic_uint traits;
	unsigned version;
	size_t unknown_sections;
	struct pm_buf symbols; // each ends in a NUL
	bool has_summary;
	struct pm_sample_summary summary;
};

// Reads all of the input and adds it, with its symbol lists if `wants_symbols`.
struct pm_error *pm_sample_read(struct pm_sample_input *input, const struct pm_format *format,
				bool wants_symbols);
void pm_sample_input_free(struct pm_sample_input *input);

// For the readers.

struct pm_error *pm_read_sample_text(struct pm_sample_input *input);
struct pm_error *pm_read_sample_binary(struct pm_sample_input *input);
struct pm_error *pm_read_sample_compact(struct pm_sample_input *input);
struct pm_error *pm_read_sample_extbinary(struct pm_sample_input *input);
struct pm_error *pm_read_sample_gcc(struct pm_sample_input *input);

void pm_sample_note_traits(struct pm_sample_input *input, unsigned traits);

// The bits of a place that are kept, going by the traits so far.
uint64_t pm_sample_place_mask(const struct pm_sample_input *input);

// `bodies` is what the thread's builder made. An empty context stands for their name.
struct pm_error *pm_sample_emit(struct pm_sample_input *input, struct pm_context context,
				struct pm_bodies bodies);

struct pm_error *pm_fail_context_depth(void);

// Puts "PLACE NUMBER: " before an error, as in "line 12: ".
struct pm_error *pm_sample_error_at(const char *place, uint64_t number, struct pm_error *error);
