// The vector loops. simd_kernels.c is compiled once for each instruction set, and the best one that
// the processor has is picked on first use. PROFMILL_SIMD=portable or avx2 picks a lesser one.
#pragma once

#include "base/str.h"

// A cache line of counters.
enum { PM_LINE_COUNTS = 8 };

// 128 bits of XXH3, wide enough to stand for the bytes that it was made from.
struct pm_digest {
	uint64_t low, high;
};

struct pm_simd {
	const char *name;

	// The first 8 bytes of each text's MD5, little-endian: how LLVM refers to a name.
	void (*md5)(const struct pm_str *texts, size_t count, uint64_t *ret);

	// Chains: digest = hash(digest, bytes).
	void (*digest)(struct pm_digest *digest, const void *bytes, size_t size);

	// Copies those of `count` lines that are not all zero to `packed`, and their numbers,
	// counted from `first`, to `numbers`. Both need room for all. Returns how many there were,
	// and ORs all counters into *bits.
	size_t (*pack_lines)(const uint64_t *lines, size_t count, uint32_t first, uint64_t *packed,
			     uint32_t *numbers, uint64_t *bits);

	// Adds packed lines to their places in `sums`, stopping at 2^64-1.
	void (*add_lines)(uint64_t *sums, const uint64_t *packed, const uint32_t *numbers,
			  size_t count);
};

const struct pm_simd *pm_simd(void);

// The variants that this processor can run, best first, then NULL.
const struct pm_simd *pm_simd_variant(size_t index);

static inline uint64_t pm_md5(struct pm_str text)
{
	uint64_t md5;
	pm_simd()->md5(&text, 1, &md5);
	return md5;
}

static inline struct pm_digest pm_digest_of(const void *bytes, size_t size)
{
	struct pm_digest digest = {0};
	pm_simd()->digest(&digest, bytes, size);
	return digest;
}

// For a pm_set whose items start with a digest.
static inline bool pm_digest_matches(const void *item, const void *digest)
{
	return memcmp(item, digest, sizeof(struct pm_digest)) == 0;
}

// A quick hash for tables.
uint64_t pm_hash(struct pm_str text);
