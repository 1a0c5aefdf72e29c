#include "binary/probes.h"

#include "base/cursor.h"

#include <dwarf.h>

enum { TAG_LLVM_ANNOTATION = 0x6000, MAX_DEPTH = 1000 };

struct walk {
	struct pm_probe_unit *unit;
	bool wants_sources;
	Dwarf_Die top;
	const uint8_t *end; // of the unit's entries
	size_t address_size;
	enum pm_byte_order order;
};

struct reading {
	struct pm_probes *probes;
	const struct pm_elf *elf;
};

static const char *text_of(Dwarf_Attribute *attribute)
{
	return attribute ? pm_libdw.dwarf_formstring(attribute) : NULL;
}

static bool number_of(Dwarf_Attribute *attribute, uint64_t *ret)
{
	return attribute && pm_libdw.dwarf_formudata(attribute, ret) == 0;
}

// The location is a single operation. dwarf_getlocation() would put each into a search tree.
static uint64_t address_of(const struct walk *walk, Dwarf_Die *variable)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Block block;
	if (!pm_libdw.dwarf_attr(variable, DW_AT_location, &location) ||
	    pm_libdw.dwarf_formblock(&location, &block) != 0 || block.length < 2)
		return 0;
	Dwarf_Op operation = {.atom = block.data[0]};
	if (operation.atom == DW_OP_addr && block.length > walk->address_size)
		return walk->address_size == 8 ? pm_load64(block.data + 1, walk->order)
					       : pm_load32(block.data + 1, walk->order);
	if (operation.atom != DW_OP_addrx && operation.atom != DW_OP_GNU_addr_index)
		return 0;
	struct pm_str operand = {(const char *)block.data + 1, block.length - 1};
	struct pm_cursor cursor = pm_cursor_over(operand, 0, walk->order, "");
	struct pm_error *error = pm_take_uleb128(&cursor, "", &operation.number);
	Dwarf_Addr address = 0;
	if (!error && pm_libdw.dwarf_getlocation_attr(&location, &operation, &indexed) == 0)
		pm_libdw.dwarf_formaddr(&indexed, &address);
	pm_error_free(error);
	return address;
}

