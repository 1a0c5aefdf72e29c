// LLVM's three binary formats. Numbers are ULEB128 unless a width is given.
//
//     binary    = magic version summary names function*
//     compact   = magic version summary (count md5*) u64:table_offset function* table
//     extbinary = magic version u64:count (u64:type u64:flags u64:offset u64:size)*, and sections
//
//     summary  = total max_count max_head blocks functions count (share least_count blocks)*
//     names    = count (text NUL)*
//     function = head name_or_context body
//     body     = total count (place samples targets)* count (place name body)* [vtables]
//     vtables  = count (place targets)*
//     targets  = count (name samples)*
//     place    = line_offset discriminator
//
// A name or context is an index into the last table of them before it, in the order of the header.
#pragma once

#include "base/bytes.h"

#define PM_SAMPLE_MAGIC(format) (0x5350524f46343200 | (format)) // "SPROF42"

enum { PM_MAGIC_COMPACT = 2, PM_MAGIC_EXTBINARY = 4, PM_MAGIC_BINARY = 0xff };
enum { PM_SAMPLE_VERSION = 103 };

enum pm_section_type {
	PM_SECTION_SUMMARY = 1,
	PM_SECTION_NAMES,    // names, or count md5*, or count u64:md5*
	PM_SECTION_SYMBOLS,  // (text NUL)*
	PM_SECTION_OFFSETS,  // count (name_or_context offset)*, into the next section of functions
	PM_SECTION_METADATA, // (name_or_context data)*
			     // data = [checksum] [attributes] [count (place name data)*]
	PM_SECTION_CONTEXTS, // count (count (name place)*)*
	PM_SECTION_FUNCTIONS = 32,
};

struct pm_sample_section {
	uint64_t type, flags, offset, size;
};

// Flags of any section. A compressed one is: size compressed_size zlib_stream.
enum { PM_SECTION_COMPRESSED = 1, PM_SECTION_FLAT = 2 };

// Flags of one type.
#define PM_OWN_FLAG(bit) ((uint64_t)1 << (32 + (bit)))
#define PM_SUMMARY_PARTIAL PM_OWN_FLAG(0)
#define PM_SUMMARY_CONTEXTS PM_OWN_FLAG(1)
#define PM_SUMMARY_FLOW_SENSITIVE PM_OWN_FLAG(2)
#define PM_SUMMARY_PREINLINED PM_OWN_FLAG(4)
#define PM_SUMMARY_VTABLES PM_OWN_FLAG(5)
#define PM_NAMES_MD5 PM_OWN_FLAG(0)
#define PM_NAMES_FIXED_MD5 PM_OWN_FLAG(1)
#define PM_NAMES_UNIQUE_SUFFIXES PM_OWN_FLAG(2)
#define PM_OFFSETS_ORDERED PM_OWN_FLAG(0)
#define PM_METADATA_CHECKSUMS PM_OWN_FLAG(0)
#define PM_METADATA_ATTRIBUTES PM_OWN_FLAG(1)
// Not LLVM's. In a checkpoint, the data has its callees even if the file has contexts.
#define PM_METADATA_ALL_CALLEES PM_OWN_FLAG(31)
