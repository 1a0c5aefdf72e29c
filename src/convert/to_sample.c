// A sample profile by llvm-profgen's rules. A line's count is the largest of its instructions',
// each times its duplication factor. A total adds count times size over all instructions. The lines
// of a function that ran are all listed, since the compiler takes a 0 for cold.
#include "convert/activity.h"

#include "base/search.h"
#include "base/simd.h"
#include "binary/canonical.h"
#include "binary/source_map.h"

#include <inttypes.h>

// The profile is a tree: functions hold lines and inlined functions, and lines hold call targets.
struct node {
	struct node *first, *next;
	const struct pm_name *name; // NULL for a line
	uint64_t location;	    // line offset << 32 | discriminator
	uint64_t count;		    // of a function, its total
	uint64_t entries;	    // into a function; of a line, the calls that it made
};

struct builder {
	struct pm_activity *activity;
	struct pm_source_map map;
	bool is_flow_sensitive; // discriminators are plain numbers
	struct node root;
	struct pm_bins index; // {parent, location, name}: `amount` is the node
	struct pm_set names;
	struct pm_arena arena;
	struct node **nodes; // for each scope, once it has one
};

// A discriminator packs a base, a duplication factor and a copy number, from the low end. Each is
// the bit 1 for a zero, or else 7 bits for up to 31, or 14 for more.
static uint32_t take_component(uint32_t *packed)
{
	uint32_t bits = *packed;
	*packed >>= bits & 1 ? 1 : bits & 0x40 ? 14 : 7;
	return bits & 1 ? 0 : (bits >> 1 & 0x1f) | (bits & 0x40 ? bits >> 2 & 0xfe0 : 0);
}

static uint64_t locate(const struct builder *builder, const struct pm_scope *scope, uint32_t line,
		       uint32_t discriminator)
{
	return (uint64_t)((line - scope->first_line) & 0xffff) << 32 |
	       (builder->is_flow_sensitive ? discriminator : take_component(&discriminator));
}

static uint32_t duplication_factor(const struct builder *builder, uint32_t discriminator)
{
	take_component(&discriminator);
	return builder->is_flow_sensitive ? 1 : take_component(&discriminator) ?: 1;
}

// With an empty name, it is a line.
static struct pm_error *find_node(struct builder *builder, struct node *parent, uint64_t location,
				  struct pm_str text, struct node **ret)
{
	const struct pm_name *name =
		text.len ? pm_intern(&builder->names, &builder->arena, pm_hash(text), text) : NULL;
	struct pm_bin_key key = {{(uintptr_t)parent, location, (uintptr_t)name}};
	if (text.len && !name)
		return &pm_no_memory;
	PM_TRY(pm_bins_add(&builder->index, key, 1, 0));
	struct pm_bin *bin = pm_bins_slot(&builder->index, key);
	*ret = (struct node *)(uintptr_t)bin->amount;
	if (*ret)
		return NULL;
	*ret = PM_ARENA_ARRAY(&builder->arena, struct node, 1);
	if (!*ret)
		return &pm_no_memory;
	**ret = (struct node){NULL, parent->first, name, location};
	parent->first = *ret;
	bin->amount = (uintptr_t)*ret;
	return NULL;
}

// Every file has its own such function, and a profile could not tell them apart.
static bool is_ambiguous(struct pm_str name)
{
	return pm_str_starts(name, "__cxx_global_var_init") || pm_str_starts(name, "__tls_init") ||
	       memchr(name.at, '\n', name.len);
}

// The recursion is as deep as the DWARF, which is bounded.
static struct pm_error *find_scope(struct builder *builder, size_t number, struct node **ret)
{
	const struct pm_scope *scope = &builder->map.scopes.at[number];
	struct node *caller = &builder->root;
	uint64_t location = 0;
	*ret = builder->nodes[number];
	if (*ret)
		return NULL;
	if (scope->caller != number) {
		PM_TRY(find_scope(builder, scope->caller, &caller));
		location = locate(builder, &builder->map.scopes.at[scope->caller], scope->call_line,
				  scope->call_discriminator);
	}
	PM_TRY(find_node(builder, caller, location, scope->name, ret));
	builder->nodes[number] = *ret;
	return NULL;
}

