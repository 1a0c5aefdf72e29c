#include "instr/census.h"

// clang's front end gives each control-flow statement a code from 1 to 32. Up to ten of them are
// packed into the hash, six bits each; with more, the hash is their MD5.
enum {
	CODE_BITS = 6,
	LOGICAL_AND = 14,
	LOGICAL_OR = 15,
	LAST_COUNTED_CODE =
		16, // each code up to here has a counter; the later ones came in clang 6
	LAST_CODE = 32,
};

static void weigh_hash(struct pm_census *census, uint64_t hash, uint32_t counters)
{
	if (hash >> 60) {
		census->traits |= PM_HAS_WIDE_HASH;
		return;
	}
	unsigned counted = 0, traits = 0;
	bool has_logical = false;
	for (uint64_t rest = hash; rest; rest >>= CODE_BITS) {
		unsigned code = rest % (1 << CODE_BITS);
		if (code == 0 || code > LAST_CODE) {
			// One MD5 in a million is this small, but most made-up hashes are.
			census->narrow_md5s += hash >> 40 != 0;
			return;
		}
		counted += code <= LAST_COUNTED_CODE;
		traits |= code > LAST_COUNTED_CODE ? PM_HAS_CLANG_6_CODE : 0;
		has_logical |= code == LOGICAL_AND || code == LOGICAL_OR;
	}
	// Ten codes could be an MD5 that only looks packed, so they prove nothing.
	if (hash >> 9 * CODE_BITS)
		return;
	census->traits |= traits;
	if (has_logical && counters > 1 + counted)
		census->traits |= PM_HAS_LOGICAL_COUNTER;
}

void pm_census_add(struct pm_census *census, uint64_t flags, struct pm_str name, uint64_t hash,
		   const struct pm_shape *shape)
{
	census->records++;
	census->traits |= (shape->bitmap_bytes ? PM_HAS_BITMAP : 0) |
			  (shape->sites[PM_VTABLE] ? PM_HAS_VTABLE_SITE : 0) |
			  (shape->is_marker ? PM_HAS_MARKER : 0);
	if (flags & PM_IR_LEVEL)
		return;
	// rustc's coverage uses the v0 mangling: "_R", then a crate, a path or an instance.
	if (pm_str_starts(name, "_R") && name.len > 2 && strchr("CINMXY", name.at[2]))
		census->traits |= PM_HAS_RUST;
	else
		weigh_hash(census, hash, shape->counters);
}
