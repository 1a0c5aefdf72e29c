// A profile that a command reads on its own, rather than adds to others.
#pragma once

#include "profile/kind.h"

struct pm_opened {
	const char *path;
	struct pm_source source;
	const struct pm_format *format;
};
