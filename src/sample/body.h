// The samples of a function and of all that is inlined into it, as one flat run of bytes:
//
//     body   = struct pm_body, counts, body*       the callees, by place, name and checksum
//     counts = (line target*)* (vtables target*)*  lines and sites by place, targets by address
//
// Everything is sorted, so adding two bodies is one pass over both.
#pragma once

#include "base/buf.h"
#include "sample/name.h"

// Recursion over bodies is safe because no reader lets them nest deeper than this.
enum { PM_MAX_NESTING = 2000, PM_MAX_LINE_OFFSET = 0xffff };

enum { PM_SHOULD_BE_INLINED = 2, PM_DUPLICATED_INTO_BASE = 4 }; // attributes

// A place is a line offset, or probe number, above a 32-bit discriminator.
static inline uint64_t pm_place(uint64_t line, uint64_t discriminator)
{
	return line << 32 | discriminator;
}

static inline uint32_t pm_place_line(uint64_t place)
{
	return place >> 32 & PM_MAX_LINE_OFFSET;
}

static inline uint32_t pm_place_discriminator(uint64_t place)
{
	return (uint32_t)place;
}

// A key is a target's address, or a place under one of these tags. As targets come before any
// place, comparing keys alone keeps them with their line in a merge.
#define PM_KEY_LINE ((uint64_t)1 << 62)
#define PM_KEY_VTABLES ((uint64_t)2 << 62)

struct pm_count {
	uint64_t key, count;
};

static inline bool pm_is_target(const struct pm_count *count)
{
	return count->key < PM_KEY_LINE;
}

static inline bool pm_is_line(const struct pm_count *count)
{
	return count->key >> 62 == 1;
}

static inline uint64_t pm_count_place(const struct pm_count *site)
{
	return site->key & (PM_KEY_LINE - 1);
}

static inline struct pm_name *pm_target_name(const struct pm_count *target)
{
	return (struct pm_name *)(uintptr_t)target->key;
}

// What follows the targets of a line or vtable site.
static inline struct pm_count *pm_next_site(const struct pm_count *site, const struct pm_count *end)
{
	do
		site++;
	while (site < end && pm_is_target(site));
	return (struct pm_count *)site;
}

struct pm_body {
	uint64_t place; // in the caller; 0 at the top
	uint64_t total, head;
	uint64_t checksum; // 0 if it is not known
	struct pm_name *name;
	uint32_t size; // in bytes, with counts and callees
	uint32_t count_len;
	uint32_t attributes;
	uint32_t first; // where bodies disagree, the lowest wins: as a rule, the input's number
	struct pm_count counts[];
};

static inline struct pm_count *pm_counts_end(const struct pm_body *body)
{
	return (struct pm_count *)body->counts + body->count_len;
}

// Bodies that lie one after the other.
struct pm_bodies {
	struct pm_body *at, *end;
};

static inline struct pm_body *pm_body_after(const struct pm_body *body)
{
	return (struct pm_body *)((char *)body + body->size);
}

static inline struct pm_bodies pm_callees(const struct pm_body *body)
{
	return (struct pm_bodies){(struct pm_body *)pm_counts_end(body), pm_body_after(body)};
}

static inline bool pm_has_callees(const struct pm_body *body)
{
	return pm_callees(body).at < pm_callees(body).end;
}

static inline struct pm_bodies pm_body_alone(const struct pm_body *body)
{
	return (struct pm_bodies){(struct pm_body *)body, pm_body_after(body)};
}

static inline size_t pm_bodies_size(struct pm_bodies bodies)
{
	return (size_t)((char *)bodies.end - (char *)bodies.at);
}

static inline struct pm_bodies pm_bodies_over(void *bytes, size_t size)
{
	return (struct pm_bodies){bytes, (struct pm_body *)((char *)bytes + size)};
}

#define PM_EACH_BODY(body, bodies)                                      \
	for (struct pm_body *body = (bodies).at; (body) < (bodies).end; \
	     (body) = pm_body_after(body))

// A body and all within it, callers first. It needs no stack, since they lie in that order.
#define PM_EACH_NESTED(body, bodies)                                    \
	for (struct pm_body *body = (bodies).at; (body) < (bodies).end; \
	     (body) = pm_callees(body).at)

// The lines and vtable sites of a body.
#define PM_EACH_SITE(site, body)                                        \
	for (struct pm_count *site = (struct pm_count *)(body)->counts; \
	     (site) < pm_counts_end(body); (site) = pm_next_site(site, pm_counts_end(body)))

#define PM_EACH_TARGET(target, site, body)               \
	for (const struct pm_count *target = (site) + 1; \
	     (target) < pm_counts_end(body) && pm_is_target(target); (target)++)

static inline int pm_body_order(const struct pm_body *a, const struct pm_body *b)
{
	if (a->place != b->place)
		return a->place < b->place ? -1 : 1;
	return pm_name_order(a->name, b->name) ?: PM_COMPARE(a->checksum, b->checksum);
}

// Replaces what `sum` holds by a + b. Bodies whose checksums differ stay apart, which makes adding
// commutative. Counts stop at 2^64-1, and then *overflowed is set.
struct pm_error *pm_bodies_add(struct pm_buf *sum, struct pm_bodies a, struct pm_bodies b,
			       bool *overflowed);

void pm_bodies_scale(struct pm_bodies bodies, uint64_t weight, bool *overflowed);

// For a function that is too deep, and one whose size does not fit its field.
struct pm_error *pm_fail_nesting(void);
struct pm_error *pm_fail_body_size(void);

size_t pm_body_line_count(const struct pm_body *body);
size_t pm_body_callee_count(const struct pm_body *body);

// The first vtable site, or the end of the counts.
const struct pm_count *pm_body_vtables(const struct pm_body *body);

// How often the body was entered, going by its first line or call site.
uint64_t pm_body_entry_estimate(const struct pm_body *body);

// Puts targets into the order of output: calls hottest first, vtables by name. Adding such a body
// to another is still right for its lines, but no longer for its targets.
void pm_body_arrange(struct pm_body *body);
