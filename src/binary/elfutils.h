// libelf and libdw, loaded when first needed: they can only be linked as shared libraries, which
// would slow every start. Call their functions as pm_libelf.elf_begin() and so on.
#pragma once

#include "base/error.h"

#include <elfutils/libdw.h>
#include <gelf.h>

// clang-format off
#define PM_LIBELF_FUNCTIONS(X) \
	X(elf_begin) X(elf_cntl) X(elf_end) X(elf_errmsg) X(elf_getdata) X(elf_getphdrnum) \
	X(elf_getshdrstrndx) X(elf_nextscn) X(elf_rawfile) X(elf_strptr) X(elf_version) \
	X(gelf_getehdr) X(gelf_getphdr) X(gelf_getrel) X(gelf_getrela) X(gelf_getshdr) \
	X(gelf_getsym)

#define PM_LIBDW_FUNCTIONS(X) \
	X(dwarf_cu_die) X(dwarf_cu_getdwarf) X(dwarf_cu_info) X(dwarf_cuoffset) X(dwarf_dieoffset) \
	X(dwarf_filesrc) X(dwarf_formaddr) X(dwarf_formblock) X(dwarf_getlocation_attr) \
	X(dwarf_getsrcfiles) X(dwarf_next_unit) X(dwarf_offdie) \
	X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_begin_elf) X(dwarf_child) X(dwarf_end) \
	X(dwarf_errmsg) X(dwarf_formstring) X(dwarf_formudata) X(dwarf_get_units) \
	X(dwarf_ranges) X(dwarf_siblingof) X(dwarf_tag)
// clang-format on

#define PM_POINTER_TO(function) __typeof__(function) *function;

extern struct pm_libelf {
	PM_LIBELF_FUNCTIONS(PM_POINTER_TO)
} pm_libelf;

extern struct pm_libdw {
	PM_LIBDW_FUNCTIONS(PM_POINTER_TO)
} pm_libdw;

// Any thread may call these, any number of times.
struct pm_error *pm_load_libelf(void);
struct pm_error *pm_load_libdw(void);

#define PM_DWARF_MALFORMED "malformed DWARF"

// The error for the call of libdw that has just failed.
__attribute__((returns_nonnull)) struct pm_error *pm_fail_in_libdw(void);
