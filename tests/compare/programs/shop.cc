// Two releases of a program. In the second, built with -DRELEASE=2, lookup() does far more work,
// price() has another branch, and modern() replaces legacy(). The argument is how many rounds to
// run.
#include <cstdio>
#include <cstdlib>

#define APART __attribute__((noinline))

namespace shop
{
#if RELEASE == 2
constexpr unsigned probes = 60;
#else
constexpr unsigned probes = 4;
#endif
static volatile unsigned stock[64];

static inline unsigned scramble(unsigned value)
{
	value ^= value << 13;
	return value ^ value >> 7;
}

APART unsigned checksum(unsigned sum)
{
	for (unsigned i = 0; i < 30; i++)
		sum = stock[i] % 2 ? scramble(sum) : sum + stock[i + 1];
	return sum;
}

APART unsigned audit(unsigned sum)
{
	for (unsigned i = 0; i < 40 + sum % 2; i++)
		stock[i] = stock[i] + (sum >> i % 16);
	return sum + 1;
}

APART unsigned lookup(unsigned key)
{
	unsigned count = probes + key % 2;
	for (unsigned i = 0; i < count; i++) {
		key = scramble(key + i);
		if (key % 8 == 0)
			stock[key / 8 % 64] = i;
	}
	return key;
}

APART unsigned price(unsigned item)
{
#if RELEASE == 2
	if (item % 5 == 0)
		stock[63] = item;
#endif
	for (unsigned i = 0; i < 3 + item % 2; i++)
		item += stock[i];
	return item;
}

#if RELEASE == 2
APART static unsigned modern(unsigned item)
#else
APART static unsigned legacy(unsigned item)
#endif
{
	for (unsigned i = 0; i < 5 + item % 2; i++)
		item ^= stock[i + 8];
	return item;
}
} // namespace shop

int main(int argc, char **argv)
{
#if RELEASE == 2
	unsigned (*volatile steps[])(unsigned) = {shop::price, shop::price, shop::modern};
#else
	unsigned (*volatile steps[])(unsigned) = {shop::price, shop::price, shop::legacy};
#endif
	unsigned long rounds = argc > 1 ? strtoul(argv[1], nullptr, 10) : 100;
	unsigned sum = 1;
	for (unsigned long round = 0; round < rounds; round++)
		sum += steps[round % 3](shop::lookup(shop::audit(shop::checksum(sum))));
	printf("%u\n", sum);
	return 0;
}
