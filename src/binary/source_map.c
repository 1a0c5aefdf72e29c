#include "binary/source_map.h"

#include "base/search.h"

#include <dwarf.h>

#define NO_SCOPE SIZE_MAX

enum { MAX_DEPTH = 1000 };	    // of entries within entries
enum { AT_DISCRIMINATOR = 0x2136 }; // DW_AT_GNU_discriminator, which elfutils does not name

struct range {
	uint64_t start, end;
	size_t scope;
};

struct mapper {
	struct pm_source_map *map;
	const struct pm_elf *elf;
	struct pm_cursor lines; // all of .debug_line
	const uint64_t *addresses;
	size_t count;
	bool *is_taken; // the first unit that has an address gets it; several may claim it

	// Of the unit that is being read.
	struct pm_str unit;
	bool is_thorough;	     // looks for functions within types and other functions too
	PM_VEC(struct range) ranges; // nested as their scopes are
	PM_VEC(struct range) pieces; // ascending and apart, each with its innermost scope
	PM_VEC(struct range) open;
};

// Skips those of code that the linker dropped.
static bool next_range(const struct mapper *mapper, Dwarf_Die *entry, ptrdiff_t *place,
		       Dwarf_Addr *base, struct range *ret)
{
	while ((*place = pm_libdw.dwarf_ranges(entry, *place, base, &ret->start, &ret->end)) > 0) {
		if (ret->start > 1 && ret->start < ret->end &&
		    pm_elf_code(mapper->elf, ret->start, 1).len)
			return true;
	}
	return false;
}

// Whether the entry holds an address that is not taken yet.
static bool is_wanted(struct mapper *mapper, Dwarf_Die *entry, bool takes)
{
	bool holds_any = false;
	Dwarf_Addr base;
	struct range range;
	for (ptrdiff_t place = 0; next_range(mapper, entry, &place, &base, &range);) {
		size_t i = pm_count_up_to(mapper->addresses, mapper->count, 8, range.start - 1);
		for (; i < mapper->count && mapper->addresses[i] < range.end; i++) {
			if (!mapper->is_taken[i] && !takes)
				return true;
			holds_any |= !mapper->is_taken[i];
			mapper->is_taken[i] = true;
		}
	}
	return holds_any;
}

static uint32_t number_of(Dwarf_Attribute *attribute)
{
	Dwarf_Word number;
	return attribute && pm_libdw.dwarf_formudata(attribute, &number) == 0 ? (uint32_t)number
									      : 0;
}

