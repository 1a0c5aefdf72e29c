#include <stdio.h>

int main(int argc, char **argv)
{
	int sum = 0;
	for (int i = 0; i < argc; i++)
		sum += argv[i][0];
	printf("%d\n", sum);
	return 0;
}
