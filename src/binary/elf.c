#include "binary/elf.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct pm_error *fail_in_libelf(void)
{
	return pm_fail(PM_MALFORMED, "malformed ELF file: %s", pm_libelf.elf_errmsg(-1));
}

static struct pm_str range_of(const struct pm_elf *elf, uint64_t offset, uint64_t size)
{
	if (pm_add_saturating(offset, size) > elf->image.len)
		return pm_str("");
	return (struct pm_str){elf->image.at + offset, size};
}

static struct pm_error *read_segments(struct pm_elf *elf)
{
	size_t count;
	if (pm_libelf.elf_getphdrnum(elf->handle, &count) != 0)
		return fail_in_libelf();
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;
		if (!pm_libelf.gelf_getphdr(elf->handle, (int)i, &segment))
			return fail_in_libelf();
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			PM_TRY(PM_PUSH(&elf->code_segments, segment));
		if (segment.p_type == PT_NOTE && !elf->id.len)
			elf->id = pm_build_id_in_notes(
				range_of(elf, segment.p_offset, segment.p_filesz), elf->order);
	}
	return NULL;
}

static struct pm_error *read_sections(struct pm_elf *elf)
{
	size_t names;
	if (pm_libelf.elf_getshdrstrndx(elf->handle, &names) != 0)
		return fail_in_libelf();
	struct pm_section section = {.name = ""};
	PM_TRY(PM_PUSH(&elf->sections, section));
	while ((section.handle = pm_libelf.elf_nextscn(elf->handle, section.handle))) {
		if (!pm_libelf.gelf_getshdr(section.handle, &section.header))
			return fail_in_libelf();
		section.name =
			pm_libelf.elf_strptr(elf->handle, names, section.header.sh_name) ?: "";
		PM_TRY(PM_PUSH(&elf->sections, section));
	}
	// The segments of a separate debug file may point at nothing.
	struct pm_str note = pm_section_bytes(elf, pm_elf_section(elf, ".note.gnu.build-id"));
	elf->id = pm_build_id_in_notes(note, elf->order);
	return NULL;
}

static struct pm_error *read_file(struct pm_elf *elf, int fd)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return pm_fail_errno();
	if (!S_ISREG(status.st_mode))
		return pm_fail(PM_UNRECOGNIZED, "it is not a regular file");
	PM_TRY(pm_load_libelf());
	elf->handle = pm_libelf.elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!elf->handle || !pm_libelf.gelf_getehdr(elf->handle, &elf->header))
		return pm_fail(PM_UNRECOGNIZED, "it is not an ELF file");
	elf->image.at = pm_libelf.elf_rawfile(elf->handle, &elf->image.len);
	if (!elf->image.at)
		return fail_in_libelf();
	pm_libelf.elf_cntl(elf->handle, ELF_C_FDDONE);
	elf->order = elf->header.e_ident[EI_DATA] == ELFDATA2MSB ? PM_BIG : PM_LITTLE;
	PM_TRY(read_sections(elf));
	return read_segments(elf);
}

struct pm_error *pm_elf_open(struct pm_elf *elf, const char *path)
{
	*elf = (struct pm_elf){0};
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return pm_fail_errno();
	elf->path = strdup(path);
	struct pm_error *error = elf->path ? read_file(elf, fd) : &pm_no_memory;
	close(fd);
	if (error)
		pm_elf_close(elf);
	return error;
}

void pm_elf_close(struct pm_elf *elf)
{
	if (elf->handle)
		pm_libelf.elf_end(elf->handle);
	free(elf->path);
	free(elf->sections.at);
	free(elf->code_segments.at);
	*elf = (struct pm_elf){0};
}

const struct pm_section *pm_elf_section(const struct pm_elf *elf, const char *name)
{
	PM_EACH(section, &elf->sections) {
		if (strcmp(section->name, name) == 0)
			return section;
	}
	return NULL;
}

const struct pm_section *pm_elf_section_of_type(const struct pm_elf *elf, uint32_t type)
{
	PM_EACH(section, &elf->sections) {
		if (section->header.sh_type == type)
			return section;
	}
	return NULL;
}

const struct pm_section *pm_elf_section_at(const struct pm_elf *elf, uint64_t address)
{
	PM_EACH(section, &elf->sections) {
		const GElf_Shdr *header = &section->header;
		if ((header->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
		    address - header->sh_addr < header->sh_size)
			return section;
	}
	return NULL;
}

struct pm_str pm_section_bytes(const struct pm_elf *elf, const struct pm_section *section)
{
	if (!section || section->header.sh_type == SHT_NOBITS)
		return pm_str("");
	return range_of(elf, section->header.sh_offset, section->header.sh_size);
}

uint64_t pm_elf_address_of(const struct pm_elf *elf, uint64_t offset)
{
	PM_EACH(segment, &elf->code_segments) {
		if (offset - segment->p_offset < segment->p_filesz)
			return offset - segment->p_offset + segment->p_vaddr;
	}
	return PM_NO_ADDRESS;
}

struct pm_str pm_elf_code(const struct pm_elf *elf, uint64_t address, uint64_t size)
{
	PM_EACH(segment, &elf->code_segments) {
		uint64_t skipped = address - segment->p_vaddr;
		if (skipped < segment->p_filesz)
			return range_of(elf, segment->p_offset + skipped,
					PM_MIN(size, segment->p_filesz - skipped));
	}
	return pm_str("");
}