static const char *name_of(Dwarf_Die *entry)
{
	static const unsigned sorts[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
	Dwarf_Attribute attribute;
	for (size_t i = 0; i < PM_COUNT(sorts); i++) {
		if (pm_libdw.dwarf_attr_integrate(entry, sorts[i], &attribute))
			return pm_libdw.dwarf_formstring(&attribute) ?: "";
	}
	return "";
}

// An entry with no name gets no scope, and its code counts as its caller's.
static struct pm_error *add_scope(struct mapper *mapper, Dwarf_Die *entry, size_t *scope)
{
	struct pm_source_map *map = mapper->map;
	Dwarf_Attribute found;
	size_t number = map->scopes.len, first_range = mapper->ranges.len;
	struct pm_scope added = {
		pm_str(name_of(entry)),
		*scope == NO_SCOPE ? number : map->scopes.at[*scope].function,
		*scope == NO_SCOPE ? number : *scope,
		number_of(pm_libdw.dwarf_attr_integrate(entry, DW_AT_decl_line, &found)),
	};
	if (!added.name.len)
		return NULL;
	added.call_line = number_of(pm_libdw.dwarf_attr(entry, DW_AT_call_line, &found));
	added.call_column = number_of(pm_libdw.dwarf_attr(entry, DW_AT_call_column, &found));
	added.unit = mapper->unit.at;
	added.call_discriminator = number_of(pm_libdw.dwarf_attr(entry, AT_DISCRIMINATOR, &found));
	PM_TRY(pm_arena_copy(&map->arena, added.name, &added.name));
	PM_TRY(PM_PUSH(&map->scopes, added));
	Dwarf_Addr base;
	struct range range = {.scope = number};
	for (ptrdiff_t place = 0; next_range(mapper, entry, &place, &base, &range);)
		PM_TRY(PM_PUSH(&mapper->ranges, range));
	for (size_t i = first_range; *scope == NO_SCOPE && i < mapper->ranges.len; i++)
		PM_TRY(PM_PUSH(&map->starts,
			       (struct pm_code_start){mapper->ranges.at[i].start, number,
						      mapper->ranges.len == first_range + 1}));
	*scope = number;
	return NULL;
}

static struct pm_error *read_children(struct mapper *mapper, Dwarf_Die *parent, size_t outer,
				      unsigned depth)
{
	Dwarf_Die entry;
	int status = pm_libdw.dwarf_child(parent, &entry);
	if (depth > MAX_DEPTH)
		return pm_fail(PM_UNSUPPORTED, "its DWARF nests deeper than %d", MAX_DEPTH);
	for (; status == 0; status = pm_libdw.dwarf_siblingof(&entry, &entry)) {
		int tag = pm_libdw.dwarf_tag(&entry);
		size_t scope = tag == DW_TAG_subprogram ? NO_SCOPE : outer;
		if (tag == DW_TAG_subprogram
			    ? is_wanted(mapper, &entry, true)
			    : tag == DW_TAG_inlined_subroutine && outer != NO_SCOPE)
			PM_TRY(add_scope(mapper, &entry, &scope));
		if (mapper->is_thorough || scope != NO_SCOPE || tag == DW_TAG_namespace)
			PM_TRY(read_children(mapper, &entry, scope, depth + 1));
	}
	return status < 0 ? pm_fail_in_libdw() : NULL;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;
	return PM_COMPARE(a->start, b->start) ?: PM_COMPARE(a->scope, b->scope);
}

// Gives the code from *position up to `stop` to the innermost ranges that are open.
static struct pm_error *sweep(struct mapper *mapper, uint64_t *position, uint64_t stop)
{
	while (mapper->open.len && *position < stop) {
		struct range piece = mapper->open.at[mapper->open.len - 1];
		mapper->open.len -= piece.end <= stop;
		piece.start = *position;
		piece.end = PM_MIN(piece.end, stop);
		if (piece.start < piece.end) {
			PM_TRY(PM_PUSH(&mapper->pieces, piece));
			*position = piece.end;
		}
	}
	*position = stop;
	return NULL;
}

static struct pm_error *add_spans(void *context, const struct pm_line_row *row)
{
	struct mapper *mapper = context;
	for (size_t i = PM_COUNT_UP_TO(&mapper->pieces, row->end - 1);
	     i-- && mapper->pieces.at[i].end > row->start;) {
		const struct range *piece = &mapper->pieces.at[i];
		struct pm_span span = {*row, piece->scope};
		span.row.start = PM_MAX(row->start, piece->start);
		span.row.end = PM_MIN(row->end, piece->end);
		PM_TRY(PM_PUSH(&mapper->map->spans, span));
	}
	return NULL;
}

// With -gsplit-dwarf, `unit` has the lines, and `entries` lies in another file.
static struct pm_error *read_unit(struct mapper *mapper, Dwarf_Die *unit, Dwarf_Die *entries)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	if (!pm_libdw.dwarf_attr(unit, DW_AT_stmt_list, &attribute))
		return NULL;
	if (pm_libdw.dwarf_formudata(&attribute, &offset) != 0)
		return pm_fail_in_libdw();
	PM_TRY(pm_arena_copy(&mapper->map->arena, pm_str(name_of(entries)), &mapper->unit));
	mapper->ranges.len = mapper->pieces.len = mapper->open.len = 0;
	mapper->is_thorough = false;
	PM_TRY(read_children(mapper, entries, NO_SCOPE, 0));
	mapper->is_thorough = is_wanted(mapper, unit, false);
	if (mapper->is_thorough)
		PM_TRY(read_children(mapper, entries, NO_SCOPE, 0));
	PM_SORT(&mapper->ranges, compare_ranges);
	uint64_t position = 0;
	PM_EACH(range, &mapper->ranges) {
		PM_TRY(sweep(mapper, &position, range->start));
		PM_TRY(PM_PUSH(&mapper->open, *range));
	}
	PM_TRY(sweep(mapper, &position, UINT64_MAX));

	struct pm_cursor table = mapper->lines;
	const uint8_t *skipped;
	PM_TRY(pm_take(&table, offset, 1, "up to a line table", &skipped));
	return pm_visit_lines(table, add_spans, mapper);
}

