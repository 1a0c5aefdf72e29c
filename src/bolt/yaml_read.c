// A YAML input is staged, which can fail, and then committed, which can only run out of memory.
#include "base/simd.h"
#include "bolt/yaml_stage.h"

static bool probe(struct pm_str head)
{
	struct pm_str key = pm_yaml_first_key(head);
	return pm_str_equal(key, pm_str("header")) || pm_str_equal(key, pm_str("functions"));
}

const struct pm_format pm_format_bolt_yaml = {"bolt-yaml", &pm_kind_bolt, probe};

static struct pm_error *note_header(struct pm_traits *traits, const struct pm_yaml_stage *stage,
				    const struct pm_input *input)
{
	static const char *const sorts[] = {"", "lbr", "sample", "lbr, sample"};
	const struct pm_str values[PM_TRAIT_COUNT] = {
		[PM_TRAIT_FORMAT] = pm_str(pm_format_bolt_yaml.name),
		[PM_TRAIT_YAML_SORT] = pm_str(sorts[stage->has_branches + 2 * stage->has_samples]),
		[PM_TRAIT_HASH_FUNCTION] = pm_str(stage->uses_xxh3 ? "xxh3" : "std-hash"),
		[PM_TRAIT_DFS_ORDER] = pm_str(stage->is_dfs_order ? PM_WITH : PM_WITHOUT),
		[PM_TRAIT_EVENT_LIST] = pm_buf_str(&stage->events),
		[PM_TRAIT_BINARY] = pm_buf_str(&stage->binary),
		[PM_TRAIT_BUILD_ID] = pm_buf_str(&stage->build_id),
		[PM_TRAIT_MEMORY_EVENTS] = pm_str(stage->has_memory_events ? PM_WITH : ""),
	};
	for (enum pm_bolt_trait trait = 0; trait < PM_TRAIT_COUNT; trait++)
		PM_TRY(pm_note_trait(traits, trait, values[trait], input));
	PM_TRY(pm_note_traits(traits, PM_TRAIT_EVENT, pm_buf_str(&stage->events), ',', input));
	return pm_note_traits(traits, PM_TRAIT_ORIGIN, pm_buf_str(&stage->origin), ';', input);
}

static uint64_t hash_of_guid(const struct pm_yaml_stage *stage, size_t number)
{
	return stage->hashes.at[stage->hash_numbers.at[number]];
}

static struct pm_error *commit_guids(struct pm_bolt_profile *profile,
				     const struct pm_yaml_stage *stage)
{
	for (size_t i = 0; i < stage->guids.len; i++) {
		struct pm_marked_row guid = {{{stage->guids.at[i], hash_of_guid(stage, i)}}, i};
		struct pm_marked_row hash = {{{hash_of_guid(stage, i)}}, stage->hash_numbers.at[i]};
		PM_TRY(pm_tally_add(&profile->probes, profile->guids, &guid, 1, 1));
		PM_TRY(pm_tally_add(&profile->probes, profile->guid_hashes, &hash, 1, 1));
	}
	return NULL;
}

static struct pm_error *commit_tree(struct pm_yaml_stage *stage, struct pm_name *function,
				    struct pm_tree_node *nodes, size_t count)
{
	bool is_bare = !stage->guids.len;
	for (size_t i = 0; i < count && !is_bare; i++) {
		nodes[i].hash = hash_of_guid(stage, nodes[i].guid);
		nodes[i].guid = stage->guids.at[nodes[i].guid];
	}
	struct pm_str bytes = {(const char *)nodes, count * sizeof(*nodes)};
	struct pm_name *tree = pm_tally_intern(stage->tally, pm_hash(bytes), bytes);
	struct pm_marked_row row = {{{PM_TREE_KEY, (uintptr_t)tree, is_bare}}, stage->input};
	return tree ? pm_tally_add(stage->tally, function, &row, 1, 1) : &pm_no_memory;
}

static struct pm_error *commit(struct pm_bolt_profile *profile, struct pm_yaml_stage *stage,
			       struct pm_input *input)
{
	static const struct pm_topic unknown = {"unknown-keys", NULL, PM_WARN};
	size_t row = 0, node = 0;
	PM_EACH(function, &stage->functions) {
		if (function + 1 < stage->functions.at + stage->functions.len)
			pm_tally_prefetch(stage->tally, function[1].name,
					  function[1].rows_end - function->rows_end);
		PM_TRY(pm_tally_add(stage->tally, function->name, &stage->rows.at[row],
				    function->rows_end - row, input->weight));
		if (function->nodes_end > node)
			PM_TRY(commit_tree(stage, function->name, &stage->nodes.at[node],
					   function->nodes_end - node));
		row = function->rows_end;
		node = function->nodes_end;
	}
	PM_TRY(commit_guids(profile, stage));
	PM_TRY(note_header(&profile->traits, stage, input));
	input->version = 1;
	if (!stage->functions.len) {
		input->status = PM_EMPTY;
		input->remark = "the file has no functions";
	}
	PM_TRY(pm_buf_check(&stage->reader.unknown_key));
	if (!stage->reader.unknown_key.at)
		return NULL;
	return pm_notify(
		profile->job->ledger, (struct pm_notice){&unknown, input},
		"left out the keys that LLVM 22 does not have, of which '%.*s' is the first",
		PM_STR_ARG(pm_buf_str(&stage->reader.unknown_key)));
}

struct folding {
	struct pm_bolt_profile *profile;
	struct pm_input *input;
};

static struct pm_error *fold_stream(void *context, struct pm_yaml_stream *stream)
{
	const struct folding *folding = context;
	struct pm_bolt_profile *profile = folding->profile;
	struct pm_yaml_stage stage = {
		{stream}, &profile->yaml, pm_input_number(profile->job, folding->input)};
	pm_stage_yaml(&stage);
	struct pm_error *error = stream->error ?: commit(profile, &stage, folding->input);
	pm_yaml_stage_free(&stage);
	return error;
}

struct pm_error *pm_fold_yaml(struct pm_bolt_profile *profile, struct pm_input *input,
			      const struct pm_source *source)
{
	return pm_read_yaml(source, &profile->lanes[pm_worker()].window, fold_stream,
			    &(struct folding){profile, input});
}
