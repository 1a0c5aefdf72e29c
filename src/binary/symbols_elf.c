// An ELF file's symbols, and names for the stubs and slots through which it reaches other files'.
#include "binary/symbols.h"

#include "base/search.h"

struct table {
	Elf_Data *entries;
	struct pm_str names; // ends in a NUL
};

// Empty if the section is none, or is damaged.
static struct table open_table(const struct pm_elf *elf, const struct pm_section *section)
{
	if (!section || section->header.sh_link >= elf->sections.len)
		return (struct table){0};
	struct pm_str names = pm_section_bytes(elf, &elf->sections.at[section->header.sh_link]);
	if (!names.len || names.at[names.len - 1])
		return (struct table){0};
	return (struct table){pm_libelf.elf_getdata(section->handle, NULL), names};
}

static bool read_entry(const struct table *table, size_t index, GElf_Sym *ret,
		       const char **ret_name)
{
	if (!table->entries || !pm_libelf.gelf_getsym(table->entries, (int)index, ret))
		return false;
	*ret_name = ret->st_name < table->names.len ? table->names.at + ret->st_name : "";
	return true;
}

// Fills in what depends on the entry's type and section. False if it names no place in memory.
static bool classify(const struct pm_elf *elf, const GElf_Sym *entry, struct pm_symbol *symbol)
{
	unsigned type = GELF_ST_TYPE(entry->st_info);
	if (!entry->st_name || entry->st_shndx >= PM_MIN(elf->sections.len, SHN_LORESERVE) ||
	    type == STT_SECTION || type == STT_TLS)
		return false;
	const GElf_Shdr *section = &elf->sections.at[entry->st_shndx].header;
	if (type == STT_FUNC || type == STT_GNU_IFUNC) {
		symbol->type =
			section->sh_flags & SHF_EXECINSTR ? PM_SYMBOL_FUNCTION : PM_SYMBOL_DATA;
		symbol->is_thumb = elf->header.e_machine == EM_ARM && symbol->address & 1;
		symbol->address -= symbol->is_thumb;
	} else if (type == STT_NOTYPE && symbol->name[0] == '$') {
		symbol->type = PM_SYMBOL_MARKER;
	} else if (type == STT_NOTYPE && section->sh_flags & SHF_EXECINSTR) {
		symbol->type = PM_SYMBOL_LABEL;
	}
	uint64_t skipped = symbol->address - section->sh_addr;
	symbol->is_unsized = !symbol->size;
	if (symbol->is_unsized && skipped < section->sh_size)
		symbol->size = section->sh_size - skipped;
	return section->sh_flags & SHF_ALLOC;
}

static struct pm_error *add_table(struct pm_symbols *symbols, const struct pm_elf *elf,
				  const struct pm_section *section)
{
	struct table table = open_table(elf, section);
	const char *file = NULL, *name;
	GElf_Sym entry;
	if (table.entries)
		PM_TRY(PM_RESERVE(&symbols->all, table.entries->d_size / sizeof(Elf32_Sym)));
	for (size_t i = 0; read_entry(&table, i, &entry, &name); i++) {
		uint8_t binding = GELF_ST_BIND(entry.st_info);
		struct pm_symbol symbol = {entry.st_value, entry.st_size,
					   name,	   binding == STB_LOCAL ? file : NULL,
					   PM_SYMBOL_DATA, binding};
		if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
			file = name[0] ? name : NULL;
		else if (classify(elf, &entry, &symbol))
			PM_TRY(PM_PUSH(&symbols->all, symbol));
	}
	return NULL;
}

struct relocations {
	Elf_Data *entries;
	bool has_addends;
};

static bool read_relocation(const struct relocations *list, size_t index, GElf_Rela *ret)
{
	GElf_Rel plain;
	if (list->has_addends)
		return pm_libelf.gelf_getrela(list->entries, (int)index, ret);
	if (!pm_libelf.gelf_getrel(list->entries, (int)index, &plain))
		return false;
	*ret = (GElf_Rela){plain.r_offset, plain.r_info};
	return true;
}

// Linkers put the relative ones first. They name nothing, and are most of a large library's.
static size_t count_relative(const struct relocations *list)
{
	GElf_Rela first, middle;
	if (!read_relocation(list, 0, &first) || GELF_R_SYM(first.r_info))
		return 0;
	size_t low = 1, high = list->entries->d_size / sizeof(Elf32_Rel);
	while (low < high) {
		size_t half = low + (high - low) / 2;
		if (read_relocation(list, half, &middle) && middle.r_info == first.r_info)
			low = half + 1;
		else
			high = half;
	}
	return low;
}

static bool holds(const struct pm_section *section, uint64_t address)
{
	return section && address - section->header.sh_addr < section->header.sh_size;
}

static struct pm_error *add_stub(struct pm_symbols *symbols, uint64_t address, uint64_t size,
				 const char *name)
{
	return PM_PUSH(&symbols->all,
		       (struct pm_symbol){address, size, name, NULL, PM_SYMBOL_STUB, STB_GLOBAL});
}

