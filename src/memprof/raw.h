// A raw MemProf profile, whose call stacks are addresses, and the way from there to functions.
#pragma once

#include "binary/source_map.h"
#include "memprof/profile.h"

// Code of the process.
struct pm_segment {
	uint64_t start, end, load_bias;
	uint64_t id_size;
	char id[32];
};

struct pm_histogram {
	size_t start, count; // in `counts`
};

// Start with a zeroed one and set the first two.
struct pm_raw_memprof {
	struct pm_schema schema; // of `blocks`
	bool keeps_histograms;

	unsigned version;
	PM_VEC(struct pm_segment) segments;
	struct pm_numbering addresses; // in the program's file. Those of other code are left out.
	struct pm_tree stacks;	       // of those
	pm_numbers stored_stacks;      // all that the file lists
	pm_numbers contexts;	       // the stack of each block
	struct pm_buf blocks;
	bool has_histograms;
	PM_VEC(struct pm_histogram) histograms; // of each block, if they are kept
	PM_VEC(uint64_t) counts;
};

struct pm_location {
	uint32_t stack;	       // of its frames alone
	uint32_t first, count; // in `frames`; none if they are not known
};

// Knows the frames at a program's addresses. A zeroed one has no program.
struct pm_symbolizer {
	struct pm_program program;
	struct pm_source_map map;
	struct pm_numbering addresses;
	PM_VEC(struct pm_location) locations; // of those
	pm_numbers frames;		      // of all locations, each one's innermost first
	PM_VEC(struct pm_str) names;	      // by the profile's number for a function
};

// Its errors name the program.
struct pm_error *pm_symbolizer_open(struct pm_symbolizer *symbolizer, const char *path);
void pm_symbolizer_free(struct pm_symbolizer *symbolizer);

// Without a program, it fails and names the build ids that would do.
struct pm_error *pm_read_raw_memprof(struct pm_raw_memprof *raw, const struct pm_source *source,
				     const struct pm_elf *program);
void pm_raw_memprof_free(struct pm_raw_memprof *raw);

// DWARF is read once for all inputs: each is announced, then they are located, then each is added.
struct pm_error *pm_symbolizer_announce(struct pm_symbolizer *symbolizer,
					const struct pm_raw_memprof *raw);

// The frames go into `profile`. Its errors name the program.
struct pm_error *pm_symbolizer_locate(struct pm_symbolizer *symbolizer, struct pm_memprof *profile,
				      struct pm_ledger *ledger);

// Appends all blocks, and makes entries of the contexts that have a known frame. If there are none,
// it fails with PM_MALFORMED. *ret_stacks is the number of stored stacks that have one.
struct pm_error *pm_symbolizer_add(const struct pm_symbolizer *symbolizer,
				   struct pm_memprof *profile, const struct pm_raw_memprof *raw,
				   size_t *ret_stacks);

// Its build id, or "<None>".
void pm_put_segment_id(struct pm_buf *buf, const struct pm_segment *segment);
