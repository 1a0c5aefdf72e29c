#include "base/arena.h"

#include <stdlib.h>

struct pm_chunk {
	struct pm_chunk *next;
	uint64_t space[];
};

// AddressSanitizer sees an overrun only at the end of a chunk, so there each piece gets its own.
#ifdef PM_SANITIZE_ADDRESS
enum { SMALLEST_CHUNK = 0, LARGEST_CHUNK = 0 };
#else
enum { SMALLEST_CHUNK = 8 << 10, LARGEST_CHUNK = 1 << 20 };
#endif

void *pm_arena_grow(struct pm_arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = pm_align8(size);
	size_t usual = PM_MIN(arena->size + SMALLEST_CHUNK, LARGEST_CHUNK);
	size_t room = size > usual / 4 ? size : usual;
	struct pm_chunk *chunk = calloc(1, sizeof(*chunk) + room);
	if (!chunk)
		return NULL;
	chunk->next = arena->chunks;
	arena->chunks = chunk;
	arena->size += room;
	if (room > size) {
		arena->next = (char *)chunk->space + size;
		arena->left = room - size;
	}
	return chunk->space;
}

void pm_arena_free(struct pm_arena *arena)
{
	while (arena->chunks) {
		struct pm_chunk *next = arena->chunks->next;
		free(arena->chunks);
		arena->chunks = next;
	}
	*arena = (struct pm_arena){0};
}

void *pm_alloc_lines(size_t count, size_t width)
{
	void *memory;
	size_t size;
	if (__builtin_mul_overflow(count, width, &size) ||
	    posix_memalign(&memory, PM_CACHE_LINE, size))
		return NULL;
	return memset(memory, 0, size);
}
