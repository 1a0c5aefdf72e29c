#include "cli/child.h"

#include "base/bytes.h"
#include "base/linux.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL = 128 };

void pm_watch_signals(struct pm_signals *signals)
{
	static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
	sigemptyset(&signals->watched);
	sigaddset(&signals->watched, SIGCHLD);
	signal(SIGCHLD, SIG_DFL); // were it ignored, no status would come
	for (size_t i = 0; i < PM_COUNT(passed_on); i++) {
		struct sigaction action;
		sigaction(passed_on[i], NULL, &action);
		if (passed_on[i] != SIGHUP || action.sa_handler != SIG_IGN) // as under nohup
			sigaddset(&signals->watched, passed_on[i]);
	}
	sigprocmask(SIG_BLOCK, &signals->watched, &signals->before);
}

int pm_await_signal(const struct pm_signals *signals, double seconds, siginfo_t *ret)
{
	struct timespec timeout = {(time_t)seconds};
	timeout.tv_nsec = (long)((seconds - (double)timeout.tv_sec) * 1e9);
	int number = sigtimedwait(&signals->watched, ret, &timeout);
	return PM_MAX(number, 0);
}

struct pm_error *pm_start_child(struct pm_child *child, const char *const *command,
				const struct pm_signals *signals)
{
	pm_adopt_orphans();
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &signals->before);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	*child = (struct pm_child){0};
	int failure = posix_spawnp(&child->pid, command[0], NULL, &attributes,
				   (char *const *)command, environ);
	posix_spawnattr_destroy(&attributes);
	child->has_descendants = !failure;
	if (!failure)
		return NULL;
	child->status = failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	errno = failure;
	return pm_error_in(command[0], pm_fail_errno());
}

void pm_reap(struct pm_child *child)
{
	int status;
	pid_t pid;
	while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		if (pid != child->pid)
			continue;
		child->pid = 0;
		child->status =
			WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL + WTERMSIG(status);
	}
	child->has_descendants = pid == 0;
}

void pm_forward_signal(const struct pm_child *child, const siginfo_t *signal)
{
	if (child->pid && signal->si_code <= SI_USER)
		kill(child->pid, signal->si_signo);
}
