#include "instr/origin_facts.h"

const struct pm_fact_trait pm_facts[FACTS] = {
	[FRONT_END] = {"front-end instrumentation"},
	[IR_LEVEL] = {"IR instrumentation"},
	[COUNTS] = {"counts"},
	[BYTE_COVERAGE] = {"single-byte coverage", 7, 14},
	[ALL_BLOCKS] = {"counters for all blocks"},
	[ENTRY_ONLY] = {"function entry coverage only", 7, 14},
	[ENTRY_ANYWHERE] = {"the usual placement of counters"},
	[ENTRY_FIRST] = {"its first counter on the entry block (entry_first)", 6, 11},
	[NO_LOOP_ENTRIES] = {"the usual placement of counters"},
	[LOOP_ENTRIES] = {"counters on loop entries", 12, 20},
	[OLD_BITMAPS] = {"MC/DC bitmaps of LLVM 18", PM_INDEXED_BITMAPS, 18},
	[NEW_BITMAPS] = {"MC/DC bitmaps of LLVM 19 or later", PM_INDEXED_VTABLES, 19},
	[CONTEXT_SENSITIVE] = {"context-sensitive counts", 5, 9},
	[BLOCK_COVERAGE] = {"block coverage", 10, 17},
	[SOURCE_BYTE_COVERAGE] = {"single-byte source coverage", 7, 19},
	[TRACES] = {"temporal traces", PM_INDEXED_TRACES, 17},
	[VTABLE_SITES] = {"vtable value profiles", PM_INDEXED_VTABLES, 19},
	[MARKERS] = {"hot or warm markers", 0, 16},
	[MEMPROF] = {"MemProf data", PM_INDEXED_MEMPROF, 19},
	[LATEST_MEMPROF] = {"MemProf data for version 4", PM_INDEXED_MEMPROF, 21},
};

const uint8_t pm_version_of_clang[PM_NEWEST_CLANG + 1] = {
	[4] = 4,   [5] = 4,   [6] = 5,	 [7] = 5,   [8] = 5,  [9] = 5,	[10] = 5,
	[11] = 6,  [12] = 7,  [13] = 7,	 [14] = 7,  [15] = 8, [16] = 9, [17] = 10,
	[18] = 11, [19] = 12, [20] = 12, [21] = 12, [22] = 13};

enum { SURE_MD5S = 4 }; // one clang 19 program in 65,536 has so many, all without their top bits

// The versions that the compilers which write an input's format and version would give it.
static struct pm_claim claim_of_format(const struct pm_witness *witness)
{
	unsigned version = witness->version;
	if (witness->format == &pm_format_instr_text)
		return witness->has_old_bitmaps ? (struct pm_claim){11, 11, 11}
						: (struct pm_claim){OLDEST, NARROW, LAST_WIDE};
	if (witness->format == &pm_format_indexed) {
		// LLVM 22 stamps 13 on everything, clang 19's counts included.
		version = PM_MAX(version, OLDEST);
		return version >= NARROW ? (struct pm_claim){LAST_WIDE, NARROW, LAST_WIDE}
					 : (struct pm_claim){version, version, version};
	}
	static const struct pm_claim of_raw[] = {
		[2] = {4, 4, 4}, [4] = {4, 5, 4},  [5] = {5, 7, 6},    [6] = {7, 7, 7},
		[7] = {7, 7, 7}, [8] = {7, 10, 7}, [9] = {11, 11, 11}, [10] = {12, 13, 12}};
	return version < PM_COUNT(of_raw) ? of_raw[version] : (struct pm_claim){13, 13, 13};
}

