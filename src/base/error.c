#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pm_error pm_no_memory = {PM_NO_MEMORY, "out of memory"};

struct pm_error *pm_fail(enum pm_code code, const char *format, ...)
{
	struct pm_error *error = malloc(sizeof(*error));
	if (!error)
		return &pm_no_memory;

	char *message;
	va_list args;
	va_start(args, format);
	int length = vasprintf(&message, format, args);
	va_end(args);
	if (length < 0) {
		free(error);
		return &pm_no_memory;
	}
	*error = (struct pm_error){code, message};
	return error;
}

struct pm_error *pm_fail_errno(void)
{
	if (errno == ENOMEM)
		return &pm_no_memory;
	char text[128];
	enum pm_code code = errno == ENOENT ? PM_NOT_FOUND : PM_SYSTEM;
	return pm_fail(code, "%s", strerror_r(errno, text, sizeof(text)));
}

struct pm_error *pm_error_in(const char *place, struct pm_error *error)
{
	if (!error || error == &pm_no_memory)
		return error;
	struct pm_error *placed = pm_fail(error->code, "%s: %s", place, error->message);
	pm_error_free(error);
	return placed;
}

void pm_error_free(struct pm_error *error)
{
	if (!error || error == &pm_no_memory)
		return;
	free((char *)error->message);
	free(error);
}
