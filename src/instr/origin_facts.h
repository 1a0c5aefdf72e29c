// What origin.c finds out about the inputs, and origin_version.c draws on.
#pragma once

#include "instr/indexed_format.h"
#include "instr/origin.h"

// Each even fact up to OLD_BITMAPS excludes the one after it.
enum fact {
	FRONT_END,
	IR_LEVEL,
	COUNTS,
	BYTE_COVERAGE,
	ALL_BLOCKS,
	ENTRY_ONLY,
	ENTRY_ANYWHERE,
	ENTRY_FIRST,
	NO_LOOP_ENTRIES,
	LOOP_ENTRIES,
	OLD_BITMAPS,
	NEW_BITMAPS,
	CONTEXT_SENSITIVE,
	BLOCK_COVERAGE,
	SOURCE_BYTE_COVERAGE,
	TRACES,
	VTABLE_SITES,
	MARKERS,
	MEMPROF,
	LATEST_MEMPROF,
	FACTS,
};
_Static_assert((int)FACTS <= PM_ORIGIN_FACTS, "struct pm_origins must have room for all facts");

extern const struct pm_fact_trait {
	const char *text; // after "has"
	unsigned least_version, least_clang;
} pm_facts[FACTS];

// The newest indexed version that each clang reads, which is the one that its tools write.
extern const uint8_t pm_version_of_clang[PM_NEWEST_CLANG + 1];

enum {
	OLDEST = PM_INDEXED_SUMMARY,
	FIRST_MODERN = 7, // hashes and counters stayed the same from here to LAST_WIDE
	LAST_WIDE = PM_INDEXED_NARROW_HASHES - 1,
	NARROW = PM_INDEXED_NARROW_HASHES,
};
