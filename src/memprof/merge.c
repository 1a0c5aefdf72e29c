// Threads read the inputs side by side, each into a stage of its own. These are then added up in
// the order of a hash of their content, so the output depends on neither timing nor the list's
// order.
#include "base/simd.h"
#include "base/sort.h"
#include "memprof/raw.h"

#include <inttypes.h>
#include <time.h>

struct stage {
	struct pm_input *input;
	bool is_raw;
	struct pm_raw_memprof raw;
	struct pm_memprof profile;
	struct pm_section_head head;
};

struct pm_memprof_merge {
	const struct pm_merge_job *job;
	const struct pm_memprof_options *options;
	struct pm_symbolizer symbolizer;
	pm_lock lock;
	PM_VEC(struct pm_keyed) stages;
	struct pm_memprof sum;
	bool has_latest_input;
};

static const struct pm_topic left_out = {"memprof-left-out", NULL, PM_WARN};
static const struct pm_topic idle = {"memprof-option-ignored", NULL, PM_WARN};

struct pm_error *pm_memprof_create(const struct pm_merge_job *job,
				   const struct pm_memprof_options *options,
				   struct pm_memprof_merge **ret)
{
	struct pm_memprof_merge *merge = *ret = calloc(1, sizeof(*merge));
	if (!merge)
		return &pm_no_memory;
	merge->job = job;
	merge->options = options;
	merge->sum.schema = pm_schema_of(options->full_schema ? PM_MIB_ALL : PM_MIB_HOT_COLD);
	merge->sum.joins_calls = true;
	return options->program ? pm_symbolizer_open(&merge->symbolizer, options->program) : NULL;
}

static void free_stage(struct stage *stage)
{
	if (stage) {
		pm_raw_memprof_free(&stage->raw);
		pm_memprof_free(&stage->profile);
	}
	free(stage);
}

void pm_memprof_destroy(struct pm_memprof_merge *merge)
{
	if (!merge)
		return;
	PM_EACH(stage, &merge->stages)
		free_stage(stage->item);
	free(merge->stages.at);
	pm_symbolizer_free(&merge->symbolizer);
	pm_memprof_free(&merge->sum);
	free(merge);
}

static struct pm_error *apply_weight(struct stage *stage, uint64_t weight)
{
	const struct pm_schema *schema = &stage->profile.schema;
	const struct pm_buf *blocks = stage->is_raw ? &stage->raw.blocks : &stage->profile.blocks;
	for (size_t at = 0; at < blocks->len; at += schema->size) {
		if (!pm_mib_scale(schema, blocks->at + at, weight))
			return pm_fail(PM_INCOMPATIBLE,
				       "counter overflow: under the weight %" PRIu64
				       ", a MemProf total does not fit its field",
				       weight);
	}
	PM_EACH(sampled, &stage->profile.accesses.sampled)
		sampled->count = pm_mul_saturating(sampled->count, weight);
	return NULL;
}

#define DIGEST(vec) pm_simd()->digest(&digest, (vec).at, (vec).len * sizeof(*(vec).at))

static uint64_t hash_of(const struct stage *stage)
{
	const struct pm_memprof *profile = &stage->profile;
	const struct pm_accesses *accesses = &profile->accesses;
	struct pm_digest digest = {0};
	DIGEST(stage->raw.addresses.keys);
	DIGEST(stage->raw.stacks.nodes.keys);
	DIGEST(stage->raw.contexts);
	DIGEST(stage->raw.blocks);
	DIGEST(profile->functions.keys);
	DIGEST(profile->positions.keys);
	DIGEST(profile->frames.keys);
	DIGEST(profile->stacks.nodes.keys);
	DIGEST(profile->callee_lists.nodes.keys);
	DIGEST(profile->records.keys);
	DIGEST(profile->entries);
	DIGEST(profile->blocks);
	DIGEST(accesses->literals.keys);
	DIGEST(accesses->data.keys);
	DIGEST(accesses->places.keys);
	DIGEST(accesses->listed.keys);
	DIGEST(accesses->cold[false].keys);
	DIGEST(accesses->cold[true].keys);
	PM_EACH(name, &accesses->names)
		digest.low = pm_mix(digest.low + (*name)->hash);
	return digest.low;
}

