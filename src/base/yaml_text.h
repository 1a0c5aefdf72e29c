// Text in YAML, quoted where LLVM quotes it.
#pragma once

#include "base/buf.h"

// `key` goes before it as it is.
void pm_put_yaml_text(struct pm_buf *buf, const char *key, struct pm_str text);
