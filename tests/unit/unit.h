// cmocka, with the headers that it needs before it, and a seeded source of test data.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/bytes.h"

static inline uint64_t next_random(uint64_t *seed)
{
	return pm_mix(++*seed);
}

// Of any number of bits, so that small values are as likely as large ones.
static inline uint64_t random_magnitude(uint64_t *seed)
{
	uint64_t value = next_random(seed);
	return value >> next_random(seed) % 64;
}
