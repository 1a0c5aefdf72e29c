#include "profile/ledger.h"

#include <stdio.h>

void pm_notice_free(struct pm_notice *notice)
{
	free((char *)notice->function);
	free(notice->message);
}

struct pm_error *pm_notify(struct pm_ledger *ledger, struct pm_notice notice, const char *format,
			   ...)
{
	va_list args;
	va_start(args, format);
	if (vasprintf(&notice.message, format, args) < 0)
		notice.message = NULL;
	va_end(args);

	bool named = notice.function != NULL;
	notice.function = named ? strdup(notice.function) : NULL;
	struct pm_error *error = &pm_no_memory;
	if (notice.message && (notice.function || !named)) {
		pm_acquire(&ledger->lock);
		error = PM_PUSH(&ledger->notices, notice);
		pm_release(&ledger->lock);
	}
	if (error)
		pm_notice_free(&notice);
	return error;
}

static int compare_notices(const void *left, const void *right)
{
	const struct pm_notice *a = left, *b = right;
	int order = strcmp(a->topic->id, b->topic->id);
	if (!order)
		order = PM_COMPARE((uintptr_t)a->input, (uintptr_t)b->input);
	if (!order)
		order = strcmp(a->function ? a->function : "", b->function ? b->function : "");
	return order ? order : strcmp(a->message, b->message);
}

void pm_ledger_sort(struct pm_ledger *ledger)
{
	PM_SORT(&ledger->notices, compare_notices);
	struct pm_notice *notices = ledger->notices.at;
	size_t kept = 0;
	for (size_t i = 0; i < ledger->notices.len; i++) {
		if (kept && !notices[i].counts_left_out &&
		    !compare_notices(&notices[kept - 1], &notices[i]))
			pm_notice_free(&notices[i]);
		else
			notices[kept++] = notices[i];
	}
	ledger->notices.len = kept;
}

struct pm_ledger_totals pm_ledger_totals(const struct pm_ledger *ledger)
{
	struct pm_ledger_totals totals = {0};
	PM_EACH(input, &ledger->inputs) {
		totals.all += !input->is_checkpoint;
		totals.inputs[input->status] += !input->is_checkpoint;
	}
	PM_EACH(notice, &ledger->notices)
		pm_accumulate(&totals.counts_left_out, notice->counts_left_out, 1);
	return totals;
}

void pm_ledger_free(struct pm_ledger *ledger)
{
	PM_EACH(input, &ledger->inputs) {
		free(input->path);
		free(input->stored_at);
		free(input->stream.at);
		pm_error_free(input->error);
	}
	PM_EACH(notice, &ledger->notices)
		pm_notice_free(notice);
	free(ledger->inputs.at);
	free(ledger->notices.at);
}
