// A sample profile in memory. Threads add functions to a table; pm_sample_settle() then turns the
// table into a sorted list and empties it, so that a transformation can fill it again.
#pragma once

#include "base/prefetch.h"
#include "sample/builder.h"
#include "sample/sample.h"

// One step of a calling context: a function, and where it calls the next. The last has place 0.
struct pm_frame {
	struct pm_name *name;
	uint64_t place;
};

// A function without a context has just itself.
struct pm_context {
	const struct pm_frame *frames;
	size_t depth;
};

struct pm_sample_function {
	uint64_t hash;
	struct pm_body *body; // until it is settled, there is one for each checksum
	uint64_t offset;      // in the section that is being written
	uint32_t size;	      // of the bodies
	union {
		uint32_t backlog; // in the table: how much of that is yet to be added to the rest
		uint32_t index;	  // in a list, for the pass at hand
	};
	uint16_t depth;
	uint8_t size_class;
	bool overflowed;
	pm_lock lock;
	struct pm_frame frames[];
};

typedef PM_VEC(struct pm_sample_function *) pm_functions;
typedef PM_VEC(struct pm_keyed) pm_keyed_list;

enum pm_sample_trait {
	PM_HAS_CONTEXTS = 1 << 0,
	PM_HAS_PLAIN_FUNCTIONS = 1 << 1,
	PM_HAS_PROBES = 1 << 2,
	PM_IS_PREINLINED = 1 << 3,
	PM_IS_FLOW_SENSITIVE = 1 << 4,
	PM_IS_PARTIAL = 1 << 5,
	PM_HAS_UNIQUE_SUFFIXES = 1 << 6,
};

// What sorts of name have been seen, if only in an input that was skipped.
enum { PM_SAW_MD5 = 1, PM_SAW_SYMBOL = 2, PM_SAW_UNPRINTABLE = 4 };

enum { PM_SIZE_CLASSES = 4 * 33 };

struct pm_sample_worker {
	_Alignas(PM_CACHE_LINE) struct pm_arena names, functions, bodies;
	void *free_bodies[PM_SIZE_CLASSES];
	pm_functions added;
	pm_keyed_list symbols, found_names;

	struct pm_builder builder, backlog_builder;
	struct pm_buf batch, sum, text;
	struct pm_window window, table_window; // for parts of an input, and for its name table
};

struct pm_sample_profile {
	struct pm_pool *pool;
	struct pm_ledger *ledger; // for notices
	struct pm_sample_worker *workers;
	struct pm_set names, table, symbol_set;
	atomic_uint names_seen;

	unsigned traits;
	pm_functions functions; // hottest first
	pm_keyed_list symbols;	// names, sorted
};

// The profile must be destroyed even after an error.
struct pm_error *pm_sample_create(struct pm_pool *pool, struct pm_ledger *ledger,
				  struct pm_sample_profile **ret);
void pm_sample_destroy(struct pm_sample_profile *profile);

static inline struct pm_sample_worker *pm_sample_worker(const struct pm_sample_profile *profile)
{
	return &profile->workers[pm_worker()];
}

// Interns a name, from any thread.
struct pm_error *pm_sample_name(struct pm_sample_profile *profile, struct pm_str text,
				struct pm_name **ret);

// Many at once is several times as fast, since their cache misses overlap.
struct pm_error *pm_sample_names(struct pm_sample_profile *profile, const struct pm_str *texts,
				 size_t count, struct pm_name **ret);

struct pm_error *pm_sample_md5_name(struct pm_sample_profile *profile, uint64_t md5,
				    struct pm_name **ret);

// Whether the text format would read the name back as it is.
bool pm_sample_is_printable(struct pm_str name, bool starts_line);

static inline struct pm_context pm_context_of(const struct pm_sample_function *function)
{
	return (struct pm_context){function->frames, function->depth};
}

// The processor itself fetches ahead once a long body is being read.
static inline void pm_prefetch_body(const struct pm_sample_function *function)
{
	for (size_t offset = 0; offset < PM_MIN(function->size, 1024); offset += PM_CACHE_LINE)
		pm_prefetch((const char *)function->body + offset);
}

// Element `i` of a list that is read in order up to `end`. Those that follow are fetched meanwhile.
static inline struct pm_sample_function *pm_function_in_turn(const pm_functions *list, size_t i,
							     size_t end)
{
	if (i + 6 < end)
		pm_prefetch(list->at[i + 6]);
	if (i + 2 < end)
		pm_prefetch_body(list->at[i + 2]);
	return list->at[i];
}

// For a pass that is about to visit them all.
void pm_prefetch_names(const struct pm_sample_function *function);

// Adds a copy of `bodies` to the table, from any thread. An empty context stands for their name.
struct pm_error *pm_sample_add(struct pm_sample_profile *profile, struct pm_context context,
			       struct pm_bodies bodies, bool overflowed);

// The same in two steps. The second leaves the batch empty.
struct pm_error *pm_sample_batch(struct pm_buf *batch, struct pm_context context,
				 struct pm_bodies bodies, bool overflowed);
struct pm_error *pm_sample_add_batch(struct pm_sample_profile *profile, struct pm_buf *batch);

// Finishes the thread's builder, and adds what it holds.
struct pm_error *pm_sample_add_built(struct pm_sample_profile *profile, struct pm_context context);

// Gives a function other bodies. They must not lie within its present ones.
struct pm_error *pm_sample_replace(struct pm_sample_profile *profile,
				   struct pm_sample_function *function, struct pm_bodies bodies);

// Replaces what `list` holds by the table's functions, in no order, and empties the table.
struct pm_error *pm_sample_collect(struct pm_sample_profile *profile, pm_functions *list);

// Adds to the symbol list, from any thread. pm_sample_sort_symbols() then fills `symbols`.
struct pm_error *pm_sample_add_symbol(struct pm_sample_profile *profile, struct pm_str text);
struct pm_error *pm_sample_sort_symbols(struct pm_sample_profile *profile);

// Appends the elements to `to` and leaves `from` empty.
struct pm_error *pm_move_keyed(pm_keyed_list *to, pm_keyed_list *from);

// Sorts a list of names bytewise.
struct pm_error *pm_sort_names(pm_keyed_list *names);
