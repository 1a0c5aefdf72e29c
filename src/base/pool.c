#include "base/pool.h"

#include "base/bytes.h"
#include "base/linux.h"
#include "base/lock.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

// Waking a sleeping thread takes longer than most waits last, so a waiter spins first.
enum { SPINS_BEFORE_SLEEP = 8192 };

struct loop {
	struct loop *next; // in the pool's list, while it has items to start
	pm_task *task;
	void *context;
	unsigned depth;
	size_t started, count, running;
	atomic_size_t finished; // 1 once nothing runs and nothing is left to start
	struct pm_error *error;
	size_t error_item;
};

struct pm_pool {
	pthread_mutex_t mutex; // guards the rest, and the loops
	pthread_cond_t changed;
	atomic_size_t changes; // for those who spin
	atomic_size_t closing;
	struct loop *loops;
	locale_t locale;
	unsigned threads, started, numbered;
	pthread_t handles[];
};

static _Thread_local unsigned worker_number;
static _Thread_local unsigned current_depth;

unsigned pm_worker(void)
{
	return worker_number;
}

unsigned pm_pool_threads(const struct pm_pool *pool)
{
	return pool->threads;
}

static void announce(struct pm_pool *pool)
{
	pool->changes++;
	pthread_cond_broadcast(&pool->changed);
}

static void close_loop(struct pm_pool *pool, struct loop *loop)
{
	loop->count = loop->started;
	for (struct loop **link = &pool->loops; *link; link = &(*link)->next) {
		if (*link == loop) {
			*link = loop->next;
			return;
		}
	}
}

// Called with the mutex, which it lets go of meanwhile.
static void run_item(struct pm_pool *pool, struct loop *loop)
{
	size_t item = loop->started++;
	loop->running++;
	if (loop->started == loop->count)
		close_loop(pool, loop);
	pthread_mutex_unlock(&pool->mutex);

	unsigned outer_depth = current_depth;
	current_depth = loop->depth;
	struct pm_error *error = loop->task(loop->context, item);
	current_depth = outer_depth;

	pthread_mutex_lock(&pool->mutex);
	if (error && (!loop->error || item < loop->error_item)) {
		pm_error_free(loop->error);
		loop->error = error;
		loop->error_item = item;
		close_loop(pool, loop);
	} else {
		pm_error_free(error);
	}
	if (--loop->running == 0 && loop->started == loop->count) {
		loop->finished = 1;
		announce(pool);
	}
}

// The outermost loop that this thread may join: its items are the largest.
static struct loop *find_loop(const struct pm_pool *pool)
{
	struct loop *best = NULL;
	for (struct loop *loop = pool->loops; loop; loop = loop->next) {
		if (loop->depth > current_depth && (!best || loop->depth < best->depth))
			best = loop;
	}
	return best;
}

static void wait_for_change(struct pm_pool *pool)
{
	size_t seen = pool->changes;
	pthread_mutex_unlock(&pool->mutex);
	for (int spins = 0; spins < SPINS_BEFORE_SLEEP && pool->changes == seen; spins++)
		pm_relax();
	pthread_mutex_lock(&pool->mutex);
	if (pool->changes == seen)
		pthread_cond_wait(&pool->changed, &pool->mutex);
}

void pm_pool_await(struct pm_pool *pool, const atomic_size_t *counter, size_t target)
{
	if (*counter >= target)
		return;
	pthread_mutex_lock(&pool->mutex);
	while (*counter < target) {
		struct loop *loop = find_loop(pool);
		if (loop)
			run_item(pool, loop);
		else
			wait_for_change(pool);
	}
	pthread_mutex_unlock(&pool->mutex);
}

void pm_pool_advance(struct pm_pool *pool, atomic_size_t *counter)
{
	pthread_mutex_lock(&pool->mutex);
	++*counter;
	announce(pool);
	pthread_mutex_unlock(&pool->mutex);
}

static void *work(void *argument)
{
	struct pm_pool *pool = argument;
	uselocale(pool->locale);
	pthread_mutex_lock(&pool->mutex);
	worker_number = ++pool->numbered;
	pthread_mutex_unlock(&pool->mutex);
	pm_pool_await(pool, &pool->closing, 1);
	return NULL;
}

// If the system refuses a thread, the ones that there are do the work.
static void start_threads(struct pm_pool *pool, size_t wanted)
{
	while (pool->started + 1 < PM_MIN(wanted, pool->threads) &&
	       pthread_create(&pool->handles[pool->started], NULL, work, pool) == 0)
		pm_send_elsewhere(pool->handles[pool->started++]);
}

static struct pm_error *run_alone(size_t count, pm_task *task, void *context)
{
	struct pm_error *error = NULL;
	current_depth++;
	for (size_t item = 0; item < count && !error; item++)
		error = task(context, item);
	current_depth--;
	return error;
}

struct pm_error *pm_parallel(struct pm_pool *pool, size_t count, pm_task *task, void *context)
{
	if (count <= 1 || pool->threads == 1)
		return run_alone(count, task, context);

	struct loop loop = {
		.task = task, .context = context, .depth = current_depth + 1, .count = count};
	pthread_mutex_lock(&pool->mutex);
	start_threads(pool, count);
	loop.next = pool->loops;
	pool->loops = &loop;
	announce(pool);
	while (loop.started < loop.count)
		run_item(pool, &loop);
	pthread_mutex_unlock(&pool->mutex);
	pm_pool_await(pool, &loop.finished, 1);
	return loop.error;
}

struct pm_error *pm_pool_create(unsigned threads, struct pm_pool **ret)
{
	threads = PM_MAX(1, PM_MIN(threads, PM_MAX_THREADS));
	struct pm_pool *pool = calloc(1, sizeof(*pool) + threads * sizeof(pthread_t));
	if (!pool)
		return &pm_no_memory;
	pthread_mutex_init(&pool->mutex, NULL);
	pthread_cond_init(&pool->changed, NULL);
	pool->threads = threads;
	pool->locale = uselocale(NULL);
	*ret = pool;
	return NULL;
}

void pm_pool_rest(struct pm_pool *pool)
{
	pm_pool_advance(pool, &pool->closing);
	for (unsigned i = 0; i < pool->started; i++)
		pthread_join(pool->handles[i], NULL);
	pool->closing = pool->started = pool->numbered = 0;
}

void pm_pool_destroy(struct pm_pool *pool)
{
	if (!pool)
		return;
	pm_pool_rest(pool);
	pthread_cond_destroy(&pool->changed);
	pthread_mutex_destroy(&pool->mutex);
	free(pool);
}
