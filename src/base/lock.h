// A one-byte lock for sections of a few dozen instructions. Zero is unlocked.
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef atomic_bool pm_lock;

// One round of a busy wait.
static inline void pm_relax(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

static inline void pm_acquire(pm_lock *lock)
{
	while (atomic_exchange_explicit(lock, true, memory_order_acquire)) {
		for (int spins = 0; atomic_load_explicit(lock, memory_order_relaxed); spins++) {
			if (spins < 256)
				pm_relax();
			else
				sched_yield(); // the holder may have lost its processor
		}
	}
}

static inline void pm_release(pm_lock *lock)
{
	atomic_store_explicit(lock, false, memory_order_release);
}

static inline void pm_atomic_min(_Atomic(uint64_t) *least, uint64_t value)
{
	uint64_t seen = atomic_load_explicit(least, memory_order_relaxed);
	while (value < seen && !atomic_compare_exchange_weak(least, &seen, value))
		continue;
}
