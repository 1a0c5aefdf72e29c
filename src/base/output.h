// Where a result goes. A regular file is replaced in one step when the output is committed, and is
// untouched until then. Devices, pipes and "-" (standard output) are written in place.
#pragma once

#include "base/buf.h"
#include "base/pool.h"

struct pm_output {
	const char *path; // as the user gave it
	int fd;
	char *target;	 // the file to replace, after symbolic links; NULL if written in place
	char *temporary; // the new file's name, while it has one
	struct pm_buf *memory; // if not NULL, takes the bytes in place of a file
	bool is_durable;       // may be set after opening: committing then waits for the disk
};

// Part of the name of every temporary file.
#define PM_TEMPORARY_MARK ".profmill-tmp-"

// Errors of these functions name the path.
struct pm_error *pm_output_open(struct pm_output *output, const char *path);

// One that needs no closing.
static inline struct pm_output pm_output_to_memory(struct pm_buf *memory)
{
	return (struct pm_output){.path = "memory", .fd = -1, .memory = memory};
}

struct pm_error *pm_output_bytes(struct pm_output *output, const void *bytes, size_t size);
struct pm_error *pm_output_write(struct pm_output *output, const struct pm_buf *buf);

// Writes the buffer and releases it.
struct pm_error *pm_output_drain(struct pm_output *output, struct pm_buf *buf);

// Refuses to send binary data to a terminal.
struct pm_error *pm_output_check_binary(const struct pm_output *output);

// Commits the output if `error` is NULL and discards it if not. Returns the first error.
struct pm_error *pm_output_close(struct pm_output *output, struct pm_error *error);

void pm_output_discard(struct pm_output *output);

// For the handler of a signal that ends the process. A new file has a name only for a moment, or on
// a file system such as NFS.
void pm_remove_temporaries(void);

typedef struct pm_error *pm_part_writer(void *context, size_t part, struct pm_buf *buf);

// Output that threads make in parts and that is written in order. Each thread fills one buffer
// over and over, which stays in its cache; a part of a few hundred kilobytes is right.
struct pm_parts {
	size_t count;
	pm_part_writer *make;
	pm_part_writer *amend; // if not NULL, follows `make` on the same thread, in order of parts
	void *context;
};

struct pm_error *pm_output_parts(struct pm_output *output, struct pm_pool *pool,
				 const struct pm_parts *parts);
