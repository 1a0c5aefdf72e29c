// The keys are those of LLVM 22. They may come in any order.
#include "bolt/yaml_stage.h"

#include "base/simd.h"

#include <inttypes.h>

#define U32(key, ...)                                  \
	{                                              \
		PM_KEY(key), PM_FIELD_U32, __VA_ARGS__ \
	}
#define U64(key, ...)                                  \
	{                                              \
		PM_KEY(key), PM_FIELD_U64, __VA_ARGS__ \
	}
#define BOOL(key)                          \
	{                                  \
		PM_KEY(key), PM_FIELD_BOOL \
	}
#define OTHER(key, ...)                                  \
	{                                                \
		PM_KEY(key), PM_FIELD_OTHER, __VA_ARGS__ \
	}
#define REQUIRED true

static void stop_on(struct pm_yaml_stage *stage, struct pm_error *error)
{
	pm_yaml_stop(stage->reader.stream, error);
}

static struct pm_name *intern(struct pm_yaml_stage *stage, struct pm_str text)
{
	struct pm_name *name = pm_tally_intern(stage->tally, pm_hash(text), text);
	stop_on(stage, name ? NULL : &pm_no_memory);
	return name;
}

static void add_row(struct pm_yaml_stage *stage, struct pm_row row, uint64_t least)
{
	stop_on(stage, PM_PUSH(&stage->rows, (struct pm_marked_row){row, least}));
}

static void read_calls(struct pm_yaml_stage *stage)
{
	enum { OFF, FID, DISC, CNT, MIS, PP, PPN, IND };
	static const struct pm_field fields[] = {
		U32("off", REQUIRED), U32("fid", REQUIRED), U32("disc"),
		U64("cnt", REQUIRED), U64("mis"),	    U32("pp"),
		U32("ppn"),	      BOOL("ind"),	    {{0}}};
	while (pm_yaml_next_map(&stage->reader, "calls")) {
		struct pm_yaml_map map = {fields};
		const uint64_t *value = map.values;
		pm_yaml_next_field(&stage->reader, &map);
		if (value[PPN] > PM_MAX_TREE_NODE)
			pm_yaml_fail(&stage->reader, "'ppn' is above %d", PM_MAX_TREE_NODE);
		add_row(stage,
			(struct pm_row){
				{PM_ROW_CALL, pm_pack32(value[OFF], value[FID]), value[DISC]},
				{value[CNT], value[MIS]}},
			pm_pack_probe(value[PP], value[PPN], value[IND]));
	}
}

static void read_successors(struct pm_yaml_stage *stage)
{
	enum { BID, CNT, MIS };
	static const struct pm_field fields[] = {
		U32("bid", REQUIRED), U64("cnt", REQUIRED), U64("mis"), {{0}}};
	for (size_t place = 0; pm_yaml_next_map(&stage->reader, "succ"); place++) {
		struct pm_yaml_map map = {fields};
		const uint64_t *value = map.values;
		pm_yaml_next_field(&stage->reader, &map);
		add_row(stage,
			(struct pm_row){{PM_ROW_SUCCESSOR, value[BID]}, {value[CNT], value[MIS]}},
			place);
	}
}

// Probes hold no counts, so they are kept as the text that will be written. LLVM 22 has only blk
// and ids; the other keys are those of LLVM 20 and 21.
static void copy_probe(struct pm_yaml_reader *reader, struct pm_buf *text)
{
	static const struct pm_field fields[] = {OTHER("blx"),	 OTHER("blk"), OTHER("call"),
						 OTHER("icall"), OTHER("id"),  OTHER("ids"),
						 {{0}}};
	enum { BLX = 0, ID = 4 };
	struct pm_yaml_map map = {fields};
	pm_put(text, "{ ");
	for (int field, count = 0; (field = pm_yaml_next_field(reader, &map)) >= 0; count++) {
		const char *key = fields[field].key.at;
		pm_put(text, count ? ", " : "");
		pm_put(text, key);
		pm_put(text, ": ");
		if (field == BLX || field == ID) {
			pm_put_decimal(text, pm_yaml_number(reader, key));
			continue;
		}
		pm_put(text, "[ ");
		bool is_list = pm_yaml_open_list(reader, key);
		for (uint64_t i = 0, number; is_list && pm_yaml_next_number(reader, key, &number);
		     i++) {
			pm_put(text, i ? ", " : "");
			pm_put_decimal(text, number);
		}
		pm_put(text, " ]");
	}
	pm_put(text, " }");
}

static void read_probes(struct pm_yaml_stage *stage)
{
	struct pm_buf *text = &stage->scratch;
	for (text->len = 0; pm_yaml_next_map(&stage->reader, "probes");) {
		pm_put(text, text->len ? ", " : "");
		copy_probe(&stage->reader, text);
	}
	stop_on(stage, pm_buf_check(text));
	if (text->len)
		add_row(stage,
			(struct pm_row){
				{PM_ROW_PROBES, (uintptr_t)intern(stage, pm_buf_str(text))}},
			stage->input);
}