// Relative to the folder of the compilation, if it lies there.
static const char *file_of(Dwarf_Die *function)
{
	Dwarf_Attribute found;
	Dwarf_Die top;
	Dwarf_Files *files;
	uint64_t number;
	if (!number_of(pm_libdw.dwarf_attr_integrate(function, DW_AT_decl_file, &found), &number) ||
	    !pm_libdw.dwarf_cu_die(found.cu, &top, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    pm_libdw.dwarf_getsrcfiles(&top, &files, NULL) != 0)
		return NULL;
	const char *path = pm_libdw.dwarf_filesrc(files, number, NULL, NULL);
	const char *folder = text_of(pm_libdw.dwarf_attr_integrate(&top, DW_AT_comp_dir, &found));
	if (path && folder && pm_str_starts(pm_str(path), folder) && path[strlen(folder)] == '/')
		return path + strlen(folder) + 1;
	return path;
}

static struct pm_probe_source source_of(Dwarf_Die *function)
{
	Dwarf_Attribute found;
	struct pm_probe_source source = {
		text_of(pm_libdw.dwarf_attr_integrate(function, DW_AT_linkage_name, &found)
				?: pm_libdw.dwarf_attr_integrate(function, DW_AT_name, &found)),
		file_of(function)};
	number_of(pm_libdw.dwarf_attr_integrate(function, DW_AT_decl_line, &found), &source.line);
	return source;
}

// Returns a bit for the field that the annotation has filled.
static unsigned annotate(struct pm_probe *probe, Dwarf_Die *annotation)
{
	Dwarf_Attribute found;
	const char *key = text_of(pm_libdw.dwarf_attr(annotation, DW_AT_name, &found)) ?: "";
	Dwarf_Attribute *value = pm_libdw.dwarf_attr(annotation, DW_AT_const_value, &found);
	if (strcmp(key, "Function Name") == 0) {
		probe->name = pm_str(text_of(value) ?: "");
		return probe->name.len ? 1 : 0;
	}
	if (strcmp(key, "CFG Hash") == 0)
		return number_of(value, &probe->hash) ? 2 : 0;
	return strcmp(key, "Num Counters") == 0 && number_of(value, &probe->counters) ? 4 : 0;
}

static bool is_probe(Dwarf_Die *entry)
{
	Dwarf_Attribute found;
	return pm_libdw.dwarf_tag(entry) == DW_TAG_variable &&
	       pm_str_starts(pm_str(text_of(pm_libdw.dwarf_attr(entry, DW_AT_name, &found)) ?: ""),
			     "__profc_");
}

// Visits the children of `parent`, from `entry`, its first, on. *ret_end is where they end.
//
// clang writes no DW_AT_sibling, so dwarf_siblingof() steps through all that an entry holds. Going
// on from the end of its children instead reads each entry once, not once for each level.
static struct pm_error *visit(struct walk *walk, Dwarf_Die *parent, Dwarf_Die entry,
			      struct pm_probe *probe, unsigned depth, uint8_t **ret_end)
{
	if (depth > MAX_DEPTH)
		return pm_fail(PM_UNSUPPORTED, "its DWARF nests deeper than %d", MAX_DEPTH);
	bool in_function = pm_libdw.dwarf_tag(parent) == DW_TAG_subprogram;
	unsigned filled = 0;
	uint8_t *next = entry.addr;
	while (next && next < walk->end && *next) {
		entry = (Dwarf_Die){.addr = next, .cu = entry.cu};
		Dwarf_Die other = {0};
		int status = pm_libdw.dwarf_child(&entry, &other);
		if (status == 0) {
			struct pm_probe found = {pm_str("")};
			bool is_found = in_function && is_probe(&entry);
			PM_TRY(visit(walk, &entry, other, is_found ? &found : NULL, depth + 1,
				     &next));
			if (is_found)
				PM_TRY(PM_PUSH(&walk->unit->probes, found));
			if (is_found && walk->wants_sources)
				PM_TRY(PM_PUSH(&walk->unit->sources, source_of(parent)));
			continue;
		}
		if (probe && pm_libdw.dwarf_tag(&entry) == TAG_LLVM_ANNOTATION)
			filled |= annotate(probe, &entry);
		if (status < 0 || pm_libdw.dwarf_siblingof(&entry, &other) < 0)
			return pm_fail_in_libdw();
		next = other.addr; // after the last child, that of the zero which ends them
	}
	if (probe) {
		probe->address = address_of(walk, parent);
		probe->is_complete = filled == 7;
	}
	*ret_end = next && next < walk->end ? next + 1 : NULL;
	return NULL;
}

// With -gsplit-dwarf, moves on to the unit in the .dwo file.
static struct pm_error *enter_unit(struct walk *walk)
{
	Dwarf_Die split;
	uint8_t type, address_size;
	if (pm_libdw.dwarf_cu_info(walk->top.cu, NULL, &type, NULL, &split, NULL, &address_size,
				   NULL) != 0)
		return pm_fail_in_libdw();
	if (type == DW_UT_skeleton && !split.addr) {
		Dwarf_Attribute found;
		const char *name = text_of(
			pm_libdw.dwarf_attr(&walk->top, DW_AT_dwo_name, &found)
				?: pm_libdw.dwarf_attr(&walk->top, DW_AT_GNU_dwo_name, &found));
		return pm_fail(PM_INCOMPATIBLE, "part of its DWARF is in %s, which is not found",
			       name ?: "a .dwo file");
	}
	if (type == DW_UT_skeleton)
		walk->top = split;
	walk->address_size = address_size;
	Dwarf_Off offset = pm_libdw.dwarf_dieoffset(&walk->top), end;
	if (pm_libdw.dwarf_next_unit(pm_libdw.dwarf_cu_getdwarf(walk->top.cu),
				     offset - pm_libdw.dwarf_cuoffset(&walk->top), &end, NULL, NULL,
				     NULL, NULL, NULL, NULL, NULL) != 0)
		return pm_fail_in_libdw();
	// A damaged length may reach past the section.
	Dwarf_Die last;
	if (!pm_libdw.dwarf_offdie(pm_libdw.dwarf_cu_getdwarf(walk->top.cu), end - 1, &last))
		return pm_fail_in_libdw();
	walk->end = (const uint8_t *)walk->top.addr + (end - offset);
	return NULL;
}

static struct pm_error *read_unit(void *context, size_t item)
{
	const struct reading *reading = context;
	struct pm_probes *probes = reading->probes;
	struct walk walk = {&probes->units.at[item], probes->wants_sources,
			    .order = reading->elf->order};
	if (!pm_libdw.dwarf_offdie(probes->readers.at[pm_worker()], walk.unit->offset, &walk.top))
		return pm_fail_in_libdw();
	PM_TRY(enter_unit(&walk));
	Dwarf_Die first;
	int status = pm_libdw.dwarf_child(&walk.top, &first);
	if (status)
		return status < 0 ? pm_fail_in_libdw() : NULL;
	return visit(&walk, &walk.top, first, NULL, 0, &(uint8_t *){0});
}

struct pm_error *pm_unpack_dwarf(const struct pm_elf *elf)
{
	PM_TRY(pm_load_libdw());
	pm_libdw.dwarf_end(pm_libdw.dwarf_begin_elf(elf->handle, DWARF_C_READ, NULL));
	return NULL;
}

struct pm_error *pm_read_probes(struct pm_probes *probes, const struct pm_elf *elf,
				struct pm_pool *pool)
{
	if (!pm_elf_section(elf, ".debug_info"))
		return NULL;
	PM_TRY(pm_load_libdw());
	PM_TRY(PM_RESERVE(&probes->readers, pm_pool_threads(pool)));
	while (probes->readers.len < pm_pool_threads(pool)) {
		Dwarf *reader = pm_libdw.dwarf_begin_elf(elf->handle, DWARF_C_READ, NULL);
		if (!reader)
			return pm_fail_in_libdw();
		probes->readers.at[probes->readers.len++] = reader;
	}
	for (Dwarf_Off offset = 0, next;; offset = next) {
		size_t header_size;
		int status =
			pm_libdw.dwarf_next_unit(probes->readers.at[0], offset, &next, &header_size,
						 NULL, NULL, NULL, NULL, NULL, NULL);
		if (status < 0)
			return pm_fail_in_libdw();
		if (status)
			break;
		PM_TRY(PM_PUSH(&probes->units, (struct pm_probe_unit){offset + header_size}));
	}
	return pm_parallel(pool, probes->units.len, read_unit, &(struct reading){probes, elf});
}

void pm_probes_free(struct pm_probes *probes)
{
	PM_EACH(unit, &probes->units) {
		free(unit->probes.at);
		free(unit->sources.at);
	}
	PM_EACH(reader, &probes->readers)
		pm_libdw.dwarf_end(*reader);
	free(probes->units.at);
	free(probes->readers.at);
}
