#include "profile/ledger.h"

#include <stdio.h>

static void free_notice(struct pm_notice *notice)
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
		free_notice(&notice);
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
}

struct pm_ledger_totals pm_ledger_totals(const struct pm_ledger *ledger)
{
	struct pm_ledger_totals totals = {0};
	PM_EACH(input, &ledger->inputs)
		totals.inputs[input->status]++;
	PM_EACH(notice, &ledger->notices)
		pm_accumulate(&totals.counts_left_out, notice->counts_left_out, 1);
	return totals;
}

void pm_ledger_free(struct pm_ledger *ledger)
{
	PM_EACH(input, &ledger->inputs) {
		free(input->path);
		free(input->stream.at);
		pm_error_free(input->error);
	}
	PM_EACH(notice, &ledger->notices)
		free_notice(notice);
	free(ledger->inputs.at);
	free(ledger->notices.at);
}
