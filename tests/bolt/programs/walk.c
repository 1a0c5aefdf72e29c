// Branches, inlined calls and an indirect call. Its arguments say how long it runs, and which of
// its functions.
#include <stdio.h>
#include <stdlib.h>

static inline unsigned step(unsigned value)
{
	return value % 2 ? 3 * value + 1 : value / 2;
}

static inline unsigned stir(unsigned value)
{
	return value % 7 ? value * 31 : (unsigned)getchar();
}

__attribute__((noinline)) static unsigned collatz(unsigned value)
{
	unsigned steps = 0;
	for (value = value % 1000 + 1; value != 1; steps++)
		value = step(value);
	return steps;
}

__attribute__((noinline)) static unsigned scramble(unsigned value)
{
	return stir(value) + stir(value + 3);
}

__attribute__((noinline)) static unsigned halve(unsigned value)
{
	return step(2 * value);
}

int main(int argc, char **argv)
{
	static unsigned (*const volatile walks[])(unsigned) = {halve, collatz, scramble};
	if (argc != 3)
		return 2;
	unsigned long rounds = strtoul(argv[1], NULL, 10), second = strtoul(argv[2], NULL, 10) % 3;
	unsigned sum = 0;
	for (unsigned i = 0; i < rounds; i++)
		sum += walks[i % 2 * second](i);
	printf("%u\n", sum);
	return 0;
}
