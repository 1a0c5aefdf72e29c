// From the store's sums to what is written: one record for each name and hash.
#include "instr/profile.h"

#include <inttypes.h>

enum { PART_NAMES = 2048, LOOK_AHEAD = 8 };

static const struct pm_topic conflict = {
	"conflict",
	"Make sure that all profile data to be merged is generated from the same binary.", PM_WARN};
static const struct pm_topic saturation = {"saturated", NULL, PM_WARN};
static const struct pm_topic values_cut = {"values-cut", NULL, PM_TELL};

struct resolving {
	struct pm_instr_profile *profile;
	atomic_size_t live_names, filtered;
	atomic_bool has_twins;
};

typedef PM_VEC(struct pm_function *) function_list;

static struct pm_notice notice_on(const struct pm_instr_profile *profile,
				  const struct pm_topic *topic, const struct pm_function *function)
{
	return (struct pm_notice){
		.topic = topic,
		.input = &profile->job->ledger->inputs.at[pm_high32(function->first)],
		.function = function->name->text};
}

static uint64_t sum_counts(const struct pm_function *function)
{
	uint64_t sum = 0;
	for (size_t i = 0; !function->shape.is_marker && i < function->shape.counters; i++)
		pm_accumulate(&sum, function->counts[i], 1);
	return sum;
}

// The first input wins. A later record with the same counters still adds what fits.
static struct pm_error *settle(struct pm_instr_profile *profile, struct pm_function *winner,
			       const struct pm_function *loser)
{
	struct pm_ledger *ledger = profile->job->ledger;
	struct pm_notice notice = notice_on(profile, &conflict, loser);
	const char *first_path = notice_on(profile, &conflict, winner).input->path;
	const struct pm_shape *kept = &winner->shape, *lost = &loser->shape;
	if (kept->counters != lost->counters || kept->is_marker != lost->is_marker) {
		notice.counts_left_out = sum_counts(loser);
		const char *marked = " marked hot or warm";
		return pm_notify(ledger, notice,
				 "function basic block count change detected (counter mismatch): "
				 "%" PRIu32 " counter%s%s here, but %" PRIu32
				 "%s in %s; left out %" PRIu64 " count%s",
				 lost->counters, PM_PLURAL(lost->counters),
				 lost->is_marker ? marked : "", kept->counters,
				 kept->is_marker ? marked : "", first_path, notice.counts_left_out,
				 PM_PLURAL(notice.counts_left_out));
	}
	PM_TRY(pm_function_absorb(&profile->store, winner, loser, &notice.counts_left_out));
	if (kept->bitmap_bytes != lost->bitmap_bytes)
		return pm_notify(
			ledger, notice,
			"function bitmap size change detected (bitmap size mismatch): %" PRIu32
			" bytes here, but %" PRIu32 " in %s; left out the bitmap",
			lost->bitmap_bytes, kept->bitmap_bytes, first_path);
	return pm_notify(ledger, notice,
			 "function value site count change detected (counter mismatch): the sites "
			 "differ from those in %s; left out values with %" PRIu64 " count%s",
			 first_path, notice.counts_left_out, PM_PLURAL(notice.counts_left_out));
}

static int compare_functions(const void *left, const void *right)
{
	const struct pm_function *a = *(struct pm_function *const *)left;
	const struct pm_function *b = *(struct pm_function *const *)right;
	if (a->hash != b->hash)
		return PM_COMPARE(a->hash, b->hash);
	if (a->first != b->first)
		return PM_COMPARE(a->first, b->first);
	return memcmp(&a->shape, &b->shape, sizeof(a->shape));
}

static int compare_hash(const void *hash, const void *element)
{
	return PM_COMPARE(*(const uint64_t *)hash, (*(struct pm_function *const *)element)->hash);
}

static bool has_twins(const function_list *functions)
{
	PM_EACH(function, functions) {
		uint64_t narrow = (*function)->hash << 4 >> 4;
		if (narrow != (*function)->hash && bsearch(&narrow, functions->at, functions->len,
							   sizeof(*function), compare_hash))
			return true;
	}
	return false;
}

// Leaves the name's list with one function for each hash, ascending.
static struct pm_error *settle_all(struct resolving *resolving, struct pm_name *name,
				   function_list *functions)
{
	PM_SORT(functions, compare_functions);
	struct pm_function *winner = functions->at[0];
	atomic_store_explicit(&name->data, winner, memory_order_relaxed);
	for (size_t i = 1; i < functions->len; i++) {
		if (functions->at[i]->hash == winner->hash)
			PM_TRY(settle(resolving->profile, winner, functions->at[i]));
		else
			winner = winner->next = functions->at[i];
	}
	winner->next = NULL;
	if (functions->len > 1 && has_twins(functions))
		resolving->has_twins = true;
	return NULL;
}

