#include "lnt/profile.h"

struct pm_error *pm_lnt_event(struct pm_lnt_profile *profile, struct pm_str name, size_t *ret)
{
	for (*ret = 0; *ret < profile->events.len; ++*ret) {
		if (pm_str_equal(profile->events.at[*ret].name, name))
			return NULL;
	}
	if (*ret == PM_LNT_MAX_EVENTS)
		return pm_fail(PM_UNSUPPORTED, "there are more than %d events", PM_LNT_MAX_EVENTS);
	PM_TRY(pm_arena_copy(&profile->arena, name, &name));
	return PM_PUSH(&profile->events, (struct pm_lnt_event){name});
}

struct pm_error *pm_lnt_make_room(struct pm_lnt_profile *profile, struct pm_lnt_function *function)
{
	size_t rows = function->row_count, shares = function->share_count;
	pm_accumulate(&profile->cells, pm_add_saturating(rows, 1), pm_add_saturating(shares, 1));
	if (profile->cells > PM_LNT_MAX_CELLS)
		return pm_fail(PM_UNSUPPORTED, "there are more than %d instructions and counters",
			       PM_LNT_MAX_CELLS);
	function->shares = PM_ARENA_ARRAY(&profile->arena, struct pm_lnt_share, shares + 1);
	function->rows = PM_ARENA_ARRAY(&profile->arena, struct pm_lnt_row, rows + 1);
	function->cells = PM_ARENA_ARRAY(&profile->arena, double, rows *shares + 1);
	if (!function->shares || !function->rows || !function->cells)
		return &pm_no_memory;
	for (size_t i = 0; i < rows * shares; i++)
		function->cells[i] = PM_LNT_ABSENT;
	return NULL;
}

double pm_lnt_heat(const struct pm_lnt_function *function)
{
	double most = 0;
	for (size_t i = 0; i < function->share_count; i++)
		most = PM_MAX(most, function->shares[i].percent);
	return most;
}

static void swap_shares(struct pm_lnt_function *function, size_t a, size_t b)
{
	struct pm_lnt_share share = function->shares[a];
	function->shares[a] = function->shares[b];
	function->shares[b] = share;
	for (size_t row = 0; row < function->row_count; row++) {
		double *cells = function->cells + row * function->share_count, cell = cells[a];
		cells[a] = cells[b];
		cells[b] = cell;
	}
}

// By selection, which moves each column once.
static void sort_shares(struct pm_lnt_function *function)
{
	for (size_t i = 0; i < function->share_count; i++) {
		size_t least = i;
		for (size_t j = i + 1; j < function->share_count; j++)
			least = function->shares[j].event < function->shares[least].event ? j
											  : least;
		if (least != i)
			swap_shares(function, i, least);
	}
}

static int compare_events(const void *left, const void *right)
{
	return pm_str_compare(((const struct pm_lnt_event *)left)->name,
			      ((const struct pm_lnt_event *)right)->name);
}

static void sort_events(struct pm_lnt_profile *profile)
{
	uint16_t places[PM_LNT_MAX_EVENTS] = {0};
	for (size_t i = 0; i < profile->events.len; i++) {
		PM_EACH(other, &profile->events)
			places[i] += compare_events(other, &profile->events.at[i]) < 0;
	}
	PM_SORT(&profile->events, compare_events);
	PM_EACH(function, &profile->functions) {
		for (size_t i = 0; i < function->share_count; i++)
			function->shares[i].event = places[function->shares[i].event];
		sort_shares(function);
	}
}

static int compare_origins(const struct pm_lnt_function *a, const struct pm_lnt_function *b)
{
	if (!a->origin.len || !b->origin.len)
		return PM_COMPARE(a->origin.len, b->origin.len);
	return pm_str_compare(a->origin, b->origin);
}

static int compare_functions(const void *left, const void *right)
{
	const struct pm_lnt_function *a = left, *b = right;
	int order = pm_str_compare(a->name, b->name)
			    ?: compare_origins(a, b)
			    ?: PM_COMPARE(pm_lnt_heat(b), pm_lnt_heat(a));
	for (size_t i = 0; !order && i < PM_MIN(a->row_count, b->row_count); i++)
		order = PM_COMPARE(a->rows[i].address, b->rows[i].address);
	return order ?: PM_COMPARE(a->row_count, b->row_count);
}

