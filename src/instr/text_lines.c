#include "instr/text_lines.h"

#include "base/text_parts.h"
#include "profile/phrases.h"

struct pm_error *pm_text_fail(const struct pm_text_lines *text, const char *what,
			      const char *problem)
{
	size_t number = pm_line_number_at(text->source, text->offset) - 1 + text->lines.number;
	if (!text->line.len)
		return pm_fail(PM_TRUNCATED,
			       PM_SAY_TRUNCATED
			       ": the file is cut short after line %zu: a %s is missing",
			       number, what);
	return pm_fail(PM_MALFORMED, PM_SAY_MALFORMED ": %s %s (line %zu: '%.*s')", what, problem,
		       number, PM_STR_ARG(text->line));
}

struct pm_error *pm_text_integer(struct pm_text_lines *text, const char *what, uint64_t most,
				 uint64_t *ret)
{
	*ret = 0;
	if (!pm_parse_integer(text->line, ret) || *ret > most)
		return pm_text_fail(text, what, "is not a valid integer");
	pm_text_advance(text);
	return NULL;
}
