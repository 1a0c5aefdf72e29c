// GCC's AutoFDO format, in 32-bit words and 64-bit counters.
//
//     file     = magic version 0 names functions modules working_set
//     names    = tag length count (length text)*
//     functions = tag length count (u64:head body)*
//     body     = name lines callees (place targets u64:samples target*)* (place body)*
//     target   = 7 u64:name u64:samples
//     place    = line_offset << 16 | discriminator
//
// A name's length counts its NUL: in bytes in version 2, and else in padded words. A body has no
// total, as that is the sum of its lines and callees.
#pragma once

#define PM_GCOV_MAGIC 0x67636461 // "gcda"
#define PM_GCOV_TAG_NAMES 0xaa000000
#define PM_GCOV_TAG_FUNCTIONS 0xac000000
#define PM_GCOV_TAG_MODULES 0xae000000
#define PM_GCOV_TAG_WORKING_SET 0xaf000000

enum { PM_GCOV_CALL_TARGET = 7 };
