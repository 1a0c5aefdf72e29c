#include "memprof/profile.h"

struct pm_error *pm_memprof_add_frame(struct pm_memprof *profile, struct pm_stack_frame frame,
				      uint32_t *ret)
{
	uint32_t function, position;
	*ret = 0;
	PM_TRY(pm_number(&profile->functions, frame.function, &function));
	PM_TRY(pm_number(&profile->positions, pm_pack32(frame.line, frame.column), &position));
	return pm_number(&profile->frames, pm_pack32(function, position << 1 | frame.is_inline),
			 ret);
}

struct pm_error *pm_memprof_add_record(struct pm_memprof *profile, uint64_t function, uint32_t *ret)
{
	PM_TRY(pm_number(&profile->functions, function, ret));
	return pm_number(&profile->records, *ret, ret);
}

static struct pm_error *add_entry(struct pm_memprof *profile, struct pm_entry entry)
{
	return profile->entries.len < PM_MAX_NUMBERS ? PM_PUSH(&profile->entries, entry)
						     : pm_fail_too_many();
}

struct pm_error *pm_memprof_add_allocation(struct pm_memprof *profile, uint32_t record,
					   uint32_t stack, size_t block)
{
	if (block >= PM_MAX_NUMBERS)
		return pm_fail_too_many();
	return add_entry(profile,
			 (struct pm_entry){record, PM_ENTRY_ALLOCATION, stack, (uint32_t)block});
}

struct pm_error *pm_memprof_add_call(struct pm_memprof *profile, uint32_t record, uint32_t stack,
				     uint32_t *ret)
{
	*ret = (uint32_t)profile->entries.len;
	if (profile->joins_calls) {
		uint32_t call;
		PM_TRY(pm_number(&profile->calls, pm_pack32(record, stack), &call));
		if (call < profile->call_entries.len) {
			*ret = profile->call_entries.at[call];
			return NULL;
		}
		PM_TRY(PM_PUSH(&profile->call_entries, *ret));
	}
	return add_entry(profile, (struct pm_entry){record, PM_ENTRY_CALL, stack});
}

struct pm_error *pm_memprof_add_callee(struct pm_memprof *profile, uint32_t entry,
				       uint64_t function)
{
	uint32_t callee;
	bool is_new = true;
	PM_TRY(pm_number(&profile->functions, function, &callee));
	if (profile->joins_calls)
		PM_TRY(pm_note_key(&profile->callees, pm_pack32(entry, callee), &is_new));
	return is_new ? pm_descend(&profile->callee_lists, &profile->entries.at[entry].detail,
				   callee)
		      : NULL;
}

// What the numbers of one profile are in another.
struct translation {
	pm_numbers frames, stacks, records;
	pm_numbers callees; // scratch
};

static struct pm_error *translate(struct pm_memprof *profile, const struct pm_memprof *from,
				  struct translation *to)
{
	PM_TRY(PM_RESIZE(&to->frames, from->frames.keys.len));
	for (uint32_t i = 0; i < to->frames.len; i++)
		PM_TRY(pm_memprof_add_frame(profile, pm_memprof_frame(from, i), &to->frames.at[i]));
	PM_TRY(pm_clear_numbers(&to->stacks, pm_tree_size(&from->stacks)));
	for (uint32_t i = 1; i < to->stacks.len; i++) {
		to->stacks.at[i] = to->stacks.at[pm_parent(&from->stacks, i)];
		PM_TRY(pm_descend(&profile->stacks, &to->stacks.at[i],
				  to->frames.at[pm_label(&from->stacks, i)]));
	}
	PM_TRY(PM_RESIZE(&to->records, from->records.keys.len));
	for (uint32_t i = 0; i < to->records.len; i++)
		PM_TRY(pm_memprof_add_record(profile, pm_function_of_record(from, i),
					     &to->records.at[i]));
	return NULL;
}

static struct pm_error *copy_entries(struct pm_memprof *profile, const struct pm_memprof *from,
				     struct translation *to)
{
	size_t first_block = pm_block_count(profile);
	pm_put_str(&profile->blocks, pm_buf_str(&from->blocks));
	PM_EACH(entry, &from->entries) {
		uint32_t record = to->records.at[entry->record],
			 stack = to->stacks.at[entry->stack];
		if (entry->type == PM_ENTRY_ALLOCATION) {
			PM_TRY(pm_memprof_add_allocation(profile, record, stack,
							 first_block + entry->detail));
			continue;
		}
		uint32_t call;
		PM_TRY(pm_memprof_add_call(profile, record, stack, &call));
		PM_TRY(pm_list_labels(&from->callee_lists, entry->detail, &to->callees));
		for (size_t i = to->callees.len; i--;)
			PM_TRY(pm_memprof_add_callee(profile, call,
						     from->functions.keys.at[to->callees.at[i]]));
	}
	return pm_buf_check(&profile->blocks);
}

struct pm_error *pm_memprof_absorb(struct pm_memprof *profile, const struct pm_memprof *from)
{
	struct translation to = {0};
	struct pm_error *error = translate(profile, from, &to) ?: copy_entries(profile, from, &to);
	free(to.frames.at);
	free(to.stacks.at);
	free(to.records.at);
	free(to.callees.at);
	profile->stated_fields |= from->stated_fields;
	return error ?: pm_accesses_absorb(&profile->accesses, &from->accesses);
}

