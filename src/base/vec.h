// Growable arrays. A zeroed one is empty; free(vec.at) releases it.
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdlib.h>

#define PM_VEC(type)             \
	struct {                 \
		type *at;        \
		size_t len, cap; \
	}

// Makes room for `extra` more elements. Like the next two, it gives NULL or &pm_no_memory.
#define PM_RESERVE(vec, extra)                           \
	((vec)->at && (vec)->cap - (vec)->len >= (extra) \
		 ? NULL                                  \
		 : pm_vec_grow(&(vec)->at, &(vec)->cap, (vec)->len, (extra), sizeof(*(vec)->at)))

// Makes it `count` long, for use as scratch space: what it then holds is undefined.
#define PM_RESIZE(vec, count) \
	((vec)->len = 0, PM_RESERVE(vec, count) ?: ((vec)->len = (count), NULL))

#define PM_PUSH(vec, ...) (PM_RESERVE(vec, 1) ?: ((vec)->at[(vec)->len++] = __VA_ARGS__, NULL))

// Runs `element` over pointers to the elements.
#define PM_EACH(element, vec)                             \
	for (__typeof__(&*(vec)->at) element = (vec)->at; \
	     (element) && (element) < (vec)->at + (vec)->len; (element)++)

#define PM_SORT(vec, compare) \
	((vec)->len > 1 ? qsort((vec)->at, (vec)->len, sizeof(*(vec)->at), compare) : (void)0)

// For the macros. `at` is the address of the vector's pointer.
struct pm_error *pm_vec_grow(void *at, size_t *cap, size_t len, size_t extra, size_t width);
