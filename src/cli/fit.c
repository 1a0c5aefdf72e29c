#include "cli/fit.h"

#include "instr/instr.h"

static const struct pm_topic idle = {"option-ignored", NULL, PM_WARN, .prints_all = true};

// Options that apply to a kind although they are listed under another.
static const struct guest {
	const char *name;
	enum pm_kind_id kind;
	const char *with; // only along with this option
} guests[] = {
	// A sample profile is always shown with these.
	{"counts", PM_KIND_SAMPLE},
	{"ic-targets", PM_KIND_SAMPLE},
	{"show-vtables", PM_KIND_SAMPLE},

	{"binary-file", PM_KIND_PERF},

	{"profile-isfs", PM_KIND_INSTR, "supplement-instr-with-sample"},
	{"fs-discriminator-pass", PM_KIND_INSTR, "supplement-instr-with-sample"},
	{"profile-summary-contextless", PM_KIND_INSTR, "supplement-instr-with-sample"},
};

// llvm-profdata takes the options of instrumentation and sample profiles with either kind, and
// scripts pass them so. These are refused all the same: they are not llvm-profdata's, or they name
// a file that would go unread.
static const char *const strict[] = {
	"for",		"indexed-version", "made-by",
	"gcov-version", "binary-file",	   "debug-info",
	"correlate",	"profiled-binary", "supplement-instr-with-sample",
};

// Options that only tune another.
static const struct {
	const char *name, *tunes[2];
	pm_kind_set kinds; // for which that is so; 0 for all
} tunings[] = {
	{"zero-counter-threshold", {"supplement-instr-with-sample"}},
	{"suppl-min-size-threshold", {"supplement-instr-with-sample"}},
	{"instr-prof-cold-threshold", {"supplement-instr-with-sample"}},
	{"generate-merged-base-profiles", {"convert-sample-profile-layout"}},
	{"sample-frame-depth-for-cold-context", {"sample-merge-cold-context"}},
	{"profile-summary-cutoff-cold", {"sample-merge-cold-context", "sample-trim-cold-context"}},
	{"profile-summary-cold-count", {"sample-merge-cold-context", "sample-trim-cold-context"}},
	{"gcov-version", {"gcc"}},
	{"max-skipped", {"failure-mode"}},
	{"memprof-random-hotness-seed", {"memprof-random-hotness"}},
	{"memprof-min-ave-lifetime-access-density-hot-threshold", {"memprof-use-hot-hints"}},
	{"detailed-summary-cutoffs", {"detailed-summary"}},
	{"max-debug-info-correlation-warnings", {"debug-info", "correlate"}},
	{"show-prof-sym-list", {"debug-info"}, PM_INSTR_ONLY},
	{"profile-summary-cutoff-hot", {"hot-func-list"}, PM_INSTR_ONLY},
	{"profile-summary-hot-count", {"hot-func-list"}, PM_INSTR_ONLY},
};

static const char *const for_raw_inputs[] = {"binary-file", "debug-info", "correlate"};

static const char *const for_profile_files[] = {
	"for",
	"indexed-version",
	"write-prev-version",
	"keep-vtable-symbols",
	"enable-name-compression",
	"temporal-profile-trace-reservoir-size",
	"temporal-profile-max-trace-length",
	"prof-sym-list",
	"drop-profile-symbol-list",
	"compress-all-sections",
	"use-md5",
	"gen-partial-profile",
	"split-layout",
	"extbinary-write-vtable-type-prof",
};

static struct pm_error *check_number(const char *value, void *field)
{
	(void)field;
	return pm_parse_integer(pm_str(value), &(uint64_t){0})
		       ? NULL
		       : pm_fail(PM_USAGE, "'%s' is not a whole number", value);
}

// clang-format off
const struct pm_option pm_idle_merge_table[] = {
	{"profile-summary-cutoff-hot", PM_OPTION_CUSTOM, 0, "N",
	 "For compilers, show and overlap", .parse = check_number},
	{"profile-summary-hot-count", PM_OPTION_CUSTOM, 0, "N",
	 "Likewise", .parse = check_number},
	{"profile-summary-large-working-set-size-threshold", PM_OPTION_CUSTOM, 0, "N",
	 "For compilers", .parse = check_number},
	{"profile-summary-huge-working-set-size-threshold", PM_OPTION_CUSTOM, 0, "N",
	 "Likewise", .parse = check_number},
	{0},
};
// clang-format on

static bool is_among(const char *name, const char *const *names, size_t count)
{
	while (count && strcmp(names[count - 1], name) != 0)
		count--;
	return count > 0;
}

