// Text as people save it: a byte-order mark, CRLF, blank lines, trailing blanks and a missing
// final newline make no difference to what a reader sees.
#pragma once

#include "base/error.h"
#include "base/str.h"

struct pm_lines {
	struct pm_str rest;
	size_t number; // of the line last returned, from 1
};

// Refuses UTF-16 and UTF-32, by name.
struct pm_error *pm_check_encoding(struct pm_str text);

// Refuses text whose lines end in CR alone, which would pass for one long line.
struct pm_error *pm_check_line_ends(struct pm_str text);

// Whether the start of a file could be text: it has no control characters but white space.
bool pm_looks_like_text(struct pm_str head);

// Starts at the top of a file.
struct pm_lines pm_lines_of(struct pm_str text);

// Takes the next line off `*rest`. Most are short, and are found in one word without a call.
static inline struct pm_str pm_split_line(struct pm_str *rest)
{
	if (rest->len >= 8) {
		const uint64_t ones = 0x0101010101010101;
		uint64_t word = pm_load64(rest->at, PM_LITTLE) ^ '\n' * ones;
		uint64_t found = (word - ones) & ~word & 0x80 * ones;
		if (found) {
			struct pm_str line = {rest->at, (size_t)__builtin_ctzll(found) / 8};
			*rest = pm_str_from(*rest, line.len + 1);
			return line;
		}
	}
	return pm_str_split(rest, '\n');
}

// The next line that is not blank, with its indentation but without trailing blanks.
static inline bool pm_lines_next(struct pm_lines *lines, struct pm_str *ret)
{
	while (lines->rest.len) {
		*ret = pm_str_trim_end(pm_split_line(&lines->rest));
		lines->number++;
		if (ret->len)
			return true;
	}
	return false;
}

// The next line that is not blank or a # comment, without blanks on either side.
static inline bool pm_lines_next_entry(struct pm_lines *lines, struct pm_str *ret)
{
	while (pm_lines_next(lines, ret)) {
		*ret = pm_str_trim(*ret);
		if (ret->at[0] != '#')
			return true;
	}
	return false;
}
