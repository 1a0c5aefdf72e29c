// Makes bodies from lines, targets and callees in any order, with repeats. What comes sorted, as
// nearly everything does, is written straight into place; a body that got anything else is sorted
// when it is closed. One thread uses a builder over and over. A zeroed one is ready.
#pragma once

#include "sample/body.h"

struct pm_open_body {
	size_t start, first_callee, last_callee; // offsets; 0 if there is no callee yet
	size_t first_stray;
	uint64_t last_site;
	bool is_unsorted;
};

struct pm_stray {
	uint64_t site, target; // the target is 0 for the site's own count
	uint64_t count;
};

struct pm_builder {
	struct pm_buf bytes;
	PM_VEC(struct pm_open_body) open; // the first stands for the top level
	uint64_t site;			  // the key that targets now go to
	bool overflowed;

	PM_VEC(struct pm_stray) strays; // counts of open bodies that came out of order
	PM_VEC(struct pm_body *) callees;
	struct pm_buf sorted, sum;
};

struct pm_error *pm_build_start(struct pm_builder *builder);

// Opens a callee of the innermost open body, with the fields of `header` other than its sizes.
struct pm_error *pm_build_open(struct pm_builder *builder, const struct pm_body *header);
struct pm_error *pm_build_close(struct pm_builder *builder);

// Adds a finished body as such a callee. It is for the caller to check how deep that goes.
struct pm_error *pm_build_copy(struct pm_builder *builder, const struct pm_body *body);

// Closes all that is open. The result lasts until the next start.
struct pm_error *pm_build_finish(struct pm_builder *builder, struct pm_bodies *ret);

void pm_builder_free(struct pm_builder *builder);

static inline size_t pm_build_depth(const struct pm_builder *builder)
{
	return builder->open.len - 1;
}

static inline struct pm_open_body *pm_build_level(const struct pm_builder *builder)
{
	return &builder->open.at[builder->open.len - 1];
}

// The header of the innermost open body, and its last closed callee. Both move as more is added.
static inline struct pm_body *pm_build_current(const struct pm_builder *builder)
{
	return (struct pm_body *)(builder->bytes.at + pm_build_level(builder)->start);
}

static inline struct pm_body *pm_build_last_callee(const struct pm_builder *builder)
{
	return (struct pm_body *)(builder->bytes.at + pm_build_level(builder)->last_callee);
}

// For the two below.
struct pm_error *pm_build_stray(struct pm_builder *builder, uint64_t target, uint64_t count);

// `key` is a tagged place.
static inline struct pm_error *pm_build_site(struct pm_builder *builder, uint64_t key,
					     uint64_t count)
{
	struct pm_open_body *level = pm_build_level(builder);
	builder->site = key;
	if (level->is_unsorted || level->first_callee || key <= level->last_site)
		return pm_build_stray(builder, 0, count);
	level->last_site = key;
	PM_TRY(PM_RESERVE(&builder->bytes, sizeof(struct pm_count)));
	*(struct pm_count *)(builder->bytes.at + builder->bytes.len) =
		(struct pm_count){key, count};
	builder->bytes.len += sizeof(struct pm_count);
	return NULL;
}

// Follows its site, or another target of it.
static inline struct pm_error *pm_build_target(struct pm_builder *builder,
					       const struct pm_name *name, uint64_t count)
{
	enum { MAX_SHIFT = 32 };
	uint64_t key = (uintptr_t)name;
	if (pm_build_level(builder)->is_unsorted)
		return pm_build_stray(builder, key, count);
	PM_TRY(PM_RESERVE(&builder->bytes, sizeof(struct pm_count)));
	struct pm_count *end = (struct pm_count *)(builder->bytes.at + builder->bytes.len);
	struct pm_count *slot = end;
	for (; pm_is_target(slot - 1) && slot[-1].key >= key; slot--) {
		if (slot[-1].key == key || end - slot == MAX_SHIFT)
			return pm_build_stray(builder, key, count);
	}
	struct pm_count moving = {key, count};
	for (; slot < end; slot++) {
		struct pm_count next = *slot;
		*slot = moving;
		moving = next;
	}
	*end = moving;
	builder->bytes.len += sizeof(struct pm_count);
	return NULL;
}

// Adds a line or vtable site of `body`, with its targets.
struct pm_error *pm_build_copy_site(struct pm_builder *builder, const struct pm_body *body,
				    const struct pm_count *site);