static void read_block(struct pm_yaml_stage *stage)
{
	enum { BID, INSNS, HASH, EXEC, EVENTS, CALLS, SUCC, PROBES };
	static const struct pm_field fields[] = {
		U32("bid", REQUIRED), U32("insns", REQUIRED), U64("hash"),
		U64("exec"),	      U64("events"),	      OTHER("calls"),
		OTHER("succ"),	      OTHER("probes"),	      {{0}}};
	struct pm_yaml_map map = {fields};
	const uint64_t *value = map.values;
	size_t first = stage->rows.len;
	for (int field; (field = pm_yaml_next_field(&stage->reader, &map)) >= 0;) {
		if (!pm_yaml_open_list(&stage->reader, fields[field].key.at))
			continue;
		if (field == CALLS)
			read_calls(stage);
		else if (field == SUCC)
			read_successors(stage);
		else
			read_probes(stage);
	}
	add_row(stage,
		(struct pm_row){{PM_ROW_BLOCK, value[INSNS], value[HASH]},
				{value[EXEC], value[EVENTS]}},
		stage->input);
	for (size_t i = first; i < stage->rows.len; i++)
		stage->rows.at[i].row.key[0] += pm_block_key(value[BID]);
}

static void read_tree(struct pm_yaml_stage *stage)
{
	enum { G, P, CS };
	static const struct pm_field fields[] = {U32("g"), U32("p"), U32("cs"), {{0}}};
	for (uint64_t guid = 0; pm_yaml_next_map(&stage->reader, "inline_tree");) {
		struct pm_yaml_map map = {fields};
		pm_yaml_next_field(&stage->reader, &map);
		if (pm_yaml_has(&map, G) && map.values[G] != UINT32_MAX) // else as the node before
			guid = map.values[G];
		struct pm_tree_node node = {guid, 0, (uint32_t)map.values[P],
					    (uint32_t)map.values[CS]};
		stop_on(stage, PM_PUSH(&stage->nodes, node));
	}
}

static void check_blocks(struct pm_yaml_stage *stage, size_t first, const struct pm_name *name,
			 uint64_t blocks)
{
	for (size_t i = first; i < stage->rows.len && !stage->reader.stream->error; i++) {
		const struct pm_row *row = &stage->rows.at[i].row;
		bool is_bad = pm_block_of(row) >= blocks;
		if (is_bad || (pm_sort_of(row) == PM_ROW_SUCCESSOR && row->key[1] >= blocks))
			pm_yaml_fail(&stage->reader,
				     "%.*s: bad %s index: %" PRIu64 ", with %" PRIu64
				     " blocks in the function that ends here",
				     PM_STR_ARG(pm_name_str(name)),
				     is_bad ? "basic block" : "successor",
				     is_bad ? pm_block_of(row) : row->key[1], blocks);
	}
}

static void read_function(struct pm_yaml_stage *stage)
{
	enum { NAME, FID, HASH, EXEC, EXTERN, NBLOCKS, BLOCKS, INLINE_TREE };
	static const struct pm_field fields[] = {
		OTHER("name", REQUIRED), U32("fid", REQUIRED), U64("hash", REQUIRED),
		U64("exec", REQUIRED),	 U64("extern"),	       U32("nblocks", REQUIRED),
		OTHER("blocks"),	 OTHER("inline_tree"), {{0}}};
	struct pm_yaml_reader *reader = &stage->reader;
	struct pm_yaml_map map = {fields};
	const uint64_t *value = map.values;
	struct pm_name *name = NULL;
	size_t first = stage->rows.len;
	for (int field; (field = pm_yaml_next_field(reader, &map)) >= 0;) {
		if (field == NAME) {
			name = intern(stage, pm_yaml_text(reader, "name"));
		} else if (pm_yaml_open_list(reader, fields[field].key.at)) {
			if (field == INLINE_TREE)
				read_tree(stage);
			while (field == BLOCKS && pm_yaml_next_map(reader, "blocks"))
				read_block(stage);
		}
	}
	if (!name)
		return;
	check_blocks(stage, first, name, value[NBLOCKS]);
	add_row(stage,
		(struct pm_row){
			{PM_ROW_FUNCTION, pm_pack32(value[FID], value[NBLOCKS]), value[HASH]},
			{value[EXEC], value[EXTERN]}},
		stage->input);
	struct pm_staged_function function = {name, stage->rows.len, stage->nodes.len};
	stop_on(stage, PM_PUSH(&stage->functions, function));
}

static void read_flags(struct pm_yaml_stage *stage)
{
	for (struct pm_str flag; pm_yaml_next_text(&stage->reader, "profile-flags", &flag);) {
		if (pm_str_equal(flag, pm_str("lbr")))
			stage->has_branches = true;
		else if (pm_str_equal(flag, pm_str("sample")))
			stage->has_samples = true;
		else if (pm_str_equal(flag, pm_str("memevent")))
			stage->has_memory_events = true;
		else
			pm_yaml_fail(&stage->reader, "unknown profile flag '%.*s'",
				     PM_STR_ARG(flag));
	}
}

