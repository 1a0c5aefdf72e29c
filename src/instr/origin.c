#include "instr/origin.h"

#include "instr/indexed_format.h"

#include <inttypes.h>

// Each even fact up to OLD_BITMAPS excludes the one after it.
enum fact {
	FRONT_END,
	IR_LEVEL,
	COUNTS,
	BYTE_COVERAGE,
	ALL_BLOCKS,
	ENTRY_ONLY,
	ENTRY_ANYWHERE,
	ENTRY_FIRST,
	NO_LOOP_ENTRIES,
	LOOP_ENTRIES,
	OLD_BITMAPS,
	NEW_BITMAPS,
	CONTEXT_SENSITIVE,
	BLOCK_COVERAGE,
	SOURCE_BYTE_COVERAGE,
	TRACES,
	VTABLE_SITES,
	MARKERS,
	MEMPROF,
	LATEST_MEMPROF,
	FACTS,
};
_Static_assert((int)FACTS <= PM_ORIGIN_FACTS, "struct pm_origins must have room for all facts");

static const struct {
	const char *text; // after "has"
	unsigned least_version, least_clang;
} facts[FACTS] = {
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

// The newest indexed version that each clang reads, which is the one that its tools write.
static const uint8_t version_of_clang[PM_NEWEST_CLANG + 1] = {
	[4] = 4,   [5] = 4,   [6] = 5,	 [7] = 5,   [8] = 5,  [9] = 5,	[10] = 5,
	[11] = 6,  [12] = 7,  [13] = 7,	 [14] = 7,  [15] = 8, [16] = 9, [17] = 10,
	[18] = 11, [19] = 12, [20] = 12, [21] = 12, [22] = 13};

enum {
	OLDEST = PM_INDEXED_SUMMARY,
	FIRST_MODERN = 7, // hashes and counters stayed the same from here to LAST_WIDE
	LAST_WIDE = PM_INDEXED_NARROW_HASHES - 1,
	NARROW = PM_INDEXED_NARROW_HASHES,
	SURE_MD5S = 4, // one clang 19 program in 65,536 has so many, all without their top bits
};

struct pm_error *pm_check_version_options(const struct pm_merge_job *job)
{
	const struct pm_instr_merge_options *options = job->options;
	const uint64_t clangs[] = {options->for_clang, options->made_by_clang};
	for (size_t i = 0; i < PM_COUNT(clangs); i++) {
		if (clangs[i] && (clangs[i] < PM_OLDEST_CLANG || clangs[i] > PM_NEWEST_CLANG))
			return pm_fail(PM_USAGE, "clang-%" PRIu64 " is not known; %d to %d are",
				       clangs[i], PM_OLDEST_CLANG, PM_NEWEST_CLANG);
	}
	uint64_t version = options->indexed_version;
	if (version && (version < OLDEST || version > PM_INDEXED_LATEST))
		return pm_fail(PM_USAGE, "indexed version %" PRIu64 " is not written; %d to %d are",
			       version, OLDEST, PM_INDEXED_LATEST);
	if (version && options->for_clang && version > version_of_clang[options->for_clang])
		return pm_fail(PM_USAGE, "clang %" PRIu64 " does not read indexed version %" PRIu64,
			       options->for_clang, version);
	if ((version || options->for_clang) && job->encoding == PM_ENCODING_TEXT)
		return pm_fail(PM_USAGE,
			       "--text has no version: leave out --for and --indexed-version");
	return NULL;
}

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
	unsigned stated = version_of_clang[made_by_clang];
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
		return pm_fail(
			PM_INCOMPATIBLE, "%s: %s It has %s, but %s has %s.", pair[later]->path,
			fact == FRONT_END
				? "Merge IR generated profile with Clang generated profile."
				: "cannot merge profiles that measure different things.",
			facts[fact + later].text, pair[!later]->path, facts[fact + !later].text);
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

// Why the output cannot have this version, whatever the hashes, or NULL.
static struct pm_error *check_features(const struct pm_origins *origins, unsigned version)
{
	const struct pm_instr_merge_options *options = origins->job->options;
	for (int fact = 0; fact < FACTS; fact++) {
		const struct pm_input *input = origins->first_with[fact];
		if (input && options->for_clang && options->for_clang < facts[fact].least_clang)
			return pm_fail(PM_INCOMPATIBLE,
				       "%s: cannot write this for clang %" PRIu64
				       ": it has %s, which only LLVM %u and later can use",
				       input->path, options->for_clang, facts[fact].text,
				       facts[fact].least_clang);
		if (input && (version < facts[fact].least_version ||
			      (fact == OLD_BITMAPS && version != PM_INDEXED_BITMAPS)))
			return pm_fail(
				PM_INCOMPATIBLE,
				"%s: cannot write indexed version %u: it has %s, which would be "
				"lost or misread; that takes version %u%s",
				input->path, version, facts[fact].text, facts[fact].least_version,
				fact == OLD_BITMAPS ? "" : " or later");
	}
	return NULL;
}

static bool admits(const struct pm_claim *claim, unsigned version)
{
	return version >= claim->least && version <= claim->most;
}

// The first input whose hashes are right (or wrong) under a version.
static const struct pm_claim *first_claim(const struct pm_origins *origins, unsigned version,
					  bool admitted)
{
	const struct pm_claim *first = NULL;
	PM_EACH(claim, &origins->claims) {
		bool indifferent = claim->least == OLDEST && claim->most == PM_INDEXED_LATEST;
		if (!indifferent && admits(claim, version) == admitted &&
		    (!first || claim->input < first->input))
			first = claim;
	}
	return first;
}

// One small program in 16 from clang 19 looks like clang 22's. Beside other inputs from clang 19
// that is the likelier story, unless some function has been seen with both hashes.
static void drop_guesses(struct pm_origins *origins)
{
	bool has_wide = false;
	PM_EACH(claim, &origins->claims)
		has_wide |= claim->most == LAST_WIDE && claim->usual == LAST_WIDE;
	PM_EACH(claim, &origins->claims) {
		if (has_wide && claim->is_guess)
			*claim = (struct pm_claim){FIRST_MODERN, NARROW, LAST_WIDE,
						   .input = claim->input};
	}
}

static bool is_mixed(const struct pm_origins *origins)
{
	for (unsigned version = OLDEST; version <= PM_INDEXED_LATEST; version++) {
		if (!first_claim(origins, version, false))
			return false;
	}
	return true;
}

// The newest of the inputs' usual versions, moved to the nearest that suits them all. When clang 19
// and clang 22 both made some, it is the one that both can read.
static unsigned default_version(const struct pm_origins *origins)
{
	unsigned version = 0, most = PM_INDEXED_LATEST;
	bool mixed = is_mixed(origins);
	PM_EACH(claim, &origins->claims) {
		version = PM_MAX(version, claim->usual);
		if (!mixed || claim->usual == LAST_WIDE)
			most = PM_MIN(most, claim->most);
	}
	if (!version)
		version = origins->blank_version ? origins->blank_version : LAST_WIDE;
	version = PM_MIN(version, most);
	for (int fact = 0; fact < FACTS; fact++) {
		if (origins->first_with[fact])
			version = PM_MAX(version, facts[fact].least_version);
	}
	return pm_origins_have_old_bitmaps(origins) ? PM_INDEXED_BITMAPS : version;
}

// The newest version that this clang reads and that suits the inputs. If their compilers differ,
// it is the newest that suits one of them.
static unsigned version_for_clang(const struct pm_origins *origins, uint64_t clang)
{
	unsigned newest = version_of_clang[clang];
	if (pm_origins_have_old_bitmaps(origins))
		return PM_MIN(newest, PM_INDEXED_BITMAPS);
	bool mixed = is_mixed(origins);
	// Old raw versions leave a range open, within which the default is the best guess.
	if (!mixed && default_version(origins) < FIRST_MODERN &&
	    first_claim(origins, default_version(origins), true))
		newest = PM_MIN(newest, default_version(origins));
	for (unsigned version = newest; version >= OLDEST; version--) {
		if (mixed ? first_claim(origins, version, true) != NULL
			  : !first_claim(origins, version, false))
			return version;
	}
	return newest;
}

static const char *makers(const struct pm_claim *claim)
{
	return claim->least >= NARROW	      ? "clang 22 or later"
	       : claim->most >= NARROW	      ? "clang 12 or later"
	       : claim->least >= FIRST_MODERN ? "clang 12 to 21"
	       : claim->most >= FIRST_MODERN  ? "clang 21 or older"
	       : claim->most == 6	      ? "clang 11"
	       : claim->least == 5	      ? "clang 6 to 10"
	       : claim->most == 5	      ? "clang 10 or older"
					      : "clang 5 or older";
}

static struct pm_error *check_hashes(const struct pm_origins *origins, unsigned version,
				     bool chosen)
{
	static const struct pm_topic generations = {"hash-generations", NULL, PM_WARN};
	const struct pm_claim *ignored = first_claim(origins, version, false);
	const struct pm_claim *seen = first_claim(origins, version, true);
	if (!ignored)
		return NULL;
	if (chosen && !(is_mixed(origins) && seen))
		return pm_fail(
			PM_INCOMPATIBLE,
			"%s: cannot write indexed version %u: the function hashes are those of "
			"%s, and under that version clang would ignore or misread functions; "
			"they take version %u%s",
			ignored->input->path, version, makers(ignored), ignored->usual,
			ignored->is_guess ? " (few hashes tell so; --made-by can overrule them)"
					  : "");
	return pm_notify(
		origins->job->ledger,
		(struct pm_notice){.topic = &generations, .input = ignored->input},
		"its function hashes are those of %s, but the output has indexed version "
		"%u%s%s%s%s. "
		"All records are kept, and llvm-cov sees all. clang ignores those of this "
		"input where the hashes differ, and would use them under --indexed-version %u",
		makers(ignored), version, seen ? ", for the hashes of " : "",
		seen ? makers(seen) : "", seen ? " in " : "", seen ? seen->input->path : "",
		ignored->usual);
}

struct pm_error *pm_choose_version(struct pm_origins *origins, bool has_twins, unsigned *ret)
{
	const struct pm_instr_merge_options *options = origins->job->options;
	if (!has_twins)
		drop_guesses(origins);
	*ret = options->indexed_version ? (unsigned)options->indexed_version
	       : options->for_clang	? version_for_clang(origins, options->for_clang)
					: default_version(origins);
	PM_TRY(check_features(origins, *ret));
	return check_hashes(origins, *ret, options->indexed_version || options->for_clang);
}

void pm_origins_free(struct pm_origins *origins)
{
	free(origins->claims.at);
}
