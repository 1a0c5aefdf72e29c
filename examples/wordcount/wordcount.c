// A small wc. runs/ holds the raw profiles of three runs, each of a build by another clang.
#include <ctype.h>
#include <stdio.h>

struct totals {
	long lines, words, bytes;
	int in_word;
};

static void count_byte(struct totals *totals, int byte)
{
	totals->bytes++;
	if (byte == '\n')
		totals->lines++;
}

static void count_word(struct totals *totals, int byte)
{
	if (!isspace(byte) && !totals->in_word)
		totals->words++;
	totals->in_word = !isspace(byte);
}

int main(void)
{
	struct totals totals = {0};
	for (int byte; (byte = getchar()) != EOF;) {
		count_byte(&totals, byte);
		count_word(&totals, byte);
	}
	printf("%ld %ld %ld\n", totals.lines, totals.words, totals.bytes);
	return 0;
}
