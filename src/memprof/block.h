// LLVM's MemInfoBlock: the figures of all allocations in one context. A schema says which of its
// fields are stored, and in which order; they follow each other without padding.
#pragma once

#include "base/buf.h"

// The name, the bytes, and how two dumps of one process combine. A field's tag in a file is its
// place here, from 1. Raw files have them all, in this order.
// clang-format off
#define PM_MIB_FIELDS(X) \
	X(AllocCount, 4, SUM) \
	X(TotalAccessCount, 8, SUM) X(MinAccessCount, 8, LEAST) X(MaxAccessCount, 8, MOST) \
	X(TotalSize, 8, SUM) X(MinSize, 4, LEAST) X(MaxSize, 4, MOST) \
	X(AllocTimestamp, 4, LAST) X(DeallocTimestamp, 4, LAST) \
	X(TotalLifetime, 8, SUM) X(MinLifetime, 4, LEAST) X(MaxLifetime, 4, MOST) \
	X(AllocCpuId, 4, LAST) X(DeallocCpuId, 4, LAST) \
	X(NumMigratedCpu, 4, SUM) X(NumLifetimeOverlaps, 4, SUM) \
	X(NumSameAllocCpu, 4, SUM) X(NumSameDeallocCpu, 4, SUM) \
	X(DataTypeId, 8, FIRST) \
	X(TotalAccessDensity, 8, SUM) X(MinAccessDensity, 4, LEAST) X(MaxAccessDensity, 4, MOST) \
	X(TotalLifetimeAccessDensity, 8, SUM) \
	X(MinLifetimeAccessDensity, 4, LEAST) X(MaxLifetimeAccessDensity, 4, MOST) \
	X(AccessHistogramSize, 4, MOST) X(AccessHistogram, 8, FIRST)
// clang-format on

#define PM_MIB_ENUMERATOR(name, width, rule) PM_MIB_##name,
enum pm_mib_field { PM_MIB_FIELDS(PM_MIB_ENUMERATOR) PM_MIB_COUNT };

extern const struct pm_mib_trait {
	const char *name;
	unsigned width;
	enum { PM_MIB_SUM, PM_MIB_LEAST, PM_MIB_MOST, PM_MIB_FIRST, PM_MIB_LAST } rule;
} pm_mib_traits[PM_MIB_COUNT];

// Sets of fields. The compiler uses only those four.
#define PM_MIB_ALL ((1U << PM_MIB_COUNT) - 1)
#define PM_MIB_HOT_COLD                                                                  \
	(1U << PM_MIB_AllocCount | 1U << PM_MIB_TotalSize | 1U << PM_MIB_TotalLifetime | \
	 1U << PM_MIB_TotalLifetimeAccessDensity)

// A zeroed one is empty.
struct pm_schema {
	uint32_t fields; // as a set
	unsigned count, size;
	uint8_t order[PM_MIB_COUNT];
	uint8_t offsets[PM_MIB_COUNT]; // by field
};

// The field must not be in it yet.
void pm_schema_add(struct pm_schema *schema, enum pm_mib_field field);
struct pm_schema pm_schema_of(uint32_t fields);

// A field that the schema lacks is 0.
static inline uint64_t pm_mib_get(const struct pm_schema *schema, const void *block,
				  enum pm_mib_field field)
{
	const char *at = (const char *)block + schema->offsets[field];
	return !(schema->fields >> field & 1)	 ? 0
	       : pm_mib_traits[field].width == 8 ? pm_load64(at, PM_LITTLE)
						 : pm_load32(at, PM_LITTLE);
}

// Returns false if the value was cut to the field's largest.
bool pm_mib_set(const struct pm_schema *schema, void *block, enum pm_mib_field field,
		uint64_t value);

// Appends a block that has another schema.
void pm_put_block(struct pm_buf *buf, const struct pm_schema *schema, const void *block,
		  const struct pm_schema *its_schema);

// Adds a later dump's block to an earlier one's.
void pm_mib_combine(const struct pm_schema *schema, void *block, const void *later);

// Multiplies the sums, which leaves the averages as they are. False if one does not fit.
bool pm_mib_scale(const struct pm_schema *schema, void *block, uint64_t weight);
