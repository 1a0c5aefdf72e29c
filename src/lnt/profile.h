// A profile as LNT has it: totals by event, each function's percentage of those, and each
// instruction's percentage of its function's.
#pragma once

#include "base/arena.h"
#include "base/source.h"

#define PM_LNT_MALFORMED "malformed LNT profile"
#define PM_LNT_TRUNCATED "truncated LNT profile"

// In place of a percentage: the event missed the row.
#define PM_LNT_ABSENT (-1.0)

// The text of each row of a function whose instructions are unknown. It has only the rows that
// were hit.
#define PM_LNT_NO_CODE "\t(code not available)"

enum {
	PM_LNT_MAX_EVENTS = 1024,
	PM_LNT_MAX_UNPACKED = 256 << 20, // bytes of a section or a pickle
	PM_LNT_MAX_CELLS = 32 << 20,	 // rows and their counters, together
	PM_LNT_MAX_TEXT = 64 << 10,	 // of a row
};

struct pm_lnt_event {
	struct pm_str name;
	long double total;	  // which holds any 64-bit integer
	bool has_total, is_float; // ProfileV1 may lack it, or have a fraction
};

struct pm_lnt_share {
	size_t event; // its place in the profile's list
	double percent;
};

struct pm_lnt_row {
	uint64_t address;
	struct pm_str text;
};

struct pm_lnt_function {
	struct pm_str name;
	struct pm_str origin; // its source file or binary, if that is known
	struct pm_lnt_share *shares;
	struct pm_lnt_row *rows;
	double *cells; // for each row, a percentage for each of `shares`
	size_t share_count, row_count;
};

// A zeroed profile is empty. All that it points to lies in its arena.
struct pm_lnt_profile {
	unsigned version;     // of the file that it was read from; 1 for recordings, as in LNT
	struct pm_str format; // of the rows' text
	PM_VEC(struct pm_lnt_event) events;
	PM_VEC(struct pm_lnt_function) functions;
	uint64_t cells; // counts towards PM_LNT_MAX_CELLS
	struct pm_arena arena;
};

// The place of the event so named, which is added if it is new.
struct pm_error *pm_lnt_event(struct pm_lnt_profile *profile, struct pm_str name, size_t *ret);

// Gives a function its arrays, by its two counts. All cells start absent.
struct pm_error *pm_lnt_make_room(struct pm_lnt_profile *profile, struct pm_lnt_function *function);

// Sorts events, shares and functions by name, as ProfileV2 has them. The name is LNT's only key, so
// functions that share one get their origin or a number after it.
struct pm_error *pm_lnt_put_in_order(struct pm_lnt_profile *profile);

// A name without what pm_lnt_put_in_order() may have put after it. If that is an origin, it goes
// to *ret_origin.
struct pm_str pm_lnt_bare_name(struct pm_str name, struct pm_str *ret_origin);

// The function's largest percentage of any event.
double pm_lnt_heat(const struct pm_lnt_function *function);

void pm_lnt_free(struct pm_lnt_profile *profile);

bool pm_is_lnt_v1(struct pm_str head);
bool pm_is_lnt_v2(struct pm_str head);

// Into an empty profile, which must be freed even after an error.
struct pm_error *pm_lnt_read(struct pm_lnt_profile *profile, const struct pm_source *source);

// For pm_lnt_read().
struct pm_error *pm_lnt_read_v1(struct pm_lnt_profile *profile, struct pm_str file);
struct pm_error *pm_lnt_read_v2(struct pm_lnt_profile *profile, struct pm_str file);
