// Inputs compressed with gzip or zstd, as the artefacts of a CI run are.
#pragma once

#include "base/source.h"

// If the source is such a file, makes it show what the file unpacks to, which it then holds in
// memory. The source must still be closed after an error.
struct pm_error *pm_source_unpack(struct pm_source *source);
