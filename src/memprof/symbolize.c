#include "base/prefetch.h"
#include "base/simd.h"
#include "base/sort.h"
#include "binary/canonical.h"
#include "memprof/raw.h"

enum { LOOK_AHEAD = 16 };

struct pm_error *pm_symbolizer_open(struct pm_symbolizer *symbolizer, const char *path)
{
	struct pm_program *program = &symbolizer->program;
	PM_TRY(pm_error_in(path, pm_elf_open(&program->elf, path)));
	if (!program->elf.id.len)
		return pm_fail(PM_INCOMPATIBLE,
			       "No build id found in binary %s; link it with -Wl,--build-id", path);
	return pm_program_find_debug(program, &(struct pm_places){""}, ".debug_info");
}

void pm_symbolizer_free(struct pm_symbolizer *symbolizer)
{
	pm_program_close(&symbolizer->program);
	pm_source_map_free(&symbolizer->map);
	pm_numbering_free(&symbolizer->addresses);
	free(symbolizer->locations.at);
	free(symbolizer->frames.at);
	free(symbolizer->names.at);
}

struct pm_error *pm_symbolizer_announce(struct pm_symbolizer *symbolizer,
					const struct pm_raw_memprof *raw)
{
	PM_EACH(address, &raw->addresses.keys)
		PM_TRY(pm_number(&symbolizer->addresses, *address, &(uint32_t){0}));
	return NULL;
}

// Where the runtime's malloc() and operator new are, if it was built with debug information.
static bool is_runtime(const char *unit)
{
	const char *name = basename(unit);
	return strcmp(name, "memprof_malloc_linux.cpp") == 0 ||
	       strcmp(name, "memprof_interceptors.cpp") == 0 ||
	       strcmp(name, "memprof_new_delete.cpp") == 0;
}

// `hashes` are those of the scopes' names, or 0 until they are needed.
static struct pm_error *locate(struct pm_symbolizer *symbolizer, struct pm_memprof *profile,
			       uint64_t *hashes, uint64_t address, struct pm_location *location)
{
	const struct pm_span *span = pm_span_at(&symbolizer->map, address);
	const struct pm_scope *scopes = symbolizer->map.scopes.at;
	pm_numbers *frames = &symbolizer->frames;
	*location = (struct pm_location){.first = (uint32_t)frames->len};
	if (!span || is_runtime(scopes[span->scope].unit))
		return NULL;
	struct pm_stack_frame frame = {0, span->row.line, span->row.column, true};
	for (size_t i = span->scope; frame.is_inline; i = scopes[i].caller) {
		struct pm_str name = pm_canonical_name(scopes[i].name);
		uint32_t number;
		frame.function = hashes[i] = hashes[i] ?: pm_md5(name);
		frame.line -= scopes[i].first_line;
		frame.is_inline = scopes[i].caller != i;
		PM_TRY(pm_memprof_add_frame(profile, frame, &number));
		PM_TRY(frames->len < PM_MAX_NUMBERS ? PM_PUSH(frames, number) : pm_fail_too_many());
		if (symbolizer->names.len < profile->functions.keys.len)
			PM_TRY(PM_PUSH(&symbolizer->names, name));
		frame.line = scopes[i].call_line;
		frame.column = scopes[i].call_column;
		location->count++;
	}
	for (size_t i = frames->len; i-- > location->first;)
		PM_TRY(pm_descend(&profile->stacks, &location->stack, frames->at[i]));
	return NULL;
}

// In the order of the addresses, which is that of the map.
static struct pm_error *locate_all(struct pm_symbolizer *symbolizer, struct pm_memprof *profile,
				   struct pm_arena *scratch)
{
	size_t count = symbolizer->addresses.keys.len;
	struct pm_keyed *order = PM_ARENA_ARRAY(scratch, struct pm_keyed, count);
	uint64_t *addresses = PM_ARENA_ARRAY(scratch, uint64_t, count);
	if (!order || !addresses)
		return &pm_no_memory;
	for (size_t i = 0; i < count; i++)
		order[i] = (struct pm_keyed){symbolizer->addresses.keys.at[i], .number = i};
	PM_TRY(pm_sort_keys(order, count));
	for (size_t i = 0; i < count; i++)
		addresses[i] = order[i].key;
	PM_TRY(pm_map_sources(&symbolizer->map, &symbolizer->program, addresses, count));
	uint64_t *hashes = PM_ARENA_ARRAY(scratch, uint64_t, symbolizer->map.scopes.len);
	PM_TRY(hashes ? PM_RESIZE(&symbolizer->locations, count) : &pm_no_memory);
	for (size_t i = 0; i < count; i++)
		PM_TRY(locate(symbolizer, profile, hashes, addresses[i],
			      &symbolizer->locations.at[order[i].number]));
	return NULL;
}

