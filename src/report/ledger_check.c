#include "base/json.h"
#include "base/lines.h"
#include "report/report.h"

// The page reads these.
static const struct member {
	const char *name;
	enum pm_json_type type;
} members[] = {{"report_version", PM_JSON_NUMBER},
	       {"totals", PM_JSON_OBJECT},
	       {"inputs", PM_JSON_ARRAY},
	       {"notices", PM_JSON_ARRAY}};

struct checker {
	const struct member *inside; // or NULL
	unsigned found;		     // a bit for each
	size_t objects;
};

static struct pm_error *not_a_ledger(void)
{
	return pm_fail(PM_UNRECOGNIZED, "it is not what merge --report writes");
}

static struct pm_error *on_event(void *context, const struct pm_json_event *event)
{
	struct checker *checker = context;
	const struct member *member = checker->inside;
	bool fits = true;
	if (event->type == PM_JSON_END)
		return NULL;
	if (!event->depth) {
		fits = event->type == PM_JSON_OBJECT && !checker->objects++;
	} else if (event->depth == 1 && event->type == PM_JSON_KEY) {
		checker->inside = NULL;
		for (size_t i = 0; i < PM_COUNT(members); i++) {
			if (pm_str_equal(event->text, pm_str(members[i].name)))
				checker->inside = &members[i];
		}
	} else if (member && event->depth == 1) {
		fits = event->type == member->type;
		checker->found |= 1U << (member - members);
	} else if (member && event->depth == 2 && member->type == PM_JSON_ARRAY) {
		fits = event->type == PM_JSON_OBJECT;
	}
	return fits ? NULL : not_a_ledger();
}

struct pm_error *pm_check_ledger_json(struct pm_str text)
{
	struct pm_source source;
	struct checker checker = {0};
	pm_source_from_memory(&source, text);
	PM_TRY(pm_check_encoding(text));
	struct pm_str json = pm_lines_of(text).rest;
	PM_TRY(pm_parse_json(&source, text.len - json.len, json, on_event, &checker));
	return checker.found + 1 == 1U << PM_COUNT(members) ? NULL : not_a_ledger();
}
