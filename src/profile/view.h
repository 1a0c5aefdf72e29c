// The neutral view: a profile of any kind as functions with one count each and, on request, the
// details of that count. Comparing, reporting and exporting know nothing else of a profile.
#pragma once

#include "base/arena.h"
#include "base/sort.h"
#include "profile/kind.h"

// Several functions may share a name if their checksums differ.
struct pm_view_function {
	struct pm_str name;
	uint64_t count, entries;
	uint64_t checksum;  // of its code; 0 if that is not known
	const void *source; // from which the kind lists its details; NULL if it has none
};

// The report's page knows these by number.
enum pm_detail_type {
	// Together, these make up a function's count.
	PM_DETAIL_COUNTER, // its key is its number
	PM_DETAIL_LINE,
	PM_DETAIL_EDGE,
	PM_DETAIL_INSTRUCTION, // the label is its address, and the name its text
	// These sum up the details below them.
	PM_DETAIL_INLINED,
	PM_DETAIL_CONTEXT, // below it come its callers, outermost first, and then the rest
	PM_DETAIL_SITE,
	// These only add to what is known.
	PM_DETAIL_CALLER,
	PM_DETAIL_VALUE, // a call target, a size, a memory access
};

extern const char *const pm_detail_type_names[];

// Details form a tree, which is listed parents first. Siblings ascend by pm_detail_order(), so that
// two lists can be joined in one pass.
struct pm_detail {
	uint64_t key[2];
	struct pm_str name; // a symbol, or empty
	struct pm_str label;
	uint64_t count, mispredictions;
	uint32_t depth;
	enum pm_detail_type type;
};

static inline int pm_detail_order(const struct pm_detail *a, const struct pm_detail *b)
{
	for (size_t i = 0; i < PM_COUNT(a->key); i++) {
		if (a->key[i] != b->key[i])
			return a->key[i] < b->key[i] ? -1 : 1;
	}
	if (a->type == PM_DETAIL_INSTRUCTION) // its text has addresses, which move
		return 0;
	return a->name.len && b->name.len ? pm_str_compare(a->name, b->name)
					  : PM_COMPARE(a->name.len, b->name.len);
}

static inline bool pm_detail_is_part(const struct pm_detail *detail)
{
	return detail->type <= PM_DETAIL_INSTRUCTION;
}

// One thread's list, which is filled again and again. A zeroed one is ready.
struct pm_details {
	PM_VEC(struct pm_detail) list;
	bool parts_only; // labels, and details that do not lead to a part, may be left out
	struct pm_arena text;
	struct pm_buf label; // the next detail's
};

// Takes the label from `details->label`, and empties that.
struct pm_error *pm_add_detail(struct pm_details *details, struct pm_detail detail);

// Puts those from `first` on in order. None of them may have children.
void pm_sort_details(struct pm_details *details, size_t first);

void pm_details_clear(struct pm_details *details);
void pm_details_free(struct pm_details *details);

struct pm_view_request {
	const char *metric; // NULL for the usual one
	enum {
		PM_VIEW_COUNTS, // no details are asked for
		PM_VIEW_PARTS,	// they are, but with `parts_only`
		PM_VIEW_ALL,
	} depth;
	const char *asked_for; // if not NULL, all is wanted only of functions with this in the name
};

struct pm_view {
	// Set before the view is filled.
	struct pm_view_request request;
	struct pm_pool *pool;
	struct pm_ledger *ledger; // for notices
	const char *path;
	const struct pm_kind *kind;

	// Set by the kind.
	const char *metric;
	PM_VEC(const char *) metrics; // all that the profile has
	unsigned places;	      // of a count that lie after the decimal point
	const char *noun;	      // for a function
	const char *part;	      // what overlap is measured by; NULL for whole functions
	uint64_t dialect;	      // views of one kind count the same things if it is equal
	bool has_entries, has_checksums;
	bool has_md5_names; // some names are MD5s, in decimal
	bool has_code;	    // its details are instructions
	bool has_stacks;    // its details name callers or inlined callees, at any depth of request

	// The symbol within a name. NULL if names are no symbols.
	struct pm_str (*symbol_of)(struct pm_str name);
	// What stays of a name from one build to the next. NULL if all of it does.
	struct pm_str (*stem_of)(struct pm_str name);
	// Appends to the list. Threads may do so at the same time.
	struct pm_error *(*list_details)(const struct pm_view *view, const void *source,
					 struct pm_details *ret);
	void *state;
	void (*destroy)(void *state);

	// Set by pm_view_finish().
	PM_VEC(struct pm_keyed) functions; // in no order, each under pm_hash() of its name
	unsigned __int128 total;
	size_t counted; // how many functions have a count

	struct pm_view_lane {
		_Alignas(PM_CACHE_LINE) struct pm_arena arena;
		PM_VEC(struct pm_keyed) functions;
		unsigned __int128 total;
		size_t counted;
	} * lanes;
};

// Makes a view with a pool ready to be filled. It must be freed even after an error.
struct pm_error *pm_view_init(struct pm_view *view);
struct pm_error *pm_view_finish(struct pm_view *view);
void pm_view_free(struct pm_view *view);

// The calling thread's. It lasts as long as the view.
static inline struct pm_arena *pm_view_arena(const struct pm_view *view)
{
	return &view->lanes[pm_worker()].arena;
}

// Adds a copy, with a copy of its name, from any thread.
struct pm_error *pm_view_add(struct pm_view *view, struct pm_view_function function);

// Picks from `metrics` the one that is asked for, or else the first. Gives its place.
struct pm_error *pm_view_pick_metric(struct pm_view *view, size_t *ret);

// For a kind that has no other.
struct pm_error *pm_view_only_metric(struct pm_view *view, const char *metric);

// For `stem_of`. ThinLTO adds ".llvm." and a hash of its module to a local function's symbol.
struct pm_str pm_without_lto_suffix(struct pm_str name);

// With its symbol demangled.
void pm_view_put_name(const struct pm_view *view, struct pm_buf *buf, struct pm_str name);

// Exactly, with the last `places` digits after the decimal point but no zeros at their end.
void pm_put_fixed_point(struct pm_buf *buf, unsigned __int128 count, unsigned places);
void pm_view_put_count(const struct pm_view *view, struct pm_buf *buf, unsigned __int128 count);

// Each kind fills a view from the only input of the view's ledger. The source is closed afterwards.
// Errors leave out the path.
struct pm_view_input {
	const struct pm_source *source;
	const struct pm_format *format;
	const void *options; // the kind's own, as for a merge
};

typedef struct pm_error *pm_view_filler(struct pm_view *view, const struct pm_view_input *input);
pm_view_filler pm_fill_instr_view, pm_fill_sample_view, pm_fill_bolt_view, pm_fill_perf_view,
	pm_fill_stats_view;
