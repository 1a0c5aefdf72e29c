// An open input. Its bytes are copied out with pread() and never mapped: that is faster for a file
// that is read once, and a file that someone shortens gives an error, not SIGBUS.
#pragma once

#include "base/buf.h"

struct pm_source {
	int fd;		// -1 if the bytes are in memory
	char *unpacked; // what `head` shows, if the file was compressed
	uint64_t size;
	struct pm_str head; // the first bytes, from which the format is told
	char head_space[16 << 10];
};

// `path` must be a regular file.
struct pm_error *pm_source_open(struct pm_source *source, const char *path);

enum pm_lease { PM_LEASE_NONE, PM_LEASE_IF_POSSIBLE, PM_LEASE_REQUIRED };

// The same, but it fails with PM_BUSY if someone has the file open for writing, and keeps writers
// waiting until it is closed.
struct pm_error *pm_source_open_finished(struct pm_source *source, const char *path,
					 enum pm_lease lease);

// The bytes must outlive the source.
void pm_source_from_memory(struct pm_source *source, struct pm_str bytes);

void pm_source_close(struct pm_source *source);

// Copies a range that lies within `size`. Threads may do so at the same time.
struct pm_error *pm_source_read(const struct pm_source *source, uint64_t offset, size_t size,
				void *to);

// For reading a source in pieces of any size, mostly forwards. A zeroed window can be opened again
// and again, and keeps its memory; free(window.space.at) releases it.
struct pm_window {
	const struct pm_source *source;
	struct pm_str bytes; // what it shows
	uint64_t offset;     // where that lies
	struct pm_buf space;
};

void pm_window_open(struct pm_window *window, const struct pm_source *source);

// For pm_window_view().
struct pm_error *pm_window_move(struct pm_window *window, uint64_t offset, size_t size);

// A range that lies within the source. The view lasts until the window is used again.
static inline struct pm_error *pm_window_view(struct pm_window *window, uint64_t offset,
					      size_t size, struct pm_str *ret)
{
	*ret = (struct pm_str){"", 0};
	if (offset < window->offset || offset + size > window->offset + window->bytes.len)
		PM_TRY(pm_window_move(window, offset, size));
	*ret = (struct pm_str){window->bytes.at + (offset - window->offset), size};
	return NULL;
}

// Appends all that a file or pipe holds; "-" is standard input.
struct pm_error *pm_read_stream(const char *path, struct pm_buf *to);
