// Picks the command by the name that the program was called by, and by its first argument.
#include "cli/comparing.h"

#include <signal.h>

static const struct pm_command commands[] = {
	{"merge", pm_merge_command, "Add profiles up, or convert one"},
	{"run", pm_run_command, "Run a command, and merge its profiles as they come"},
	{"collect", pm_collect_command, "Merge the profiles in a folder as they come"},
	{"show", pm_show_command, "Print what a profile holds"},
	{"overlap", pm_overlap_command, "Measure how alike two profiles are"},
	{"order", pm_order_command, "Order functions by temporal traces, for a quick start-up"},
	{"diff", pm_diff_command, "Compare two profiles, and gate on the result",
	 PM_EXIT_COMPARE_ERROR},
	{"report", pm_report_command, "Write an HTML page about one profile or two"},
	{"stats", pm_stats_command, "Add up the compiler statistics of a build tree"},
	{"lnt", pm_lnt_command, "Import a perf recording, as `lnt profile` does"},
};

static bool is_option(const char *argument, const char *name)
{
	return argument[0] == '-' && strcmp(argument + 1 + (argument[1] == '-'), name) == 0;
}

static const struct pm_command *find_command(const char *name)
{
	for (size_t i = 0; i < PM_COUNT(commands); i++) {
		if (strcmp(name, commands[i].name) == 0)
			return &commands[i];
	}
	return NULL;
}

// `help`, `help COMMAND`, or `help` with a form of the manual.
static int help(struct pm_invocation invocation)
{
	const struct pm_command *command =
		invocation.count ? find_command(invocation.arguments[0]) : NULL;
	if (command)
		return command->run(&(struct pm_invocation){invocation.program, invocation.kinds,
							    &(const char *){"--help"}, 1});
	struct pm_buf text = {0};
	if (invocation.count) {
		struct pm_error *error =
			pm_put_manual(&text, invocation.arguments[0], commands, PM_COUNT(commands));
		return pm_conclude(error ? error : pm_save("-", &text));
	}
	pm_printf(&text, "USAGE: %s COMMAND [OPTION]... [FILE]...\n\nCommands:\n",
		  invocation.program);
	for (size_t i = 0; i < PM_COUNT(commands); i++)
		pm_printf(&text, "  %-10s%s\n", commands[i].name, commands[i].about);
	pm_printf(&text,
		  "\n'%s help COMMAND' lists a command's options. 'help man' prints the manual "
		  "page,\n"
		  "and 'help bash', 'help zsh' or 'help fish' that shell's completions.\n",
		  invocation.program);
	return pm_conclude(pm_save("-", &text));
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
	const struct pm_command *command = find_command(name);
	if (command)
		return command->run(&invocation);
	if (is_option(name, "version"))
		return pm_conclude(pm_print_version());
	if (pm_asks_for_help(name) || strcmp(name, "help") == 0)
		return help(invocation);
	struct pm_suggestion nearest = {0};
	for (size_t i = 0; i < PM_COUNT(commands); i++)
		pm_consider(&nearest, pm_str(name), commands[i].name);
	if (nearest.name)
		return pm_conclude(pm_fail(PM_USAGE, "Unknown command '%s'. Did you mean '%s'?",
					   name, nearest.name));
	return pm_conclude(pm_fail(PM_USAGE, "Unknown command '%s'. Run %s --help for usage.", name,
				   invocation.program));
}

static void do_nothing(int signal)
{
	(void)signal;
}

static void tidy_and_end(int number)
{
	pm_remove_temporaries(); // NOLINT(*-signal-handler,cert-sig30-c): it only calls unlink()
	raise(number);
}

static void handle_signals(void)
{
	// A file size limit is then an error like a full disk. Unlike SIG_IGN, this is not
	// inherited.
	signal(SIGXFSZ, do_nothing);
	static const int endings[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
	struct sigaction old, tidy = {.sa_handler = tidy_and_end, .sa_flags = SA_RESETHAND};
	for (size_t i = 0; i < PM_COUNT(endings); i++) {
		if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(endings[i], &tidy, NULL);
	}
}

int main(int argc, char **argv)
{
	if (argc < 1)
		return 1;
	handle_signals();
	struct pm_arena arena = {0};
	pm_arguments arguments = {0};
	int status = pm_conclude(pm_expand_arguments(argv + 1, &arena, &arguments));
	const struct pm_command *failed = status ? find_command(argv[1]) : NULL;
	if (failed && failed->error_status)
		status = failed->error_status;
	if (!status)
		status = dispatch((struct pm_invocation){basename(argv[0]), PM_ALL_KINDS,
							 arguments.at, arguments.len});
	free(arguments.at);
	pm_arena_free(&arena);
	return status;
}
