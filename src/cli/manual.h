// The manual page and the shells' completions, made from the tables that the options are parsed by.
#pragma once

#include "cli/options.h"

struct pm_invocation;
struct pm_manual;

struct pm_command {
	const char *name;
	int (*run)(const struct pm_invocation *invocation);
	const char *about;
	int error_status; // if 1 means something else
};

// `form` is man, bash, zsh or fish. It runs each command, which only hands its options to
// pm_describe_command().
struct pm_error *pm_put_manual(struct pm_buf *buf, const char *form,
			       const struct pm_command *commands, size_t count);

void pm_describe_command(const struct pm_manual *manual, const struct pm_command_line *line);
