// profmill, linked so that its allocations can fail. It runs its command line once as it is, and
// then once for each allocation of that run, which fails. The command must write to "out". Each run
// must give the first one's output, or fail and leave the old one. Leaks are ASan's to find.
#include "base/source.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

static atomic_long until_failure = -1;

static bool fails(void)
{
	if (until_failure < 0 || until_failure-- != 0)
		return false;
	errno = ENOMEM;
	return true;
}

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses): the linker's names
#define WRAP(type, name, failure, parameters, arguments)            \
	type __real_##name parameters;                              \
	type __wrap_##name parameters;                              \
	type __wrap_##name parameters                               \
	{                                                           \
		return fails() ? failure : __real_##name arguments; \
	}

// clang-format off
WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
WRAP(int, posix_memalign, ENOMEM, (void **ret, size_t alignment, size_t size), (ret, alignment, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(char *, strndup, NULL, (const char *text, size_t len), (text, len))
WRAP(int, vasprintf, -1, (char **ret, const char *format, va_list args), (ret, format, args))
WRAP(void *, mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset))
// clang-format on

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);

static const char old[] = "the old output";

static struct pm_buf run(int argc, char **argv, long failing, int *ret_status, bool *ret_failed)
{
	FILE *file = fopen("out", "w");
	if (!file || fputs(old, file) < 0 || fclose(file) != 0)
		abort();
	until_failure = failing;
	*ret_status = __real_main(argc, argv);
	*ret_failed = atomic_exchange(&until_failure, -1) < 0;
	struct pm_buf output = {0};
	if (pm_read_stream("out", &output))
		abort();
	return output;
}

int __wrap_main(int argc, char **argv)
{
	int status;
	bool has_failed;
	struct pm_buf expected = run(argc, argv, -1, &status, &has_failed);
	bool is_right = status == 0;
	long number = 0;
	for (; is_right && has_failed; number++) {
		fprintf(stderr, "== allocation %ld\n", number);
		struct pm_buf output = run(argc, argv, number, &status, &has_failed);
		is_right = pm_str_equal(pm_buf_str(&output),
					status ? pm_str(old) : pm_buf_str(&expected));
		free(output.at);
	}
	free(expected.at);
	printf("%ld\n", number - 1);
	return !is_right;
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses)
