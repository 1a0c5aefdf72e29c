// All runs of one program write the same records and names, apart from a few pointers that move
// with its load address. A digest of them with those pointers masked recognizes the program in one
// pass over the bytes. A build id or a matching header would be no proof, but is all that
// a correlated profile has.
#pragma once

#include "base/simd.h"
#include "instr/raw_format.h"

// Sections are read this much at a time: enough to hide the system call, and little enough to
// stay in the processor's cache.
enum { PM_RAW_CHUNK = 128 << 10 };

// Where a function lay in one run. Call targets are stored as such addresses.
struct pm_function_address {
	uint64_t address;
	size_t record;
};

typedef PM_VEC(struct pm_function_address) pm_address_list;

// `chunk` is PM_RAW_CHUNK bytes of scratch space. `addresses` gets those that are not null.
struct pm_error *pm_raw_fingerprint(const struct pm_source *source,
				    const struct pm_raw_profile *profile, void *chunk,
				    pm_address_list *addresses, struct pm_digest *ret);
