// In the layout of llvm-bolt's own files, which leaves out what has its default value.
#include "base/yaml_text.h"
#include "bolt/yaml_profile.h"

static inline void put_nonzero(struct pm_buf *buf, const char *before, uint64_t value)
{
	if (value)
		pm_put_number(buf, before, value);
}

static inline void put_hex(struct pm_buf *buf, const char *before, uint64_t value)
{
	pm_put(buf, before);
	pm_put_short_hex(buf, "0x", value, PM_UPPER_HEX);
}

static void put_call(struct pm_buf *buf, const struct pm_marked_row *call)
{
	uint64_t probe = ~call->least;
	put_hex(buf, "{ off: ", pm_high32(call->row.key[1]));
	pm_put_number(buf, ", fid: ", pm_low32(call->row.key[1]));
	put_nonzero(buf, ", disc: ", call->row.key[2]);
	pm_put_number(buf, ", cnt: ", call->row.counts[0]);
	put_nonzero(buf, ", mis: ", call->row.counts[1]);
	put_nonzero(buf, ", pp: ", pm_high32(probe));
	put_nonzero(buf, ", ppn: ", pm_low32(probe) >> 1);
	pm_put(buf, probe & 1 ? ", ind: true }" : " }");
}

static void put_successor(struct pm_buf *buf, const struct pm_row *row)
{
	pm_put_number(buf, "{ bid: ", row->key[1]);
	pm_put_number(buf, ", cnt: ", row->counts[0]);
	put_nonzero(buf, ", mis: ", row->counts[1]);
	pm_put(buf, " }");
}

static void put_block(struct pm_buf *buf, const struct pm_row *row)
{
	pm_put_number(buf, "\n      - bid:             ", pm_block_of(row));
	pm_put_number(buf, "\n        insns:           ", row->key[1]);
	if (row->key[2])
		put_hex(buf, "\n        hash:            ", row->key[2]);
	put_nonzero(buf, "\n        exec:            ", row->counts[0]);
	put_nonzero(buf, "\n        events:          ", row->counts[1]);
}

// The number that number_rows() gave.
static uint64_t number_of(const struct pm_bolt_profile *profile, const struct pm_name *table,
			  uint64_t first, uint64_t second)
{
	return pm_tally_find(&profile->probes, table, (uint64_t[3]){first, second})->counts[0];
}

static void put_tree(struct pm_buf *buf, const struct pm_bolt_profile *profile,
		     const struct pm_row *row)
{
	const struct pm_name *tree = pm_name_in(row->key[1]);
	bool is_bare = row->key[2];
	if (is_bare && pm_rows_of(profile->guids))
		return;
	uint64_t last_guid = 0;
	for (size_t at = 0; at < tree->len; at += sizeof(struct pm_tree_node)) {
		struct pm_tree_node node;
		memcpy(&node, tree->text + at, sizeof(node));
		uint64_t guid = is_bare ? node.guid
					: number_of(profile, profile->guids, node.guid, node.hash);
		pm_put(buf, at ? ", { " : "\n    inline_tree:     [ { ");
		size_t start = buf->len;
		if (guid != last_guid)
			pm_put_number(buf, "g: ", guid);
		put_nonzero(buf, buf->len > start ? ", p: " : "p: ", node.parent_delta);
		put_nonzero(buf, buf->len > start ? ", cs: " : "cs: ", node.call_site);
		pm_put(buf, " }");
		last_guid = guid;
	}
	pm_put(buf, " ]");
}

static void put_function(const void *profile, const struct pm_name *name, const pm_row_list *rows,
			 struct pm_buf *buf)
{
	const struct pm_row *function = rows->at[0].item;
	pm_put_yaml_text(buf, "\n  - name:            ", pm_name_str(name));
	pm_put_number(buf, "\n    fid:             ", pm_high32(function->key[1]));
	put_hex(buf, "\n    hash:            ", function->key[2]);
	pm_put_number(buf, "\n    exec:            ", function->counts[0]);
	put_nonzero(buf, "\n    extern:          ", function->counts[1]);
	pm_put_number(buf, "\n    nblocks:         ", pm_low32(function->key[1]));
	for (size_t i = 1; i < rows->len; i++) {
		const struct pm_row *row = rows->at[i].item;
		enum pm_row_sort sort = pm_sort_of(row);
		bool is_first = rows->at[i - 1].key != rows->at[i].key;
		bool is_last = i + 1 == rows->len || rows->at[i + 1].key != rows->at[i].key;
		if (sort == PM_ROW_BLOCK) {
			pm_put(buf, i == 1 ? "\n    blocks:" : "");
			put_block(buf, row);
		} else if (sort == PM_ROW_CALL) {
			pm_put(buf, is_first ? "\n        calls:           [ " : ", ");
			put_call(buf, rows->at[i].item);
			pm_put(buf, is_last ? " ]" : "");
		} else if (sort == PM_ROW_SUCCESSOR) {
			pm_put(buf, is_first ? "\n        succ:            [ " : ", ");
			put_successor(buf, row);
			pm_put(buf, is_last ? " ]" : "");
		} else if (sort == PM_ROW_PROBES && is_first) {
			pm_put(buf, "\n        probes:          [ ");
			pm_put_str(buf, pm_name_str(pm_name_in(row->key[1])));
			pm_put(buf, " ]");
		} else if (sort == PM_ROW_TREE && is_first) {
			put_tree(buf, profile, row);
		}
	}
}