// A counting sort. `places` has two zeros for each record: for its allocations and its calls.
static void sort_entries(const struct pm_memprof *profile, uint32_t *places, struct pm_entry *to)
{
	PM_EACH(entry, &profile->entries)
		places[2 * (size_t)entry->record + (entry->type == PM_ENTRY_CALL)]++;
	uint32_t next = 0;
	for (uint32_t record = 0; record < profile->records.keys.len; record++) {
		uint32_t *pair = &places[2 * (size_t)record], allocations = pair[0],
			 calls = pair[1];
		to[next++] = (struct pm_entry){record, PM_ENTRY_HEAD, calls, allocations};
		pair[0] = next;
		pair[1] = next + allocations;
		next += allocations + calls;
	}
	PM_EACH(entry, &profile->entries)
		to[places[2 * (size_t)entry->record + (entry->type == PM_ENTRY_CALL)]++] = *entry;
}

struct pm_error *pm_memprof_arrange(struct pm_memprof *profile, pm_numbers *depths)
{
	size_t records = profile->records.keys.len, count = profile->entries.len + records;
	pm_numbering_seal(&profile->stacks.nodes);
	PM_TRY(pm_clear_numbers(depths, 2 * records));
	struct pm_entry *sorted = calloc(count + 1, sizeof(*sorted));
	if (!sorted)
		return &pm_no_memory;
	sort_entries(profile, depths->at, sorted);
	free(profile->entries.at);
	profile->entries.at = sorted;
	profile->entries.len = profile->entries.cap = count;

	PM_TRY(pm_clear_numbers(depths, pm_tree_size(&profile->stacks)));
	for (uint32_t stack = 1; stack < depths->len; stack++) {
		depths->at[stack] = depths->at[pm_parent(&profile->stacks, stack)] + 1;
		if (depths->at[stack] > PM_MAX_STACK_FRAMES)
			return pm_fail(PM_UNSUPPORTED,
				       PM_SAY_TOO_LARGE ": a call stack has over %d frames",
				       PM_MAX_STACK_FRAMES);
	}
	return NULL;
}

// In single precision, like the compiler. A block without allocations is neither cold nor hot.
static void add_context(struct pm_memprof_summary *summary, const struct pm_hotness_rules *rules,
			const struct pm_schema *schema, const char *block)
{
	float count = (float)pm_mib_get(schema, block, PM_MIB_AllocCount);
	float density = (float)pm_mib_get(schema, block, PM_MIB_TotalLifetimeAccessDensity);
	float lifetime = (float)pm_mib_get(schema, block, PM_MIB_TotalLifetime);
	bool is_cold = count > 0 && density / count / 100 < rules->cold_density &&
		       lifetime / count >= (float)pm_mul_saturating(rules->cold_lifetime, 1000);
	bool is_hot = count > 0 && !is_cold && rules->finds_hot &&
		      density / count / 100 > (float)rules->hot_density;
	uint64_t *most = is_cold  ? &summary->max_cold_size
			 : is_hot ? &summary->max_hot_size
				  : &summary->max_warm_size;
	*most = PM_MAX(*most, pm_mib_get(schema, block, PM_MIB_TotalSize));
	summary->contexts++;
	summary->cold += is_cold;
	summary->hot += is_hot;
}

// Gives stacks one number if they differ only in what was inlined.
static struct pm_error *fold_inlining(const struct pm_memprof *profile, struct pm_tree *folded,
				      pm_numbers *numbers)
{
	PM_TRY(pm_clear_numbers(numbers, pm_tree_size(&profile->stacks)));
	for (uint32_t i = 1; i < numbers->len; i++) {
		uint32_t frame = pm_label(&profile->stacks, i), called;
		if (pm_find_number(&profile->frames, profile->frames.keys.at[frame] & ~1ULL,
				   &called))
			frame = called;
		numbers->at[i] = numbers->at[pm_parent(&profile->stacks, i)];
		PM_TRY(pm_descend(folded, &numbers->at[i], frame));
	}
	return NULL;
}

struct pm_error *pm_memprof_summarize(const struct pm_memprof *profile,
				      const struct pm_hotness_rules *rules, bool ignores_inlining,
				      struct pm_memprof_summary *ret)
{
	*ret = (struct pm_memprof_summary){0};
	struct pm_tree folded = {0};
	pm_numbers numbers = {0}, is_counted = {0};
	struct pm_error *error = pm_clear_numbers(&is_counted, pm_tree_size(&profile->stacks));
	if (!error && ignores_inlining)
		error = fold_inlining(profile, &folded, &numbers);
	for (size_t i = 0; !error && i < profile->entries.len; i++) {
		const struct pm_entry *entry = &profile->entries.at[i];
		if (entry->type == PM_ENTRY_ALLOCATION &&
		    !is_counted.at[ignores_inlining ? numbers.at[entry->stack] : entry->stack]++)
			add_context(ret, rules, &profile->schema,
				    pm_block_at(profile, entry->detail));
	}
	pm_numbering_free(&folded.nodes);
	free(numbers.at);
	free(is_counted.at);
	return error;
}

void pm_memprof_free(struct pm_memprof *profile)
{
	pm_numbering_free(&profile->functions);
	pm_numbering_free(&profile->positions);
	pm_numbering_free(&profile->frames);
	pm_numbering_free(&profile->stacks.nodes);
	pm_numbering_free(&profile->callee_lists.nodes);
	pm_numbering_free(&profile->records);
	pm_numbering_free(&profile->calls);
	pm_numbering_free(&profile->callees);
	free(profile->entries.at);
	free(profile->blocks.at);
	free(profile->call_entries.at);
	pm_accesses_free(&profile->accesses);
	*profile = (struct pm_memprof){profile->schema, profile->joins_calls};
}
