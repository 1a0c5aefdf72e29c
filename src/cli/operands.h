// For commands that read a fixed number of profiles and print something.
#pragma once

#include "cli/cli.h"
#include "profile/opened.h"

// A zeroed one can be closed.
struct pm_operands {
	struct pm_ledger ledger;
	struct pm_pool *pool;
	struct pm_opened files[2];
	size_t count; // that are open
};

// Opens one or two files, or "-", which must all be of one of `kinds`. None may be the output.
struct pm_error *pm_open_operands(struct pm_operands *operands, const pm_arguments *paths,
				  pm_kind_set kinds, const char *output_path);

// Prints the notices and the error, closes everything, and returns the exit status.
int pm_close_operands(struct pm_operands *operands, struct pm_error *error);
