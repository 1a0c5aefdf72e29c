#include "merge/ledger_json.h"

#include <inttypes.h>

enum { REPORT_VERSION = 1 };
#define VERSION_KEY "\"report_version\""

static const char *const status_names[PM_STATUS_COUNT] = {[PM_UNREAD] = "unread",
							  [PM_MERGED] = "merged",
							  [PM_EMPTY] = "empty",
							  [PM_SKIPPED] = "skipped"};

// These two add to an object that has a member already, unless there is nothing to say.
static void put_text(struct pm_buf *buf, const char *key, const char *text)
{
	if (!text)
		return;
	pm_printf(buf, ", \"%s\": ", key);
	pm_put_json_string(buf, pm_str(text));
}

static void put_format(struct pm_buf *buf, const char *format, unsigned version)
{
	put_text(buf, "format", format);
	if (version)
		pm_printf(buf, ", \"version\": %u", version);
}

static void put_input(struct pm_buf *buf, const struct pm_input *input)
{
	pm_put(buf, "{\"path\": ");
	pm_put_json_string(buf, pm_str(input->path));
	put_text(buf, "status", status_names[input->status]);
	pm_printf(buf, ", \"weight\": %" PRIu64 ", \"bytes\": %" PRIu64, input->weight,
		  input->size);
	put_format(buf, input->format, input->version);
	const char *reason = input->error ? input->error->message : input->remark;
	put_text(buf, "reason", reason || input->status != PM_EMPTY ? reason : "it has no records");
	pm_put_char(buf, '}');
}

static void put_notice(struct pm_buf *buf, const struct pm_notice *notice)
{
	pm_printf(buf, "{\"topic\": \"%s\"", notice->topic->id);
	put_text(buf, "input", notice->input ? notice->input->path : NULL);
	put_text(buf, "function", notice->function);
	put_text(buf, "message", notice->message);
	pm_printf(buf, ", \"counts_left_out\": %" PRIu64 "}", notice->counts_left_out);
}

void pm_put_ledger_json(struct pm_buf *buf, const struct pm_ledger *ledger, const char *output_path,
			const struct pm_error *error)
{
	pm_printf(buf, "{" VERSION_KEY ": %d, \"ok\": %s", REPORT_VERSION,
		  error ? "false" : "true");
	put_text(buf, "error", error ? error->message : NULL);
	put_text(buf, "kind", ledger->kind);
	pm_put(buf, ",\n\"output\": {\"path\": ");
	pm_put_json_string(buf, pm_str(output_path));
	if (!error)
		put_format(buf, ledger->format, ledger->version);

	struct pm_ledger_totals totals = pm_ledger_totals(ledger);
	pm_printf(buf, "},\n\"totals\": {\"inputs\": %zu", totals.all);
	for (int status = 0; status < PM_STATUS_COUNT; status++)
		pm_printf(buf, ", \"%s\": %zu", status_names[status], totals.inputs[status]);
	pm_printf(buf, ", \"counts_left_out\": %" PRIu64 "},\n\"inputs\": [",
		  totals.counts_left_out);
	size_t listed = 0;
	PM_EACH(input, &ledger->inputs) {
		if (input->is_checkpoint)
			continue;
		pm_put(buf, listed++ ? ",\n" : "\n");
		put_input(buf, input);
	}
	pm_put(buf, "\n],\n\"notices\": [");
	PM_EACH(notice, &ledger->notices) {
		pm_put(buf, notice == ledger->notices.at ? "\n" : ",\n");
		put_notice(buf, notice);
	}
	pm_put(buf, "\n]}\n");
}

bool pm_is_ledger_json(struct pm_str head)
{
	return pm_str_starts(head, "{") &&
	       pm_str_starts(pm_str_trim(pm_str_from(head, 1)), VERSION_KEY);
}
