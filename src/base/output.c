#include "base/output.h"

#include "base/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

// The names of temporary files, for a signal handler. A command has at most an output and a report.
static struct slot {
	_Atomic(const char *) owner;
	char name[PATH_MAX];
} slots[2];
static const char claimed[] = ""; // the owner while the name is being copied

void pm_remove_temporaries(void)
{
	for (size_t i = 0; i < PM_COUNT(slots); i++) {
		const char *owner = slots[i].owner;
		if (owner && owner != claimed)
			unlink(slots[i].name);
	}
}

static int directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? (int)(slash - path) + 1 : 0;
}

// The path of `name` in the directory that holds `path`, or NULL if memory ran out.
static char *beside(const char *path, const char *name)
{
	return pm_new_text("%.*s%s", name[0] == '/' ? 0 : directory_length(path), path, name);
}

// Such a link stands for a file that is open already, and whose owner would not see a new one.
static bool is_descriptor_link(const char *path)
{
	return pm_str_starts(pm_str(path), "/proc/") || pm_str_starts(pm_str(path), "/dev/fd/");
}

// Unlike realpath(), this follows a link to a file that does not exist yet. stat() has shown that
// the links do not loop.
static struct pm_error *find_target(struct pm_output *output)
{
	char *path = strdup(output->path);
	for (int hops = 0; path && hops < 64; hops++) {
		char link[PATH_MAX];
		ssize_t len = readlink(path, link, sizeof(link) - 1);
		if (len < 0) {
			output->target = path;
			return NULL;
		}
		if (is_descriptor_link(path))
			break;
		link[len] = '\0';
		char *next = beside(path, link);
		free(path);
		path = next;
	}
	struct pm_error *error = path ? NULL : &pm_no_memory;
	free(path);
	return error;
}

static struct pm_error *choose_temporary(struct pm_output *output)
{
	unsigned long long random;
	if (getentropy(&random, sizeof(random)) != 0)
		return pm_fail_errno();
	char name[sizeof(PM_TEMPORARY_MARK) + 16];
	snprintf(name, sizeof(name), PM_TEMPORARY_MARK "%016llx", random);
	output->temporary = beside(output->target, name);
	if (!output->temporary)
		return &pm_no_memory;
	for (struct slot *slot = slots; slot < slots + PM_COUNT(slots); slot++) {
		if (atomic_compare_exchange_strong(&slot->owner, &(const char *){NULL}, claimed)) {
			snprintf(slot->name, sizeof(slot->name), "%s", output->temporary);
			slot->owner = output->temporary;
			break;
		}
	}
	return NULL;
}

static void forget_temporary(struct pm_output *output)
{
	for (size_t i = 0; i < PM_COUNT(slots); i++)
		atomic_compare_exchange_strong(&slots[i].owner, &(const char *){output->temporary},
					       NULL);
	free(output->temporary);
	output->temporary = NULL;
}

static struct pm_error *open_replacement(struct pm_output *output, const struct stat *old)
{
	if (old && access(output->target, W_OK) != 0)
		return pm_fail_errno();
	char *directory = beside(output->target, ".");
	if (!directory)
		return &pm_no_memory;
	output->fd = pm_open_unnamed(directory);
	free(directory);
	if (output->fd < 0) {
		PM_TRY(choose_temporary(output));
		output->fd = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	}
	if (output->fd < 0 || (old && fchmod(output->fd, old->st_mode & 07777) != 0))
		return pm_fail_errno();
	return NULL;
}

static struct pm_error *open_output(struct pm_output *output)
{
	if (strcmp(output->path, "-") == 0) {
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		return output->fd < 0 ? pm_fail_errno() : NULL;
	}
	struct stat old;
	bool exists = stat(output->path, &old) == 0;
	if (!exists && errno != ENOENT)
		return pm_fail_errno();
	if (!exists || S_ISREG(old.st_mode))
		PM_TRY(find_target(output));
	if (output->target)
		return open_replacement(output, exists ? &old : NULL);
	output->fd = open(output->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	return output->fd < 0 ? pm_fail_errno() : NULL;
}

struct pm_error *pm_output_open(struct pm_output *output, const char *path)
{
	*output = (struct pm_output){.path = path, .fd = -1};
	struct pm_error *error = pm_error_in(path, open_output(output));
	return error ? pm_output_close(output, error) : NULL;
}

struct pm_error *pm_output_bytes(struct pm_output *output, const void *bytes, size_t size)
{
	if (output->memory) {
		pm_put_bytes(output->memory, bytes, size);
		return pm_buf_check(output->memory);
	}
	for (size_t done = 0; done < size;) {
		ssize_t written = write(output->fd, (const char *)bytes + done, size - done);
		if (written < 0 && errno != EINTR)
			return pm_error_in(output->path, pm_fail_errno());
		done += (size_t)PM_MAX(written, 0);
	}
	return NULL;
}

struct pm_error *pm_output_write(struct pm_output *output, const struct pm_buf *buf)
{
	PM_TRY(pm_buf_check(buf));
	return pm_output_bytes(output, buf->at, buf->len);
}

struct pm_error *pm_output_drain(struct pm_output *output, struct pm_buf *buf)
{
	struct pm_error *error = pm_output_write(output, buf);
	free(buf->at);
	*buf = (struct pm_buf){0};
	return error;
}

struct pm_error *pm_output_check_binary(const struct pm_output *output)
{
	if (!output->target && isatty(output->fd))
		return pm_fail(PM_USAGE, "cannot write a non-text format profile to the terminal");
	return NULL;
}

static struct pm_error *sync_directory(const struct pm_output *output)
{
	char *directory = beside(output->target, ".");
	if (!directory)
		return &pm_no_memory;
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct pm_error *error = fd < 0 || fsync(fd) != 0 ? pm_fail_errno() : NULL;
	if (fd >= 0)
		close(fd);
	free(directory);
	return error;
}

static struct pm_error *commit(struct pm_output *output)
{
	bool is_durable = output->is_durable && output->target;
	if (is_durable && fsync(output->fd) != 0)
		return pm_fail_errno();
	if (output->target && !output->temporary) {
		PM_TRY(choose_temporary(output));
		if (pm_name_file(output->fd, output->temporary) != 0)
			return pm_fail_errno();
	}
	int fd = output->fd;
	output->fd = -1;
	// A network file system may report a full disk only now.
	if (close(fd) != 0 || (output->target && rename(output->temporary, output->target) != 0))
		return pm_fail_errno();
	forget_temporary(output);
	return is_durable ? sync_directory(output) : NULL;
}

void pm_output_discard(struct pm_output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	if (output->temporary)
		unlink(output->temporary);
	forget_temporary(output);
	free(output->target);
	*output = (struct pm_output){.fd = -1};
}

struct pm_error *pm_output_close(struct pm_output *output, struct pm_error *error)
{
	if (!error)
		error = pm_error_in(output->path, commit(output));
	pm_output_discard(output);
	return error;
}