static struct pm_error *read_stage(const struct pm_memprof_merge *merge, struct stage *stage,
				   const struct pm_source *source, uint64_t section)
{
	if (stage->is_raw) {
		PM_TRY(pm_read_raw_memprof(&stage->raw, source, &merge->symbolizer.program.elf));
		stage->input->version = stage->raw.version;
	} else {
		PM_TRY(section ? pm_read_memprof_section(&stage->profile, source, section,
							 &stage->head)
			       : pm_read_memprof_yaml(&stage->profile, source));
	}
	return stage->input->weight == 1 ? NULL : apply_weight(stage, stage->input->weight);
}

struct pm_error *pm_memprof_stage(struct pm_memprof_merge *merge, struct pm_input *input,
				  const struct pm_source *source, uint64_t section)
{
	struct stage *stage = malloc(sizeof(*stage));
	if (!stage)
		return &pm_no_memory;
	*stage = (struct stage){input,
				pm_is_raw_memprof(source->head),
				{merge->sum.schema},
				{merge->sum.schema, .joins_calls = true}};
	struct pm_error *error = read_stage(merge, stage, source, section);
	if (!error) {
		bool is_alone = merge->job->ledger->inputs.len == 1;
		struct pm_keyed keyed = {is_alone ? 0 : hash_of(stage), .item = stage};
		pm_acquire(&merge->lock);
		error = PM_PUSH(&merge->stages, keyed);
		pm_release(&merge->lock);
	}
	if (error)
		free_stage(stage);
	return error;
}

static struct pm_error *add_raw(struct pm_memprof_merge *merge, struct stage *stage)
{
	struct pm_error *error =
		pm_symbolizer_add(&merge->symbolizer, &merge->sum, &stage->raw, &(size_t){0});
	if (error && error->code == PM_MALFORMED) {
		stage->input->status = PM_SKIPPED;
		stage->input->error = error;
		return NULL;
	}
	if (error || !stage->raw.has_histograms)
		return error;
	return pm_notify(merge->job->ledger, (struct pm_notice){&left_out, stage->input},
			 "left out its access histograms, which no indexed profile holds");
}

static struct pm_error *add_stage(struct pm_memprof_merge *merge, struct stage *stage)
{
	if (stage->is_raw)
		return add_raw(merge, stage);
	merge->has_latest_input |= stage->head.version == PM_MEMPROF_LATEST;
	if (stage->profile.stated_fields & ~merge->sum.schema.fields)
		PM_TRY(pm_notify(merge->job->ledger, (struct pm_notice){&left_out, stage->input},
				 "left out the MemInfoBlock fields that the compiler does not use; "
				 "--memprof-full-schema keeps them"));
	if (merge->sum.functions.keys.len || pm_has_accesses(&merge->sum.accesses))
		return pm_memprof_absorb(&merge->sum, &stage->profile);
	struct pm_memprof empty = merge->sum;
	merge->sum = stage->profile;
	stage->profile = empty;
	return NULL;
}

static struct pm_error *locate_addresses(struct pm_memprof_merge *merge, bool *ret_has_raw)
{
	PM_EACH(keyed, &merge->stages) {
		const struct stage *stage = keyed->item;
		*ret_has_raw |= stage->is_raw;
		PM_TRY(pm_symbolizer_announce(&merge->symbolizer, &stage->raw));
	}
	return *ret_has_raw
		       ? pm_symbolizer_locate(&merge->symbolizer, &merge->sum, merge->job->ledger)
		       : NULL;
}

struct pm_error *pm_tell_of_idle_program(struct pm_ledger *ledger)
{
	return pm_notify(ledger, (struct pm_notice){.topic = &idle},
			 "--profiled-binary has no effect without a raw MemProf profile");
}

static struct pm_error *tell_of_idle_options(const struct pm_memprof_merge *merge, bool has_raw)
{
	const struct pm_memprof_options *options = merge->options;
	struct pm_ledger *ledger = merge->job->ledger;
	bool lacks_raw = options->program && !has_raw;
	bool lacks_data = !merge->stages.len &&
			  (options->version || options->full_schema || options->random_hotness);
	if (!(lacks_raw || lacks_data) || merge->job->is_checkpoint ||
	    pm_ledger_totals(ledger).inputs[PM_SKIPPED])
		return NULL;
	return lacks_raw ? pm_tell_of_idle_program(ledger)
			 : pm_notify(ledger, (struct pm_notice){.topic = &idle},
				     "the --memprof options have no effect without MemProf data");
}

