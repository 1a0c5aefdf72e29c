#include "cli/perf_options.h"

static struct pm_error *parse_percent(const char *value, void *field)
{
	struct pm_min_percent *least = field;
	least->is_given = true;
	return pm_parse_percent(value, &least->value);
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
	{"to", PM_OPTION_CHOICE, MERGE(to), "lnt|fdata|sample|pprof|folded",
	 "What recordings become (default: lnt); any kind can become the last two"},
	{0},
};
// clang-format on
