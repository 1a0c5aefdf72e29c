// BOLT's YAML profiles. The tally's names are those of functions, and all that is known of one is
// in its rows. What must be the same in all inputs is part of a key, so inputs that disagree leave
// two rows where there should be one, whichever came first.
//
//     sort        key[1]         key[2]    counts          least
//     FUNCTION    fid, nblocks   hash      exec, extern    input
//     BLOCK       insns          hash      exec, events    input
//     CALL        off, fid       disc      cnt, mis        pm_pack_probe()
//     SUCCESSOR   bid                      cnt, mis        place in its list
//     PROBES      their text                               input
//     TREE        its nodes      is bare                   input
//
// A bare inline tree is from a file without pseudo_probe_desc, so its GUIDs are not known.
#pragma once

#include "bolt/profile.h"

enum pm_row_sort {
	PM_ROW_FUNCTION,
	PM_ROW_BLOCK,
	PM_ROW_CALL,
	PM_ROW_SUCCESSOR,
	PM_ROW_PROBES,
	PM_ROW_TREE,
};

// key[0] is the sort plus this, so that rows sort as they are written. The tree follows all blocks.
static inline uint64_t pm_block_key(uint64_t block)
{
	return block << 8;
}

#define PM_TREE_KEY (pm_block_key((uint64_t)1 << 32) + PM_ROW_TREE)

static inline enum pm_row_sort pm_sort_of(const struct pm_row *row)
{
	return row->key[0] & 0xff;
}

static inline uint64_t pm_block_of(const struct pm_row *row)
{
	return row->key[0] >> 8;
}

// A call's pp, ppn and ind. Inverted, so that an input that has them wins over one that has not.
enum { PM_MAX_TREE_NODE = INT32_MAX };

static inline uint64_t pm_pack_probe(uint64_t probe, uint64_t node, bool is_indirect)
{
	return ~pm_pack32(probe, node << 1 | is_indirect);
}

// Files number their GUIDs each in its own way, so a tree is kept with the GUIDs themselves.
struct pm_tree_node {
	uint64_t guid, hash; // in a bare tree, the GUID's number and zero
	uint32_t parent_delta, call_site;
};

int pm_compare_yaml_rows(const void *left, const void *right);

// As a kind's `fold`.
struct pm_error *pm_fold_yaml(struct pm_bolt_profile *profile, struct pm_input *input,
			      const struct pm_source *source);

// Fills the profile's `functions`. Fails if inputs disagree on what a function looks like.
struct pm_error *pm_finish_yaml(struct pm_bolt_profile *profile);

struct pm_error *pm_write_yaml(struct pm_bolt_profile *profile, struct pm_output *output);

// The row that says which function it is.
const struct pm_row *pm_function_row(const struct pm_name *function);
