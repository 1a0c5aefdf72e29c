#include "cli/perf_options.h"

static struct pm_error *parse_percent(const char *value, void *field)
{
	char *end;
	double percent = strtod(value, &end);
	if (end == value || end[end[0] == '%'] || !(percent >= 0 && percent <= 100))
		return pm_fail(PM_USAGE, "'%s' is not a percentage", value);
	*(struct pm_min_percent *)field = (struct pm_min_percent){true, percent};
	return NULL;
}

#define AT(field) offsetof(struct pm_perf_options, field)

// clang-format off
const struct pm_option pm_perf_table[] = {
	{"min-percent", PM_OPTION_CUSTOM, AT(min_percent), "N",
	 "Keep functions with over N% of any event (default: 0.5)", .parse = parse_percent},
	{"event", PM_OPTION_TEXT, AT(event), "NAME", "Count only this event of a recording"},
	{"symfs", PM_OPTION_TEXT, AT(symfs), "DIR",
	 "Goes before recorded paths (default: $LNT_BINARY_CACHE_ROOT)"},
	{"buildid-dir", PM_OPTION_TEXT, AT(buildid_dir), "DIR",
	 "perf's build-id cache (default: ~/.debug)"},
	{"kallsyms", PM_OPTION_TEXT, AT(kallsyms), "FILE", "The recorded kernel's symbols"},
	{0},
};
// clang-format on

#define MERGE(field) offsetof(struct pm_perf_kind_options, field)

// clang-format off
const struct pm_option pm_conversion_table[] = {
	{"to", PM_OPTION_CHOICE, MERGE(to), "lnt|fdata|sample",
	 "What recordings become (default: lnt)"},
	{"binary-file", PM_OPTION_TEXT, MERGE(binary), "PROGRAM",
	 "The program that a BOLT or sample profile is for"},
	{0},
};
// clang-format on
