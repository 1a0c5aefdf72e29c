// Lists of symbols. Lines that are not of the form are passed over: a JIT compiler's last one is
// often unfinished.
//
//     kallsyms = address, type letter, name, ["[" module "]"]
//     JIT map  = address, size, the rest is the name
#include "binary/symbols.h"

#include "base/lines.h"
#include "base/source.h"

#include <sys/stat.h>

// kallsyms gives no sizes, and nothing follows its last symbol.
enum { LARGEST_KERNEL_FUNCTION = 1 << 20 };

static struct pm_error *read_list(struct pm_symbols *symbols, const char *path,
				  struct pm_lines *ret)
{
	struct stat status;
	*ret = pm_lines_of(pm_str(""));
	if (stat(path, &status) != 0)
		return pm_fail_errno();
	if (!S_ISREG(status.st_mode))
		return pm_fail(PM_UNRECOGNIZED, "it is not a regular file");
	PM_TRY(pm_read_stream(path, &symbols->text));
	PM_TRY(PM_RESERVE(&symbols->text, 1));
	*ret = pm_lines_of(pm_buf_str(&symbols->text));
	return NULL;
}

// Ends a piece of the table's own text.
static const char *terminated(struct pm_str name)
{
	((char *)name.at)[name.len] = '\0';
	return name.at;
}

static bool take_hex(struct pm_str *line, uint64_t *ret)
{
	bool is_hex = pm_parse_hex(pm_str_split(line, ' '), ret);
	*line = pm_str_trim(*line);
	return is_hex && line->len;
}

struct pm_error *pm_symbols_from_jit_map(struct pm_symbols *symbols, const char *path)
{
	struct pm_lines lines;
	PM_TRY(read_list(symbols, path, &lines));
	for (struct pm_str line; pm_lines_next_entry(&lines, &line);) {
		struct pm_symbol symbol = {.type = PM_SYMBOL_COMPILED};
		if (!take_hex(&line, &symbol.address) || !take_hex(&line, &symbol.size))
			continue;
		symbol.name = terminated(line);
		PM_TRY(PM_PUSH(&symbols->all, symbol));
	}
	return pm_symbols_index(symbols);
}

// A module's file may have "-" where its name has "_".
static bool is_tag_of(struct pm_str tag, struct pm_str module)
{
	if (tag.len != (module.len ? module.len + 2 : 0))
		return false;
	for (size_t i = 0; i < module.len; i++) {
		if (tag.at[i + 1] != (module.at[i] == '-' ? '_' : module.at[i]))
			return false;
	}
	return true;
}

static struct pm_error *read_kallsyms(struct pm_symbols *symbols, const char *path,
				      struct pm_str module)
{
	struct pm_lines lines;
	PM_TRY(read_list(symbols, path, &lines));
	for (struct pm_str line; pm_lines_next_entry(&lines, &line);) {
		struct pm_symbol symbol = {.size = LARGEST_KERNEL_FUNCTION, .is_unsized = true};
		if (!take_hex(&line, &symbol.address) || line.len < 3)
			continue;
		char letter = line.at[0];
		struct pm_str tag = pm_str_from(line, 2), name = pm_str_split(&tag, '\t');
		if (!is_tag_of(tag, module))
			continue;
		symbol.type = strchr("tTwW", letter) ? PM_SYMBOL_FUNCTION : PM_SYMBOL_DATA;
		symbol.binding = letter == 'T' ? STB_GLOBAL : letter == 't' ? STB_LOCAL : STB_WEAK;
		symbol.name = terminated(name);
		PM_TRY(PM_PUSH(&symbols->all, symbol));
	}
	return NULL;
}

static struct pm_error *count_from(struct pm_symbols *symbols, uint64_t base)
{
	PM_EACH(symbol, &symbols->all)
		symbol->address -= base;
	return pm_symbols_index(symbols);
}

struct pm_error *pm_symbols_from_kernel(struct pm_symbols *symbols, const char *kallsyms,
					const char *origin)
{
	PM_TRY(read_kallsyms(symbols, kallsyms, pm_str("")));
	PM_EACH(symbol, &symbols->all) {
		if (strcmp(symbol->name, origin) == 0)
			return symbol->address ? count_from(symbols, symbol->address)
					       : pm_fail(PM_SYSTEM, "it hides its addresses; see "
								    "kernel.kptr_restrict");
	}
	return pm_fail(PM_INCOMPATIBLE, "it has no symbol '%s'", origin);
}

struct pm_error *pm_symbols_from_module(struct pm_symbols *symbols, const char *kallsyms,
					struct pm_str module, uint64_t base)
{
	PM_TRY(read_kallsyms(symbols, kallsyms, module));
	uint64_t lowest = UINT64_MAX;
	PM_EACH(symbol, &symbols->all) {
		if (symbol->type == PM_SYMBOL_FUNCTION)
			lowest = PM_MIN(lowest, symbol->address);
	}
	if (lowest != base)
		return pm_fail(PM_INCOMPATIBLE,
			       "it does not have the module where it was recorded");
	return count_from(symbols, base);
}
