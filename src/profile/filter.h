// --function and --no-function of a merge: POSIX extended regular expressions, matched anywhere in
// a name. A pattern that is an MSVC symbol, which starts with "?", stands for itself.
#pragma once

#include "profile/ledger.h"

#include <regex.h>

struct pm_pattern {
	const char *text; // NULL if there is none
	bool is_regex;
	regex_t regex;
};

struct pm_filter {
	struct pm_pattern keep, drop;
};

// Either pattern may be NULL or empty. The filter must be freed even after an error.
struct pm_error *pm_filter_init(struct pm_filter *filter, const char *keep, const char *drop);
void pm_filter_free(struct pm_filter *filter);

bool pm_filter_keeps(const struct pm_filter *filter, const char *name);

// Tells the user how many functions it took out, if there is a pattern.
struct pm_error *pm_filter_notify(const struct pm_filter *filter, struct pm_ledger *ledger,
				  size_t dropped, size_t total);
