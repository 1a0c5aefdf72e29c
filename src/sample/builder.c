#include "sample/builder.h"

struct pm_error *pm_build_stray(struct pm_builder *builder, uint64_t target, uint64_t count)
{
	pm_build_level(builder)->is_unsorted = true;
	return PM_PUSH(&builder->strays, (struct pm_stray){builder->site, target, count});
}

struct pm_error *pm_build_start(struct pm_builder *builder)
{
	builder->bytes.len = builder->open.len = builder->strays.len = 0;
	builder->overflowed = false;
	return pm_build_open(builder, &(struct pm_body){0});
}

struct pm_error *pm_build_open(struct pm_builder *builder, const struct pm_body *header)
{
	// The top level and the function itself are not nested.
	if (builder->open.len > PM_MAX_NESTING + 1)
		return pm_fail_nesting();
	size_t start = builder->bytes.len;
	PM_TRY(PM_RESERVE(&builder->bytes, sizeof(*header)));
	memcpy(builder->bytes.at + start, header, sizeof(*header));
	builder->bytes.len += sizeof(*header);
	return PM_PUSH(&builder->open,
		       (struct pm_open_body){.start = start, .first_stray = builder->strays.len});
}

static int compare_strays(const void *left, const void *right)
{
	const struct pm_stray *a = left, *b = right;
	return PM_COMPARE(a->site, b->site) ?: PM_COMPARE(a->target, b->target);
}

// Appends the body's counts and its strays to `sorted`.
static struct pm_error *sort_counts(struct pm_builder *builder, const struct pm_body *body,
				    size_t first_stray)
{
	PM_TRY(PM_RESERVE(&builder->strays, body->count_len));
	struct pm_stray *start = builder->strays.at + first_stray;
	struct pm_stray *end = builder->strays.at + builder->strays.len;
	PM_EACH_SITE(site, body) {
		*end++ = (struct pm_stray){site->key, 0, site->count};
		PM_EACH_TARGET(target, site, body)
			*end++ = (struct pm_stray){site->key, target->key, target->count};
	}
	qsort(start, (size_t)(end - start), sizeof(*start), compare_strays);
	for (const struct pm_stray *stray = start, *next; stray < end; stray = next) {
		struct pm_count sum = {stray->target ? stray->target : stray->site};
		for (next = stray; next < end && compare_strays(stray, next) == 0; next++)
			builder->overflowed |= pm_accumulate(&sum.count, next->count, 1);
		pm_put_bytes(&builder->sorted, &sum, sizeof(sum));
	}
	builder->strays.len = first_stray;
	return pm_buf_check(&builder->sorted);
}

static int compare_callees(const void *left, const void *right)
{
	return pm_body_order(*(struct pm_body *const *)left, *(struct pm_body *const *)right);
}

// Appends the sum of bodies that are all for one callee. Adding by halves keeps many small ones
// from each paying for a pass over a large sum.
static struct pm_error *put_sum(struct pm_builder *builder, struct pm_body *const *bodies,
				size_t count)
{
	struct pm_buf *sorted = &builder->sorted;
	if (count == 1) {
		pm_put_bytes(sorted, bodies[0], bodies[0]->size);
		return pm_buf_check(sorted);
	}
	size_t start = sorted->len;
	PM_TRY(put_sum(builder, bodies, count / 2));
	size_t middle = sorted->len;
	PM_TRY(put_sum(builder, bodies + count / 2, count - count / 2));
	PM_TRY(pm_bodies_add(&builder->sum, pm_bodies_over(sorted->at + start, middle - start),
			     pm_bodies_over(sorted->at + middle, sorted->len - middle),
			     &builder->overflowed));
	sorted->len = start;
	pm_put_str(sorted, pm_buf_str(&builder->sum));
	return NULL;
}

