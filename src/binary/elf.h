// An open ELF file, of any class, byte order and machine. One thread uses it at a time.
#pragma once

#include "base/vec.h"
#include "binary/build_id.h"
#include "binary/elfutils.h"

struct pm_section {
	const char *name;
	GElf_Shdr header;
	Elf_Scn *handle;
};

// A zeroed one is closed.
struct pm_elf {
	Elf *handle;
	char *path;
	struct pm_str image; // all of the file
	GElf_Ehdr header;
	enum pm_byte_order order;
	struct pm_build_id id;
	PM_VEC(struct pm_section) sections; // by number
	PM_VEC(GElf_Phdr) code_segments;
};

// An error leaves it closed, and leaves out the path.
struct pm_error *pm_elf_open(struct pm_elf *elf, const char *path);
void pm_elf_close(struct pm_elf *elf);

// The first such section, or NULL.
const struct pm_section *pm_elf_section(const struct pm_elf *elf, const char *name);
const struct pm_section *pm_elf_section_of_type(const struct pm_elf *elf, uint32_t type);
const struct pm_section *pm_elf_section_at(const struct pm_elf *elf, uint64_t address);

// Empty if `section` is NULL or its bytes are not in the file.
struct pm_str pm_section_bytes(const struct pm_elf *elf, const struct pm_section *section);

#define PM_NO_ADDRESS UINT64_MAX

// The link-time address of the code at a file offset, or PM_NO_ADDRESS.
uint64_t pm_elf_address_of(const struct pm_elf *elf, uint64_t offset);

// As much of that code as the file holds.
struct pm_str pm_elf_code(const struct pm_elf *elf, uint64_t address, uint64_t size);
