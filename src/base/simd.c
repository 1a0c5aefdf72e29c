#include "base/simd.h"

#include <stdatomic.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

extern const struct pm_simd pm_simd_portable, pm_simd_avx2, pm_simd_avx512;

const struct pm_simd *pm_simd_variant(size_t index)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
	    __builtin_cpu_supports("avx512vl") && index-- == 0)
		return &pm_simd_avx512;
	if (__builtin_cpu_supports("avx2") && index-- == 0)
		return &pm_simd_avx2;
#endif
	return index == 0 ? &pm_simd_portable : NULL;
}

static const struct pm_simd *choose(void)
{
	const char *wanted = getenv("PROFMILL_SIMD");
	const struct pm_simd *variant;
	for (size_t i = 0; wanted && (variant = pm_simd_variant(i)); i++) {
		if (strcmp(variant->name, wanted) == 0)
			return variant;
	}
	return pm_simd_variant(0);
}

const struct pm_simd *pm_simd(void)
{
	static _Atomic(const struct pm_simd *) chosen;
	const struct pm_simd *variant = atomic_load_explicit(&chosen, memory_order_relaxed);
	if (!variant) {
		variant = choose();
		atomic_store_explicit(&chosen, variant, memory_order_relaxed);
	}
	return variant;
}

uint64_t pm_hash(struct pm_str text)
{
	return XXH3_64bits(text.at, text.len);
}
