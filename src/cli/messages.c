#include "cli/cli.h"
#include "instr/record.h"

#include <inttypes.h>
#include <stdio.h>

enum { NOTICES_PER_TOPIC = 5 };

void pm_say(const char *format, ...)
{
	char *text;
	va_list args;
	va_start(args, format);
	int len = vasprintf(&text, format, args);
	va_end(args);

	struct pm_buf line = {.failed = len < 0};
	if (len >= 0)
		pm_put_printable(&line, (struct pm_str){text, (size_t)len});
	pm_put_char(&line, '\n');
	if (line.failed)
		fputs("error: out of memory\n", stderr);
	else
		fwrite(line.at, 1, line.len, stderr);
	free(line.at);
	if (len >= 0)
		free(text);
}

// Returns whether there is any for this error.
static bool say_advice(const struct pm_error *error)
{
	if (error->code != PM_UNSUPPORTED || !strstr(error->message, PM_SAY_RAW_MISMATCH))
		return false;
	pm_say("PLEASE update this tool to version in the raw profile, or regenerate raw profile "
	       "with expected version.");
	return true;
}

int pm_conclude(struct pm_error *error)
{
	if (!error)
		return 0;
	pm_say("error: %s", error->message);
	say_advice(error);
	pm_error_free(error);
	return 1;
}

static void say_notice(const struct pm_notice *notice)
{
	pm_say("%s%s%s%s%s%s", notice->topic->level == PM_WARN ? "warning: " : "",
	       notice->input ? notice->input->path : "", notice->input ? ": " : "",
	       notice->function ? notice->function : "", notice->function ? ": " : "",
	       notice->message);
}

static void say_notices(const struct pm_ledger *ledger)
{
	for (size_t start = 0, end; start < ledger->notices.len; start = end) {
		const struct pm_notice *notices = ledger->notices.at;
		const struct pm_topic *topic = notices[start].topic;
		size_t most = topic->prints_all ? SIZE_MAX : NOTICES_PER_TOPIC;
		for (end = start; end < ledger->notices.len && notices[end].topic == topic; end++) {
			if (topic->level != PM_REPORT_ONLY && end - start < most)
				say_notice(&notices[end]);
		}
		if (topic->level != PM_REPORT_ONLY && end - start > most)
			pm_say("... and %zu more like that; --report lists all %zu",
			       end - start - NOTICES_PER_TOPIC, end - start);
		if (topic->hint)
			pm_say("%s", topic->hint);
	}
}

static void say_summary(const struct pm_ledger *ledger, bool failed)
{
	struct pm_ledger_totals totals = pm_ledger_totals(ledger);
	size_t inputs = totals.all, empty = totals.inputs[PM_EMPTY],
	       busy = totals.inputs[PM_UNREAD], skipped = totals.inputs[PM_SKIPPED];
	if (failed && skipped)
		pm_say("summary: %zu of %zu input%s could not be read; nothing was written",
		       skipped, inputs, PM_PLURAL(inputs));
	if (failed || (!empty && !skipped && !busy && !totals.counts_left_out))
		return;

	struct pm_buf details = {0};
	if (empty)
		pm_printf(&details, "; %zu %s empty", empty, empty == 1 ? "was" : "were");
	if (skipped)
		pm_printf(&details, "; %zu %s skipped", skipped, skipped == 1 ? "was" : "were");
	if (busy)
		pm_printf(&details, "; %zu %s still being written", busy,
			  busy == 1 ? "was" : "were");
	if (totals.counts_left_out)
		pm_printf(&details, "; left out %" PRIu64 " count%s", totals.counts_left_out,
			  PM_PLURAL(totals.counts_left_out));
	pm_say("summary: merged %zu of %zu input%s%.*s", totals.inputs[PM_MERGED], inputs,
	       PM_PLURAL(inputs), PM_STR_ARG(pm_buf_str(&details)));
	free(details.at);
}

void pm_say_warnings(const struct pm_ledger *ledger)
{
	bool has_advised = false;
	PM_EACH(input, &ledger->inputs) {
		if (!input->error)
			continue;
		pm_say("warning: %s: %s", input->path, input->error->message);
		has_advised = has_advised || say_advice(input->error);
	}
	say_notices(ledger);
}

int pm_conclude_merge(const struct pm_ledger *ledger, struct pm_error *error)
{
	pm_say_warnings(ledger);
	int status = pm_conclude(error);
	say_summary(ledger, status != 0);
	return status;
}
