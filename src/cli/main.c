// Picks the command by the name that the program was called by, and by its first argument.
#include "cli/cli.h"

#include <signal.h>

static const struct command {
	const char *name;
	int (*run)(const struct pm_invocation *invocation);
	const char *about;
} commands[] = {
	{"merge", pm_merge_command, "Add profiles up, or convert one"},
	{"run", pm_run_command, "Run a command, and merge its profiles as they come"},
	{"collect", pm_collect_command, "Merge the profiles in a folder as they come"},
	{"show", pm_show_command, "Print what a profile holds"},
	{"stats", pm_stats_command, "Add up the compiler statistics of a build tree"},
	{"lnt", pm_lnt_command, "Import a perf recording, as `lnt profile` does"},
};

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
	struct pm_error *error = pm_parse_options(line, invocation->arguments, invocation->count);
	if (!error && line->wants_help) {
		struct pm_buf help = {0};
		pm_put_help(&help, invocation->program, line);
		error = pm_save("-", &help);
	}
	*ret_status = pm_conclude(error);
	return !*ret_status && !line->wants_help;
}

static bool is_option(const char *argument, const char *name)
{
	return argument[0] == '-' && strcmp(argument + 1 + (argument[1] == '-'), name) == 0;
}

struct pm_error *pm_print_version(void)
{
	struct pm_buf text = {0};
	// Callers look for the second line.
	pm_put(&text, "profmill " PM_VERSION "\nCompatible with LLVM version 22.1.8\n");
	return pm_save("-", &text);
}

static struct pm_error *describe(const struct pm_invocation *invocation, const char *argument)
{
	if (is_option(argument, "version"))
		return pm_print_version();
	struct pm_buf text = {0};
	if (is_option(argument, "help") || is_option(argument, "h") ||
	    strcmp(argument, "help") == 0) {
		pm_printf(&text, "USAGE: %s COMMAND [OPTION]... [FILE]...\n\nCommands:\n",
			  invocation->program);
		for (size_t i = 0; i < PM_COUNT(commands); i++)
			pm_printf(&text, "  %-10s%s\n", commands[i].name, commands[i].about);
		pm_printf(&text, "\n'%s COMMAND --help' lists a command's options.\n",
			  invocation->program);
	} else {
		return pm_fail(PM_USAGE, "Unknown command '%s'. Run %s --help for usage.", argument,
			       invocation->program);
	}
	return pm_save("-", &text);
}

static int dispatch(struct pm_invocation invocation)
{
	// A link may carry a version, as llvm-profdata-22 does.
	if (pm_str_starts(pm_str(invocation.program), "llvm-profdata"))
		invocation.kinds = PM_KIND_BIT(PM_KIND_INSTR) | PM_KIND_BIT(PM_KIND_SAMPLE);
	if (pm_str_starts(pm_str(invocation.program), "merge-fdata"))
		return pm_merge_fdata_command(&invocation);
	if (!invocation.count)
		return pm_conclude(pm_fail(PM_USAGE,
					   "No subcommand specified! Run %s --help for usage.",
					   invocation.program));
	const char *name = *invocation.arguments++;
	invocation.count--;
	for (size_t i = 0; i < PM_COUNT(commands); i++) {
		if (strcmp(name, commands[i].name) == 0)
			return commands[i].run(&invocation);
	}
	return pm_conclude(describe(&invocation, name));
}

static void do_nothing(int signal)
{
	(void)signal;
}

int main(int argc, char **argv)
{
	if (argc < 1)
		return 1;
	// A file size limit is then an error like a full disk. Unlike SIG_IGN, this is not
	// inherited.
	signal(SIGXFSZ, do_nothing);
	struct pm_arena arena = {0};
	pm_arguments arguments = {0};
	int status = pm_conclude(pm_expand_arguments(argv + 1, &arena, &arguments));
	if (!status)
		status = dispatch((struct pm_invocation){basename(argv[0]), PM_ALL_KINDS,
							 arguments.at, arguments.len});
	free(arguments.at);
	pm_arena_free(&arena);
	return status;
}