static struct pm_error *read_units(struct mapper *mapper, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	for (;;) {
		Dwarf_CU *before = unit;
		Dwarf_Die top, split;
		uint8_t type;
		int status =
			pm_libdw.dwarf_get_units(dwarf, before, &unit, NULL, &type, &top, NULL);
		if (status)
			return status < 0 ? pm_fail_in_libdw() : NULL;
		if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
		    !is_wanted(mapper, &top, false))
			continue;
		// Only asking for `split` opens its file.
		pm_libdw.dwarf_get_units(dwarf, before, &unit, NULL, &type, &top, &split);
		if (type == DW_UT_skeleton && !split.addr)
			mapper->map->missing_units++;
		else
			PM_TRY(read_unit(mapper, &top, type == DW_UT_skeleton ? &split : &top));
	}
}

static int compare_starts(const void *left, const void *right)
{
	return PM_COMPARE(pm_load64(left, PM_LITTLE), pm_load64(right, PM_LITTLE));
}

struct pm_error *pm_map_sources(struct pm_source_map *map, const struct pm_program *program,
				const uint64_t *addresses, size_t count)
{
	const struct pm_elf *file =
		pm_elf_section(&program->elf, ".debug_info") ? &program->elf : &program->debug;
	const struct pm_section *lines = pm_elf_section(file, ".debug_line");
	if (!lines)
		return pm_fail(PM_INCOMPATIBLE, "it has no DWARF, and no separate debug file was "
						"found; build it with -g or -gline-tables-only");
	PM_TRY(pm_load_libdw());
	Dwarf *dwarf = pm_libdw.dwarf_begin_elf(file->handle, DWARF_C_READ, NULL);
	if (!dwarf)
		return pm_fail_in_libdw();
	Elf_Data *data = pm_libelf.elf_getdata(lines->handle, NULL); // libdw has unpacked it
	struct pm_str bytes =
		data && data->d_buf ? (struct pm_str){data->d_buf, data->d_size} : pm_str("");
	struct mapper mapper = {
		map,	   &program->elf, pm_cursor_over(bytes, 0, file->order, PM_DWARF_MALFORMED),
		addresses, count,	  calloc(count + 1, sizeof(bool))};
	struct pm_error *error = mapper.is_taken ? read_units(&mapper, dwarf) : &pm_no_memory;
	pm_libdw.dwarf_end(dwarf);
	free(mapper.is_taken);
	free(mapper.ranges.at);
	free(mapper.pieces.at);
	free(mapper.open.at);
	PM_SORT(&map->spans, compare_starts);
	PM_SORT(&map->starts, compare_starts);
	return error;
}

const struct pm_span *pm_span_at(const struct pm_source_map *map, uint64_t address)
{
	size_t past = PM_COUNT_UP_TO(&map->spans, address);
	return past && address < map->spans.at[past - 1].row.end ? &map->spans.at[past - 1] : NULL;
}

void pm_source_map_free(struct pm_source_map *map)
{
	free(map->scopes.at);
	free(map->spans.at);
	free(map->starts.at);
	pm_arena_free(&map->arena);
}
