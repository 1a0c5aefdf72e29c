// A program to profile, with many sorts of control flow. Its argument is how many rounds to run.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

unsigned other(unsigned seed);

static unsigned table[64];

static inline unsigned scramble(unsigned value)
{
	value ^= value << 13;
	return value ^ value >> 7;
}

static inline unsigned twice(unsigned value)
{
	return scramble(value) % 3 ? scramble(value + 1) : value * 5;
}

APART static unsigned helper(unsigned seed)
{
	for (unsigned i = 0; i < 20 + seed % 8; i++)
		table[(seed + i) % 64] += twice(table[i] + seed);
	return table[seed % 64];
}

APART unsigned fib(unsigned n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

APART __attribute__((section("hot_code"))) unsigned elsewhere(unsigned count)
{
	unsigned sum = 0;
	for (unsigned i = 0; i < count; i++)
		sum += table[i] * i;
	return sum;
}

unsigned alias_of_fib(unsigned n) __attribute__((weak, alias("fib")));

APART __attribute__((visibility("hidden"))) unsigned choose(unsigned value)
{
	static const char *volatile text = "some text";
	switch (value % 7) {
	case 0:
		return helper(value) + 1;
	case 1:
		return fib(6) * 3;
	case 2:
		return other(value);
	case 3:
		value += elsewhere(value % 64);
		break;
	case 4:
		value += (unsigned)strlen(text);
		break;
	case 5:
		return value / 9;
	default:
		break;
	}
	return twice(value);
}

int main(int argc, char **argv)
{
	unsigned (*volatile calls[])(unsigned) = {choose, helper, other};
	unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 100;
	unsigned sum = 1;
	for (unsigned round = 0; round < rounds; round++)
		sum += calls[round % 5 % 3](round) + choose(sum >> 3);
	printf("%u\n", sum);
	return 0;
}
