#include "profile/filter.h"

static struct pm_error *compile(struct pm_pattern *pattern, const char *text)
{
	pattern->text = text && text[0] ? text : NULL;
	if (!pattern->text || text[0] == '?')
		return NULL;
	int status = regcomp(&pattern->regex, text, REG_EXTENDED | REG_NOSUB);
	pattern->is_regex = status == 0;
	if (status == 0)
		return NULL;
	char reason[128];
	regerror(status, &pattern->regex, reason, sizeof(reason));
	return pm_fail(PM_USAGE, "'%s' is not a regular expression: %s", text, reason);
}

struct pm_error *pm_filter_init(struct pm_filter *filter, const char *keep, const char *drop)
{
	*filter = (struct pm_filter){0};
	PM_TRY(compile(&filter->keep, keep));
	return compile(&filter->drop, drop);
}

void pm_filter_free(struct pm_filter *filter)
{
	if (filter->keep.is_regex)
		regfree(&filter->keep.regex);
	if (filter->drop.is_regex)
		regfree(&filter->drop.regex);
}

static bool matches(const struct pm_pattern *pattern, const char *name)
{
	if (pattern->is_regex)
		return regexec(&pattern->regex, name, 0, NULL, 0) == 0;
	return strstr(name, pattern->text) != NULL;
}

bool pm_filter_keeps(const struct pm_filter *filter, const char *name)
{
	return (!filter->keep.text || matches(&filter->keep, name)) &&
	       (!filter->drop.text || !matches(&filter->drop, name));
}

struct pm_error *pm_filter_notify(const struct pm_filter *filter, struct pm_ledger *ledger,
				  size_t dropped, size_t total)
{
	static const struct pm_topic filtered = {"filtered", NULL, PM_TELL};
	if (!filter->keep.text && !filter->drop.text)
		return NULL;
	return pm_notify(ledger, (struct pm_notice){.topic = &filtered},
			 "%zu of %zu functions in the original profile are filtered.", dropped,
			 total);
}
