// Integers in files, at any alignment and in either byte order, and arithmetic on counts.
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PM_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PM_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// Files of either byte order are read, but arrays of little-endian words are copied as they are.
_Static_assert(__BYTE_ORDER == __LITTLE_ENDIAN, "the host must be little-endian");

enum pm_byte_order { PM_LITTLE, PM_BIG };

static inline uint16_t pm_load16(const void *from, enum pm_byte_order order)
{
	uint16_t value;
	memcpy(&value, from, sizeof(value));
	return order == PM_LITTLE ? le16toh(value) : be16toh(value);
}

static inline uint32_t pm_load32(const void *from, enum pm_byte_order order)
{
	uint32_t value;
	memcpy(&value, from, sizeof(value));
	return order == PM_LITTLE ? le32toh(value) : be32toh(value);
}

static inline uint64_t pm_load64(const void *from, enum pm_byte_order order)
{
	uint64_t value;
	memcpy(&value, from, sizeof(value));
	return order == PM_LITTLE ? le64toh(value) : be64toh(value);
}

// The stores are little-endian, and return the byte after the value.
static inline uint8_t *pm_store16(uint8_t *to, uint16_t value)
{
	value = htole16(value);
	return mempcpy(to, &value, sizeof(value));
}

static inline uint8_t *pm_store32(uint8_t *to, uint32_t value)
{
	value = htole32(value);
	return mempcpy(to, &value, sizeof(value));
}

static inline uint8_t *pm_store64(uint8_t *to, uint64_t value)
{
	value = htole64(value);
	return mempcpy(to, &value, sizeof(value));
}

static inline uint64_t pm_align8(uint64_t size)
{
	return (size + 7) & ~(uint64_t)7;
}

static inline size_t pm_div_up(size_t size, size_t unit)
{
	return size / unit + (size % unit != 0);
}

// The least power of two that is at least `size`.
static inline size_t pm_ceil_pow2(size_t size)
{
	return size <= 1 ? 1 : (size_t)2 << (63 - __builtin_clzll(size - 1));
}

static inline uint64_t pm_add_saturating(uint64_t a, uint64_t b)
{
	uint64_t sum;
	return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t pm_mul_saturating(uint64_t a, uint64_t b)
{
	uint64_t product;
	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

// *sum += count * weight, stopping at 2^64-1. Returns whether it had to stop.
static inline bool pm_accumulate(uint64_t *sum, uint64_t count, uint64_t weight)
{
	bool overflow = __builtin_mul_overflow(count, weight, &count) ||
			__builtin_add_overflow(*sum, count, &count);
	*sum = overflow ? UINT64_MAX : count;
	return overflow;
}

// Two 32-bit fields in a word, which sorts by the high one.
static inline uint64_t pm_pack32(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline uint32_t pm_high32(uint64_t word)
{
	return (uint32_t)(word >> 32);
}

static inline uint32_t pm_low32(uint64_t word)
{
	return (uint32_t)word;
}

// Spreads every bit of `value` over the whole result, one to one.
static inline uint64_t pm_mix(uint64_t value)
{
	value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
	value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
	return value ^ value >> 32;
}
