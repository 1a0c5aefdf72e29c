#include "cli/fit.h"

#include "merge/driver.h"

static const struct pm_topic idle = {"option-ignored", NULL, PM_WARN};

// Options that may be given with a kind other than their own.
static const struct guest {
	const char *name;
	enum pm_kind_id kind;
	const char *with; // only along with this option
	bool is_idle;	  // but scripts pass it whatever the kind, so it is only warned of
} guests[] = {
	// A sample profile is always shown with these.
	{"counts", PM_KIND_SAMPLE},
	{"ic-targets", PM_KIND_SAMPLE},
	{"show-vtables", PM_KIND_SAMPLE},

	{"binary-file", PM_KIND_PERF},

	{"sparse", PM_KIND_SAMPLE, .is_idle = true},

	{"profile-isfs", PM_KIND_INSTR, "supplement-instr-with-sample"},
	{"fs-discriminator-pass", PM_KIND_INSTR, "supplement-instr-with-sample"},
	{"profile-summary-contextless", PM_KIND_INSTR, "supplement-instr-with-sample"},
};

// Options that only tune another.
static const struct {
	const char *name, *tunes[2];
} tunings[] = {
	{"zero-counter-threshold", {"supplement-instr-with-sample"}},
	{"suppl-min-size-threshold", {"supplement-instr-with-sample"}},
	{"instr-prof-cold-threshold", {"supplement-instr-with-sample"}},
	{"generate-merged-base-profiles", {"convert-sample-profile-layout"}},
	{"sample-frame-depth-for-cold-context", {"sample-merge-cold-context"}},
	{"profile-summary-cutoff-cold", {"sample-merge-cold-context", "sample-trim-cold-context"}},
	{"profile-summary-cold-count", {"sample-merge-cold-context", "sample-trim-cold-context"}},
	{"gcov-version", {"gcc"}},
	{"detailed-summary-cutoffs", {"detailed-summary"}},
};

static bool is_given(const struct pm_command_line *line, const char *name)
{
	PM_EACH(given, &line->given) {
		if (name && strcmp(*given, name) == 0)
			return true;
	}
	return false;
}

static bool belongs_to(const struct pm_command_line *line, const char *name, enum pm_kind_id kind)
{
	for (const struct pm_option_group *group = line->groups; group->options; group++) {
		for (const struct pm_option *option = group->options; option->name; option++) {
			if ((!group->kinds || group->kinds & PM_KIND_BIT(kind)) &&
			    strcmp(option->name, name) == 0)
				return true;
		}
	}
	return false;
}

static struct pm_error *check_guest(const struct pm_command_line *line, const char *name,
				    const struct pm_kind *kind, struct pm_ledger *ledger)
{
	for (const struct guest *guest = guests; guest < guests + PM_COUNT(guests); guest++) {
		if (guest->kind != kind->id || strcmp(guest->name, name) != 0 ||
		    (guest->with && !is_given(line, guest->with)))
			continue;
		if (!guest->is_idle)
			return NULL;
		return pm_notify(ledger, (struct pm_notice){.topic = &idle},
				 "--%s has no effect on %s profiles", name, kind->name);
	}
	return pm_fail(PM_USAGE, "--%s does not apply to %s profiles", name, kind->name);
}

struct pm_error *pm_check_fit(const struct pm_command_line *line, const struct pm_kind *kind,
			      struct pm_ledger *ledger)
{
	PM_EACH(name, &line->given) {
		if (!belongs_to(line, *name, kind->id))
			PM_TRY(check_guest(line, *name, kind, ledger));
	}
	for (size_t i = 0; i < PM_COUNT(tunings); i++) {
		const char *const *tunes = tunings[i].tunes;
		if (is_given(line, tunings[i].name) && !is_given(line, tunes[0]) &&
		    !is_given(line, tunes[1]))
			PM_TRY(pm_notify(ledger, (struct pm_notice){.topic = &idle},
					 "--%s has no effect without --%s", tunings[i].name,
					 tunes[0]));
	}
	return NULL;
}

struct pm_error *pm_check_fit_of_inputs(const struct pm_command_line *line, pm_kind_set kinds,
					struct pm_ledger *ledger)
{
	const struct pm_kind *kind;
	PM_TRY(pm_detect_kind(ledger, kinds, &kind));
	return pm_check_fit(line, kind, ledger);
}
