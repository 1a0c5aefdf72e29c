// LLVM's option syntax, from tables: one dash or two, "=value" or a separate value, "-flag=false",
// options after the inputs, and @FILE for more arguments. The help comes from the same tables.
#pragma once

#include "base/arena.h"
#include "base/buf.h"

typedef PM_VEC(const char *) pm_arguments;

enum pm_option_type {
	PM_OPTION_FLAG,	  // bool
	PM_OPTION_SELECT, // int: set to `selects`, so that several options share it
	PM_OPTION_NUMBER, // uint64_t
	PM_OPTION_TEXT,	  // const char *
	PM_OPTION_LIST,	  // pm_arguments, one for each time that it is given
	PM_OPTION_CHOICE, // int: the place of the value among those of `value`, as "a|b|c"
	PM_OPTION_CUSTOM, // whatever `parse` fills
};

struct pm_option {
	const char *name; // NULL ends a table
	enum pm_option_type type;
	size_t offset;	   // of what it sets, in the group's target
	const char *value; // for the help
	const char *help;
	const char *alias;
	int selects;
	struct pm_error *(*parse)(const char *value, void *field);
};

struct pm_option_group {
	const char *title;
	const struct pm_option *options;
	void *target;
	unsigned kinds; // a pm_kind_set of those that they apply to; 0 for all
};

struct pm_command_line {
	const char *usage; // what follows the program's name in the help
	const char *about;
	const struct pm_option_group *groups; // up to one without options
	pm_arguments operands;
	pm_arguments given; // the options' names, but for flags that changed nothing
	bool wants_help, wants_version;
};

// Replaces each @FILE before a "--" by the arguments in it. Their text lives in `arena`.
struct pm_error *pm_expand_arguments(char **argv, struct pm_arena *arena, pm_arguments *ret);

struct pm_error *pm_parse_options(struct pm_command_line *line, const char *const *arguments,
				  size_t count);

// What a mistyped word may have meant. Start with a zeroed one, and consider each known name.
struct pm_suggestion {
	const char *name; // NULL if none is near
	size_t distance;
};

void pm_consider(struct pm_suggestion *suggestion, struct pm_str typed, const char *name);

bool pm_asks_for_help(const char *argument);

// Among those that apply to one of `kinds`. NULL if there is none.
const struct pm_option *pm_find_option(const struct pm_command_line *line, struct pm_str name,
				       unsigned kinds);

bool pm_is_given(const struct pm_command_line *line, const char *name);

// From 0 to 100, with or without "%".
struct pm_error *pm_parse_percent(const char *value, double *ret);

void pm_put_help(struct pm_buf *buf, const char *program, const struct pm_command_line *line);

// Releases the operands and the lists.
void pm_command_line_free(struct pm_command_line *line);