// Narrows that down by what the records show.
static void weigh_records(struct pm_claim *claim, const struct pm_witness *witness)
{
	const struct pm_census *census = witness->census;
	if (witness->format == &pm_format_raw && census->traits & PM_HAS_CLANG_6_CODE)
		claim->least = PM_MAX(claim->least, PM_MIN(5, claim->most));
	if (witness->format == &pm_format_raw && census->traits & PM_HAS_LOGICAL_COUNTER)
		claim->least = PM_MAX(claim->least, PM_MIN(FIRST_MODERN, claim->most));
	if (claim->most == NARROW && claim->least < NARROW) {
		if (census->traits & PM_HAS_WIDE_HASH) {
			claim->most = LAST_WIDE;
		} else if (census->narrow_md5s) {
			claim->least = NARROW;
			claim->is_guess = census->narrow_md5s < SURE_MD5S;
		}
	}
	claim->usual = PM_MAX(claim->usual, claim->least);
}

static struct pm_claim claim_of(const struct pm_witness *witness, uint64_t made_by_clang)
{
	const struct pm_census *census = witness->census;
	struct pm_claim claim = claim_of_format(witness);
	unsigned stated = pm_version_of_clang[made_by_clang];
	// The user may know better than a stamp that some llvm-profdata put on an indexed file.
	if (stated && (witness->format == &pm_format_indexed ||
		       (stated >= claim.least && stated <= claim.most)))
		claim = (struct pm_claim){stated, stated, stated};
	else if (!(census->traits & PM_HAS_RUST))
		weigh_records(&claim, witness);

	// From the versions of its makers to all that have the same hashes. Only clang's front end
	// depends on them: rustc uses IR profiles, and llvm-cov takes the hashes from the program.
	if (witness->flags & PM_IR_LEVEL || census->traits & PM_HAS_RUST)
		return (struct pm_claim){OLDEST, PM_INDEXED_LATEST, claim.usual};
	bool all_packed = !census->narrow_md5s && !(census->traits & PM_HAS_WIDE_HASH);
	if (claim.most >= FIRST_MODERN && claim.most < NARROW)
		claim.most = all_packed ? NARROW : LAST_WIDE;
	if (claim.least > FIRST_MODERN && (claim.least < NARROW || all_packed))
		claim.least = FIRST_MODERN;
	return claim;
}

static uint32_t facts_of(const struct pm_witness *witness, const struct pm_claim *claim)
{
	uint64_t flags = witness->flags;
	unsigned traits = witness->census->traits;
	bool ir = flags & PM_IR_LEVEL, bytes = flags & PM_BYTE_COVERAGE;
	// Only of text can --made-by tell which bitmaps it has; the other formats say so
	// themselves.
	bool is_text = witness->format == &pm_format_instr_text;
	bool of_18 =
		(is_text ? claim->usual : claim_of_format(witness).usual) == PM_INDEXED_BITMAPS;
	const bool holds[FACTS] = {
		[FRONT_END] = !ir,
		[IR_LEVEL] = ir,
		[COUNTS] = !bytes,
		[BYTE_COVERAGE] = bytes,
		[ALL_BLOCKS] = !(flags & PM_ENTRY_ONLY),
		[ENTRY_ONLY] = flags & PM_ENTRY_ONLY,
		[ENTRY_ANYWHERE] = !(flags & PM_ENTRY_FIRST),
		[ENTRY_FIRST] = flags & PM_ENTRY_FIRST,
		[NO_LOOP_ENTRIES] = !(flags & PM_LOOP_ENTRIES),
		[LOOP_ENTRIES] = flags & PM_LOOP_ENTRIES,
		[OLD_BITMAPS] = traits & PM_HAS_BITMAP && of_18,
		[NEW_BITMAPS] = traits & PM_HAS_BITMAP && !of_18,
		[CONTEXT_SENSITIVE] = flags & PM_CONTEXT_SENSITIVE,
		[BLOCK_COVERAGE] = bytes && ir && !(flags & PM_ENTRY_ONLY),
		[SOURCE_BYTE_COVERAGE] = bytes && !ir,
		[TRACES] = flags & PM_TEMPORAL,
		[VTABLE_SITES] = traits & PM_HAS_VTABLE_SITE,
		[MARKERS] = traits & PM_HAS_MARKER,
	};
	uint32_t bits = 0;
	for (int fact = 0; fact < FACTS; fact++)
		bits |= holds[fact] ? 1U << fact : 0;
	return bits;
}

