// MT19937 (Matsumoto and Nishimura, 1998), for results that must equal those of C++'s std::mt19937.
// It seeds and refills a word at a time, so a generator that is asked little costs little.
#pragma once

#include <stdint.h>

enum { PM_TWISTER_WORDS = 624, PM_TWISTER_REACH = 397 };

struct pm_twister {
	uint32_t next, seeded;
	uint32_t words[PM_TWISTER_WORDS];
};

static inline void pm_twister_seed(struct pm_twister *twister, uint32_t seed)
{
	twister->next = 0;
	twister->seeded = 1;
	twister->words[0] = seed;
}

static inline uint32_t pm_twister_next(struct pm_twister *twister)
{
	uint32_t *words = twister->words, at = twister->next, far = at + PM_TWISTER_REACH;
	for (uint32_t i = twister->seeded; i <= far && i < PM_TWISTER_WORDS; twister->seeded = ++i)
		words[i] = 1812433253 * (words[i - 1] ^ words[i - 1] >> 30) + i;
	twister->next = at + 1 < PM_TWISTER_WORDS ? at + 1 : 0;
	uint32_t mixed = (words[at] & 0x80000000) | (words[twister->next] & 0x7fffffff);
	uint32_t word = words[far % PM_TWISTER_WORDS] ^ mixed >> 1 ^ (mixed & 1) * 0x9908b0df;
	words[at] = word;
	word ^= word >> 11;
	word ^= word << 7 & 0x9d2c5680;
	word ^= word << 15 & 0xefc60000;
	return word ^ word >> 18;
}
