#include "convert/supplement_samples.h"
#include "instr/profile.h"

// A function is scaled until its largest count is so many times the threshold.
enum { MARGIN = 3, PART_NAMES = 2048, LOOK_AHEAD = 8 };

// An instrumented function that samples may be credited to.
struct entry {
	uint64_t key; // the MD5 of the name that samples know it by
	struct pm_credit credit;
	struct pm_function *function;
	struct pm_str symbol; // if it is static
};

struct worker {
	_Alignas(PM_CACHE_LINE) struct pm_summary summary;
	PM_VEC(struct entry *) entries;
};

struct supplementing {
	const struct pm_supplement *options;
	struct pm_instr_profile *profile;
	struct pm_sampled sampled;
	pm_name_list names;
	struct pm_set externals, statics;
	struct worker *workers;
	uint64_t hot, cold; // the least count that is hot, and the largest that is cold
};

// Samples cannot tell which of several functions with one name they belong to.
static struct pm_function *only_function(const struct pm_name *name)
{
	struct pm_function *only = NULL;
	for (struct pm_function *function = name->data; function; function = function->next) {
		if (function->first == PM_NOWHERE)
			continue;
		if (only)
			return NULL;
		only = function;
	}
	return only;
}

// *ret is the entry that the set has under that key now.
static struct pm_error *add_entry(struct supplementing *state, struct pm_set *set,
				  const struct entry *model, struct entry **ret)
{
	struct entry *entry =
		pm_arena_alloc(pm_store_arena(&state->profile->store), sizeof(*entry));
	if (!entry)
		return &pm_no_memory;
	*entry = *model;
	*ret = pm_set_insert(set, entry, NULL, NULL);
	if (!*ret)
		return &pm_no_memory;
	return *ret == entry ? PM_PUSH(&state->workers[pm_worker()].entries, entry) : NULL;
}

// Splits "symbol.__uniq.N" before the suffix, and returns the suffix or nothing.
static struct pm_str take_suffix(struct pm_str *symbol)
{
	const char *found =
		memmem(symbol->at, symbol->len, PM_UNIQUE_SUFFIX, strlen(PM_UNIQUE_SUFFIX));
	struct pm_str suffix =
		pm_str_from(*symbol, found ? (size_t)(found - symbol->at) : symbol->len);
	symbol->len -= suffix.len;
	return suffix;
}

static uint64_t key_in_file(struct pm_str symbol, uint64_t file_md5)
{
	return pm_md5(symbol) ^ pm_mix(file_md5);
}

// N is the MD5 of the source file's name, as one big-endian number.
static bool parse_file_md5(struct pm_str suffix, uint64_t *ret)
{
	unsigned __int128 number = 0;
	for (size_t i = strlen(PM_UNIQUE_SUFFIX); i < suffix.len; i++) {
		unsigned digit = (unsigned char)suffix.at[i] - (unsigned)'0';
		if (digit > 9)
			return false;
		number = number * 10 + digit;
	}
	*ret = __builtin_bswap64((uint64_t)(number >> 64));
	return suffix.len > 0;
}

// A static function is "file;symbol" here and just "symbol" in samples, and only one of the two
// builds may have given it a unique suffix.
static struct pm_error *add_static(struct supplementing *state, const struct pm_name *name)
{
	struct entry model = {.function = only_function(name), .symbol = pm_name_str(name)}, *entry;
	struct pm_str file = pm_str_split(&model.symbol, ';'), bare = model.symbol;
	if (!model.symbol.len || !model.function)
		return NULL;
	bool has_suffix = take_suffix(&bare).len;
	model.key = !state->sampled.has_unique_suffixes ? pm_md5(bare)
		    : has_suffix			? pm_md5(model.symbol)
							: key_in_file(bare, pm_md5(file));
	model.symbol = bare;
	PM_TRY(add_entry(state, &state->statics, &model, &entry));
	if (entry->function != model.function) {
		pm_acquire(&entry->function->lock);
		entry->credit.is_ambiguous = true;
		pm_release(&entry->function->lock);
	}
	return NULL;
}

static struct pm_error *survey_part(void *context, size_t part)
{
	struct supplementing *state = context;
	struct pm_summary *summary = &state->workers[pm_worker()].summary;
	struct pm_name **names = state->names.at;
	size_t end = PM_MIN((part + 1) * PART_NAMES, state->names.len);
	summary->wants_cutoffs = true;
	for (size_t i = part * PART_NAMES; i < end; i++) {
		if (i + 2 * LOOK_AHEAD < end)
			pm_prefetch_records(names[i + 2 * LOOK_AHEAD], names[i + LOOK_AHEAD]);
		for (const struct pm_function *function = names[i]->data; function;
		     function = function->next) {
			const struct pm_record record = {.shape = function->shape,
							 .counts = function->counts};
			PM_TRY(pm_summarize(summary, &record, &(uint64_t){0}));
		}
		PM_TRY(add_static(state, names[i]));
	}
	return NULL;
}

