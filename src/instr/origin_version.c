// Which indexed version to write, and whether the one that the user asked for will do.
#include "instr/origin_facts.h"

#include <inttypes.h>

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
	if (version && options->for_clang && version > pm_version_of_clang[options->for_clang])
		return pm_fail(PM_USAGE, "clang %" PRIu64 " does not read indexed version %" PRIu64,
			       options->for_clang, version);
	if ((version || options->for_clang) && job->encoding == PM_ENCODING_TEXT)
		return pm_fail(PM_USAGE,
			       "--text has no version: leave out --for and --indexed-version");
	return NULL;
}

// Why the output cannot have this version, whatever the hashes, or NULL.
static struct pm_error *check_features(const struct pm_origins *origins, unsigned version)
{
	const struct pm_instr_merge_options *options = origins->job->options;
	for (int fact = 0; fact < FACTS; fact++) {
		const struct pm_input *input = origins->first_with[fact];
		if (input && options->for_clang && options->for_clang < pm_facts[fact].least_clang)
			return pm_fail(PM_INCOMPATIBLE,
				       "%s: cannot write this for clang %" PRIu64
				       ": it has %s, which only LLVM %u and later can use",
				       input->path, options->for_clang, pm_facts[fact].text,
				       pm_facts[fact].least_clang);
		if (input && (version < pm_facts[fact].least_version ||
			      (fact == OLD_BITMAPS && version != PM_INDEXED_BITMAPS)))
			return pm_fail(
				PM_INCOMPATIBLE,
				"%s: cannot write indexed version %u: it has %s, which would be "
				"lost or misread; that takes version %u%s",
				input->path, version, pm_facts[fact].text,
				pm_facts[fact].least_version,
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
			version = PM_MAX(version, pm_facts[fact].least_version);
	}
	return pm_origins_have_old_bitmaps(origins) ? PM_INDEXED_BITMAPS : version;
}

// The newest version that this clang reads and that suits the inputs. If their compilers differ,
// it is the newest that suits one of them.
static unsigned version_for_clang(const struct pm_origins *origins, uint64_t clang)
{
	unsigned newest = pm_version_of_clang[clang];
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
