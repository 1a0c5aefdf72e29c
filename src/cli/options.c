#include "cli/options.h"

static void *field_of(const struct pm_option_group *group, const struct pm_option *option)
{
	return (char *)group->target + option->offset;
}

static bool is_named(const struct pm_option *option, struct pm_str name)
{
	return pm_str_equal(name, pm_str(option->name)) ||
	       (option->alias && pm_str_equal(name, pm_str(option->alias)));
}

static const struct pm_option *find_in(const struct pm_option_group *group, struct pm_str name)
{
	for (const struct pm_option *option = group->options; option->name; option++) {
		if (is_named(option, name))
			return option;
	}
	return NULL;
}

const struct pm_option *pm_find_option(const struct pm_command_line *line, struct pm_str name,
				       unsigned kinds)
{
	const struct pm_option *option = NULL;
	for (const struct pm_option_group *group = line->groups; group->options && !option; group++)
		option = !group->kinds || group->kinds & kinds ? find_in(group, name) : NULL;
	return option;
}

bool pm_is_given(const struct pm_command_line *line, const char *name)
{
	PM_EACH(given, &line->given) {
		if (strcmp(*given, name) == 0)
			return true;
	}
	return false;
}

// Levenshtein's, on one row.
static size_t edit_distance(struct pm_str typed, const char *name)
{
	size_t row[64], len = PM_MIN(typed.len, PM_COUNT(row) - 1);
	for (size_t i = 0; i <= len; i++)
		row[i] = i;
	for (; *name; name++) {
		size_t diagonal = row[0]++;
		for (size_t i = 1; i <= len; i++) {
			size_t replaced = diagonal + (typed.at[i - 1] != *name);
			diagonal = row[i];
			row[i] = PM_MIN(replaced, PM_MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[len];
}

void pm_consider(struct pm_suggestion *suggestion, struct pm_str typed, const char *name)
{
	size_t distance = edit_distance(typed, name);
	if (typed.len > 2 && memmem(name, strlen(name), typed.at, typed.len))
		distance = PM_MIN(distance, 2);
	if (distance <= PM_MAX(typed.len / 2, 2) &&
	    (!suggestion->name || distance < suggestion->distance))
		*suggestion = (struct pm_suggestion){name, distance};
}

static struct pm_error *fail_unknown(const struct pm_command_line *line, const char *argument,
				     struct pm_str name)
{
	struct pm_suggestion nearest = {0};
	for (const struct pm_option_group *group = line->groups; group->options; group++) {
		for (const struct pm_option *option = group->options; option->name; option++)
			pm_consider(&nearest, name, option->name);
	}
	if (nearest.name)
		return pm_fail(PM_USAGE, "Unknown command line argument '%s'. Did you mean '--%s'?",
			       argument, nearest.name);
	return pm_fail(PM_USAGE, "Unknown command line argument '%s'. Try --help.", argument);
}

// The place of `value` in "a|b|c", or -1.
static int find_choice(const char *choices, const char *value)
{
	struct pm_str rest = pm_str(choices);
	for (int place = 0; rest.len; place++) {
		if (pm_str_equal(pm_str_split(&rest, '|'), pm_str(value)))
			return place;
	}
	return -1;
}

static bool needs_value(const struct pm_option *option)
{
	return option->type != PM_OPTION_FLAG && option->type != PM_OPTION_SELECT;
}

static struct pm_error *set_value(const struct pm_option *option, void *field, const char *value)
{
	if (!value && needs_value(option))
		return pm_fail(PM_USAGE, "it requires a value");
	int place;
	switch (option->type) {
	case PM_OPTION_FLAG:
		place = value ? find_choice("false|true|False|True|FALSE|TRUE|0|1", value) : 1;
		*(bool *)field = place % 2;
		return place < 0 ? pm_fail(PM_USAGE, "'%s' is neither true nor false", value)
				 : NULL;
	case PM_OPTION_SELECT:
		*(int *)field = option->selects;
		return value ? pm_fail(PM_USAGE, "it takes no value") : NULL;
	case PM_OPTION_NUMBER:
		if (!pm_parse_integer(pm_str(value), field))
			return pm_fail(PM_USAGE, "'%s' is not a whole number", value);
		return NULL;
	case PM_OPTION_TEXT:
		*(const char **)field = value;
		return NULL;
	case PM_OPTION_LIST:
		return PM_PUSH((pm_arguments *)field, value);
	case PM_OPTION_CHOICE:
		*(int *)field = place = find_choice(option->value, value);
		return place < 0 ? pm_fail(PM_USAGE, "'%s' is not one of %s", value, option->value)
				 : NULL;
	default:
		return option->parse(value, field);
	}
}

static struct pm_error *fail_in_option(const struct pm_option *option, struct pm_error *error)
{
	if (!error || error->code == PM_NO_MEMORY)
		return error;
	struct pm_error *placed =
		pm_fail(error->code, "for the --%s option: %s", option->name, error->message);
	pm_error_free(error);
	return placed;
}

// Several kinds may each have an option of this name.
static struct pm_error *set_option(struct pm_command_line *line, const char *name,
				   const char *value)
{
	for (const struct pm_option_group *group = line->groups; group->options; group++) {
		const struct pm_option *option = find_in(group, pm_str(name));
		if (!option)
			continue;
		void *field = field_of(group, option);
		bool was_set = option->type == PM_OPTION_FLAG && *(bool *)field;
		PM_TRY(fail_in_option(option, set_value(option, field, value)));
		bool is_moot = option->type == PM_OPTION_FLAG && *(bool *)field == was_set;
		if (!is_moot && !pm_is_given(line, name))
			PM_TRY(PM_PUSH(&line->given, name));
	}
	return NULL;
}

bool pm_asks_for_help(const char *argument)
{
	return argument[0] == '-' && find_choice("h|help|help-hidden|help-list|help-list-hidden",
						 argument + 1 + (argument[1] == '-')) >= 0;
}

struct pm_error *pm_parse_options(struct pm_command_line *line, const char *const *arguments,
				  size_t count)
{
	bool only_operands = false;
	for (size_t i = 0; i < count; i++) {
		const char *argument = arguments[i];
		if (only_operands || argument[0] != '-' || !argument[1]) {
			PM_TRY(PM_PUSH(&line->operands, argument));
			continue;
		}
		const char *start = argument + 1 + (argument[1] == '-');
		if (!start[0]) {
			only_operands = true;
			continue;
		}
		if (pm_asks_for_help(argument)) {
			line->wants_help = true;
			continue;
		}
		struct pm_str name = {start, strcspn(start, "=")};
		const char *value = start[name.len] ? start + name.len + 1 : NULL;
		const struct pm_option *option = pm_find_option(line, name, ~0U);
		if (!option && strcmp(start, "version") == 0) {
			line->wants_version = true;
			continue;
		}
		if (!option && start[0] == 'j' &&
		    pm_parse_decimal(pm_str(start + 1), &(uint64_t){0})) {
			option = pm_find_option(line, pm_str("j"), ~0U); // as with make
			value = start + 1;
		}
		if (!option)
			return fail_unknown(line, argument, name);
		if (!value && needs_value(option) && i + 1 < count)
			value = arguments[++i];
		PM_TRY(set_option(line, option->name, value));
	}
	return NULL;
}

struct pm_error *pm_parse_percent(const char *value, double *ret)
{
	char *end;
	*ret = strtod(value, &end);
	if (end == value || end[end[0] == '%'] || !(*ret >= 0 && *ret <= 100))
		return pm_fail(PM_USAGE, "'%s' is not a percentage", value);
	return NULL;
}

void pm_put_help(struct pm_buf *buf, const char *program, const struct pm_command_line *line)
{
	enum { HELP_COLUMN = 32 };
	pm_printf(buf, "USAGE: %s %s\n\n%s\n", program, line->usage, line->about);
	for (const struct pm_option_group *group = line->groups; group->options; group++) {
		pm_printf(buf, "\n%s:\n", group->title);
		for (const struct pm_option *option = group->options; option->name; option++) {
			size_t start = buf->len;
			pm_put(buf, "  ");
			if (option->alias)
				pm_printf(buf, "-%s, ", option->alias);
			pm_printf(buf, "--%s%s%s", option->name, option->value ? "=" : "",
				  option->value ? option->value : "");
			int width = (int)(buf->len - start);
			if (width + 2 > HELP_COLUMN) {
				pm_put_char(buf, '\n');
				width = 0;
			}
			pm_printf(buf, "%*s%s\n", HELP_COLUMN - width, "", option->help);
		}
	}
}

void pm_command_line_free(struct pm_command_line *line)
{
	for (const struct pm_option_group *group = line->groups; group->options; group++) {
		for (const struct pm_option *option = group->options; option->name; option++) {
			if (option->type == PM_OPTION_LIST)
				free(((pm_arguments *)field_of(group, option))->at);
		}
	}
	free(line->operands.at);
	free(line->given.at);
}
