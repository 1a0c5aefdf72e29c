#include "profile/view.h"

#include "base/simd.h"
#include "binary/demangle.h"

const char *const pm_detail_type_names[] = {
	[PM_DETAIL_COUNTER] = "counter", [PM_DETAIL_LINE] = "line",
	[PM_DETAIL_EDGE] = "edge",	 [PM_DETAIL_INSTRUCTION] = "instruction",
	[PM_DETAIL_INLINED] = "inlined", [PM_DETAIL_CONTEXT] = "context",
	[PM_DETAIL_SITE] = "site",	 [PM_DETAIL_CALLER] = "caller",
	[PM_DETAIL_VALUE] = "value",
};

struct pm_error *pm_add_detail(struct pm_details *details, struct pm_detail detail)
{
	PM_TRY(pm_buf_check(&details->label));
	if (details->label.len)
		PM_TRY(pm_arena_copy(&details->text, pm_buf_str(&details->label), &detail.label));
	details->label.len = 0;
	return PM_PUSH(&details->list, detail);
}

static int compare_details(const void *left, const void *right)
{
	return pm_detail_order(left, right);
}

void pm_sort_details(struct pm_details *details, size_t first)
{
	if (details->list.len > first + 1)
		qsort(details->list.at + first, details->list.len - first, sizeof(struct pm_detail),
		      compare_details);
}

void pm_details_clear(struct pm_details *details)
{
	enum { TEXT_TO_KEEP = 48 << 10 }; // so that short lists share a chunk
	details->list.len = 0;
	if (details->text.size > TEXT_TO_KEEP)
		pm_arena_free(&details->text);
}

void pm_details_free(struct pm_details *details)
{
	free(details->list.at);
	free(details->label.at);
	pm_arena_free(&details->text);
}

struct pm_error *pm_view_init(struct pm_view *view)
{
	view->noun = "function";
	view->lanes = pm_alloc_lines(pm_pool_threads(view->pool), sizeof(*view->lanes));
	return view->lanes ? NULL : &pm_no_memory;
}

struct pm_error *pm_view_add(struct pm_view *view, struct pm_view_function function)
{
	struct pm_view_lane *lane = &view->lanes[pm_worker()];
	struct pm_view_function *copy =
		pm_arena_alloc(&lane->arena, sizeof(*copy) + function.name.len);
	if (!copy)
		return &pm_no_memory;
	*copy = function;
	copy->name.at = memcpy(copy + 1, function.name.at, function.name.len);
	lane->total += function.count;
	lane->counted += function.count != 0;
	return PM_PUSH(&lane->functions, (struct pm_keyed){pm_hash(function.name), {copy}});
}

struct pm_error *pm_view_finish(struct pm_view *view)
{
	for (unsigned i = 0; i < pm_pool_threads(view->pool); i++) {
		struct pm_view_lane *lane = &view->lanes[i];
		PM_TRY(PM_RESERVE(&view->functions, lane->functions.len));
		PM_EACH(function, &lane->functions)
			view->functions.at[view->functions.len++] = *function;
		view->total += lane->total;
		view->counted += lane->counted;
		free(lane->functions.at);
		lane->functions.at = NULL;
	}
	return NULL;
}

void pm_view_free(struct pm_view *view)
{
	if (view->state)
		view->destroy(view->state);
	for (unsigned i = 0; view->lanes && i < pm_pool_threads(view->pool); i++) {
		pm_arena_free(&view->lanes[i].arena);
		free(view->lanes[i].functions.at);
	}
	free(view->lanes);
	free(view->functions.at);
	free(view->metrics.at);
}

struct pm_error *pm_view_pick_metric(struct pm_view *view, size_t *ret)
{
	const char *wanted = view->request.metric;
	for (*ret = 0; *ret < view->metrics.len; ++*ret) {
		view->metric = view->metrics.at[*ret];
		if (!wanted || strcmp(wanted, view->metric) == 0)
			return NULL;
	}
	struct pm_buf known = {0};
	PM_EACH(metric, &view->metrics)
		pm_printf(&known, "%s'%s'", known.len ? ", " : "", *metric);
	struct pm_error *error = pm_fail(PM_USAGE, "it has no metric '%s', only %.*s", wanted,
					 PM_STR_ARG(pm_buf_str(&known)));
	free(known.at);
	return error;
}

struct pm_error *pm_view_only_metric(struct pm_view *view, const char *metric)
{
	return PM_PUSH(&view->metrics, metric) ?: pm_view_pick_metric(view, &(size_t){0});
}

struct pm_str pm_without_lto_suffix(struct pm_str name)
{
	const char *suffix = memmem(name.at, name.len, ".llvm.", strlen(".llvm."));
	if (suffix)
		name.len = (size_t)(suffix - name.at);
	if (pm_str_ends(name, " [clone ")) // as it is demangled
		name.len -= strlen(" [clone ");
	return name;
}

void pm_view_put_name(const struct pm_view *view, struct pm_buf *buf, struct pm_str name)
{
	if (!view->symbol_of || view->has_code) { // whose names come demangled
		pm_put_str(buf, name);
		return;
	}
	struct pm_str symbol = view->symbol_of(name);
	size_t start = (size_t)(symbol.at - name.at);
	pm_put_bytes(buf, name.at, start);
	pm_put_demangled(buf, symbol);
	pm_put_str(buf, pm_str_from(name, start + symbol.len));
}

void pm_put_fixed_point(struct pm_buf *buf, unsigned __int128 count, unsigned places)
{
	if (!places && count <= UINT64_MAX) {
		pm_put_decimal(buf, (uint64_t)count);
		return;
	}
	char digits[48], *end = digits + sizeof(digits), *start = end, *point = end - places;
	for (; count > UINT64_MAX; count /= 10) // which is slow
		*--start = (char)('0' + count % 10);
	for (uint64_t rest = (uint64_t)count; rest || start >= point; rest /= 10)
		*--start = (char)('0' + rest % 10);
	while (end > point && end[-1] == '0')
		end--;
	pm_put_bytes(buf, start, (size_t)(point - start));
	pm_put(buf, end > point ? "." : "");
	pm_put_bytes(buf, point, (size_t)(end - point));
}

void pm_view_put_count(const struct pm_view *view, struct pm_buf *buf, unsigned __int128 count)
{
	pm_put_fixed_point(buf, count, view->places);
}
