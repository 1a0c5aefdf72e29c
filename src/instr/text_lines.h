// Takes the items of the text format, a line each, from a stretch of a file.
#pragma once

#include "base/lines.h"
#include "base/source.h"

struct pm_text_lines {
	const struct pm_source *source;
	uint64_t offset; // of the stretch
	struct pm_lines lines;
	struct pm_str line; // the next one to use; empty at the end
};

static inline void pm_text_advance(struct pm_text_lines *text)
{
	if (!pm_lines_next_entry(&text->lines, &text->line))
		text->line = (struct pm_str){"", 0};
}

// The current line is not what `what` should be.
__attribute__((cold, returns_nonnull)) struct pm_error *
pm_text_fail(const struct pm_text_lines *text, const char *what, const char *problem);

static inline struct pm_error *pm_text_decimal(struct pm_text_lines *text, const char *what,
					       uint64_t least, uint64_t most, uint64_t *ret)
{
	*ret = 0;
	if (!pm_parse_decimal(text->line, ret))
		return pm_text_fail(text, what, "is not a valid integer");
	if (*ret < least || *ret > most)
		return pm_text_fail(text, what, *ret ? "is invalid" : "is zero");
	pm_text_advance(text);
	return NULL;
}

// In any base.
struct pm_error *pm_text_integer(struct pm_text_lines *text, const char *what, uint64_t most,
				 uint64_t *ret);
