// Both callers of scale() take one branch each, which only context-sensitive counts show.
#include <stdio.h>

static volatile long total;

static void scale(long value, int up)
{
	if (up)
		total += value * 3;
	else
		total -= value;
}

__attribute__((noinline)) void never_called(void)
{
	puts("never");
}

__attribute__((noinline)) void second(long value, int up)
{
	scale(value, up);
}

__attribute__((noinline)) void first(long value, int up)
{
	scale(value, up);
}

int main(int argc, char **argv)
{
	(void)argv;
	for (long i = 0; i < 1000; i++) {
		first(i, argc);
		if (i % 4 == 0)
			second(i, argc - 1);
	}
	return 0;
}
