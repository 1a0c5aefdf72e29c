// One YAML profile, read to its end before any of it counts.
#pragma once

#include "bolt/yaml_profile.h"
#include "yaml/fields.h"

struct pm_staged_function {
	struct pm_name *name;
	size_t rows_end, nodes_end;
};

struct pm_yaml_stage {
	struct pm_yaml_reader reader;
	struct pm_tally *tally; // for interning
	size_t input;

	struct pm_buf binary, build_id, origin, events;
	bool has_branches, has_samples, has_memory_events, is_dfs_order, uses_xxh3;

	PM_VEC(struct pm_staged_function) functions;
	PM_VEC(struct pm_marked_row) rows; // without the trees
	PM_VEC(struct pm_tree_node) nodes; // bare
	// pseudo_probe_desc
	PM_VEC(uint64_t) guids, hash_numbers, hashes;
	struct pm_buf scratch;
};

// The first three fields must be set, and the rest zeroed. An error is left in the stream.
void pm_stage_yaml(struct pm_yaml_stage *stage);

// Leaves the stream alone.
void pm_yaml_stage_free(struct pm_yaml_stage *stage);
