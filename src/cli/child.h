// The command that `run` starts, and all that it starts in turn.
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

// Signals are blocked and waited for, so none can cut a step of the collector short.
struct pm_signals {
	sigset_t watched, before;
};

void pm_watch_signals(struct pm_signals *signals);

// Returns the signal that came within that time, or 0.
int pm_await_signal(const struct pm_signals *signals, double seconds, siginfo_t *ret);

static inline bool pm_ends_process(int signal)
{
	return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

struct pm_child {
	pid_t pid;  // 0 once it has ended
	int status; // as a shell would give it
	bool has_descendants;
};

// It gets the streams and signal mask that profmill got. After an error, `status` is set too.
struct pm_error *pm_start_child(struct pm_child *child, const char *const *command,
				const struct pm_signals *signals);

// Takes note of the processes that have ended.
void pm_reap(struct pm_child *child);

// Passes on a signal that a process sent. One from the terminal has reached the child already.
void pm_forward_signal(const struct pm_child *child, const siginfo_t *signal);