static void keep_first(const struct pm_input **first, const struct pm_input *input)
{
	if (!*first || input < *first)
		*first = input;
}

static struct pm_error *add_claim(struct pm_origins *origins, struct pm_claim claim)
{
	PM_EACH(known, &origins->claims) {
		if (known->least == claim.least && known->most == claim.most &&
		    known->usual == claim.usual && known->is_guess == claim.is_guess) {
			keep_first(&known->input, claim.input);
			return NULL;
		}
	}
	return PM_PUSH(&origins->claims, claim);
}

struct pm_error *pm_origins_add(struct pm_origins *origins, const struct pm_witness *witness)
{
	const struct pm_instr_merge_options *options = origins->job->options;
	struct pm_claim claim = claim_of(witness, options->made_by_clang);
	claim.input = witness->input;
	uint32_t bits = facts_of(witness, &claim);

	pm_acquire(&origins->lock);
	// A profile with no records contradicts nothing; it counts only if there is no other.
	bool is_blank = !witness->census->records && !(witness->flags & PM_TEMPORAL);
	struct pm_error *error = NULL;
	if (is_blank) {
		origins->blank_flags |= witness->flags;
		origins->blank_version = PM_MAX(origins->blank_version, claim.usual);
	} else {
		origins->flags |= witness->flags;
		for (; bits; bits &= bits - 1)
			keep_first(&origins->first_with[__builtin_ctz(bits)], witness->input);
		error = add_claim(origins, claim);
	}
	pm_release(&origins->lock);
	return error;
}

void pm_origins_add_markers(struct pm_origins *origins)
{
	keep_first(&origins->first_with[MARKERS], origins->job->ledger->inputs.at);
}

void pm_origins_add_memprof(struct pm_origins *origins, const struct pm_input *first,
			    unsigned version)
{
	origins->first_with[version == PM_MEMPROF_LATEST ? LATEST_MEMPROF : MEMPROF] = first;
}

static const struct pm_input *first_with_memprof(const struct pm_origins *origins)
{
	return origins->first_with[MEMPROF] ?: origins->first_with[LATEST_MEMPROF];
}

uint64_t pm_origins_flags(const struct pm_origins *origins)
{
	return (origins->claims.len ? origins->flags : origins->blank_flags) |
	       (first_with_memprof(origins) ? PM_MEMPROF : 0);
}

struct pm_error *pm_origins_check(const struct pm_origins *origins)
{
	for (int fact = 0; fact <= OLD_BITMAPS; fact += 2) {
		const struct pm_input *const *pair = &origins->first_with[fact];
		if (!pair[0] || !pair[1])
			continue;
		int later = pair[1] >= pair[0];
		return pm_fail(PM_INCOMPATIBLE, "%s: %s It has %s, but %s has %s.",
			       pair[later]->path,
			       fact == FRONT_END
				       ? "Merge IR generated profile with Clang generated profile."
				       : "cannot merge profiles that measure different things.",
			       pm_facts[fact + later].text, pair[!later]->path,
			       pm_facts[fact + !later].text);
	}
	// clang takes any profile with MemProf data for one of IR instrumentation.
	if (first_with_memprof(origins) && origins->first_with[FRONT_END])
		return pm_fail(PM_INCOMPATIBLE,
			       "%s: Cannot merge MemProf profile with Clang generated profile. "
			       "%s has front-end instrumentation, which clang would then ignore.",
			       first_with_memprof(origins)->path,
			       origins->first_with[FRONT_END]->path);
	return NULL;
}

bool pm_origins_have_old_bitmaps(const struct pm_origins *origins)
{
	return origins->first_with[OLD_BITMAPS] != NULL;
}

const struct pm_input *pm_origins_predate_text(const struct pm_origins *origins)
{
	const struct pm_input *first = NULL;
	PM_EACH(claim, &origins->claims) {
		if (claim->most < PM_INDEXED_LATEST && claim->usual < FIRST_MODERN)
			keep_first(&first, claim->input);
	}
	return first;
}

void pm_origins_free(struct pm_origins *origins)
{
	free(origins->claims.at);
}
