// The data access profile, which version 4 adds: how often static data was seen to be used.
#pragma once

#include "base/buf.h"
#include "base/cursor.h"
#include "base/names.h"
#include "memprof/numbering.h"

// A symbol, or else a string literal.
struct pm_datum {
	bool is_literal;
	uint64_t id; // the number of its name, or the literal's hash
};

struct pm_sampled_datum {
	struct pm_datum datum;
	uint64_t count;
	uint32_t places; // a list in `place_lists`
};

// A zeroed one is empty.
struct pm_accesses {
	struct pm_set *name_set;
	struct pm_arena arena;
	PM_VEC(struct pm_name *) names; // of symbols and files

	PM_VEC(struct pm_sampled_datum) sampled;
	struct pm_numbering literals; // their hashes
	struct pm_numbering data;     // gives the place in `sampled`
	struct pm_numbering places;   // a file's name above a line
	struct pm_numbering listed;   // a datum above a place
	struct pm_tree place_lists;

	struct pm_numbering cold[2]; // the ids of those that were never seen, by `is_literal`
};

static inline bool pm_has_accesses(const struct pm_accesses *accesses)
{
	return accesses->sampled.len || accesses->cold[0].keys.len || accesses->cold[1].keys.len;
}

struct pm_error *pm_accesses_name(struct pm_accesses *accesses, struct pm_str text, uint32_t *ret);

// Adds to a datum's count, and gives its place in `sampled`.
struct pm_error *pm_accesses_count(struct pm_accesses *accesses, struct pm_datum datum,
				   uint64_t count, uint32_t *ret);

// `place` is a key of `places`.
struct pm_error *pm_accesses_locate(struct pm_accesses *accesses, uint32_t sampled, uint64_t place);

static inline struct pm_error *pm_accesses_add_cold(struct pm_accesses *accesses,
						    struct pm_datum datum)
{
	return pm_number(&accesses->cold[datum.is_literal], datum.id, &(uint32_t){0});
}

struct pm_error *pm_accesses_absorb(struct pm_accesses *accesses, const struct pm_accesses *from);

// Their part of an indexed profile.
struct pm_error *pm_take_accesses(struct pm_accesses *accesses, struct pm_cursor *cursor);
struct pm_error *pm_put_accesses(struct pm_buf *buf, const struct pm_accesses *accesses);

void pm_accesses_free(struct pm_accesses *accesses);