// On these machines the stubs follow a header, in the order of their relocations.
static struct pm_error *add_stub_by_place(struct pm_symbols *symbols, const struct pm_elf *elf,
					  size_t place, const char *name)
{
	enum { HEADER = 32, STUB = 16 };
	const struct pm_section *plt = pm_elf_section(elf, ".plt");
	if (!plt || (elf->header.e_machine != EM_AARCH64 && elf->header.e_machine != EM_RISCV))
		return NULL;
	uint64_t address = plt->header.sh_addr + HEADER + place * STUB;
	return holds(plt, address) ? add_stub(symbols, address, STUB, name) : NULL;
}

typedef PM_VEC(struct pm_keyed) slot_list; // the address of a slot in the GOT, and a name

static struct pm_error *add_slots(struct pm_symbols *symbols, const struct pm_elf *elf,
				  const struct pm_section *section, slot_list *slots)
{
	const struct pm_section *got = pm_elf_section(elf, ".got"),
				*plt_got = pm_elf_section(elf, ".got.plt");
	struct table table = open_table(elf, pm_elf_section_of_type(elf, SHT_DYNSYM));
	struct relocations list = {pm_libelf.elf_getdata(section->handle, NULL),
				   section->header.sh_type == SHT_RELA};
	bool is_of_stubs = strstr(section->name, ".plt");
	GElf_Rela relocation;
	if (!list.entries)
		return NULL;
	for (size_t i = is_of_stubs ? 0 : count_relative(&list);
	     read_relocation(&list, i, &relocation); i++) {
		struct pm_symbol slot = {relocation.r_offset, 1, .type = PM_SYMBOL_DATA};
		GElf_Sym entry;
		if ((!holds(got, slot.address) && !holds(plt_got, slot.address)) ||
		    !read_entry(&table, GELF_R_SYM(relocation.r_info), &entry, &slot.name) ||
		    !entry.st_name)
			continue;
		PM_TRY(PM_PUSH(&symbols->all, slot));
		PM_TRY(PM_PUSH(slots, (struct pm_keyed){slot.address, .item = (void *)slot.name}));
		if (is_of_stubs)
			PM_TRY(add_stub_by_place(symbols, elf, i, slot.name));
	}
	return NULL;
}

// stub = [endbr64] [bnd] jmp *slot(%rip) ...
static struct pm_error *add_x86_stubs(struct pm_symbols *symbols, const struct pm_elf *elf,
				      const struct pm_section *section, const slot_list *slots)
{
	struct pm_str code = pm_section_bytes(elf, section);
	size_t size = section->header.sh_entsize == 8 ? 8 : 16;
	for (size_t start = 0; start + size <= code.len; start += size) {
		struct pm_str stub = {code.at + start, size};
		size_t jump = pm_str_starts(stub, "\xf3\x0f\x1e\xfa") ? 4 : 0;
		jump += stub.at[jump] == '\xf2';
		if (jump + 6 > size || !pm_str_starts(pm_str_from(stub, jump), "\xff\x25"))
			continue;
		uint64_t address = section->header.sh_addr + start;
		int32_t distance = (int32_t)pm_load32(stub.at + jump + 2, PM_LITTLE);
		uint64_t slot = address + jump + 6 + (uint64_t)distance;
		size_t past = PM_COUNT_UP_TO(slots, slot);
		if (past && slots->at[past - 1].key == slot)
			PM_TRY(add_stub(symbols, address, size, slots->at[past - 1].item));
	}
	return NULL;
}

static struct pm_error *add_imports(struct pm_symbols *symbols, const struct pm_elf *elf,
				    slot_list *slots)
{
	static const char *const lists[] = {".rela.dyn", ".rela.plt", ".rel.dyn", ".rel.plt"},
				 *const tables[] = {".plt", ".plt.sec", ".plt.got"};
	for (size_t i = 0; i < PM_COUNT(lists); i++) {
		const struct pm_section *section = pm_elf_section(elf, lists[i]);
		if (section)
			PM_TRY(add_slots(symbols, elf, section, slots));
	}
	PM_TRY(pm_sort_keys(slots->at, slots->len));
	for (size_t i = 0; i < PM_COUNT(tables) && elf->header.e_machine == EM_X86_64; i++) {
		const struct pm_section *section = pm_elf_section(elf, tables[i]);
		if (section)
			PM_TRY(add_x86_stubs(symbols, elf, section, slots));
	}
	return NULL;
}

struct pm_error *pm_symbols_from_elf(struct pm_symbols *symbols, const struct pm_elf *elf,
				     const struct pm_elf *debug)
{
	const struct pm_section *table = pm_elf_section_of_type(debug, SHT_SYMTAB);
	PM_TRY(table ? add_table(symbols, debug, table)
		     : add_table(symbols, elf,
				 pm_elf_section_of_type(elf, SHT_SYMTAB)
					 ?: pm_elf_section_of_type(elf, SHT_DYNSYM)));
	slot_list slots = {0};
	struct pm_error *error = add_imports(symbols, elf, &slots);
	free(slots.at);
	return error ?: pm_symbols_index(symbols);
}
