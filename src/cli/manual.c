#include "cli/manual.h"

#include "cli/cli.h"

struct pm_manual {
	struct pm_buf *buf;
	const struct form *form;
	const struct pm_command *command;
};

struct form {
	const char *name;
	const char *head, *middle, *tail; // around the list of commands and their descriptions
	void (*put_entry)(struct pm_buf *buf, const struct pm_command *command);
	void (*open_command)(const struct pm_manual *manual, const struct pm_command_line *line);
	void (*put_option)(const struct pm_manual *manual, const struct pm_option *option);
	const char *close_command;
};

// With a backslash before each of `special`. A single quote becomes `quote`.
static void put_escaped(struct pm_buf *buf, const char *text, const char *special,
			const char *quote)
{
	for (; *text; text++) {
		if (strchr(special, *text))
			pm_put_char(buf, '\\');
		if (*text == '\'')
			pm_put(buf, quote);
		else
			pm_put_char(buf, *text);
	}
}

// "a|b|c" as "a b c".
static void put_choices(struct pm_buf *buf, const struct pm_option *option)
{
	for (const char *c = option->value; *c; c++)
		pm_put_char(buf, *c == '|' ? ' ' : *c);
}

static bool has_choices(const struct pm_option *option)
{
	return option->value && strchr(option->value, '|');
}

static void put_roff(struct pm_buf *buf, const char *before, const char *text, const char *after)
{
	pm_put(buf, before);
	put_escaped(buf, text, "\\-", "\\(aq");
	pm_put(buf, after);
}

static void man_entry(struct pm_buf *buf, const struct pm_command *command)
{
	put_roff(buf, ".TP\n.B ", command->name, "\n");
	put_roff(buf, "\\&", command->about, "\n");
}

static void man_command(const struct pm_manual *manual, const struct pm_command_line *line)
{
	put_roff(manual->buf, ".SS ", manual->command->name, "\n");
	put_roff(manual->buf, ".B profmill\n", line->usage, "\n");
	put_roff(manual->buf, ".PP\n\\&", line->about, "\n");
}

static void man_option(const struct pm_manual *manual, const struct pm_option *option)
{
	pm_put(manual->buf, ".TP\n");
	if (option->alias)
		put_roff(manual->buf, "\\fB\\-", option->alias, "\\fR, ");
	put_roff(manual->buf, "\\fB\\-\\-", option->name, "\\fR");
	if (option->value)
		put_roff(manual->buf, "=\\fI", option->value, "\\fR");
	put_roff(manual->buf, "\n\\&", option->help, "\n");
}

static void bash_entry(struct pm_buf *buf, const struct pm_command *command)
{
	pm_printf(buf, " %s", command->name);
}

static void bash_command(const struct pm_manual *manual, const struct pm_command_line *line)
{
	pm_printf(manual->buf, "\t%s)\n\t\toptions='--help", manual->command->name);
	for (const struct pm_option_group *group = line->groups; group->options; group++) {
		for (const struct pm_option *option = group->options; option->name; option++)
			pm_printf(manual->buf, " --%s", option->name);
	}
	pm_put(manual->buf, "'\n");
}

static void bash_option(const struct pm_manual *manual, const struct pm_option *option)
{
	if (!has_choices(option))
		return;
	pm_printf(manual->buf, "\t\t[[ $before != --%s ]] || words='", option->name);
	put_choices(manual->buf, option);
	pm_put(manual->buf, "'\n");
}

static void zsh_entry(struct pm_buf *buf, const struct pm_command *command)
{
	pm_printf(buf, "\t\t'%s:", command->name);
	put_escaped(buf, command->about, "", "'\\''");
	pm_put(buf, "'\n");
}

static void zsh_command(const struct pm_manual *manual, const struct pm_command_line *line)
{
	(void)line;
	pm_printf(manual->buf, "%s)\n\t_arguments -S \\\n", manual->command->name);
}

static void zsh_option(const struct pm_manual *manual, const struct pm_option *option)
{
	struct pm_buf *buf = manual->buf;
	pm_printf(buf, "\t\t'*--%s%s[", option->name, option->value ? "=" : "");
	put_escaped(buf, option->help, "\\[]", "'\\''");
	pm_put(buf, !option->value ? "]" : has_choices(option) ? "]:value:(" : "]:value:_files");
	if (has_choices(option)) {
		put_choices(buf, option);
		pm_put_char(buf, ')');
	}
	pm_put(buf, "' \\\n");
}

