// C++ and Rust symbols as their authors wrote them.
#pragma once

#include "base/buf.h"

// Any other name is written as it is. So is the "file:" or "file;" that profiles put before a
// function with internal linkage.
void pm_put_demangled(struct pm_buf *buf, struct pm_str name);
