// LLVM's phrases for a bad instrumentation or MemProf profile, which scripts match.
#pragma once

#include "base/error.h"

#include <inttypes.h>

#define PM_SAY_BAD_HEADER "invalid instrumentation profile data (file header is corrupt)"
#define PM_SAY_RAW_MISMATCH "raw profile version mismatch"
#define PM_SAY_MALFORMED "malformed instrumentation profile data"
#define PM_SAY_TOO_LARGE "too much profile data"
#define PM_SAY_TRUNCATED "truncated profile data"
#define PM_SAY_UNSUPPORTED "unsupported instrumentation profile format version"

static inline struct pm_error *pm_fail_malformed_at(const char *problem, uint64_t offset)
{
	return pm_fail(PM_MALFORMED, PM_SAY_MALFORMED ": %s at byte %" PRIu64, problem, offset);
}
