#pragma once

#include "base/buf.h"

// RFC 4648, with padding and without line breaks.
void pm_put_base64(struct pm_buf *buf, struct pm_str bytes);
