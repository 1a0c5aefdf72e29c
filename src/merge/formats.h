// The table of all formats, and how an input is told to be one of them.
#pragma once

#include "profile/kind.h"

// A bit for each enum pm_kind_id.
typedef unsigned pm_kind_set;
#define PM_KIND_BIT(id) (1U << (id))
#define PM_ALL_KINDS (PM_KIND_BIT(PM_KIND_COUNT) - 1)

// Walks the table; NULL after its end.
const struct pm_format *pm_format_at(size_t index);

const struct pm_kind *pm_kind_of(enum pm_kind_id id);

// The format, of one of `kinds`, that these first bytes are recognizably in, or NULL.
const struct pm_format *pm_recognize(struct pm_str head, pm_kind_set kinds);

// The format in which `kind` should read a file, or an error that says what the file is instead.
struct pm_error *pm_format_for(const struct pm_kind *kind, struct pm_str head,
			       const struct pm_format **ret);