static void read_hash_function(struct pm_yaml_stage *stage)
{
	struct pm_str name = pm_yaml_text(&stage->reader, "hash-func");
	stage->uses_xxh3 = pm_str_equal(name, pm_str("xxh3"));
	if (!stage->uses_xxh3 && !pm_str_equal(name, pm_str("std-hash")))
		pm_yaml_fail(&stage->reader, "unknown hash function '%.*s'", PM_STR_ARG(name));
}

static void read_header(struct pm_yaml_stage *stage)
{
	enum { VERSION, NAME, BUILD_ID, FLAGS, ORIGIN, EVENTS, DFS_ORDER, HASH_FUNC };
	static const struct pm_field fields[] = {U32("profile-version", REQUIRED),
						 OTHER("binary-name", REQUIRED),
						 OTHER("binary-build-id"),
						 OTHER("profile-flags", REQUIRED),
						 OTHER("profile-origin"),
						 OTHER("profile-events"),
						 BOOL("dfs-order"),
						 OTHER("hash-func"),
						 {{0}}};
	struct pm_buf *const texts[HASH_FUNC + 1] = {[NAME] = &stage->binary,
						     [BUILD_ID] = &stage->build_id,
						     [ORIGIN] = &stage->origin,
						     [EVENTS] = &stage->events};
	struct pm_yaml_map map = {fields};
	for (int field; (field = pm_yaml_next_field(&stage->reader, &map)) >= 0;) {
		if (texts[field]) {
			pm_put_str(texts[field],
				   pm_yaml_text(&stage->reader, fields[field].key.at));
			stop_on(stage, pm_buf_check(texts[field]));
		} else if (field == HASH_FUNC) {
			read_hash_function(stage);
		} else if (pm_yaml_open_list(&stage->reader, "profile-flags")) {
			read_flags(stage);
		}
	}
	stage->is_dfs_order = map.values[DFS_ORDER] || !pm_yaml_has(&map, DFS_ORDER);
	if (map.values[VERSION] != 1)
		stop_on(stage, pm_fail(PM_UNSUPPORTED,
				       "Unable to merge data from profile using version %" PRIu64,
				       map.values[VERSION]));
}

static void read_guids(struct pm_yaml_stage *stage)
{
	enum { GS, GH, HS };
	static const struct pm_field fields[] = {
		OTHER("gs", REQUIRED), OTHER("gh", REQUIRED), OTHER("hs", REQUIRED), {{0}}};
	struct pm_yaml_reader *reader = &stage->reader;
	struct pm_yaml_map map = {fields};
	for (int field; (field = pm_yaml_next_field(reader, &map)) >= 0;) {
		const char *key = fields[field].key.at;
		__auto_type list = field == GS	 ? &stage->guids
				   : field == GH ? &stage->hash_numbers
						 : &stage->hashes;
		bool is_list = pm_yaml_open_list(reader, key);
		for (uint64_t number; is_list && pm_yaml_next_number(reader, key, &number);)
			stop_on(stage, PM_PUSH(list, number));
	}
	bool fits = stage->hash_numbers.len == stage->guids.len;
	PM_EACH(number, &stage->hash_numbers)
		fits &= *number < stage->hashes.len;
	if (!fits)
		pm_yaml_fail(reader, "'gh' does not give each of 'gs' one of 'hs'");
}

void pm_stage_yaml(struct pm_yaml_stage *stage)
{
	enum { HEADER, FUNCTIONS, PSEUDO_PROBE_DESC };
	static const struct pm_field fields[] = {OTHER("header", REQUIRED),
						 OTHER("functions", REQUIRED),
						 OTHER("pseudo_probe_desc"),
						 {{0}}};
	struct pm_yaml_reader *reader = &stage->reader;
	struct pm_yaml_map map = {fields};
	pm_yaml_open_map(reader, "the document");
	for (int field; (field = pm_yaml_next_field(reader, &map)) >= 0;) {
		const char *key = fields[field].key.at;
		if (field == HEADER && pm_yaml_open_map(reader, key))
			read_header(stage);
		if (field == PSEUDO_PROBE_DESC && pm_yaml_open_map(reader, key))
			read_guids(stage);
		if (field == FUNCTIONS && pm_yaml_open_list(reader, key)) {
			while (pm_yaml_next_map(reader, key))
				read_function(stage);
		}
	}
	pm_yaml_take(reader->stream); // fails if more follows
	PM_EACH(node, &stage->nodes) {
		if (stage->guids.len && node->guid >= stage->guids.len && !reader->stream->error)
			pm_yaml_fail(reader,
				     "an inline tree has 'g: %" PRIu64 "', which 'gs' lacks",
				     node->guid);
	}
}

void pm_yaml_stage_free(struct pm_yaml_stage *stage)
{
	void *owned[] = {stage->reader.unknown_key.at,
			 stage->binary.at,
			 stage->build_id.at,
			 stage->origin.at,
			 stage->events.at,
			 stage->functions.at,
			 stage->rows.at,
			 stage->nodes.at,
			 stage->guids.at,
			 stage->hash_numbers.at,
			 stage->hashes.at,
			 stage->scratch.at};
	for (size_t i = 0; i < PM_COUNT(owned); i++)
		free(owned[i]);
}