// Appends the body's callees to `sorted`.
static struct pm_error *sort_callees(struct pm_builder *builder, const struct pm_body *body)
{
	builder->callees.len = 0;
	PM_EACH_BODY(callee, pm_callees(body))
		PM_TRY(PM_PUSH(&builder->callees, callee));
	PM_SORT(&builder->callees, compare_callees);
	struct pm_body *const *callees = builder->callees.at;
	for (size_t start = 0, end; start < builder->callees.len; start = end) {
		for (end = start + 1; end < builder->callees.len &&
				      pm_body_order(callees[start], callees[end]) == 0;)
			end++;
		PM_TRY(put_sum(builder, callees + start, end - start));
	}
	return NULL;
}

// Fills in the sizes of the innermost body, taking what it holds up to the end of the bytes.
static struct pm_error *measure(struct pm_builder *builder, size_t counts_end)
{
	size_t start = pm_build_level(builder)->start;
	struct pm_body *body = pm_build_current(builder);
	if (builder->bytes.len > UINT32_MAX)
		return pm_fail_body_size();
	body->size = (uint32_t)(builder->bytes.len - start);
	body->count_len =
		(uint32_t)((counts_end - start - sizeof(*body)) / sizeof(body->counts[0]));
	return NULL;
}

static struct pm_error *sort_body(struct pm_builder *builder)
{
	const struct pm_open_body *level = pm_build_level(builder);
	const struct pm_body *body = pm_build_current(builder);
	builder->sorted.len = 0;
	PM_TRY(sort_counts(builder, body, level->first_stray));
	size_t counts_size = builder->sorted.len, counts_start = level->start + sizeof(*body);
	PM_TRY(sort_callees(builder, body));
	builder->bytes.len = counts_start;
	pm_put_str(&builder->bytes, pm_buf_str(&builder->sorted));
	PM_TRY(pm_buf_check(&builder->bytes));
	return measure(builder, counts_start + counts_size);
}

static struct pm_error *complete(struct pm_builder *builder)
{
	const struct pm_open_body *level = pm_build_level(builder);
	PM_TRY(measure(builder, level->first_callee ? level->first_callee : builder->bytes.len));
	return level->is_unsorted ? sort_body(builder) : NULL;
}

static void adopt_callee(struct pm_builder *builder, size_t start)
{
	struct pm_open_body *level = pm_build_level(builder);
	const struct pm_body *callee = (struct pm_body *)(builder->bytes.at + start);
	if (!level->first_callee)
		level->first_callee = start;
	else if (pm_body_order(pm_build_last_callee(builder), callee) >= 0)
		level->is_unsorted = true;
	level->last_callee = start;
}

struct pm_error *pm_build_close(struct pm_builder *builder)
{
	PM_TRY(complete(builder));
	adopt_callee(builder, builder->open.at[--builder->open.len].start);
	return NULL;
}

struct pm_error *pm_build_copy(struct pm_builder *builder, const struct pm_body *body)
{
	size_t start = builder->bytes.len;
	pm_put_bytes(&builder->bytes, body, body->size);
	PM_TRY(pm_buf_check(&builder->bytes));
	adopt_callee(builder, start);
	return NULL;
}

struct pm_error *pm_build_copy_site(struct pm_builder *builder, const struct pm_body *body,
				    const struct pm_count *site)
{
	PM_TRY(pm_build_site(builder, site->key, site->count));
	PM_EACH_TARGET(target, site, body)
		PM_TRY(pm_build_target(builder, pm_target_name(target), target->count));
	return NULL;
}

struct pm_error *pm_build_finish(struct pm_builder *builder, struct pm_bodies *ret)
{
	while (pm_build_depth(builder))
		PM_TRY(pm_build_close(builder));
	PM_TRY(complete(builder));
	*ret = pm_callees(pm_build_current(builder));
	return NULL;
}

void pm_builder_free(struct pm_builder *builder)
{
	free(builder->bytes.at);
	free(builder->open.at);
	free(builder->strays.at);
	free(builder->callees.at);
	free(builder->sorted.at);
	free(builder->sum.at);
}
