// The types that all of profmill shares. Include <profmill/profmill.h>, not this file.
#pragma once

enum pm_code {
	PM_NO_MEMORY,
	PM_SYSTEM,	 // a system call failed
	PM_NOT_FOUND,	 // a named file does not exist
	PM_UNRECOGNIZED, // not a profile of the wanted kind
	PM_MALFORMED,
	PM_TRUNCATED,
	PM_UNSUPPORTED,	 // well-formed, but of a version or size that is not read
	PM_INCOMPATIBLE, // inputs that do not go together, or do not fit the output
	PM_BUSY,	 // the file is still being written
	PM_USAGE,
};

struct pm_error {
	enum pm_code code;
	const char *message; // "FILE: phrase: detail and place"
};

// Takes NULL too.
__attribute__((visibility("default"))) void pm_error_free(struct pm_error *error);

// As --text, --binary, --extbinary and --gcc.
enum pm_encoding {
	PM_ENCODING_DEFAULT,
	PM_ENCODING_TEXT,
	PM_ENCODING_BINARY,
	PM_ENCODING_EXTBINARY,
	PM_ENCODING_GCC,
};
