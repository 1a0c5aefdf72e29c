// Parallel loops. They nest: a thread with nothing to do in an outer loop joins an inner one, so
// one large input keeps all threads as busy as many small ones do.
//
// A thread never starts an item while it is inside another of the same depth. Scratch space that
// is indexed by pm_worker() is therefore safe, as long as each depth has its own.
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <stddef.h>

enum { PM_MAX_THREADS = 256 };

struct pm_pool;

typedef struct pm_error *pm_task(void *context, size_t item);

// The caller counts as one of `threads`. The others start when a loop first has work for them,
// and use the caller's locale.
struct pm_error *pm_pool_create(unsigned threads, struct pm_pool **ret);
void pm_pool_destroy(struct pm_pool *pool);

// Ends the threads, between loops. A later loop starts new ones.
void pm_pool_rest(struct pm_pool *pool);

unsigned pm_pool_threads(const struct pm_pool *pool);

// The calling thread's number, below pm_pool_threads().
unsigned pm_worker(void);

// Runs the items 0 to count - 1, started in that order. After a failure no more are started, and
// the error of the lowest item is returned, so it does not depend on timing.
struct pm_error *pm_parallel(struct pm_pool *pool, size_t count, pm_task *task, void *context);

// Waits until *counter is at least `target`, and works on inner loops meanwhile.
void pm_pool_await(struct pm_pool *pool, const atomic_size_t *counter, size_t target);

// Adds one to a counter that others may await.
void pm_pool_advance(struct pm_pool *pool, atomic_size_t *counter);
