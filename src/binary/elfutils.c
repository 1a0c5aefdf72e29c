#include "binary/elfutils.h"

#include "base/bytes.h"

#include <dlfcn.h>
#include <pthread.h>

struct pm_libelf pm_libelf;
struct pm_libdw pm_libdw;

#define NAME_OF(function) #function,

// Fills `table`, a struct of pointers, in the order of `names`.
static bool load(const char *file, const char *const *names, void *table, size_t size)
{
	void *library = dlopen(file, RTLD_LAZY);
	for (size_t i = 0; library && i < size / sizeof(void *); i++) {
		void *function = dlsym(library, names[i]);
		if (!function)
			return false;
		memcpy((char *)table + i * sizeof(function), &function, sizeof(function));
	}
	return library;
}

static bool has_libelf, has_libdw;

static void load_libelf(void)
{
	static const char *const names[] = {PM_LIBELF_FUNCTIONS(NAME_OF)};
	has_libelf = load("libelf.so.1", names, &pm_libelf, sizeof(pm_libelf)) &&
		     pm_libelf.elf_version(EV_CURRENT) != EV_NONE;
}

static void load_libdw(void)
{
	static const char *const names[] = {PM_LIBDW_FUNCTIONS(NAME_OF)};
	has_libdw = load("libdw.so.1", names, &pm_libdw, sizeof(pm_libdw));
}

struct pm_error *pm_load_libelf(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_libelf);
	return has_libelf ? NULL
			  : pm_fail(PM_SYSTEM, "cannot load libelf.so.1; install elfutils' libelf");
}

struct pm_error *pm_load_libdw(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_libdw);
	return has_libdw ? NULL
			 : pm_fail(PM_SYSTEM, "cannot load libdw.so.1; install elfutils' libdw");
}

struct pm_error *pm_fail_in_libdw(void)
{
	return pm_fail(PM_MALFORMED, PM_DWARF_MALFORMED ": %s", pm_libdw.dwarf_errmsg(-1));
}