static struct pm_error *find_line(struct builder *builder, const struct pm_span *span,
				  struct node **ret)
{
	struct node *function;
	PM_TRY(find_scope(builder, span->scope, &function));
	return find_node(builder, function,
			 locate(builder, &builder->map.scopes.at[span->scope], span->row.line,
				span->row.discriminator),
			 pm_str(""), ret);
}

static struct pm_error *add_step(struct builder *builder, const struct pm_step *step,
				 const struct pm_span *span)
{
	struct node *line;
	PM_TRY(find_line(builder, span, &line));
	uint64_t count =
		pm_mul_saturating(step->runs, duplication_factor(builder, span->row.discriminator));
	line->count = PM_MAX(line->count, count);
	for (size_t scope = span->scope;; scope = builder->map.scopes.at[scope].caller) {
		pm_accumulate(&builder->nodes[scope]->count, step->runs, step->size);
		if (scope == builder->map.scopes.at[scope].caller)
			return NULL;
	}
}

static struct pm_error *add_lines(struct builder *builder)
{
	const struct pm_activity *activity = builder->activity;
	uint64_t left_out = 0, placed = 0;
	PM_EACH(step, &activity->steps) {
		const struct pm_span *span =
			step->runs ? pm_span_at(&builder->map, step->address) : NULL;
		if (span)
			PM_TRY(add_step(builder, step, span));
		placed += span ? step->runs : 0;
	}
	PM_EACH(span, &builder->map.spans) {
		struct node *line;
		if (builder->nodes[builder->map.scopes.at[span->scope].function])
			PM_TRY(find_line(builder, span, &line));
	}
	PM_EACH(sample, &activity->samples)
		left_out += sample->number;
	PM_EACH(branch, &activity->branches) {
		if (branch->target != PM_NO_ADDRESS && !pm_span_at(&builder->map, branch->target))
			left_out += branch->count;
	}
	return pm_activity_left_out(activity, left_out - (activity->samples.len ? placed : 0),
				    "in code that has no debug information");
}

// The name of the function that is entered there, or an empty one. Of the parts of a function that
// is split, that is the one with the function's own symbol.
static struct pm_str callee_at(const struct builder *builder, uint64_t address)
{
	size_t past = PM_COUNT_UP_TO(&builder->map.starts, address);
	const struct pm_code_start *start = past ? &builder->map.starts.at[past - 1] : NULL;
	if (!start || start->address != address)
		return pm_str("");
	struct pm_str name = builder->map.scopes.at[start->scope].name;
	const struct pm_symbols *symbols = &builder->activity->program.symbols;
	bool is_entry = start->is_only;
	for (size_t i = pm_first_symbol_from(symbols, address);
	     !is_entry && i < symbols->by_address.len && symbols->by_address.at[i].key == address;
	     i++) {
		const struct pm_symbol *symbol = symbols->by_address.at[i].item;
		is_entry = pm_str_equal(pm_canonical_name(pm_str(symbol->name)), name);
	}
	return is_entry ? pm_canonical_name(name) : pm_str("");
}

static struct pm_error *add_call(struct builder *builder, const struct pm_taken_branch *branch)
{
	struct pm_str name = callee_at(builder, branch->target);
	const struct pm_span *span = pm_span_at(&builder->map, branch->source);
	struct node *callee, *line, *target;
	if (!name.len || memchr(name.at, '\n', name.len))
		return NULL;
	PM_TRY(find_node(builder, &builder->root, 0, name, &callee));
	pm_accumulate(&callee->entries, branch->count, 1);
	if (!span)
		return NULL;
	PM_TRY(find_line(builder, span, &line));
	PM_TRY(find_node(builder, line, 0, name, &target));
	pm_accumulate(&target->count, branch->count, 1);
	pm_accumulate(&line->entries, branch->count, 1);
	if (builder->map.scopes.at[span->scope].function == span->scope)
		line->count = PM_MAX(line->count, line->entries);
	return NULL;
}

