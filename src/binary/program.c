#include "binary/program.h"

#include <libdeflate.h>

#define DEBUG_FOLDER "/usr/lib/debug"

void pm_put_build_id_path(struct pm_buf *buf, const char *folder, const struct pm_build_id *id,
			  const char *suffix)
{
	pm_printf(buf, "%s/.build-id/%02x/", folder, (uint8_t)id->bytes[0]);
	pm_put_hex(buf, pm_str_from(pm_build_id_str(id), 1));
	pm_put_bytes(buf, suffix, strlen(suffix) + 1);
}

static struct pm_error *open_build(struct pm_elf *elf, const char *path,
				   const struct pm_build_id *id)
{
	struct pm_error *error = pm_elf_open(elf, path);
	if (!error && id->len && pm_build_id_compare(&elf->id, id) != 0) {
		error = pm_fail_other_build(&elf->id, id);
		pm_elf_close(elf);
	}
	return pm_error_in(path, error);
}

// The next of the paths, each of which ends in a NUL; NULL after the last.
static const char *next_path(const struct pm_buf *paths, const char *path)
{
	path = path ? path + strlen(path) + 1 : paths->at;
	return !paths->failed && path && path < paths->at + paths->len ? path : NULL;
}

struct pm_error *pm_program_find(struct pm_program *program, const struct pm_places *places,
				 const char *path, const struct pm_build_id *id)
{
	struct pm_buf paths = {0};
	pm_printf(&paths, "%s%s%c", places->root, path, '\0');
	if (places->cache && id->len) {
		pm_put_build_id_path(&paths, places->cache, id, path[0] == '[' ? "/vdso" : "/elf");
		pm_put_build_id_path(&paths, places->cache, id, ""); // before perf 4.8
	}
	struct pm_error *first = pm_buf_check(&paths);
	for (const char *next = NULL; !program->elf.handle && (next = next_path(&paths, next));) {
		struct pm_error *error = open_build(&program->elf, next, id);
		if (first)
			pm_error_free(error);
		else
			first = error;
	}
	free(paths.at);
	if (!program->elf.handle)
		return first;
	pm_error_free(first);
	return NULL;
}

// .gnu_debuglink = a file's name, NULs up to a multiple of 4, u32 CRC of that file
static struct pm_str debug_link_of(const struct pm_elf *elf)
{
	struct pm_str link = pm_section_bytes(elf, pm_elf_section(elf, ".gnu_debuglink"));
	return link.len > 4 && !link.at[link.len - 5] ? link : pm_str("");
}

static void list_debug_paths(struct pm_buf *paths, const struct pm_elf *elf,
			     const struct pm_places *places)
{
	if (elf->id.len) {
		pm_put(paths, places->root);
		pm_put_build_id_path(paths, DEBUG_FOLDER, &elf->id, ".debug");
		if (places->root[0])
			pm_put_build_id_path(paths, DEBUG_FOLDER, &elf->id, ".debug");
		if (places->cache)
			pm_put_build_id_path(paths, places->cache, &elf->id, "/debug");
	}
	struct pm_str link = debug_link_of(elf);
	if (!link.len)
		return;
	int folder = (int)(basename(elf->path) - elf->path), root = (int)strlen(places->root);
	pm_printf(paths, "%.*s%s%c", folder, elf->path, link.at, '\0');
	pm_printf(paths, "%.*s.debug/%s%c", folder, elf->path, link.at, '\0');
	if (root <= folder && pm_str_starts(pm_str(elf->path), places->root))
		pm_printf(paths, "%s" DEBUG_FOLDER "/%.*s%s%c", places->root, folder - root,
			  elf->path + root, link.at, '\0');
}

static bool has_linked_checksum(const struct pm_elf *debug, const struct pm_elf *elf)
{
	struct pm_str link = debug_link_of(elf);
	return libdeflate_crc32(0, debug->image.at, debug->image.len) ==
	       pm_load32(link.at + link.len - 4, elf->order);
}

struct pm_error *pm_program_find_debug(struct pm_program *program, const struct pm_places *places,
				       const char *wanted)
{
	struct pm_elf *elf = &program->elf, *debug = &program->debug;
	if (pm_elf_section(elf, wanted))
		return NULL;
	struct pm_buf paths = {0};
	list_debug_paths(&paths, elf, places);
	for (const char *next = NULL; !debug->handle && (next = next_path(&paths, next));) {
		pm_error_free(open_build(debug, next, &elf->id));
		if (!pm_elf_section(debug, wanted) ||
		    (!elf->id.len && !has_linked_checksum(debug, elf)))
			pm_elf_close(debug);
	}
	free(paths.at);
	return pm_buf_check(&paths);
}

struct pm_error *pm_program_read_symbols(struct pm_program *program, const struct pm_places *places)
{
	PM_TRY(pm_program_find_debug(program, places, ".symtab"));
	return pm_symbols_from_elf(&program->symbols, &program->elf, &program->debug);
}

void pm_program_close(struct pm_program *program)
{
	pm_symbols_free(&program->symbols);
	pm_elf_close(&program->debug);
	pm_elf_close(&program->elf);
}