static void put_fish_description(struct pm_buf *buf, const char *text)
{
	pm_put(buf, " -d '");
	put_escaped(buf, text, "\\", "\\'");
	pm_put(buf, "'\n");
}

static void fish_entry(struct pm_buf *buf, const struct pm_command *command)
{
	pm_printf(buf, "complete -c profmill -n __fish_use_subcommand -f -a %s", command->name);
	put_fish_description(buf, command->about);
}

static void fish_option(const struct pm_manual *manual, const struct pm_option *option)
{
	struct pm_buf *buf = manual->buf;
	pm_printf(buf, "complete -c profmill -n '__fish_seen_subcommand_from %s' -l %s",
		  manual->command->name, option->name);
	if (option->alias)
		pm_printf(buf, " -o %s", option->alias);
	pm_put(buf, !option->value ? "" : has_choices(option) ? " -x -a '" : " -r");
	if (has_choices(option)) {
		put_choices(buf, option);
		pm_put_char(buf, '\'');
	}
	put_fish_description(buf, option->help);
}

// clang-format off
static const struct form forms[] = {
	{"man",
	 ".TH PROFMILL 1 \"\" \"profmill " PM_VERSION "\"\n"
	 ".SH NAME\nprofmill \\- merge, convert, show and compare the profiles of the LLVM world\n"
	 ".SH SYNOPSIS\n.B profmill\n.I command\n.RI [ option ]...\n.RI [ file ]...\n"
	 ".SH DESCRIPTION\nAn option has one dash or two, and its value after = or as the next argument.\n"
	 ".BI @ file\nholds more arguments.\nUnder the names\n.B llvm\\-profdata\nand\n.BR merge\\-fdata ,\n"
	 "profmill takes the command lines of those tools.\n",
	 ".SH COMMANDS\n",
	 ".SH SEE ALSO\nThe full manual is in\n.IR share/doc/profmill .\n",
	 man_entry, man_command, man_option, ""},
	{"bash",
	 "_profmill() {\n"
	 "\tlocal now=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} options= words=\n"
	 "\t[[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
	 "\t[[ $now != = ]] || now=\n"
	 "\t((COMP_CWORD > 1)) || words='help",
	 "'\n\tcase ${COMP_WORDS[1]} in\n",
	 "\tesac\n\t[[ $now != -* ]] || words=$options\n"
	 "\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$now\")\n"
	 "}\ncomplete -o default -F _profmill profmill\n",
	 bash_entry, bash_command, bash_option, "\t\t;;\n"},
	{"zsh",
	 "#compdef profmill\nif ((CURRENT == 2)); then\n\tlocal -a subcommands=(\n",
	 "\t)\n\t_describe command subcommands\n\treturn\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n",
	 "esac\n",
	 zsh_entry, zsh_command, zsh_option, "\t\t'*:file:_files'\n\t;;\n"},
	{"fish", "", "", "", fish_entry, NULL, fish_option, ""},
};
// clang-format on

void pm_describe_command(const struct pm_manual *manual, const struct pm_command_line *line)
{
	if (manual->form->open_command)
		manual->form->open_command(manual, line);
	for (const struct pm_option_group *group = line->groups; group->options; group++) {
		for (const struct pm_option *option = group->options; option->name; option++)
			manual->form->put_option(manual, option);
	}
	pm_put(manual->buf, manual->form->close_command);
}

struct pm_error *pm_put_manual(struct pm_buf *buf, const char *form,
			       const struct pm_command *commands, size_t count)
{
	struct pm_manual manual = {buf, forms};
	while (strcmp(manual.form->name, form) != 0) {
		if (++manual.form == forms + PM_COUNT(forms))
			return pm_fail(PM_USAGE,
				       "'%s' is not a command, nor man, bash, zsh or fish", form);
	}
	pm_put(buf, manual.form->head);
	for (size_t i = 0; i < count; i++)
		manual.form->put_entry(buf, &commands[i]);
	pm_put(buf, manual.form->middle);
	for (manual.command = commands; manual.command < commands + count; manual.command++)
		manual.command->run(
			&(struct pm_invocation){"profmill", PM_ALL_KINDS, .manual = &manual});
	pm_put(buf, manual.form->tail);
	return NULL;
}
