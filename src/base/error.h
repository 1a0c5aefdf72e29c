// Errors are values. A function that can fail returns one, or NULL for success, and the caller
// owns it. Only the command line prints.
#pragma once

#include "profmill/types.h"

#include <stdarg.h>

#define PM_PRINTF(format_index, first_index) \
	__attribute__((format(printf, format_index, first_index)))

// Needs no allocation. pm_error_free() leaves it alone.
extern struct pm_error pm_no_memory;

__attribute__((cold, returns_nonnull))
PM_PRINTF(2, 3) struct pm_error *pm_fail(enum pm_code code, const char *format, ...);

// The error for the current errno.
__attribute__((cold, returns_nonnull)) struct pm_error *pm_fail_errno(void);

// Replaces `error` by one that starts with "PLACE: ". NULL stays NULL.
struct pm_error *pm_error_in(const char *place, struct pm_error *error);

// Returns the error of `call`, if it has one, from the calling function.
#define PM_TRY(call)                                  \
	do {                                          \
		struct pm_error *try_error_ = (call); \
		if (try_error_)                       \
			return try_error_;            \
	} while (0)
