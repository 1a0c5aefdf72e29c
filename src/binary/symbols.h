// Names for addresses, from an ELF file, from kallsyms or from a JIT compiler's map. A zeroed table
// is empty.
#pragma once

#include "base/buf.h"
#include "base/sort.h"
#include "binary/elf.h"

// The better name for an address comes first.
enum pm_symbol_type {
	PM_SYMBOL_FUNCTION,
	PM_SYMBOL_COMPILED, // by a JIT compiler, which may use the address again
	PM_SYMBOL_STUB,	    // in the PLT, under the name of what it calls
	PM_SYMBOL_LABEL,    // in code
	PM_SYMBOL_DATA,
	PM_SYMBOL_MARKER, // such as $t or $d, which say how to decode what follows
};

struct pm_symbol {
	uint64_t address;
	uint64_t size; // if `is_unsized`, the most that it could be
	const char *name;
	const char *file; // the source of a local symbol, or NULL
	uint8_t type;	  // enum pm_symbol_type
	uint8_t binding;  // STB_LOCAL and so on
	bool is_unsized, is_thumb;
};

// Functions do not overlap, and have one name each.
struct pm_code_function {
	uint64_t address, end;
	const struct pm_symbol *symbol;
};

struct pm_symbols {
	PM_VEC(struct pm_symbol) all;
	PM_VEC(struct pm_keyed) by_address; // and then in the order of `all`
	PM_VEC(struct pm_code_function) functions;
	struct pm_buf text; // that names from a list point into
};

// From the symbol table of `debug`, if that is open, or else of `elf`. Both must outlive the table.
struct pm_error *pm_symbols_from_elf(struct pm_symbols *symbols, const struct pm_elf *elf,
				     const struct pm_elf *debug);

// Lines of "START SIZE NAME".
struct pm_error *pm_symbols_from_jit_map(struct pm_symbols *symbols, const char *path);

// The kernel's own, counted from the symbol `origin`.
struct pm_error *pm_symbols_from_kernel(struct pm_symbols *symbols, const char *kallsyms,
					const char *origin);

// A module's, counted from `base`. It fails unless the list has the module there.
struct pm_error *pm_symbols_from_module(struct pm_symbols *symbols, const char *kallsyms,
					struct pm_str module, uint64_t base);

// For those four: makes the other lists from `all`.
struct pm_error *pm_symbols_index(struct pm_symbols *symbols);

// NULL if there is none.
const struct pm_code_function *pm_function_at(const struct pm_symbols *symbols, uint64_t address);

// The best of the last symbols that are not past `address`, or NULL.
const struct pm_symbol *pm_symbol_before(const struct pm_symbols *symbols, uint64_t address);

// The place in `by_address` of the first symbol that is not before `address`.
size_t pm_first_symbol_from(const struct pm_symbols *symbols, uint64_t address);

// Without a version, and with "@plt" for a stub.
void pm_put_symbol(struct pm_buf *buf, const struct pm_symbol *symbol, bool demangle);

void pm_symbols_free(struct pm_symbols *symbols);
