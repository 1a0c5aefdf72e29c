// Its `helper` is not that of work.c.
__attribute__((noinline)) static unsigned helper(unsigned seed)
{
	for (unsigned i = 0; i < 9 + seed % 4; i++)
		seed = seed % 1009 * 31 + i;
	return seed;
}

unsigned other(unsigned seed)
{
	return seed & 1 ? helper(seed) : helper(seed / 2) + 1;
}
