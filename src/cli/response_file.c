// @FILE holds more arguments, split at white space. As in LLVM and GCC, quotes of either sort keep
// blanks together, a backslash keeps the next character, and a file that does not exist leaves the
// argument as it is.
#include "base/lines.h"
#include "base/source.h"
#include "cli/options.h"

enum { MAX_RESPONSE_FILES_DEEP = 16 };

static struct pm_error *expand(const char *argument, int depth, struct pm_arena *arena,
			       pm_arguments *ret);

// Takes one argument off `*rest`, writes it with a NUL, and returns the byte after that.
static char *unquote(struct pm_str *rest, char *to)
{
	char quote = 0;
	size_t i = 0;
	for (; i < rest->len && (quote || !pm_is_space(rest->at[i])); i++) {
		char c = rest->at[i];
		if (c == '\\' && i + 1 < rest->len)
			*to++ = rest->at[++i];
		else if (quote ? c == quote : c == '"' || c == '\'')
			quote ^= c;
		else
			*to++ = c;
	}
	*rest = pm_str_from(*rest, i);
	*to = '\0';
	return to + 1;
}

static struct pm_error *expand_text(struct pm_str text, int depth, struct pm_arena *arena,
				    pm_arguments *ret)
{
	char *to = pm_arena_alloc(arena, text.len + 1);
	if (!to)
		return &pm_no_memory;
	for (struct pm_str rest = pm_lines_of(text).rest; (rest = pm_str_trim(rest)).len;) {
		const char *argument = to;
		to = unquote(&rest, to);
		PM_TRY(expand(argument, depth + 1, arena, ret));
	}
	return NULL;
}

static struct pm_error *expand(const char *argument, int depth, struct pm_arena *arena,
			       pm_arguments *ret)
{
	if (argument[0] != '@')
		return PM_PUSH(ret, argument);
	if (depth == MAX_RESPONSE_FILES_DEEP)
		return pm_fail(PM_USAGE, "%s: response files are nested more than %d deep",
			       argument, MAX_RESPONSE_FILES_DEEP);
	struct pm_buf text = {0};
	struct pm_error *error = pm_error_in(argument + 1, pm_read_stream(argument + 1, &text));
	if (error && error->code == PM_NOT_FOUND) {
		pm_error_free(error);
		return PM_PUSH(ret, argument);
	}
	if (!error)
		error = pm_error_in(argument + 1, pm_check_encoding(pm_buf_str(&text)));
	if (!error)
		error = expand_text(pm_buf_str(&text), depth, arena, ret);
	free(text.at);
	return error;
}

struct pm_error *pm_expand_arguments(char **argv, struct pm_arena *arena, pm_arguments *ret)
{
	for (; *argv && strcmp(*argv, "--") != 0; argv++)
		PM_TRY(expand(*argv, 0, arena, ret));
	for (; *argv; argv++)
		PM_TRY(PM_PUSH(ret, *argv));
	return NULL;
}
