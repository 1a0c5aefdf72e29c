// How every command starts, and prints what is no profile.
#include "cli/cli.h"

#include <errno.h>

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
	} else if (!error && line->wants_version) {
		error = pm_print_version();
	}
	*ret_status = pm_conclude(error);
	return !*ret_status && !line->wants_help && !line->wants_version;
}

struct pm_error *pm_print_version(void)
{
	struct pm_buf text = {0};
	// Those who call a link look for "LLVM version", or take the first number that they find.
	const char *lines[] = {"profmill " PM_VERSION "\n",
			       "Compatible with LLVM version 22.1.8\n"};
	bool is_link = !pm_str_starts(pm_str(program_invocation_short_name), "profmill");
	pm_printf(&text, "%s%s", lines[is_link], lines[!is_link]);
	return pm_save("-", &text);
}
