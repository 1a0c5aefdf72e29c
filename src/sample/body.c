#include "sample/body.h"

static struct pm_count *add_counts(struct pm_count *to, const struct pm_body *left,
				   const struct pm_body *right, bool *overflowed)
{
	const struct pm_count *a = left->counts, *a_end = pm_counts_end(left);
	const struct pm_count *b = right->counts, *b_end = pm_counts_end(right);
	while (a < a_end && b < b_end) {
		if (a->key != b->key) {
			*to++ = a->key < b->key ? *a++ : *b++;
			continue;
		}
		*to = *a++;
		if (__builtin_add_overflow(to->count, b++->count, &to->count)) {
			to->count = UINT64_MAX;
			*overflowed = true;
		}
		to++;
	}
	while (a < a_end)
		*to++ = *a++;
	while (b < b_end)
		*to++ = *b++;
	return to;
}

static void add_headers(struct pm_body *sum, const struct pm_body *a, const struct pm_body *b,
			bool *overflowed)
{
	*sum = *a;
	*overflowed |= pm_accumulate(&sum->total, b->total, 1);
	*overflowed |= pm_accumulate(&sum->head, b->head, 1);
	sum->first = PM_MIN(a->first, b->first);
	sum->attributes = (a->first == sum->first ? a->attributes : 0) |
			  (b->first == sum->first ? b->attributes : 0);
}

static void *add_bodies(void *to, struct pm_bodies a, struct pm_bodies b, bool *overflowed)
{
	while (a.at < a.end || b.at < b.end) {
		int order = a.at == a.end ? 1 : b.at == b.end ? -1 : pm_body_order(a.at, b.at);
		if (order) {
			struct pm_body **lesser = order < 0 ? &a.at : &b.at;
			to = mempcpy(to, *lesser, (*lesser)->size);
			*lesser = pm_body_after(*lesser);
			continue;
		}
		struct pm_body *sum = to;
		add_headers(sum, a.at, b.at, overflowed);
		struct pm_count *end = add_counts(sum->counts, a.at, b.at, overflowed);
		sum->count_len = (uint32_t)(end - sum->counts);
		to = pm_has_callees(a.at) || pm_has_callees(b.at)
			     ? add_bodies(end, pm_callees(a.at), pm_callees(b.at), overflowed)
			     : end;
		sum->size = (uint32_t)((char *)to - (char *)sum);
		a.at = pm_body_after(a.at);
		b.at = pm_body_after(b.at);
	}
	return to;
}

struct pm_error *pm_fail_nesting(void)
{
	return pm_fail(PM_UNSUPPORTED, "callees are nested more than %d deep", PM_MAX_NESTING);
}

struct pm_error *pm_fail_body_size(void)
{
	return pm_fail(PM_UNSUPPORTED, "Too much profile data: one function takes over 4 GiB");
}

struct pm_error *pm_bodies_add(struct pm_buf *sum, struct pm_bodies a, struct pm_bodies b,
			       bool *overflowed)
{
	PM_TRY(PM_RESIZE(sum, pm_bodies_size(a) + pm_bodies_size(b)));
	sum->len = (size_t)((char *)add_bodies(sum->at, a, b, overflowed) - sum->at);
	return sum->len > UINT32_MAX ? pm_fail_body_size() : NULL;
}

static void scale(uint64_t *count, uint64_t weight, bool *overflowed)
{
	uint64_t product = 0;
	*overflowed |= pm_accumulate(&product, *count, weight);
	*count = product;
}

void pm_bodies_scale(struct pm_bodies bodies, uint64_t weight, bool *overflowed)
{
	PM_EACH_NESTED(body, bodies) {
		scale(&body->total, weight, overflowed);
		scale(&body->head, weight, overflowed);
		for (size_t i = 0; i < body->count_len; i++)
			scale(&body->counts[i].count, weight, overflowed);
	}
}

size_t pm_body_line_count(const struct pm_body *body)
{
	size_t lines = 0;
	for (size_t i = 0; i < body->count_len; i++)
		lines += pm_is_line(&body->counts[i]);
	return lines;
}

size_t pm_body_callee_count(const struct pm_body *body)
{
	size_t callees = 0;
	PM_EACH_BODY(callee, pm_callees(body))
		callees++;
	return callees;
}

const struct pm_count *pm_body_vtables(const struct pm_body *body)
{
	const struct pm_count *first = pm_counts_end(body);
	for (size_t i = body->count_len; i-- && !pm_is_line(&body->counts[i]);) {
		if (!pm_is_target(&body->counts[i]))
			first = &body->counts[i];
	}
	return first;
}

uint64_t pm_body_entry_estimate(const struct pm_body *body)
{
	struct pm_bodies callees = pm_callees(body);
	uint64_t count = 0;
	if (body->count_len && pm_is_line(body->counts) &&
	    (!pm_has_callees(body) || pm_count_place(body->counts) < callees.at->place)) {
		count = body->counts[0].count;
	} else {
		PM_EACH_BODY(callee, callees) {
			if (callee->place != callees.at->place)
				break;
			count = pm_add_saturating(count, pm_body_entry_estimate(callee));
		}
	}
	return count ? count : body->total > 0;
}

static int compare_by_name(const void *left, const void *right)
{
	return pm_name_order(pm_target_name(left), pm_target_name(right));
}

static int compare_by_heat(const void *left, const void *right)
{
	const struct pm_count *a = left, *b = right;
	return PM_COMPARE(b->count, a->count) ?: compare_by_name(a, b);
}

void pm_body_arrange(struct pm_body *body)
{
	PM_EACH_SITE(site, body) {
		size_t targets = (size_t)(pm_next_site(site, pm_counts_end(body)) - site) - 1;
		if (targets > 1)
			qsort(site + 1, targets, sizeof(*site),
			      pm_is_line(site) ? compare_by_heat : compare_by_name);
	}
}
