// Memory that is handed out piece by piece and released all at once. One thread uses an arena at
// a time. A zeroed one is empty.
#pragma once

#include "base/error.h"
#include "base/str.h"

#define PM_CACHE_LINE 64

struct pm_arena {
	char *next;
	size_t left;
	size_t size; // of all chunks
	struct pm_chunk *chunks;
};

void *pm_arena_grow(struct pm_arena *arena, size_t size);

// Zeroed and aligned to 8 bytes, or NULL. The first piece of an arena is aligned to a cache line.
static inline void *pm_arena_alloc(struct pm_arena *arena, size_t size)
{
	if (size >= arena->left)
		return pm_arena_grow(arena, size);
	void *piece = arena->next;
	arena->next += pm_align8(size);
	arena->left -= pm_align8(size);
	return piece;
}

#define PM_ARENA_ARRAY(arena, type, count) \
	((type *)pm_arena_alloc(arena, pm_mul_saturating(count, sizeof(type))))

// The copy is followed by a NUL.
struct pm_error *pm_arena_copy(struct pm_arena *arena, struct pm_str text, struct pm_str *ret);

void pm_arena_free(struct pm_arena *arena);

// Like calloc(), but aligned to a cache line: for vector code, and for arrays with an element per
// thread. free() releases it.
void *pm_alloc_lines(size_t count, size_t width);
