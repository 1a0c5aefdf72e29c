// Runs for long enough to be sampled.
int main(void)
{
	volatile unsigned long sum = 0;
	for (unsigned long i = 0; i < 100000000; i++)
		sum += i * i;
	return 0;
}