// A checkpoint must not cut values. It repeats the record, with no counts, for each further layer
// of them, and the next merge adds the repeats up again.
static struct pm_error *repeat_for_values(struct pm_arena *arena, struct pm_function *function,
					  const struct pm_value *values, size_t count)
{
	for (size_t start = 0, end; start < count; start = end) {
		for (end = start; end < count && values[end].rank == values[start].rank;)
			end++;
		size_t size = (end - start) * sizeof(*values);
		struct pm_function *repeat =
			pm_arena_alloc(arena, pm_function_size(&function->shape));
		struct pm_value_table *table = pm_arena_alloc(arena, sizeof(*table) + size);
		if (!repeat || !table)
			return &pm_no_memory;
		table->count = end - start;
		memcpy(table->slots, values + start, size);
		*repeat = (struct pm_function){function->hash, function->shape,
					       .name = function->name, .next = function->next,
					       .values = table};
		repeat->counts[0] = function->shape.is_marker ? function->counts[0] : 0;
		function = function->next = repeat;
	}
	return NULL;
}

static struct pm_error *finish_function(struct pm_instr_profile *profile,
					struct pm_function *function)
{
	struct pm_ledger *ledger = profile->job->ledger;
	if (function->saturated)
		PM_TRY(pm_notify(
			ledger, notice_on(profile, &saturation, function),
			"counter overflow: the sum over all inputs stops at the largest count"));
	bool is_checkpoint = profile->job->is_checkpoint;
	size_t cut = function->values ? pm_value_table_finish(function->values, is_checkpoint) : 0;
	if (!cut)
		return NULL;
	const struct pm_value *values = function->values->slots + function->values->count;
	if (is_checkpoint)
		return repeat_for_values(pm_store_arena(&profile->store), function, values, cut);
	uint64_t counts = 0;
	for (size_t i = 0; i < cut; i++)
		pm_accumulate(&counts, values[i].count, 1);
	struct pm_notice notice = {
		.topic = &values_cut, .function = function->name->text, .counts_left_out = counts};
	return pm_notify(ledger, notice,
			 "a value site keeps its %d hottest values; left out %zu with %" PRIu64
			 " count%s",
			 PM_MAX_SITE_VALUES, cut, counts, PM_PLURAL(counts));
}

static bool all_blank(const struct pm_name *name)
{
	for (const struct pm_function *function = name->data; function; function = function->next) {
		if (!pm_is_blank(&function->shape, function->counts, pm_function_bitmap(function)))
			return false;
	}
	return true;
}

struct tally {
	size_t live_names, filtered;
};

// Sets *slot to NULL if the name is not to be written.
static struct pm_error *resolve_name(struct resolving *resolving, struct pm_name **slot,
				     function_list *functions, struct tally *tally)
{
	struct pm_instr_profile *profile = resolving->profile;
	const struct pm_instr_merge_options *options = profile->job->options;
	struct pm_name *name = *slot;
	*slot = NULL;
	functions->len = 0;
	for (struct pm_function *function = name->data; function; function = function->next) {
		if (function->first != PM_NOWHERE) // else it came only from inputs that failed
			PM_TRY(PM_PUSH(functions, function));
	}
	if (!functions->len)
		return NULL;
	tally->live_names++;
	if (!pm_filter_keeps(profile->job->filter, name->text)) {
		tally->filtered++;
		return NULL;
	}
	PM_TRY(settle_all(resolving, name, functions));
	if (options->sparse && all_blank(name))
		return NULL;
	for (struct pm_function *function = name->data, *next; function; function = next) {
		next = function->next;
		PM_TRY(finish_function(profile, function));
	}
	*slot = name;
	return NULL;
}

static struct pm_error *resolve_part(void *context, size_t part)
{
	struct resolving *resolving = context;
	const pm_name_list *names = &resolving->profile->names;
	size_t end = PM_MIN((part + 1) * PART_NAMES, names->len);
	function_list functions = {0};
	struct tally tally = {0};
	struct pm_error *error = NULL;
	for (size_t i = part * PART_NAMES; i < end && !error; i++) {
		if (i + 2 * LOOK_AHEAD < end)
			pm_prefetch_records(names->at[i + 2 * LOOK_AHEAD],
					    names->at[i + LOOK_AHEAD]);
		error = resolve_name(resolving, &names->at[i], &functions, &tally);
	}
	resolving->live_names += tally.live_names;
	resolving->filtered += tally.filtered;
	free(functions.at);
	return error;
}

struct pm_error *pm_profile_resolve(struct pm_instr_profile *profile, bool *ret_twins)
{
	pm_name_list *names = &profile->names;
	struct resolving resolving = {.profile = profile};
	PM_TRY(pm_store_list(&profile->store, names));
	PM_TRY(pm_parallel(profile->job->pool, pm_div_up(names->len, PART_NAMES), resolve_part,
			   &resolving));
	size_t kept = 0;
	for (size_t i = 0; i < names->len; i++) {
		if (names->at[i])
			names->at[kept++] = names->at[i];
	}
	names->len = kept;
	*ret_twins = resolving.has_twins;
	return pm_filter_notify(profile->job->filter, profile->job->ledger, resolving.filtered,
				resolving.live_names);
}