static void put_named(struct pm_buf *buf, const struct node *node)
{
	pm_put_str(buf, pm_name_str(node->name));
	pm_put_char(buf, ':');
	pm_put_decimal(buf, node->count);
}

static void put_body(struct pm_buf *buf, const struct node *function, size_t depth)
{
	for (const struct node *node = function->first; node; node = node->next) {
		if (node->name && is_ambiguous(pm_name_str(node->name)))
			continue;
		for (size_t i = 0; i < depth; i++)
			pm_put_char(buf, ' ');
		pm_put_decimals(buf, (uint64_t[]){node->location >> 32, (uint32_t)node->location},
				(uint32_t)node->location ? 2 : 1, ".");
		pm_put(buf, ": ");
		if (node->name) {
			put_named(buf, node);
			pm_put_char(buf, '\n');
			put_body(buf, node, depth + 1);
			continue;
		}
		pm_put_decimal(buf, node->count);
		for (const struct node *target = node->first; target; target = target->next) {
			pm_put_char(buf, ' ');
			put_named(buf, target);
		}
		pm_put_char(buf, '\n');
	}
}

static void put_functions(struct pm_buf *buf, const struct node *root)
{
	for (const struct node *function = root->first; function; function = function->next) {
		if (is_ambiguous(pm_name_str(function->name)))
			continue;
		put_named(buf, function);
		pm_put_char(buf, ':');
		pm_put_decimal(buf, function->entries);
		pm_put_char(buf, '\n');
		put_body(buf, function, 1);
	}
}

bool pm_is_flow_sensitive(const struct pm_activity *activity)
{
	PM_EACH(symbol, &activity->program.symbols.all) {
		if (symbol->type == PM_SYMBOL_DATA &&
		    strcmp(symbol->name, "__llvm_fs_discriminator__") == 0)
			return true;
	}
	return false;
}

// objdump and libdw work side by side.
static struct pm_error *study_program(void *context, size_t item)
{
	struct builder *builder = context;
	struct pm_activity *activity = builder->activity;
	if (item == 0)
		return pm_activity_trace(activity);
	return pm_error_in(activity->subject.path,
			   pm_map_sources(&builder->map, &activity->program, activity->addresses.at,
					  activity->addresses.len));
}

static struct pm_error *build(struct builder *builder)
{
	struct pm_activity *activity = builder->activity;
	PM_TRY(pm_parallel(activity->pool, 2, study_program, builder));
	size_t missing = builder->map.missing_units;
	if (missing)
		return pm_fail(PM_NOT_FOUND, "%s: %zu of its .dwo files cannot be found",
			       activity->subject.path, missing);
	builder->nodes = calloc(builder->map.scopes.len + 1, sizeof(struct node *));
	if (!builder->nodes)
		return &pm_no_memory;
	PM_TRY(add_lines(builder));
	PM_EACH(branch, &activity->branches)
		PM_TRY(add_call(builder, branch));
	return NULL;
}

struct pm_error *pm_put_as_sample_text(struct pm_buf *buf, struct pm_activity *activity,
				       const struct pm_places *places)
{
	if (pm_elf_section(&activity->program.elf, ".pseudo_probe_desc"))
		return pm_fail(PM_UNSUPPORTED,
			       "%s: it has pseudo probes, which are not read; build it without "
			       "-fpseudo-probe-for-profiling",
			       activity->subject.path);
	PM_TRY(pm_program_find_debug(&activity->program, places, ".debug_info"));
	struct builder builder = {activity, .is_flow_sensitive = pm_is_flow_sensitive(activity)};
	struct pm_error *error = build(&builder);
	if (!error)
		put_functions(buf, &builder.root);
	pm_source_map_free(&builder.map);
	free(builder.index.at);
	free(builder.nodes);
	pm_set_free(&builder.names);
	pm_arena_free(&builder.arena);
	return error ?: pm_buf_check(buf);
}
