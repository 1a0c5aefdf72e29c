#include "base/arena.h"
#include "base/output.h"

struct relay {
	struct pm_output *output;
	struct pm_pool *pool;
	const struct pm_parts *parts;
	struct lane {
		_Alignas(PM_CACHE_LINE) struct pm_buf buf;
	} * lanes;
	atomic_size_t turn; // the part to write next
	bool failed;	    // belongs to the thread whose turn it is
};

static struct pm_error *relay_part(void *context, size_t part)
{
	struct relay *relay = context;
	const struct pm_parts *parts = relay->parts;
	struct pm_buf *buf = &relay->lanes[pm_worker()].buf;
	buf->len = 0;
	struct pm_error *error = parts->make(parts->context, part, buf);

	pm_pool_await(relay->pool, &relay->turn, part);
	if (!error && !relay->failed && parts->amend)
		error = parts->amend(parts->context, part, buf);
	if (!error && !relay->failed)
		error = pm_output_write(relay->output, buf);
	relay->failed |= error != NULL;
	pm_pool_advance(relay->pool, &relay->turn);
	return error;
}

struct pm_error *pm_output_parts(struct pm_output *output, struct pm_pool *pool,
				 const struct pm_parts *parts)
{
	unsigned threads = pm_pool_threads(pool);
	struct relay relay = {.output = output, .pool = pool, .parts = parts};
	relay.lanes = pm_alloc_lines(threads, sizeof(*relay.lanes));
	if (!relay.lanes)
		return &pm_no_memory;
	struct pm_error *error = pm_parallel(pool, parts->count, relay_part, &relay);
	for (unsigned i = 0; i < threads; i++)
		free(relay.lanes[i].buf.at);
	free(relay.lanes);
	return error;
}
