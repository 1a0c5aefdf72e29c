// Gives files to the fuzz target once each, where there is no libFuzzer.
#include "base/source.h"
#include "fuzz.h"

int main(int argc, char **argv)
{
	LLVMFuzzerInitialize(&argc, &argv);
	for (int i = 1; i < argc; i++) {
		struct pm_buf content = {0};
		if (pm_read_stream(argv[i], &content))
			abort();
		char *exact = realloc(content.at, content.len); // so that ASan sees an overread
		int status = LLVMFuzzerTestOneInput((const uint8_t *)exact, content.len);
		free(exact);
		if (status != 0)
			return 2; // it is not of that format
	}
	return 0;
}