struct pm_error *pm_symbolizer_locate(struct pm_symbolizer *symbolizer, struct pm_memprof *profile,
				      struct pm_ledger *ledger)
{
	static const struct pm_topic missing = {"memprof-units-missing", NULL, PM_WARN};
	const char *path = symbolizer->program.elf.path;
	struct pm_arena scratch = {0};
	struct pm_error *error = locate_all(symbolizer, profile, &scratch);
	pm_arena_free(&scratch);
	size_t units = symbolizer->map.missing_units;
	if (error || !units)
		return pm_error_in(path, error);
	return pm_notify(ledger, (struct pm_notice){.topic = &missing},
			 "%s: left out the frames in %zu unit%s whose .dwo file was not found",
			 path, units, PM_PLURAL(units));
}

// The raw profile's addresses and stacks, in the profile's terms.
struct expansion {
	const struct pm_symbolizer *symbolizer;
	struct pm_memprof *profile;
	const struct pm_raw_memprof *raw;
	struct pm_location *locations; // by address
	uint32_t *stacks;
	bool *is_listed;	    // of a stack: so are the calls in it
	uint32_t *first_listed;	    // of an address: the innermost of its frames that are, plus one
	struct pm_numbering listed; // a function above an address
};

// Fetches where one stack's parent has gone, and where a nearer one is going.
static void prefetch_stacks(const struct expansion *expansion, uint32_t far, uint32_t near)
{
	const struct pm_tree *stacks = &expansion->raw->stacks;
	pm_prefetch(&expansion->stacks[pm_parent(stacks, far)]);
	const struct pm_location *location = &expansion->locations[pm_label(stacks, near)];
	uint32_t parent = expansion->stacks[pm_parent(stacks, near)];
	if (parent && location->count)
		pm_prefetch_child(
			&expansion->profile->stacks, parent,
			expansion->symbolizer->frames.at[location->first + location->count - 1]);
}

static struct pm_error *expand_stacks(struct expansion *expansion)
{
	const struct pm_symbolizer *symbolizer = expansion->symbolizer;
	const struct pm_raw_memprof *raw = expansion->raw;
	for (size_t i = 0; i < raw->addresses.keys.len; i++) {
		uint32_t number;
		pm_find_number(&symbolizer->addresses, raw->addresses.keys.at[i], &number);
		expansion->locations[i] = symbolizer->locations.at[number];
	}
	for (uint32_t i = 1; i < pm_tree_size(&raw->stacks); i++) {
		if (i + 2 * LOOK_AHEAD < pm_tree_size(&raw->stacks))
			prefetch_stacks(expansion, i + 2 * LOOK_AHEAD, i + LOOK_AHEAD);
		const struct pm_location *location =
			&expansion->locations[pm_label(&raw->stacks, i)];
		uint32_t stack = expansion->stacks[pm_parent(&raw->stacks, i)];
		for (uint32_t frame = location->count; frame--;)
			PM_TRY(pm_descend(&expansion->profile->stacks, &stack,
					  symbolizer->frames.at[location->first + frame]));
		expansion->stacks[i] = stack;
	}
	return NULL;
}

// Steps outwards to an address whose frames are known.
static uint32_t known_part(const struct expansion *expansion, uint32_t stack)
{
	const struct pm_tree *stacks = &expansion->raw->stacks;
	while (stack && !expansion->locations[pm_label(stacks, stack)].count)
		stack = pm_parent(stacks, stack);
	return stack;
}

