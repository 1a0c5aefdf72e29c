// How every command starts, and prints what is no profile.
#include "cli/cli.h"

struct pm_error *pm_save(const char *path, struct pm_buf *buf)
{
	struct pm_output output;
	struct pm_error *error = pm_output_open(&output, path);
	if (!error)
		return pm_output_close(&output, pm_output_drain(&output, buf));
	free(buf->at);
	return error;
}

bool pm_start_command(const struct pm_invocation *invocation, struct pm_command_line *line,
		      int *ret_status)
{
	*ret_status = 0;
	if (invocation->manual) {
		pm_describe_command(invocation->manual, line);
		return false;
	}
	struct pm_error *error = pm_parse_options(line, invocation->arguments, invocation->count);
	if (!error && line->wants_help) {
		struct pm_buf help = {0};
		pm_put_help(&help, invocation->program, line);
		error = pm_save("-", &help);
	}
	*ret_status = pm_conclude(error);
	return !*ret_status && !line->wants_help;
}

struct pm_error *pm_print_version(void)
{
	struct pm_buf text = {0};
	// Callers look for the second line.
	pm_put(&text, "profmill " PM_VERSION "\nCompatible with LLVM version 22.1.8\n");
	return pm_save("-", &text);
}