static void put_joined(struct pm_buf *buf, const char *key, struct pm_traits *traits,
		       enum pm_bolt_trait trait, const char *separator)
{
	struct pm_buf text = {0};
	pm_put_traits(&text, traits, trait, separator);
	pm_put_yaml_text(buf, key, pm_buf_str(&text));
	buf->failed |= text.failed;
	free(text.at);
}

static void put_header(struct pm_buf *buf, struct pm_traits *traits)
{
	pm_put(buf, "---\nheader:\n  profile-version: 1");
	pm_put_yaml_text(buf, "\n  binary-name:     ", pm_first_trait(traits, PM_TRAIT_BINARY));
	pm_put_yaml_text(buf, "\n  binary-build-id: ", pm_first_trait(traits, PM_TRAIT_BUILD_ID));
	struct pm_str sort = pm_first_trait(traits, PM_TRAIT_YAML_SORT);
	pm_put(buf, "\n  profile-flags:   [ ");
	pm_put_str(buf, sort);
	if (pm_trait_is(traits, PM_TRAIT_MEMORY_EVENTS, PM_WITH))
		pm_put(buf, sort.len ? ", memevent" : "memevent");
	put_joined(buf, " ]\n  profile-origin:  ", traits, PM_TRAIT_ORIGIN, "; ");
	put_joined(buf, "\n  profile-events:  ", traits, PM_TRAIT_EVENT, ",");
	pm_put(buf, "\n  dfs-order:       ");
	pm_put(buf, pm_trait_is(traits, PM_TRAIT_DFS_ORDER, PM_WITH) ? "true" : "false");
	if (pm_trait_is(traits, PM_TRAIT_HASH_FUNCTION, "xxh3"))
		pm_put(buf, "\n  hash-func:       xxh3");
}

static int compare_second_words(const void *left, const void *right)
{
	const struct pm_row *a = ((const struct pm_keyed *)left)->item;
	const struct pm_row *b = ((const struct pm_keyed *)right)->item;
	return PM_COMPARE(a->key[1], b->key[1]);
}

// Lists a table by the places that its rows had in the inputs, where BOLT puts the common ones
// first, and numbers them so in their first count.
static struct pm_error *number_rows(const struct pm_bolt_profile *profile,
				    const struct pm_name *table, pm_row_list *ret)
{
	if (!pm_rows_of(table))
		return NULL;
	PM_TRY(pm_tally_sort(&profile->probes, table, compare_second_words, ret));
	PM_EACH(element, ret)
		element->key = ((const struct pm_marked_row *)element->item)->least;
	PM_TRY(pm_sort_keys(ret->at, ret->len));
	for (size_t i = 0; i < ret->len; i++)
		((struct pm_row *)ret->at[i].item)->counts[0] = i;
	return NULL;
}

static uint64_t word_of(const pm_row_list *rows, size_t row, size_t word)
{
	return ((const struct pm_row *)rows->at[row].item)->key[word];
}

static struct pm_error *put_end(struct pm_buf *buf, const struct pm_bolt_profile *profile)
{
	pm_row_list guids = {0}, hashes = {0};
	struct pm_error *error = number_rows(profile, profile->guids, &guids)
					 ?: number_rows(profile, profile->guid_hashes, &hashes);
	for (size_t i = 0; !error && i < guids.len; i++)
		put_hex(buf, i ? ", " : "\npseudo_probe_desc:\n  gs:              [ ",
			word_of(&guids, i, 0));
	for (size_t i = 0; !error && i < guids.len; i++)
		pm_put_number(buf, i ? ", " : " ]\n  gh:              [ ",
			      number_of(profile, profile->guid_hashes, word_of(&guids, i, 1), 0));
	for (size_t i = 0; !error && i < hashes.len; i++)
		put_hex(buf, i ? ", " : " ]\n  hs:              [ ", word_of(&hashes, i, 0));
	pm_put(buf, guids.len ? " ]\n...\n" : "\n...\n");
	free(guids.at);
	free(hashes.at);
	return error;
}

struct pm_error *pm_write_yaml(struct pm_bolt_profile *profile, struct pm_output *output)
{
	struct pm_bolt_writer writer = {&profile->yaml, pm_compare_yaml_rows, 0, put_function,
					profile};
	struct pm_buf start = {0}, end = {0};
	put_header(&start, &profile->traits);
	pm_put(&start, profile->functions.len ? "\nfunctions:" : "\nfunctions:       []");
	struct pm_error *error = put_end(&end, profile); // first, since it numbers the GUIDs
	if (!error)
		error = pm_output_write(output, &start);
	if (!error)
		error = pm_bolt_write_functions(profile, &writer, output);
	if (!error)
		error = pm_output_write(output, &end);
	free(start.at);
	free(end.at);
	return error;
}
