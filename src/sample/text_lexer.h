// Splits the lines of the text format into tokens.
//
// function = (name | "[" context "]") ":" total ":" head, then its lines, indented by depth
// context  = (name ":" place " @ ")* name
// line     = place ": " count (" " name ":" count)*
//          | place ": vtables" (" " name ":" count)*
//          | place ": " name ":" total                 a callee, whose lines follow
//          | "!CFGChecksum: " number | "!Attributes: " number | "!Flat"
// place    = offset ["." discriminator]
//
// Names may hold blanks and colons. In the first form of the format, lines are not indented.
#pragma once

#include "base/lines.h"
#include "sample/input.h"

enum pm_token_type {
	PM_TOKEN_FRAME,	  // of the context of the heading that follows
	PM_TOKEN_HEADING, // with a context, it is named as the last frame
	PM_TOKEN_CALLEE,
	PM_TOKEN_TARGET,
	// These have no name.
	PM_TOKEN_SITE,
	PM_TOKEN_CHECKSUM,
	PM_TOKEN_ATTRIBUTES,
	PM_TOKEN_FLAT,
};

struct pm_token {
	enum pm_token_type type;
	uint32_t depth; // from 1, for a token that starts a line within a function
	union {
		uint64_t place; // of a site, its key
		uint64_t head;
	};
	uint64_t count;
	const char *line;
};

struct pm_lexer {
	struct pm_lines lines;
	const char *limit; // bytes up to here may be loaded
	bool has_contexts;
	struct pm_str line; // the last that it took

	PM_VEC(struct pm_token) tokens;
	PM_VEC(struct pm_str) names; // of those tokens that have one
};

// Replaces the tokens by those of the next lines. After an error, `line` is the one at fault.
struct pm_error *pm_lex_sample_text(struct pm_lexer *lexer);

// A pm_unit_test.
bool pm_starts_sample_function(struct pm_str line);

bool pm_is_sample_heading(struct pm_str line);
