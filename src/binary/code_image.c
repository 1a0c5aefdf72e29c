// file = header, code of each listing, attributes, symbols, names, section headers
//
// Sections are numbered from 1 in the same order. The class, byte order, machine, flags and
// attributes are the program's, since they decide how its code is decoded.
#include "binary/disassemble.h"

enum { ATTRIBUTES_TYPE = SHT_ARM_ATTRIBUTES }; // RISC-V's is the same

struct image {
	const struct pm_elf *elf;
	size_t word; // 4 or 8 bytes
	struct pm_buf body, symbols, names, sections;
	size_t symbol_count, section_count;
};

static void put(const struct image *image, struct pm_buf *buf, uint64_t value, size_t size)
{
	bool is_big = image->elf->order == PM_BIG;
	value = is_big ? htobe64(value) : htole64(value);
	pm_put_bytes(buf, (char *)&value + (is_big ? sizeof(value) - size : 0), size);
}

static size_t header_size(const struct image *image)
{
	return image->word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
}

static uint32_t add_name(struct image *image, const char *name)
{
	size_t offset = image->names.len;
	pm_put_bytes(&image->names, name, strlen(name) + 1);
	return (uint32_t)offset;
}

static void add_symbol(struct image *image, uint32_t name, uint64_t address, unsigned type,
		       size_t section)
{
	struct pm_buf *buf = &image->symbols;
	put(image, buf, name, 4);
	if (image->word == 4) {
		put(image, buf, address, 4);
		put(image, buf, 0, 4);
	}
	pm_put_bytes(buf, (char[]){GELF_ST_INFO(STB_LOCAL, type), STV_DEFAULT}, 2);
	put(image, buf, section, 2);
	if (image->word == 8) {
		put(image, buf, address, 8);
		put(image, buf, 0, 8);
	}
	image->symbol_count++;
}

static void add_section(struct image *image, GElf_Shdr header, struct pm_str bytes)
{
	struct pm_buf *buf = &image->sections;
	put(image, buf, header.sh_name, 4);
	put(image, buf, header.sh_type, 4);
	put(image, buf, header.sh_flags, image->word);
	put(image, buf, header.sh_addr, image->word);
	put(image, buf, header.sh_type ? header_size(image) + image->body.len : 0, image->word);
	put(image, buf, bytes.len, image->word);
	put(image, buf, header.sh_link, 4);
	put(image, buf, header.sh_info, 4);
	put(image, buf, 0, image->word);
	put(image, buf, header.sh_entsize, image->word);
	pm_put_str(&image->body, bytes);
	pm_put_padding(&image->body);
	image->section_count++;
}

static void add_listing(struct image *image, const struct pm_listing *listing, size_t number)
{
	const struct pm_symbols *symbols = &listing->program->symbols;
	const struct pm_code_function *function = pm_function_at(symbols, listing->address);
	uint32_t name = (uint32_t)image->names.len;
	pm_printf(&image->names, PM_LISTING_MARK "%zu%c", number, '\0');
	add_symbol(image, name, listing->address | (function && function->symbol->is_thumb),
		   STT_FUNC, image->section_count);
	if (function && function->symbol->is_thumb)
		add_symbol(image, add_name(image, "$t"), listing->address, STT_NOTYPE,
			   image->section_count);
	for (size_t i = pm_first_symbol_from(symbols, listing->address);
	     i < symbols->by_address.len && symbols->by_address.at[i].key < listing->end; i++) {
		const struct pm_symbol *symbol = symbols->by_address.at[i].item;
		if (symbol->type == PM_SYMBOL_MARKER)
			add_symbol(image, add_name(image, symbol->name), symbol->address,
				   STT_NOTYPE, image->section_count);
	}
	add_section(image,
		    (GElf_Shdr){name, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, listing->address},
		    pm_elf_code(image->elf, listing->address, listing->end - listing->address));
}

static void add_tables(struct image *image)
{
	const struct pm_section *attributes = pm_elf_section_of_type(image->elf, ATTRIBUTES_TYPE);
	if (attributes)
		add_section(image, (GElf_Shdr){add_name(image, attributes->name), ATTRIBUTES_TYPE},
			    pm_section_bytes(image->elf, attributes));
	// With this, every address has a symbol before it, and so is printed as one.
	add_symbol(image, add_name(image, PM_LISTING_MARK), 0, STT_NOTYPE, SHN_ABS);
	add_section(image,
		    (GElf_Shdr){add_name(image, ".symtab"), SHT_SYMTAB,
				.sh_link = (uint32_t)image->section_count + 1,
				.sh_info = (uint32_t)image->symbol_count,
				.sh_entsize = image->symbols.len / image->symbol_count},
		    pm_buf_str(&image->symbols));
	uint32_t name = add_name(image, ".strtab");
	add_section(image, (GElf_Shdr){name, SHT_STRTAB}, pm_buf_str(&image->names));
}

static void put_header(const struct image *image, struct pm_buf *buf)
{
	const GElf_Ehdr *model = &image->elf->header;
	pm_put_bytes(buf, model->e_ident, EI_NIDENT);
	put(image, buf, ET_EXEC, 2);
	put(image, buf, model->e_machine, 2);
	put(image, buf, EV_CURRENT, 4);
	put(image, buf, 0, image->word); // no entry point
	put(image, buf, 0, image->word); // no segments
	put(image, buf, header_size(image) + image->body.len, image->word);
	put(image, buf, model->e_flags, 4);
	put(image, buf, header_size(image), 2);
	put(image, buf, 0, 4);
	put(image, buf, image->sections.len / image->section_count, 2);
	put(image, buf, image->section_count, 2);
	put(image, buf, image->section_count - 1, 2);
}

void pm_put_code_image(struct pm_buf *buf, const struct pm_listing *listings, size_t count,
		       size_t first_number)
{
	const struct pm_elf *elf = &listings->program->elf;
	struct image image = {elf, elf->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4};
	add_symbol(&image, add_name(&image, ""), 0, STT_NOTYPE, SHN_UNDEF);
	add_section(&image, (GElf_Shdr){0}, pm_str(""));
	for (size_t i = 0; i < count; i++)
		add_listing(&image, &listings[i], first_number + i);
	add_tables(&image);

	put_header(&image, buf);
	pm_put_str(buf, pm_buf_str(&image.body));
	pm_put_str(buf, pm_buf_str(&image.sections));
	struct pm_buf *pieces[] = {&image.body, &image.symbols, &image.names, &image.sections};
	for (size_t i = 0; i < PM_COUNT(pieces); i++) {
		buf->failed |= pieces[i]->failed;
		free(pieces[i]->at);
	}
}
