#include "lnt/sum.h"

#include "base/names.h"
#include "base/simd.h"

typedef unsigned __int128 fixed;
#define FIXED_ONE 0x1p40L

struct pm_summed_total {
	fixed stated;
	fixed whole; // what percentages are of
	// For the function that is being finished.
	fixed in_function;
	size_t column;
};

// What one event counted, in a function or a row.
struct amount {
	struct amount *next;
	size_t event;
	fixed count;
} __attribute__((packed, aligned(8)));

// Rows are told apart by address. LNT's own merge could leave several in a row with the same one.
struct row_key {
	const struct pm_summed_function *function;
	uint64_t address, repeat;
};

struct row {
	uint64_t hash;
	struct row_key key;
	struct pm_str text;
	struct amount *amounts;
};

struct pm_summed_function {
	struct pm_digest digest;
	struct pm_str name, origin;
	struct amount *amounts;
	PM_VEC(struct row *) rows;
};

static fixed to_fixed(long double count)
{
	return count > 0 ? (fixed)(PM_MIN(count, UINT64_MAX) * FIXED_ONE) : 0;
}

static struct pm_error *add_amount(struct pm_lnt_sum *sum, struct amount **list, size_t event,
				   long double count)
{
	struct amount *amount = *list;
	while (amount && amount->event != event)
		amount = amount->next;
	if (!amount) {
		amount = PM_ARENA_ARRAY(&sum->result.arena, struct amount, 1);
		if (!amount)
			return &pm_no_memory;
		*amount = (struct amount){*list, event};
		*list = amount;
	}
	amount->count += to_fixed(count);
	return NULL;
}

// Keeps the least of the texts that are offered, whatever their order.
static struct pm_error *offer(struct pm_lnt_sum *sum, struct pm_str *kept, struct pm_str text)
{
	if (!text.at || (kept->at && pm_str_compare(*kept, text) <= 0))
		return NULL;
	return pm_arena_copy(&sum->result.arena, text, kept);
}

static bool has_code(const struct pm_lnt_function *function)
{
	return function->row_count && !pm_str_equal(function->rows->text, pm_str(PM_LNT_NO_CODE));
}

static struct pm_error *find_function(struct pm_lnt_sum *sum, const struct pm_lnt_function *added,
				      struct pm_summed_function **ret)
{
	struct pm_arena *arena = &sum->result.arena;
	struct pm_digest digest = pm_digest_of(added->name.at, added->name.len);
	if (has_code(added)) {
		for (size_t i = 0; i < added->row_count; i++)
			digest.low = pm_mix(digest.low + added->rows[i].address);
	}
	*ret = pm_set_find(&sum->index, digest.low, pm_digest_matches, &digest);
	if (*ret)
		return NULL;
	const struct pm_name *name =
		pm_intern(&sum->names, arena, pm_hash(added->name), added->name);
	*ret = PM_ARENA_ARRAY(arena, struct pm_summed_function, 1);
	if (!name || !*ret)
		return &pm_no_memory;
	**ret = (struct pm_summed_function){digest, pm_name_str(name)};
	PM_TRY(PM_PUSH(&sum->functions, *ret));
	return pm_set_insert(&sum->index, *ret, pm_digest_matches, &digest) ? NULL : &pm_no_memory;
}

static bool row_matches(const void *row, const void *key)
{
	return memcmp(&((const struct row *)row)->key, key, sizeof(struct row_key)) == 0;
}

static struct pm_error *find_row(struct pm_lnt_sum *sum, struct pm_summed_function *function,
				 struct row_key key, struct row **ret)
{
	uint64_t hash = pm_mix(pm_mix(function->digest.high + key.address) + key.repeat);
	*ret = pm_set_find(&sum->rows, hash, row_matches, &key);
	if (*ret)
		return NULL;
	*ret = PM_ARENA_ARRAY(&sum->result.arena, struct row, 1);
	if (!*ret)
		return &pm_no_memory;
	**ret = (struct row){hash, key};
	PM_TRY(PM_PUSH(&function->rows, *ret));
	return pm_set_insert(&sum->rows, *ret, row_matches, &key) ? NULL : &pm_no_memory;
}

// An event of the profile that is being added.
struct scale {
	size_t event; // in the sum
	long double total;
};

static struct pm_error *add_function(struct pm_lnt_sum *sum, const struct pm_lnt_function *added,
				     const struct scale *scales)
{
	struct pm_summed_function *function;
	// Whether a name has a suffix depends on what else was hot. The addresses tell as much.
	struct pm_lnt_function bare = *added;
	if (has_code(added))
		bare.name = pm_lnt_bare_name(added->name, &bare.origin);
	PM_TRY(find_function(sum, &bare, &function));
	PM_TRY(offer(sum, &function->origin, bare.origin));
	for (size_t i = 0; i < added->share_count; i++) {
		const struct scale *scale = &scales[added->shares[i].event];
		PM_TRY(add_amount(sum, &function->amounts, scale->event,
				  scale->total * added->shares[i].percent / 100));
	}
	struct row_key key = {function};
	const double *cell = added->cells;
	for (size_t i = 0; i < added->row_count; i++) {
		struct row *row;
		key.repeat = i && added->rows[i].address == key.address ? key.repeat + 1 : 0;
		key.address = added->rows[i].address;
		PM_TRY(find_row(sum, function, key, &row));
		PM_TRY(offer(sum, &row->text, added->rows[i].text));
		for (size_t j = 0; j < added->share_count; j++, cell++) {
			const struct scale *scale = &scales[added->shares[j].event];
			if (*cell > 0)
				PM_TRY(add_amount(sum, &row->amounts, scale->event,
						  scale->total * added->shares[j].percent * *cell /
							  10000));
		}
	}
	return NULL;
}