static bool applies(const struct pm_command_line *line, const char *name, enum pm_kind_id kind)
{
	for (const struct guest *guest = guests; guest < guests + PM_COUNT(guests); guest++) {
		if (guest->kind == kind && strcmp(guest->name, name) == 0 &&
		    (!guest->with || pm_is_given(line, guest->with)))
			return true;
	}
	return pm_find_option(line, pm_str(name), PM_KIND_BIT(kind)) != NULL;
}

static bool is_tolerated(const struct pm_command_line *line, const char *name, enum pm_kind_id kind)
{
	const pm_kind_set llvm_kinds = PM_INSTR_ONLY | PM_SAMPLE_ONLY;
	return llvm_kinds & PM_KIND_BIT(kind) && pm_find_option(line, pm_str(name), llvm_kinds) &&
	       !is_among(name, strict, PM_COUNT(strict));
}

struct pm_error *pm_check_fit(const struct pm_command_line *line, const struct pm_kind *kind)
{
	PM_EACH(name, &line->given) {
		if (!applies(line, *name, kind->id) && !is_tolerated(line, *name, kind->id))
			return pm_fail(PM_USAGE, "--%s does not apply to %s profiles", *name,
				       kind->name);
	}
	return NULL;
}

struct pm_error *pm_check_fit_of_export(const struct pm_command_line *line)
{
	PM_EACH(name, &line->given) {
		if (is_among(*name, for_profile_files, PM_COUNT(for_profile_files)))
			return pm_fail(PM_USAGE, "--%s does not apply to --to=pprof or --to=folded",
				       *name);
	}
	return NULL;
}

// An empty input may have been meant to be a raw one.
static bool lacks_raw_inputs(const struct pm_ledger *ledger)
{
	PM_EACH(input, &ledger->inputs) {
		if (!input->format || strcmp(input->format, pm_format_raw.name) == 0)
			return false;
	}
	return true;
}

static struct pm_error *warn_if_idle(const struct pm_command_line *line, const char *name,
				     const struct pm_kind *kind, struct pm_ledger *ledger)
{
	const struct pm_notice notice = {.topic = &idle};
	if (pm_find_option(line, pm_str(name), PM_ALL_KINDS)->parse == check_number)
		return pm_notify(ledger, notice, "--%s has no effect on a merge", name);
	if (strcmp(name, "write-prev-version") == 0 && pm_is_given(line, "text"))
		return pm_notify(ledger, notice, "--%s has no effect on text", name);
	if (strcmp(name, "write-prev-version") == 0 && pm_is_given(line, "indexed-version"))
		return pm_notify(ledger, notice, "--%s has no effect with --indexed-version", name);
	if (!applies(line, name, kind->id))
		return pm_notify(ledger, notice, "--%s has no effect on %s profiles", name,
				 kind->name);
	if (kind->id == PM_KIND_INSTR && is_among(name, for_raw_inputs, PM_COUNT(for_raw_inputs)) &&
	    lacks_raw_inputs(ledger))
		return pm_notify(ledger, notice, "--%s has no effect without a raw profile", name);
	for (size_t i = 0; i < PM_COUNT(tunings); i++) {
		const char *const *tunes = tunings[i].tunes;
		if (tunings[i].kinds && !(tunings[i].kinds & PM_KIND_BIT(kind->id)))
			continue;
		if (strcmp(tunings[i].name, name) == 0 && !pm_is_given(line, tunes[0]) &&
		    !(tunes[1] && pm_is_given(line, tunes[1])))
			return pm_notify(ledger, notice, "--%s has no effect without --%s", name,
					 tunes[0]);
	}
	return NULL;
}

struct pm_error *pm_warn_of_idle_options(const struct pm_command_line *line,
					 struct pm_ledger *ledger)
{
	for (int id = 0; id < PM_KIND_COUNT && ledger->kind; id++) {
		const struct pm_kind *kind = pm_kind_of(id);
		if (strcmp(kind->name, ledger->kind) != 0)
			continue;
		PM_EACH(name, &line->given)
			PM_TRY(warn_if_idle(line, *name, kind, ledger));
	}
	pm_ledger_sort(ledger);
	return NULL;
}

struct pm_error *pm_warn_of_all_but(const struct pm_command_line *line, const char *const *used,
				    size_t count, struct pm_ledger *ledger)
{
	PM_EACH(name, &line->given) {
		if (!is_among(*name, used, count))
			PM_TRY(pm_notify(ledger, (struct pm_notice){.topic = &idle},
					 "--%s has no effect with --%s", *name, used[0]));
	}
	return NULL;
}
