// The profiles in test_compilers.py go by these line numbers.
int rare(int value);
int common(int value);

static int choose(int value)
{
	if (value % 7 == 3)
		return rare(value);
	return common(value) + 1;
}

int work(int count, int (*step)(int));
int work(int count, int (*step)(int))
{
	int sum = 0;
	for (int i = 0; i < count; i++) {
		sum += choose(i);
		sum += step(sum);
	}
	return sum;
}
