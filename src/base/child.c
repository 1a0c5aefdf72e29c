#include "base/child.h"

#include "base/linux.h"
#include "base/output.h"
#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

struct descriptor {
	int fd;
	char path[24];
};

struct child {
	PM_VEC(struct descriptor) open; // the two ends of its output, its messages, then the files
	PM_VEC(char *) words;
	posix_spawn_file_actions_t actions;
};

enum { READ_END, WRITE_END, MESSAGES, FIRST_FILE };

// There must be room.
static struct pm_error *adopt(struct child *child, int fd)
{
	if (fd < 0)
		return pm_fail_errno();
	struct descriptor *descriptor = &child->open.at[child->open.len++];
	descriptor->fd = fd;
	snprintf(descriptor->path, sizeof(descriptor->path), "/dev/fd/%d", fd);
	return NULL;
}

static struct pm_error *pass_on(struct child *child, int fd, int as)
{
	return posix_spawn_file_actions_adddup2(&child->actions, fd, as) ? &pm_no_memory : NULL;
}

static struct pm_error *prepare(struct child *child, char *const *words, const struct pm_buf *files,
				size_t count)
{
	int ends[2];
	PM_TRY(PM_RESERVE(&child->open, FIRST_FILE + count));
	if (pipe2(ends, O_CLOEXEC) != 0)
		return pm_fail_errno();
	PM_TRY(adopt(child, ends[0]));
	PM_TRY(adopt(child, ends[1]));
	PM_TRY(adopt(child, pm_open_memory_file("messages")));
	PM_TRY(pass_on(child, ends[1], STDOUT_FILENO));
	PM_TRY(pass_on(child, child->open.at[MESSAGES].fd, STDERR_FILENO));
	for (; *words; words++)
		PM_TRY(PM_PUSH(&child->words, *words));
	for (size_t i = 0; i < count; i++) {
		PM_TRY(adopt(child, pm_open_memory_file("input")));
		struct descriptor *file = &child->open.at[FIRST_FILE + i];
		PM_TRY(pm_output_write(&(struct pm_output){file->path, file->fd}, &files[i]));
		PM_TRY(pass_on(child, file->fd, file->fd));
		PM_TRY(PM_PUSH(&child->words, file->path));
	}
	return PM_PUSH(&child->words, NULL);
}

static struct pm_error *fail_with_messages(const struct child *child, int status)
{
	char said[300];
	ssize_t len = pread(child->open.at[MESSAGES].fd, said, sizeof(said), 0);
	struct pm_str rest = pm_str_trim((struct pm_str){said, (size_t)PM_MAX(len, 0)});
	struct pm_str line = pm_str_split(&rest, '\n');
	return pm_fail(PM_SYSTEM, "it ended with %s %d%s%.*s",
		       WIFEXITED(status) ? "status" : "signal",
		       WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
		       line.len ? ": " : "", PM_STR_ARG(line));
}

static struct pm_error *run(struct child *child, struct pm_buf *output)
{
	pid_t pid;
	errno = posix_spawnp(&pid, child->words.at[0], &child->actions, NULL, child->words.at,
			     environ);
	if (errno)
		return pm_fail_errno();
	struct descriptor *ends = child->open.at;
	close(ends[WRITE_END].fd);
	struct pm_error *error = pm_read_stream(ends[READ_END].path, output);
	close(ends[READ_END].fd);
	ends[READ_END].fd = ends[WRITE_END].fd = -1;
	int status = 0;
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return error ?: status ? fail_with_messages(child, status) : NULL;
}

struct pm_error *pm_run_child(char *const *words, const struct pm_buf *files, size_t count,
			      struct pm_buf *output)
{
	struct child child = {0};
	posix_spawn_file_actions_init(&child.actions);
	struct pm_error *error = prepare(&child, words, files, count) ?: run(&child, output);
	posix_spawn_file_actions_destroy(&child.actions);
	PM_EACH(descriptor, &child.open) {
		if (descriptor->fd >= 0)
			close(descriptor->fd);
	}
	free(child.open.at);
	free(child.words.at);
	return pm_error_in(words[0], error);
}
