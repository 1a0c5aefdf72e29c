// Work on whole lists of functions.
#pragma once

#include "sample/profile.h"

// walk.c

// A list cut into runs of about the same size, for threads to share. Run i is [at[i], at[i + 1]).
typedef PM_VEC(size_t) pm_runs;
struct pm_error *pm_sample_cut(const pm_functions *list, pm_runs *ret);

typedef struct pm_error *pm_function_task(void *context, struct pm_sample_function *function);
struct pm_error *pm_sample_each(struct pm_sample_profile *profile, const pm_functions *list,
				pm_function_task *task, void *context);

// Sorts by a key, and functions with the same key by `compare`, which gets two struct pm_keyed.
struct pm_error *pm_sample_sort(pm_functions *list,
				uint64_t (*key_of)(const struct pm_sample_function *),
				int (*compare)(const void *, const void *));

// Compares the contexts of two such elements, in LLVM's order.
int pm_compare_contexts(const void *left, const void *right);

// Every name that the profile's functions use, sorted. Each gets its place in the list, from 1, as
// its note, until pm_sample_forget_names() clears the notes and frees the list.
struct pm_error *pm_sample_list_names(struct pm_sample_profile *profile, bool with_vtables,
				      pm_keyed_list *ret);
void pm_sample_forget_names(pm_keyed_list *names);

// "3", or "3.1" with a discriminator.
void pm_put_place(struct pm_buf *buf, uint64_t place);

typedef void pm_name_writer(struct pm_buf *buf, struct pm_str name);

// "main:3 @ f:1.2 @ g".
void pm_put_context(struct pm_buf *buf, const struct pm_sample_function *function,
		    pm_name_writer *put_name);

// settle.c

// Turns the table into the profile's list. Where checksums disagree, the first input's stays; that
// and overflows are reported. `names_inputs` says whether `first` is still an input's number.
struct pm_error *pm_sample_settle(struct pm_sample_profile *profile, bool names_inputs);

// The same after reading, when a name may have come as a symbol in one input and as its MD5 in
// another. The symbol replaces the MD5.
struct pm_error *pm_sample_settle_inputs(struct pm_sample_profile *profile);

// rename.c

// Adds the functions to the table, with each name that has a note replaced by that.
struct pm_error *pm_sample_add_renamed(struct pm_sample_profile *profile, const pm_functions *list);

// Makes each symbol of the profile's functions the note of its MD5. `names` is for
// pm_sample_forget_names().
struct pm_error *pm_sample_note_symbols(struct pm_sample_profile *profile, pm_keyed_list *names);

// layout.c and nest.c

// Merges contexts that are colder than `threshold` by their last frames, drops them, or both.
struct pm_error *pm_sample_trim(struct pm_sample_profile *profile, uint64_t threshold,
				const struct pm_sample_merge_options *options);

// Adds each function to the table without its context.
struct pm_error *pm_sample_add_without_contexts(struct pm_sample_profile *profile);

// Makes a function of each context's leaf, or else of each inlined callee.
struct pm_error *pm_sample_flatten(struct pm_sample_profile *profile);

// Inlines each context into its caller's. With `keep_bases` it counts on its own as well.
struct pm_error *pm_sample_nest(struct pm_sample_profile *profile, bool keep_bases);

// summary.c

struct pm_sample_summary {
	struct pm_summary totals;
	PM_VEC(struct pm_cutoff) cutoffs;
};

// With LLVM's cutoffs, if `shares` is NULL. The summary must be freed even after an error.
struct pm_error *pm_sample_summarize(struct pm_sample_profile *profile, bool ignore_contexts,
				     const uint64_t *shares, size_t share_count,
				     struct pm_sample_summary *ret);
void pm_sample_summary_free(struct pm_sample_summary *summary);
