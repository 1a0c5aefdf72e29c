// The indexed format: a chained hash table on disk, by the MD5 of each name. All is little-endian.
//
//     file    = header summary* bucket* padding table memprof binary_ids vtable_names traces
//     header  = magic version unused hash_type offset:u64[]     (of the sections that follow)
//     summary = field_count cutoff_count field:u64[] (share least_count blocks)[]
//     bucket  = item_count:u16 (md5 name_size data_size name record+)[]
//     record  = hash counter_count counter:u64[] bitmap_size bitmap_byte:u64[] value_data
//     table   = bucket_count name_count bucket_offset:u64[]     (0 for an empty bucket)
//     traces  = count seen (weight length md5:u64[])[]
//
// There is a second summary if the profile is context-sensitive. The binary ids and the vtable
// names each begin with their size. memprof/section.h has the form of `memprof`.
#pragma once

#include <stddef.h>

#define PM_INDEXED_MAGIC 0x8169666f72706cff

// The first version with each feature.
enum {
	PM_INDEXED_COUNTER_COUNT = 2, // before, a name had one record, which filled its data
	PM_INDEXED_VALUES = 3,
	PM_INDEXED_SUMMARY = 4, // also the oldest that is written
	PM_INDEXED_MEMPROF = 8,
	PM_INDEXED_BINARY_IDS = 9,
	PM_INDEXED_TRACES = 10,
	PM_INDEXED_BITMAPS = 11,
	PM_INDEXED_VTABLES = 12, // and MC/DC bitmaps of today's meaning
	PM_INDEXED_NARROW_HASHES = 13,
	PM_INDEXED_LATEST = 13,
};

enum pm_indexed_word {
	PM_WORD_MAGIC,
	PM_WORD_VERSION,
	PM_WORD_UNUSED,
	PM_WORD_HASH_TYPE, // 0 is MD5, and there is no other
	PM_WORD_TABLE,
	PM_WORD_MEMPROF,
	PM_WORD_BINARY_IDS,
	PM_WORD_TRACES,
	PM_WORD_VTABLE_NAMES,
	PM_INDEXED_WORDS,
};

static inline size_t pm_indexed_header_words(unsigned version)
{
	return PM_WORD_TABLE + 1 + (version >= PM_INDEXED_MEMPROF) +
	       (version >= PM_INDEXED_BINARY_IDS) + (version >= PM_INDEXED_TRACES) +
	       (version >= PM_INDEXED_VTABLES);
}
