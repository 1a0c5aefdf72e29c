// GNU build ids, cut to the 20 bytes that perf records.
#pragma once

#include "base/error.h"
#include "base/str.h"

struct pm_build_id {
	uint8_t len; // 0 if there is none
	char bytes[20];
};

static inline struct pm_build_id pm_build_id_of(const void *bytes, size_t size)
{
	struct pm_build_id id = {.len = (uint8_t)PM_MIN(size, sizeof(id.bytes))};
	memcpy(id.bytes, bytes, id.len);
	return id;
}

static inline struct pm_str pm_build_id_str(const struct pm_build_id *id)
{
	return (struct pm_str){id->bytes, id->len};
}

// Lengths do not count, since perf before 5.10 pads a shorter id with zeros.
static inline int pm_build_id_compare(const struct pm_build_id *a, const struct pm_build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

// The id among ELF notes, if there is one.
struct pm_build_id pm_build_id_in_notes(struct pm_str notes, enum pm_byte_order order);

// The error for a program that is not the one that was recorded.
__attribute__((returns_nonnull)) struct pm_error *
pm_fail_other_build(const struct pm_build_id *found, const struct pm_build_id *recorded);
