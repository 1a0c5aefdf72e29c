// `profmill merge` with a few of its options, as a user of the library would write it.
#include <profmill/profmill.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	struct pm_file *inputs = calloc((size_t)argc, sizeof(*inputs));
	struct pm_settings settings = {.size = sizeof(settings)};
	const char *output = "-";
	size_t count = 0;
	for (int i = 1; inputs && i < argc; i++) {
		if (strcmp(argv[i], "-o") == 0 && i + 1 < argc)
			output = argv[++i];
		else if (strcmp(argv[i], "--sparse") == 0)
			settings.sparse = true;
		else if (strcmp(argv[i], "--text") == 0)
			settings.encoding = PM_ENCODING_TEXT;
		else if (strcmp(argv[i], "--binary") == 0)
			settings.encoding = PM_ENCODING_BINARY;
		else if (argv[i][0] != '-') // --sample and --extbinary say what holds anyway
			inputs[count++].path = argv[i];
	}
	struct pm_error *error = pm_merge_to_file(inputs, count, &settings, output);
	free(inputs);
	if (!error)
		return 0;
	fprintf(stderr, "error: %s\n", error->message);
	pm_error_free(error);
	return 1;
}
