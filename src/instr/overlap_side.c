#include "instr/overlap_side.h"

#include "instr/single.h"

enum { FEW_VALUES = 16 };

struct reading {
	struct pm_side *side;
	struct pm_instr_single single;
};

void pm_side_sum(const struct pm_side_function *function, pm_wide_sum sums[PM_MEASURES])
{
	const struct pm_side_data *data = function->data;
	if (!data)
		return;
	pm_wide_sum edges = 0;
	for (size_t i = 0; i < function->shape.counters; i++)
		edges += data->counts[i];
	sums[PM_EDGES] += edges;
	for (const struct pm_value *value = data->values; value < data->values + data->value_count;
	     value++)
		sums[PM_FIRST_VALUES + pm_kind_of_site(function->shape.sites, value->site)] +=
			value->count;
}

static int compare_values(const void *left, const void *right)
{
	return pm_value_order(left, right);
}

static void sort_values(struct pm_value *values, size_t count)
{
	if (count > FEW_VALUES) {
		qsort(values, count, sizeof(*values), compare_values);
		return;
	}
	for (size_t i = 1, j; i < count; i++) {
		struct pm_value moving = values[i];
		for (j = i; j && pm_value_order(&values[j - 1], &moving) > 0; j--)
			values[j] = values[j - 1];
		values[j] = moving;
	}
}

// Zeroed, with room for so many values; or NULL.
static struct pm_side_data *new_data(const struct pm_side *side, size_t counters, size_t values)
{
	struct pm_side_data *data = pm_arena_alloc(&side->workers[pm_worker()].arena,
						   sizeof(*data) + counters * sizeof(uint64_t) +
							   values * sizeof(struct pm_value));
	if (data)
		data->values = (struct pm_value *)(data->counts + counters);
	return data;
}

// A hot or warm marker is no count.
static struct pm_error *keep_data(const struct pm_side *side, const struct pm_record *record,
				  struct pm_side_data **ret)
{
	const struct pm_shape counters = {record->shape.counters};
	if (record->shape.is_marker ||
	    (!record->value_count && pm_is_blank(&counters, record->counts, NULL)))
		return NULL;
	struct pm_side_data *data = *ret = new_data(side, counters.counters, record->value_count);
	if (!data)
		return &pm_no_memory;
	memcpy(data->counts, record->counts, counters.counters * sizeof(uint64_t));
	if (!record->value_count)
		return NULL;
	data->value_count = record->value_count;
	memcpy(data->values, record->values, data->value_count * sizeof(*data->values));
	pm_rank_values(data->values, data->value_count, record->shape.sites);
	sort_values(data->values, data->value_count);
	return NULL;
}

static struct pm_error *read_part(void *context, size_t number)
{
	const struct reading *reading = context;
	const struct pm_side *side = reading->side;
	struct pm_arena *arena = &side->workers[pm_worker()].arena;
	struct pm_batch *batch;
	PM_TRY(pm_single_read(&reading->single, number, &batch));
	struct pm_side_part part = {PM_ARENA_ARRAY(arena, struct pm_side_function, batch->count),
				    PM_ARENA_ARRAY(arena, uint64_t, batch->count)};
	if (!part.functions || !part.md5s)
		return &pm_no_memory;

	bool is_ir = reading->single.file->flags & PM_IR_LEVEL;
	for (size_t i = 0; i < batch->count; i++) {
		const struct pm_record *record = &batch->records[i];
		if ((is_ir && record->hash & PM_HASH_CONTEXT_SENSITIVE) != side->context_sensitive)
			continue;
		part.md5s[part.count] = record->name_md5;
		struct pm_side_function *function = &part.functions[part.count++];
		function->hash = record->hash;
		function->shape = record->shape;
		PM_TRY(keep_data(side, record, &function->data));
		pm_side_sum(function, part.sums);
		if (side->keeps_names) {
			struct pm_str name;
			PM_TRY(pm_arena_copy(arena, record->name, &name));
			function->name = name.at;
			function->name_len = (uint32_t)name.len;
		}
	}
	side->parts.at[number] = part;
	return NULL;
}

