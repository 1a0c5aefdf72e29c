// The names in a sample profile. Some files hold only their MD5s. Such a name is kept as its
// decimal numeral, which is how LLVM prints it, and which no symbol can be mistaken for.
#pragma once

#include "base/names.h"
#include "base/simd.h"

#define PM_MD5_NAME_SIZE sizeof("18446744073709551615")

static inline bool pm_parse_md5_name(struct pm_str text, uint64_t *ret)
{
	return text.len && text.at[0] != '0' && pm_parse_decimal(text, ret);
}

static inline bool pm_name_is_md5(const struct pm_name *name)
{
	return pm_parse_md5_name(pm_name_str(name), &(uint64_t){0});
}

static inline uint64_t pm_name_md5(const struct pm_name *name)
{
	uint64_t md5;
	return pm_parse_md5_name(pm_name_str(name), &md5) ? md5 : pm_md5(pm_name_str(name));
}

// LLVM's order: MD5s by value, then symbols bytewise.
static inline int pm_name_order(const struct pm_name *a, const struct pm_name *b)
{
	if (a == b)
		return 0;
	bool a_is_md5 = pm_name_is_md5(a), b_is_md5 = pm_name_is_md5(b);
	if (a_is_md5 != b_is_md5)
		return a_is_md5 ? -1 : 1;
	if (a_is_md5 && a->len != b->len)
		return PM_COMPARE(a->len, b->len);
	return pm_str_compare(pm_name_str(a), pm_name_str(b));
}

// A pass over the profile may keep a word under each name, and clears it when it is done.
static inline uintptr_t pm_name_note(const struct pm_name *name)
{
	return (uintptr_t)atomic_load_explicit(&name->data, memory_order_relaxed);
}

static inline void pm_set_name_note(struct pm_name *name, uintptr_t note)
{
	atomic_store_explicit(&name->data, (void *)note, memory_order_relaxed);
}
