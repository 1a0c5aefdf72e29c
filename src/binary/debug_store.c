#include "binary/debug_store.h"

#include "base/buf.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

// It brings curl and some thirty more libraries, so it is loaded only when it is asked for.
static struct {
	void *(*begin)(void);
	int (*find)(void *client, const char *hex_id, int zero, char **ret_path);
	void (*end)(void *client);
} debuginfod;

static void load_debuginfod(void)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	if (!library)
		return;
	*(void **)&debuginfod.begin = dlsym(library, "debuginfod_begin");
	*(void **)&debuginfod.find = dlsym(library, "debuginfod_find_debuginfo");
	*(void **)&debuginfod.end = dlsym(library, "debuginfod_end");
}

static struct pm_error *download(const char *id, char **ret_path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_debuginfod);
	if (!debuginfod.begin || !debuginfod.find || !debuginfod.end)
		return pm_fail(PM_SYSTEM,
			       "cannot load libdebuginfod.so.1; install elfutils' libdebuginfod");
	void *client = debuginfod.begin();
	if (!client)
		return &pm_no_memory;
	int fd = debuginfod.find(client, id, 0, ret_path);
	debuginfod.end(client);
	if (fd < 0)
		return pm_fail(PM_INCOMPATIBLE, "Missing build ID: %s (debuginfod: %s)", id,
			       fd == -ENOSYS ? "DEBUGINFOD_URLS names no server" : strerror(-fd));
	close(fd);
	return NULL;
}

static struct pm_error *find(const struct pm_debug_store *store, const char *id, char **ret_path)
{
	for (size_t i = 0; i < PM_MAX(store->folder_count, 1); i++) {
		*ret_path = pm_new_text("%s/.build-id/%.2s/%s.debug",
					store->folder_count ? store->folders[i] : "/usr/lib/debug",
					id, id + 2);
		if (!*ret_path)
			return &pm_no_memory;
		if (access(*ret_path, F_OK) == 0)
			return NULL;
		free(*ret_path);
		*ret_path = NULL;
	}
	return store->asks_servers ? download(id, ret_path)
				   : pm_fail(PM_INCOMPATIBLE, "Missing build ID: %s", id);
}

struct pm_error *pm_debug_store_open(const struct pm_debug_store *store, struct pm_str id,
				     struct pm_elf *elf)
{
	struct pm_buf hex = {0};
	char *path = NULL;
	pm_put_hex(&hex, id);
	pm_put_char(&hex, '\0');
	struct pm_error *error = pm_buf_check(&hex) ?: find(store, hex.at, &path);
	if (!error)
		error = pm_error_in(path, pm_elf_open(elf, path));
	free(hex.at);
	free(path);
	return error;
}