struct pm_error *pm_side_read(struct pm_side *side, const struct pm_opened *opened)
{
	side->workers = pm_alloc_lines(pm_pool_threads(side->pool), sizeof(*side->workers));
	if (!side->workers)
		return &pm_no_memory;
	struct reading reading = {side};
	struct pm_error *error = pm_single_open(&reading.single, side->pool, opened);
	if (!error)
		error = PM_RESIZE(&side->parts, reading.single.file->parts);
	if (!error)
		error = pm_parallel(side->pool, side->parts.len, read_part, &reading);
	pm_single_close(&reading.single);
	return error;
}

static struct pm_side_function *function_of(const struct pm_keyed *element)
{
	return element->item;
}

// Adds those that fit the first to it. The others stay, and count as mismatches.
static struct pm_error *add_repeats(const struct pm_side *side, const struct pm_keyed *run,
				    size_t count)
{
	struct pm_side_function *first = function_of(run);
	size_t values = 0;
	for (size_t i = 0; i < count; i++)
		values += function_of(&run[i])->data ? function_of(&run[i])->data->value_count : 0;
	struct pm_side_data *sum = new_data(side, first->shape.counters, values);
	if (!sum)
		return &pm_no_memory;
	values = 0;
	for (size_t i = 0; i < count; i++) {
		struct pm_side_function *function = function_of(&run[i]);
		if (!pm_shapes_pair_up(&function->shape, &first->shape))
			continue;
		function->standing = i ? PM_REPEAT : PM_ONLY_IN_TEST;
		for (size_t j = 0; function->data && j < first->shape.counters; j++)
			pm_accumulate(&sum->counts[j], function->data->counts[j], 1);
		for (size_t j = 0; function->data && j < function->data->value_count; j++)
			sum->values[values++] = function->data->values[j];
	}
	sort_values(sum->values, values);
	for (size_t i = 0; i < values; i++) {
		struct pm_value *end = sum->values + sum->value_count;
		if (i && pm_value_order(end - 1, &sum->values[i]) == 0)
			pm_accumulate(&end[-1].count, sum->values[i].count, 1);
		else
			sum->values[sum->value_count++] = sum->values[i];
	}
	first->data = sum;
	return NULL;
}

// Where the elements with the same key as the one at `start` end.
static size_t end_of_run(const struct pm_keyed *elements, size_t count, size_t start)
{
	size_t end = start + 1;
	while (end < count && elements[end].key == elements[start].key)
		end++;
	return end;
}

static struct pm_error *sort_namesakes(const struct pm_side *side, struct pm_keyed *run,
				       size_t count)
{
	uint64_t md5 = run->key;
	for (size_t i = 0; i < count; i++)
		run[i].key = function_of(&run[i])->hash;
	PM_TRY(pm_sort_keys(run, count));
	for (size_t start = 0, end; start < count; start = end) {
		end = end_of_run(run, count, start);
		if (end - start > 1)
			PM_TRY(add_repeats(side, run + start, end - start));
	}
	for (size_t i = 0; i < count; i++)
		run[i].key = md5;
	return NULL;
}

struct pm_error *pm_side_sort(struct pm_side *side)
{
	size_t count = 0;
	PM_EACH(part, &side->parts)
		count += part->count;
	PM_TRY(PM_RESIZE(&side->sorted, count));
	struct pm_keyed *sorted = side->sorted.at, *next = sorted;
	PM_EACH(part, &side->parts) {
		for (size_t i = 0; i < part->count; i++)
			*next++ = (struct pm_keyed){part->md5s[i], .item = &part->functions[i]};
		for (int measure = 0; measure < PM_MEASURES; measure++)
			side->sums[measure] += part->sums[measure];
	}
	PM_TRY(pm_sort_keys(sorted, count));
	for (size_t start = 0, end; start < count; start = end) {
		end = end_of_run(sorted, count, start);
		if (end - start > 1)
			PM_TRY(sort_namesakes(side, sorted + start, end - start));
	}
	return NULL;
}

void pm_side_free(struct pm_side *side)
{
	for (unsigned i = 0; side->workers && i < pm_pool_threads(side->pool); i++)
		pm_arena_free(&side->workers[i].arena);
	free(side->workers);
	free(side->parts.at);
	free(side->sorted.at);
}
