// Static and external functions, small and large, with indirect calls and memory operations.
#include <stdlib.h>
#include <string.h>

static int twice(int x)
{
	return 2 * x;
}

int negate(int x)
{
	return -x;
}

int decide(int a, int b, int c)
{
	if ((a && b) || c)
		return 1;
	return 0;
}

// With more than ten control-flow statements, a front-end hash is an MD5.
#define LARGE(name, extra)                     \
	int name(int x)                        \
	{                                      \
		int sum = 0;                   \
		for (int i = 0; i < x; i++) {  \
			if (i % 2 == 0)        \
				sum++;         \
			if (i % 3 == 0 && x)   \
				continue;      \
			extra;                 \
			sum += i > 4 ? i : -i; \
		}                              \
		return sum;                    \
	}

LARGE(first, sum++)
LARGE(second, if (i > 7) break)
LARGE(third, while (sum > 9) sum /= 2)
LARGE(fourth, sum += !i)
LARGE(fifth, sum += i || x)

int (*volatile chosen)(int);
char from[256], to[256];

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1, sum = 0;
	for (int i = 0; i < rounds; i++) {
		chosen = i % 10 ? twice : negate;
		sum += chosen(i) + decide(i & 1, i & 2, i & 4);
		memcpy(to, from, (size_t)i % 4 * 8);
	}
	sum += first(rounds) + second(rounds) + third(rounds) + fourth(rounds) + fifth(rounds);
	return sum == -1;
}