// "f [a.c]" and "f [b.c]", or "f" and "f #2".
static struct pm_error *tell_apart(struct pm_arena *arena, struct pm_lnt_function *twins,
				   size_t count, struct pm_buf *name)
{
	bool differ = compare_origins(twins, &twins[count - 1]) != 0;
	for (size_t i = 0, number = 0; i < count; i++) {
		number = i && compare_origins(&twins[i], &twins[i - 1]) == 0 ? number + 1 : 1;
		name->len = 0;
		pm_put_str(name, twins[i].name);
		if (differ && twins[i].origin.len)
			pm_printf(name, " [%.*s]", PM_STR_ARG(twins[i].origin));
		if (number > 1)
			pm_printf(name, " #%zu", number);
		PM_TRY(pm_buf_check(name));
		PM_TRY(pm_arena_copy(arena, pm_buf_str(name), &twins[i].name));
	}
	return NULL;
}

// From the last blank on; empty if there is none.
static struct pm_str last_word(struct pm_str name)
{
	const char *blank = name.len ? memrchr(name.at, ' ', name.len) : NULL;
	return pm_str_from(name, blank ? (size_t)(blank - name.at) : name.len);
}

// The brackets that end a name, from the character before them on; empty if there are none. An
// origin may have blanks, and brackets of its own, as "[vdso]" does.
static struct pm_str last_brackets(struct pm_str name)
{
	for (size_t i = pm_str_ends(name, "]") ? name.len : 0, depth = 0; i-- > 1;) {
		depth += name.at[i] == ']';
		if (name.at[i] == '[' && !--depth)
			return pm_str_from(name, i - 1);
	}
	return pm_str("");
}

struct pm_str pm_lnt_bare_name(struct pm_str name, struct pm_str *ret_origin)
{
	struct pm_str last = last_word(name);
	if (pm_str_starts(last, " #") && pm_parse_decimal(pm_str_from(last, 2), &(uint64_t){0}))
		name.len -= last.len;
	last = last_brackets(name);
	if (pm_str_starts(last, " [") && !pm_str_starts(last, " [clone ")) {
		name.len -= last.len;
		*ret_origin = (struct pm_str){last.at + 2, last.len - 3};
	}
	return name;
}

struct pm_error *pm_lnt_put_in_order(struct pm_lnt_profile *profile)
{
	sort_events(profile);
	struct pm_lnt_function *all = profile->functions.at;
	struct pm_buf name = {0};
	struct pm_error *error = NULL;
	// A new name may be one that an input had already.
	for (bool has_renamed = true; has_renamed && !error;) {
		has_renamed = false;
		PM_SORT(&profile->functions, compare_functions);
		for (size_t start = 0, end = 0; start < profile->functions.len && !error;
		     start = end) {
			while (end < profile->functions.len &&
			       pm_str_equal(all[end].name, all[start].name))
				end++;
			has_renamed |= end - start > 1;
			if (end - start > 1)
				error = tell_apart(&profile->arena, all + start, end - start,
						   &name);
		}
	}
	free(name.at);
	return error;
}

struct pm_error *pm_lnt_read(struct pm_lnt_profile *profile, const struct pm_source *source)
{
	if (source->size > PM_LNT_MAX_UNPACKED)
		return pm_fail(PM_UNSUPPORTED, "an LNT profile may have at most %d bytes",
			       PM_LNT_MAX_UNPACKED);
	char *bytes = pm_arena_alloc(&profile->arena, source->size + 1);
	if (!bytes)
		return &pm_no_memory;
	PM_TRY(pm_source_read(source, 0, source->size, bytes));
	struct pm_str file = {bytes, source->size};
	return pm_is_lnt_v1(file) ? pm_lnt_read_v1(profile, file) : pm_lnt_read_v2(profile, file);
}

void pm_lnt_free(struct pm_lnt_profile *profile)
{
	free(profile->events.at);
	free(profile->functions.at);
	pm_arena_free(&profile->arena);
	*profile = (struct pm_lnt_profile){0};
}
