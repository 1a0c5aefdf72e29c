#include "base/source.h"

#include "base/arena.h"
#include "base/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static struct pm_error *read_head(struct pm_source *source)
{
	struct stat status;
	if (fstat(source->fd, &status) != 0)
		return pm_fail_errno();
	source->size = (uint64_t)status.st_size;
	size_t len = PM_MIN(source->size, sizeof(source->head_space));
	PM_TRY(pm_source_read(source, 0, len, source->head_space));
	source->head.len = len;
	return NULL;
}

static struct pm_error *open_file(struct pm_source *source, const char *path, enum pm_lease lease)
{
	source->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (source->fd < 0)
		return pm_fail_errno();
	if (lease != PM_LEASE_NONE && pm_take_lease(source->fd) != 0) {
		if (errno == EAGAIN)
			return pm_fail(PM_BUSY, "it is still being written");
		if (lease == PM_LEASE_REQUIRED)
			return pm_error_in("cannot tell whether it is finished", pm_fail_errno());
	}
	return read_head(source);
}

struct pm_error *pm_source_open_finished(struct pm_source *source, const char *path,
					 enum pm_lease lease)
{
	pm_source_from_memory(source, (struct pm_str){source->head_space, 0});
	struct pm_error *error = open_file(source, path, lease);
	if (error)
		pm_source_close(source);
	return error;
}

struct pm_error *pm_source_open(struct pm_source *source, const char *path)
{
	return pm_source_open_finished(source, path, PM_LEASE_NONE);
}

void pm_source_from_memory(struct pm_source *source, struct pm_str bytes)
{
	source->fd = -1;
	source->unpacked = NULL;
	source->size = bytes.len;
	source->head = bytes;
}

void pm_source_close(struct pm_source *source)
{
	if (source->fd >= 0)
		close(source->fd);
	source->fd = -1;
	free(source->unpacked);
	source->unpacked = NULL;
}

struct pm_error *pm_source_read(const struct pm_source *source, uint64_t offset, size_t size,
				void *to)
{
	if (offset + size <= source->head.len) {
		memcpy(to, source->head.at + offset, size);
		return NULL;
	}
	for (size_t done = 0; done < size;) {
		ssize_t got =
			pread(source->fd, (char *)to + done, size - done, (off_t)(offset + done));
		if (got == 0)
			return pm_fail(PM_TRUNCATED,
				       "truncated profile data: the file shrank from %" PRIu64
				       " bytes while it was read",
				       source->size);
		if (got < 0 && errno != EINTR)
			return pm_fail_errno();
		done += (size_t)PM_MAX(got, 0);
	}
	return NULL;
}

void pm_window_open(struct pm_window *window, const struct pm_source *source)
{
	window->source = source;
	window->bytes = source->head;
	window->offset = 0;
}

struct pm_error *pm_window_move(struct pm_window *window, uint64_t offset, size_t size)
{
	enum { READ_AHEAD = 64 << 10 };
	size = PM_MAX(size, PM_MIN(window->source->size - offset, READ_AHEAD));
	window->bytes.len = 0;
	// A byte gets the place in its cache line that it has in the page cache. On AMD's Zen 3,
	// the kernel copies six times as slowly to 16 bytes past a page, where malloc() puts large
	// blocks.
	PM_TRY(PM_RESIZE(&window->space, size + PM_CACHE_LINE - 1));
	char *at = window->space.at + (offset - (uintptr_t)window->space.at) % PM_CACHE_LINE;
	PM_TRY(pm_source_read(window->source, offset, size, at));
	window->bytes = (struct pm_str){at, size};
	window->offset = offset;
	return NULL;
}

static struct pm_error *read_to_end(int fd, struct pm_buf *to)
{
	for (;;) {
		PM_TRY(PM_RESERVE(to, 64 << 10));
		ssize_t got = read(fd, to->at + to->len, to->cap - to->len);
		if (got == 0)
			return NULL;
		if (got < 0 && errno != EINTR)
			return pm_fail_errno();
		to->len += (size_t)PM_MAX(got, 0);
	}
}

struct pm_error *pm_read_stream(const char *path, struct pm_buf *to)
{
	if (strcmp(path, "-") == 0)
		return read_to_end(STDIN_FILENO, to);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return pm_fail_errno();
	struct pm_error *error = read_to_end(fd, to);
	close(fd);
	return error;
}
