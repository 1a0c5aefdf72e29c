// MemProf data in memory. Call stacks are nodes of one tree, so a stack is one number however deep
// it is, and all that is done to a frame is done once for all stacks that pass through it.
#pragma once

#include "memprof/accesses.h"
#include "memprof/block.h"
#include "memprof/memprof.h"
#include "profile/phrases.h"

// A stack is written out whole by `show` and in version 2. The runtime records 255 calls.
enum { PM_MAX_STACK_FRAMES = 10000 };

struct pm_stack_frame {
	uint64_t function; // the MD5 of its name
	uint32_t line;	   // counted from the function's first
	uint32_t column;
	bool is_inline;
};

enum pm_entry_type {
	PM_ENTRY_HEAD, // stands for the record itself, once the entries are arranged
	PM_ENTRY_ALLOCATION,
	PM_ENTRY_CALL,
};

// One context in which a function allocates, or one of its calls that leads to an allocation.
struct pm_entry {
	uint32_t record;
	uint32_t type; // enum pm_entry_type
	uint32_t stack;
	uint32_t detail; // the number of its block, or its list of callees
};

// Start with a zeroed one and set the first two.
struct pm_memprof {
	struct pm_schema schema; // of `blocks`
	bool joins_calls;	 // a call or a callee that comes again is listed once

	struct pm_numbering functions, positions, frames; // see pm_memprof_frame()
	struct pm_tree stacks;				  // of frames, from main() inwards
	struct pm_tree callee_lists;			  // of functions
	struct pm_numbering records;			  // of functions
	PM_VEC(struct pm_entry) entries;
	struct pm_buf blocks;
	struct pm_accesses accesses;
	uint32_t stated_fields; // that a YAML or indexed input had

	struct pm_numbering calls, callees; // for `joins_calls`
	pm_numbers call_entries;
};

struct pm_error *pm_memprof_add_frame(struct pm_memprof *profile, struct pm_stack_frame frame,
				      uint32_t *ret);

static inline uint32_t pm_function_of_frame(const struct pm_memprof *profile, uint32_t frame)
{
	return pm_high32(profile->frames.keys.at[frame]);
}

static inline struct pm_stack_frame pm_memprof_frame(const struct pm_memprof *profile,
						     uint32_t frame)
{
	uint64_t key = profile->frames.keys.at[frame];
	uint64_t position = profile->positions.keys.at[(uint32_t)key >> 1];
	return (struct pm_stack_frame){profile->functions.keys.at[pm_high32(key)],
				       pm_high32(position), (uint32_t)position, key & 1};
}

struct pm_error *pm_memprof_add_record(struct pm_memprof *profile, uint64_t function,
				       uint32_t *ret);

static inline uint64_t pm_function_of_record(const struct pm_memprof *profile, uint32_t record)
{
	return profile->functions.keys.at[profile->records.keys.at[record]];
}

static inline size_t pm_block_count(const struct pm_memprof *profile)
{
	return profile->blocks.len / profile->schema.size;
}

static inline char *pm_block_at(const struct pm_memprof *profile, size_t block)
{
	return profile->blocks.at + block * profile->schema.size;
}

struct pm_error *pm_memprof_add_allocation(struct pm_memprof *profile, uint32_t record,
					   uint32_t stack, size_t block);

// Gives the place of its entry.
struct pm_error *pm_memprof_add_call(struct pm_memprof *profile, uint32_t record, uint32_t stack,
				     uint32_t *ret);
struct pm_error *pm_memprof_add_callee(struct pm_memprof *profile, uint32_t entry,
				       uint64_t function);

// Adds all of a profile with the same schema.
struct pm_error *pm_memprof_absorb(struct pm_memprof *profile, const struct pm_memprof *from);

// Sorts the entries by record and type, and otherwise leaves their order. Each record gets its
// head, whose `detail` is its number of allocations and whose `stack` is its number of calls.
// Nothing may be added afterwards. Sets `depths` to the number of frames of each stack.
struct pm_error *pm_memprof_arrange(struct pm_memprof *profile, pm_numbers *depths);

void pm_memprof_free(struct pm_memprof *profile);

// In the order in which version 4 stores them.
struct pm_memprof_summary {
	uint64_t contexts, cold, hot;
	uint64_t max_cold_size, max_warm_size, max_hot_size;
};

// A context counts once, with the first of its blocks. LLVM tells contexts apart that differ only
// in what was inlined, except when it shows a file that has no summary.
struct pm_error *pm_memprof_summarize(const struct pm_memprof *profile,
				      const struct pm_hotness_rules *rules, bool ignores_inlining,
				      struct pm_memprof_summary *ret);

// The readers and the writer. The first is given an empty profile, and may start it again.
struct pm_error *pm_read_memprof_yaml(struct pm_memprof *profile, const struct pm_source *source);

struct pm_section_head {
	unsigned version;
	struct pm_memprof_summary summary; // from version 4
};

struct pm_error *pm_read_memprof_section(struct pm_memprof *profile, const struct pm_source *source,
					 uint64_t section, struct pm_section_head *ret);

// Of an arranged profile.
struct pm_error *pm_put_memprof_section(struct pm_buf *buf, uint64_t base,
					const struct pm_memprof *profile, const pm_numbers *depths,
					const struct pm_section_head *head);
