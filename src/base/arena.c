#include "base/arena.h"

#include "base/linux.h"

#include <stdlib.h>
#include <sys/mman.h>

struct pm_chunk {
	_Alignas(PM_CACHE_LINE) struct pm_chunk *next;
	size_t size; // with this header
	bool is_mapped;
};

// AddressSanitizer sees an overrun only at the end of a block from malloc(), so there each piece
// gets its own.
#ifdef PM_SANITIZE_ADDRESS
static const bool pieces_share_chunks = false;
#else
static const bool pieces_share_chunks = true;
#endif

enum { SMALLEST_CHUNK = 8 << 10, LEAST_MAPPED = 64 << 10, LARGEST_CHUNK = 2 << 20 };

// What is left of the last chunk is wasted, so chunks stay well below what the arena holds.
static size_t usual_chunk_size(const struct pm_arena *arena)
{
	return PM_MIN(
		pm_ceil_pow2(PM_MIN(arena->size, LEAST_MAPPED) + arena->size / 16 + SMALLEST_CHUNK),
		LARGEST_CHUNK);
}

void *pm_arena_grow(struct pm_arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size_t needed = sizeof(struct pm_chunk) + pm_align8(size), usual = usual_chunk_size(arena);
	size_t chunk_size = pieces_share_chunks && needed <= usual / 4 ? usual : needed;
	bool is_mapped = pieces_share_chunks && chunk_size >= LEAST_MAPPED;
	struct pm_chunk *chunk =
		is_mapped ? pm_map_pages(chunk_size) : pm_alloc_lines(1, chunk_size);
	if (!chunk)
		return NULL;
	*chunk = (struct pm_chunk){arena->chunks, chunk_size, is_mapped};
	arena->chunks = chunk;
	arena->size += chunk_size;
	if (chunk_size > needed) {
		arena->next = (char *)chunk + needed;
		arena->left = chunk_size - needed;
	}
	return chunk + 1;
}

struct pm_error *pm_arena_copy(struct pm_arena *arena, struct pm_str text, struct pm_str *ret)
{
	char *copy = pm_arena_alloc(arena, text.len + 1);
	if (!copy)
		return &pm_no_memory;
	*ret = (struct pm_str){memcpy(copy, text.at, text.len), text.len};
	return NULL;
}

void pm_arena_free(struct pm_arena *arena)
{
	for (struct pm_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
		next = chunk->next;
		if (chunk->is_mapped)
			munmap(chunk, chunk->size);
		else
			free(chunk);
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