static struct pm_error *record_of(struct expansion *expansion, uint32_t frame, uint32_t *ret)
{
	struct pm_memprof *profile = expansion->profile;
	return pm_number(&profile->records,
			 pm_function_of_frame(profile, expansion->symbolizer->frames.at[frame]),
			 ret);
}

// The compiler may inline differently next time, so each function at the address gets the context.
static struct pm_error *add_allocations(struct expansion *expansion, uint32_t stack, size_t block)
{
	const struct pm_location *location =
		&expansion->locations[pm_label(&expansion->raw->stacks, stack)];
	for (uint32_t i = 0, record; i < location->count; i++) {
		PM_TRY(record_of(expansion, location->first + i, &record));
		PM_TRY(pm_memprof_add_allocation(expansion->profile, record,
						 expansion->stacks[stack], block));
	}
	return NULL;
}

// Likewise with a call, for the frames from `first` outwards.
static struct pm_error *add_calls(struct expansion *expansion, uint32_t address, uint32_t first)
{
	const struct pm_location *location = &expansion->locations[address];
	uint32_t *first_listed = &expansion->first_listed[address];
	if (*first_listed && *first_listed <= first + 1)
		return NULL;
	*first_listed = first + 1;
	for (uint32_t i = first, record; i < location->count; i++) {
		bool is_new = true;
		PM_TRY(record_of(expansion, location->first + i, &record));
		if (location->count > 1)
			PM_TRY(pm_note_key(&expansion->listed, pm_pack32(record, address),
					   &is_new));
		if (is_new)
			PM_TRY(pm_memprof_add_call(expansion->profile, record, location->stack,
						   &(uint32_t){0}));
	}
	return NULL;
}

static struct pm_error *expand(struct expansion *expansion, size_t *ret_stacks)
{
	const struct pm_raw_memprof *raw = expansion->raw;
	struct pm_memprof *profile = expansion->profile;
	PM_TRY(expand_stacks(expansion));
	PM_EACH(stack, &raw->stored_stacks)
		*ret_stacks += expansion->stacks[*stack] != 0;
	if (!*ret_stacks)
		return pm_fail(
			PM_MALFORMED, PM_SAY_MALFORMED
			": no entries in callstack map after symbolization; build the program "
			"with -gmlt -fdebug-info-for-profiling");
	size_t first_block = pm_block_count(profile);
	pm_put_str(&profile->blocks, pm_buf_str(&raw->blocks));
	for (size_t i = 0; i < raw->contexts.len; i++) {
		if (expansion->stacks[raw->contexts.at[i]])
			PM_TRY(add_allocations(expansion,
					       known_part(expansion, raw->contexts.at[i]),
					       first_block + i));
	}
	PM_EACH(context, &raw->contexts) {
		// The innermost frame of all is the allocation itself.
		uint32_t stack = expansion->stacks[*context] ? known_part(expansion, *context) : 0;
		for (uint32_t first = 1; stack && !expansion->is_listed[stack]; first = 0) {
			PM_TRY(add_calls(expansion, pm_label(&raw->stacks, stack), first));
			expansion->is_listed[stack] = !first;
			stack = pm_parent(&raw->stacks, stack);
		}
	}
	return pm_buf_check(&profile->blocks);
}

struct pm_error *pm_symbolizer_add(const struct pm_symbolizer *symbolizer,
				   struct pm_memprof *profile, const struct pm_raw_memprof *raw,
				   size_t *ret_stacks)
{
	size_t addresses = raw->addresses.keys.len, stacks = pm_tree_size(&raw->stacks);
	struct pm_arena scratch = {0};
	struct expansion expansion = {symbolizer,
				      profile,
				      raw,
				      PM_ARENA_ARRAY(&scratch, struct pm_location, addresses),
				      PM_ARENA_ARRAY(&scratch, uint32_t, stacks),
				      PM_ARENA_ARRAY(&scratch, bool, stacks),
				      PM_ARENA_ARRAY(&scratch, uint32_t, addresses)};
	bool has_room = expansion.locations && expansion.stacks && expansion.is_listed &&
			expansion.first_listed;
	*ret_stacks = 0;
	struct pm_error *error = has_room ? expand(&expansion, ret_stacks) : &pm_no_memory;
	pm_numbering_free(&expansion.listed);
	pm_arena_free(&scratch);
	return error;
}