struct pm_error *pm_memprof_sum(struct pm_memprof_merge *merge, const struct pm_input **ret_first)
{
	bool has_raw = false;
	*ret_first = NULL;
	PM_TRY(pm_sort_keys(merge->stages.at, merge->stages.len));
	PM_TRY(locate_addresses(merge, &has_raw));
	PM_EACH(keyed, &merge->stages) {
		struct stage *stage = keyed->item;
		const struct pm_input *input = stage->input;
		if (input->status == PM_MERGED)
			PM_TRY(add_stage(merge, stage));
		if (input->status == PM_MERGED && (!*ret_first || input < *ret_first))
			*ret_first = input;
		free_stage(stage);
		keyed->item = NULL;
	}
	return tell_of_idle_options(merge, has_raw);
}

static bool has_callees(const struct pm_memprof *profile)
{
	return pm_tree_size(&profile->callee_lists) > 1;
}

unsigned pm_memprof_version(const struct pm_memprof_merge *merge)
{
	if (merge->options->version && !merge->job->is_checkpoint)
		return (unsigned)merge->options->version;
	bool needs_latest = merge->has_latest_input || has_callees(&merge->sum) ||
			    pm_has_accesses(&merge->sum.accesses);
	return needs_latest ? PM_MEMPROF_LATEST : PM_MEMPROF_USUAL;
}

// For testing the compiler. The generator is that of glibc's rand(), so that a seed gives what it
// gives in llvm-profdata.
static struct pm_error *randomize(struct pm_memprof_merge *merge)
{
	static const struct pm_topic topic = {"memprof-seed", NULL, PM_TELL};
	struct pm_memprof *sum = &merge->sum;
	unsigned seed = (unsigned)(merge->options->seed ?: (uint64_t)time(NULL));
	struct random_data generator = {0};
	int32_t state[32], drawn;
	initstate_r(seed, (char *)state, sizeof(state), &generator);
	struct pm_buf blocks = {0};
	PM_TRY(PM_RESERVE(&blocks, sum->entries.len * sum->schema.size));
	PM_EACH(entry, &sum->entries) {
		if (entry->type != PM_ENTRY_ALLOCATION)
			continue;
		char *block = memcpy(blocks.at + blocks.len, pm_block_at(sum, entry->detail),
				     sum->schema.size);
		entry->detail = (uint32_t)(blocks.len / sum->schema.size);
		blocks.len += sum->schema.size;
		random_r(&generator, &drawn);
		uint64_t lifetime = drawn % 2 ? UINT64_MAX : 0;
		pm_mib_set(&sum->schema, block, PM_MIB_TotalLifetime, lifetime);
		pm_mib_set(&sum->schema, block, PM_MIB_TotalLifetimeAccessDensity, ~lifetime);
	}
	free(sum->blocks.at);
	sum->blocks = blocks;
	return pm_notify(merge->job->ledger, (struct pm_notice){.topic = &topic},
			 "random hotness seed = %u", seed);
}

static struct pm_error *finish(struct pm_memprof_merge *merge, pm_numbers *depths,
			       struct pm_section_head *head)
{
	struct pm_memprof *sum = &merge->sum;
	PM_TRY(pm_memprof_arrange(sum, depths));
	if (merge->options->random_hotness && !merge->job->is_checkpoint)
		PM_TRY(randomize(merge));
	if (head->version >= 4)
		return pm_memprof_summarize(sum, &merge->options->rules, false, &head->summary);
	bool has_accesses = pm_has_accesses(&sum->accesses);
	if (!has_callees(sum) && !has_accesses)
		return NULL;
	return pm_notify(merge->job->ledger, (struct pm_notice){.topic = &left_out},
			 "left out %s%s%s: only MemProf version 4 holds that",
			 has_callees(sum) ? "the callees of calls" : "",
			 has_callees(sum) && has_accesses ? " and " : "",
			 has_accesses ? "the data access profile" : "");
}

struct pm_error *pm_memprof_put_section(struct pm_memprof_merge *merge, struct pm_buf *buf,
					uint64_t base)
{
	struct pm_section_head head = {pm_memprof_version(merge)};
	pm_numbers depths = {0};
	struct pm_error *error =
		finish(merge, &depths, &head)
			?: pm_put_memprof_section(buf, base, &merge->sum, &depths, &head);
	free(depths.at);
	return error;
}
