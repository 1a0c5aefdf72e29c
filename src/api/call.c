#include "api/call.h"

#include "merge/inputs.h"

const char *pm_version(void)
{
	return PM_VERSION;
}

// Profiles write numbers as the "C" locale does, whatever the program has chosen. Returns what to
// hand to uselocale() afterwards.
static locale_t use_plain_locale(void)
{
	return uselocale(newlocale(LC_ALL_MASK, "C", NULL)); // a constant, which needs no freeing
}

// The caller may have been built with an older header, or a newer one.
static struct pm_error *take_settings(struct pm_settings *to, const struct pm_settings *from)
{
	if (!from)
		return NULL;
	if (from->size < sizeof(from->size))
		return pm_fail(PM_USAGE, "the settings' size is not set");
	for (size_t i = sizeof(*to); i < from->size; i++) {
		if (((const char *)from)[i])
			return pm_fail(PM_UNSUPPORTED,
				       "a setting is newer than this library, " PM_VERSION);
	}
	memcpy(to, from, PM_MIN(from->size, sizeof(*to)));
	if ((unsigned)to->encoding > PM_ENCODING_GCC)
		return pm_fail(PM_USAGE, "%u is no encoding", to->encoding);
	return NULL;
}

static void set_options(struct pm_call *call)
{
	const struct pm_settings *settings = &call->settings;
	struct pm_merge_options *options = &call->options;
	options->threads = settings->threads;
	options->encoding = (int)settings->encoding;
	options->failure_mode = settings->skip_bad_inputs ? PM_FAIL_IF_ALL : PM_FAIL_IF_ANY;
	options->function = settings->function;
	options->no_function = settings->no_function;
	options->kind_options[PM_KIND_INSTR] = &call->instr;
	options->kind_options[PM_KIND_SAMPLE] = &call->sample;
	options->kind_options[PM_KIND_PERF] = &call->perf;
	call->instr.sparse = settings->sparse;
	call->instr.for_clang = settings->for_clang;
}

static struct pm_error *add_file(struct pm_input_list *list, const struct pm_file *file)
{
	uint64_t weight = file->weight ?: 1;
	if (!file->bytes)
		return file->path ? pm_add_input(list, file->path, weight)
				  : pm_fail(PM_USAGE, "an input has neither a path nor bytes");
	struct pm_ledger *ledger = list->ledger;
	PM_TRY(pm_append_input(ledger, file->path ?: "memory", weight, file->size));
	ledger->inputs.at[ledger->inputs.len - 1].stream =
		(struct pm_buf){(char *)file->bytes, file->size};
	return NULL;
}

struct pm_error *pm_call_begin(struct pm_call *call, const struct pm_file *inputs, size_t count,
			       const struct pm_settings *settings, const char *output)
{
	*call = (struct pm_call){.options = PM_MERGE_DEFAULTS,
				 .instr = PM_INSTR_MERGE_DEFAULTS,
				 .sample = pm_sample_merge_defaults,
				 .callers_locale = use_plain_locale()};
	PM_TRY(take_settings(&call->settings, settings));
	set_options(call);

	struct pm_input_list list;
	struct pm_error *error = NULL;
	pm_input_list_init(&list, &call->ledger, output, NULL);
	for (size_t i = 0; i < count && !error; i++)
		error = add_file(&list, &inputs[i]);
	PM_TRY(pm_input_list_finish(&list, error));
	return call->ledger.inputs.len ? NULL : pm_fail(PM_USAGE, "there are no input files");
}

void pm_call_tell(const struct pm_call *call, struct pm_ledger *ledger)
{
	const struct pm_settings *settings = &call->settings;
	if (!settings->tell)
		return;
	PM_EACH(input, &ledger->inputs) {
		struct pm_message message = {"empty", input->path,
					     .text = input->remark ?: "it holds no counts"};
		if (input->error)
			message.topic = "skipped", message.text = input->error->message;
		if (input->error || input->status == PM_EMPTY)
			settings->tell(settings->context, &message);
	}
	pm_ledger_sort(ledger);
	PM_EACH(notice, &ledger->notices) {
		struct pm_message message = {
			notice->topic->id, notice->input ? notice->input->path : NULL,
			notice->function, notice->message, notice->counts_left_out};
		settings->tell(settings->context, &message);
	}
}

// Where bad inputs failed the call, the first one's error is the one to return.
static struct pm_error *explain(const struct pm_call *call, struct pm_error *error)
{
	struct pm_error *refusal =
		error ? pm_apply_failure_mode(&call->options, &call->ledger) : NULL;
	if (!refusal)
		return error;
	pm_error_free(refusal);
	pm_error_free(error);
	const struct pm_input *input = call->ledger.inputs.at;
	while (input->status != PM_SKIPPED)
		input++;
	return pm_fail(input->error->code, "%s: %s", input->path, input->error->message);
}

struct pm_error *pm_call_end(struct pm_call *call, struct pm_error *error)
{
	uselocale(call->callers_locale);
	pm_call_tell(call, &call->ledger);
	error = explain(call, error);
	PM_EACH(input, &call->ledger.inputs) {
		if (!input->stream.cap) // the caller's bytes
			input->stream.at = NULL;
	}
	pm_ledger_free(&call->ledger);
	return error;
}