// All that can fail but for memory.
static struct pm_error *match_events(struct pm_lnt_sum *sum, const struct pm_lnt_profile *profile,
				     struct scale *scales)
{
	struct pm_lnt_profile *result = &sum->result;
	size_t known = result->events.len;
	for (size_t i = 0; i < profile->events.len; i++) {
		struct pm_error *error =
			pm_lnt_event(result, profile->events.at[i].name, &scales[i].event);
		if (error) {
			result->events.len = known;
			return error;
		}
	}
	while (sum->totals.len < result->events.len)
		PM_TRY(PM_PUSH(&sum->totals, (struct pm_summed_total){0}));
	return NULL;
}

static struct pm_error *add(struct pm_lnt_sum *sum, const struct pm_lnt_profile *profile,
			    uint64_t weight, struct scale *scales)
{
	PM_TRY(match_events(sum, profile, scales));
	sum->has_mixed_formats |=
		sum->inputs++ && !pm_str_equal(profile->format, sum->result.format);
	PM_TRY(offer(sum, &sum->result.format, profile->format));
	for (size_t i = 0; i < profile->events.len; i++) {
		const struct pm_lnt_event *event = &profile->events.at[i];
		struct pm_summed_total *total = &sum->totals.at[scales[i].event];
		// An event with no total keeps its percentages, as long as no input has one.
		scales[i].total = (event->total > 0 ? event->total : 1) * weight;
		total->stated += to_fixed(event->total * weight);
		total->whole += to_fixed(scales[i].total);
		sum->result.events.at[scales[i].event].has_total |= event->has_total;
	}
	PM_EACH(function, &profile->functions)
		PM_TRY(add_function(sum, function, scales));
	return NULL;
}

struct pm_error *pm_lnt_sum_add(struct pm_lnt_sum *sum, const struct pm_lnt_profile *profile,
				uint64_t weight)
{
	struct scale *scales = calloc(profile->events.len + 1, sizeof(*scales));
	if (!scales)
		return &pm_no_memory;
	pm_acquire(&sum->lock);
	struct pm_error *error = add(sum, profile, weight, scales);
	pm_release(&sum->lock);
	free(scales);
	return error;
}

bool pm_lnt_sum_has(const struct pm_lnt_sum *sum, struct pm_str function)
{
	return pm_name_find(&sum->names, pm_hash(function), function);
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	return PM_COMPARE(a->key.address, b->key.address)
		       ?: PM_COMPARE(a->key.repeat, b->key.repeat);
}

static double percent_of(fixed part, fixed whole)
{
	return whole ? (double)(100 * (long double)part / (long double)whole) : 0;
}

static struct pm_error *finish_function(struct pm_lnt_sum *sum, struct pm_summed_function *summed)
{
	struct pm_lnt_function function = {summed->name, summed->origin,
					   .row_count = summed->rows.len};
	for (const struct amount *amount = summed->amounts; amount; amount = amount->next)
		function.share_count++;
	PM_TRY(pm_lnt_make_room(&sum->result, &function));
	PM_SORT(&summed->rows, compare_rows);
	size_t column = 0;
	for (const struct amount *whole = summed->amounts; whole; whole = whole->next) {
		struct pm_summed_total *total = &sum->totals.at[whole->event];
		function.shares[column] =
			(struct pm_lnt_share){whole->event, percent_of(whole->count, total->whole)};
		total->column = column++;
		total->in_function = whole->count;
	}
	for (size_t i = 0; i < function.row_count; i++) {
		const struct row *row = summed->rows.at[i];
		function.rows[i] = (struct pm_lnt_row){row->key.address, row->text};
		for (const struct amount *part = row->amounts; part; part = part->next) {
			const struct pm_summed_total *total = &sum->totals.at[part->event];
			function.cells[i * function.share_count + total->column] =
				percent_of(part->count, total->in_function);
		}
	}
	return PM_PUSH(&sum->result.functions, function);
}

struct pm_error *pm_lnt_sum_finish(struct pm_lnt_sum *sum, struct pm_lnt_profile *ret)
{
	if (sum->has_mixed_formats)
		return pm_fail(PM_INCOMPATIBLE,
			       "the inputs' instructions are in different formats");
	for (size_t i = 0; i < sum->result.events.len; i++)
		sum->result.events.at[i].total = (long double)sum->totals.at[i].stated / FIXED_ONE;
	PM_EACH(function, &sum->functions)
		PM_TRY(finish_function(sum, *function));
	PM_EACH(function, &sum->functions)
		free((*function)->rows.at);
	sum->functions.len = 0;
	*ret = sum->result;
	sum->result = (struct pm_lnt_profile){0};
	return NULL;
}

void pm_lnt_sum_free(struct pm_lnt_sum *sum)
{
	PM_EACH(function, &sum->functions)
		free((*function)->rows.at);
	free(sum->functions.at);
	free(sum->totals.at);
	pm_set_free(&sum->names);
	pm_set_free(&sum->index);
	pm_set_free(&sum->rows);
	pm_lnt_free(&sum->result);
}
