#include "base/vec.h"

#include "base/bytes.h"

struct pm_error *pm_vec_grow(void *at, size_t *cap, size_t len, size_t extra, size_t width)
{
	size_t wanted;
	if (__builtin_add_overflow(len, extra, &wanted))
		return &pm_no_memory;
	wanted = PM_MAX(wanted, PM_MAX(*cap * 2, 4));

	void *elements;
	memcpy(&elements, at, sizeof(elements));
	elements = reallocarray(elements, wanted, width);
	if (!elements)
		return &pm_no_memory;
	memcpy(at, &elements, sizeof(elements));
	*cap = wanted;
	return NULL;
}
