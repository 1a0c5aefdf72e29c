// Hints that memory will be used soon. The address need not be valid.
//
// GCC takes a function that only calls __builtin_prefetch() for one without effect, and drops the
// calls to it. A volatile statement prevents that.
#pragma once

static inline void pm_prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

// Also takes the cache line away from other cores.
static inline void pm_prefetch_to_write(const void *address)
{
#ifdef __x86_64__ // where the compiler would not use this instruction by default
	__asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
	__builtin_prefetch(address, 1);
	__asm__ volatile("");
#endif
}