// Finds the thresholds and the static functions.
static struct pm_error *survey(struct supplementing *state)
{
	struct pm_pool *pool = state->profile->job->pool;
	PM_TRY(pm_store_list(&state->profile->store, &state->names));
	PM_TRY(pm_parallel(pool, pm_div_up(state->names.len, PART_NAMES), survey_part, state));
	struct pm_summary *summary = &state->workers->summary;
	for (unsigned i = 1; i < pm_pool_threads(pool); i++)
		PM_TRY(pm_summary_merge(summary, &state->workers[i].summary));
	struct pm_cutoff cutoffs[2];
	PM_TRY(pm_summary_cutoffs(summary, (uint64_t[]){PM_HOT_SHARE, PM_COLD_SHARE}, 2, cutoffs));
	state->hot = cutoffs[0].least_count;
	state->cold = state->options->cold_count ?: cutoffs[1].least_count;
	return NULL;
}

static struct pm_error *find_credit(void *context, struct pm_str symbol, uint64_t md5,
				    struct pm_credit **ret)
{
	struct supplementing *state = context;
	const struct pm_name *name = pm_store_name_of(&state->profile->store, md5);
	struct pm_function *function = name ? only_function(name) : NULL;
	struct entry *entry = pm_set_find(&state->statics, md5, NULL, NULL);
	uint64_t file_md5;
	if (function)
		PM_TRY(add_entry(state, &state->externals,
				 &(struct entry){md5, .function = function}, &entry));
	else if (!entry && parse_file_md5(take_suffix(&symbol), &file_md5))
		entry = pm_set_find(&state->statics, key_in_file(symbol, file_md5), NULL, NULL);
	*ret = entry ? &entry->credit : NULL;
	return NULL;
}

static uint64_t scaled(struct pm_function *function, uint64_t count, uint64_t to, uint64_t from)
{
	unsigned __int128 result = (unsigned __int128)count * to / from;
	function->saturated |= result > PM_MAX_COUNT;
	return (uint64_t)PM_MIN(result, PM_MAX_COUNT);
}

static void scale(struct pm_function *function, uint64_t to, uint64_t from)
{
	for (size_t i = 0; i < function->shape.counters; i++)
		function->counts[i] = scaled(function, function->counts[i], to, from);
	struct pm_value_table *values = function->values;
	for (size_t i = 0; values && i <= values->mask; i++)
		values->slots[i].count = scaled(function, values->slots[i].count, to, from);
}

static void warm_up(const struct supplementing *state, struct pm_function *function, bool is_hot,
		    bool *ret_marked)
{
	uint64_t max = 0, zeros = 0, counters = function->shape.counters;
	for (size_t i = 0; i < counters; i++) {
		max = PM_MAX(max, function->counts[i]);
		zeros += !function->counts[i];
	}
	if (max > state->cold || counters < state->options->min_counters ||
	    function->shape.is_marker)
		return;
	uint64_t goal = pm_mul_saturating(is_hot ? state->hot : state->cold, MARGIN);
	if (!max || (float)zeros / (float)counters > state->options->zero_share) {
		function->counts[0] = is_hot ? PM_HOT_MARKER : PM_HOT_MARKER - 1;
		function->shape.is_marker = *ret_marked = true;
	} else if (goal > max) {
		scale(function, goal, max);
	}
}

static struct pm_error *apply(const struct supplementing *state, const struct entry *entry,
			      bool *ret_marked)
{
	static const struct pm_topic ambiguous = {"ambiguous-static-function", NULL, PM_WARN};
	uint64_t samples = PM_MAX(entry->credit.entries, entry->credit.max_line);
	if (!samples || samples < state->sampled.cold)
		return NULL;
	if (entry->credit.is_ambiguous)
		return pm_notify(state->profile->job->ledger,
				 (struct pm_notice){.topic = &ambiguous},
				 "Static function %.*s has multiple promoted names, cannot adjust "
				 "profile.",
				 PM_STR_ARG(entry->symbol));
	warm_up(state, entry->function, samples >= state->sampled.hot, ret_marked);
	return NULL;
}

static struct pm_error *run(struct supplementing *state, bool *ret_marked)
{
	const struct pm_merge_job *job = state->profile->job;
	PM_TRY(pm_sampled_read(&state->sampled, state->options, job));
	PM_TRY(survey(state));
	PM_TRY(pm_sampled_credit(&state->sampled, find_credit, state));
	for (unsigned i = 0; i < pm_pool_threads(job->pool); i++) {
		PM_EACH(entry, &state->workers[i].entries)
			PM_TRY(apply(state, *entry, ret_marked));
	}
	return NULL;
}

struct pm_error *pm_supplement(const void *context, struct pm_instr_profile *profile,
			       bool *ret_marked)
{
	unsigned threads = pm_pool_threads(profile->job->pool);
	struct supplementing state = {context, profile,
				      .workers = pm_alloc_lines(threads, sizeof(*state.workers))};
	if (!state.workers)
		return &pm_no_memory;
	struct pm_error *error = run(&state, ret_marked);
	for (unsigned i = 0; i < threads; i++) {
		pm_summary_free(&state.workers[i].summary);
		free(state.workers[i].entries.at);
	}
	free(state.workers);
	free(state.names.at);
	pm_set_free(&state.externals);
	pm_set_free(&state.statics);
	pm_sampled_free(&state.sampled);
	return error;
}
