// Times in seconds, from no particular start.
#pragma once

#include <time.h>

static inline double pm_read_clock(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline double pm_seconds(void)
{
	return pm_read_clock(CLOCK_MONOTONIC);
}

// That the calling thread has run for.
static inline double pm_processor_seconds(void)
{
	return pm_read_clock(CLOCK_THREAD_CPUTIME_ID);
}
