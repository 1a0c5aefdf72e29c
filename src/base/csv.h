// Comma-separated values (RFC 4180) that a spreadsheet can open safely.
#pragma once

#include "base/buf.h"

// One field, in quotes if it needs them. Text that would pass for a formula gets a leading '.
void pm_put_csv_text(struct pm_buf *buf, struct pm_str text);
