#include "cli/comparing.h"

#include "compare/load.h"
#include "instr/instr.h"
#include "merge/inputs.h"

#define AT(field) offsetof(struct pm_compare_flags, field)

// clang-format off
const struct pm_option pm_compare_table[] = {
	{"output", PM_OPTION_TEXT, AT(output), "FILE", "Where to write (default: -)", "o"},
	{"metric", PM_OPTION_TEXT, AT(request.metric), "NAME",
	 "What to count, where a profile has several things"},
	{"num-threads", PM_OPTION_NUMBER, AT(threads), "N",
	 "Threads (default: the processors that it may use)", "j"},
	{0},
};
// clang-format on

struct session {
	struct pm_pool *pool;
	struct pm_ledger ledgers[PM_SIDES];
	struct pm_loaded sides[PM_SIDES];
	struct pm_comparison comparison;
};

static struct pm_error *list_inputs(const char *path, const char *output, struct pm_ledger *ledger)
{
	struct pm_input_list list;
	pm_input_list_init(&list, ledger, output, NULL);
	struct pm_error *error = pm_add_input(&list, path, 1);
	if (!error && (list.output_is_named || list.output_found_as))
		error = pm_fail_replaces_input(output);
	return pm_input_list_finish(&list, error);
}

static struct pm_error *compare(struct session *session, const struct pm_compare_flags *flags,
				const pm_arguments *operands)
{
	static const struct pm_instr_merge_options instr = PM_INSTR_MERGE_DEFAULTS;
	struct pm_merge_options options = PM_MERGE_DEFAULTS;
	options.threads = flags->threads;
	options.is_checkpoint = true;
	options.kind_options[PM_KIND_INSTR] = &instr;
	options.kind_options[PM_KIND_PERF] = &flags->perf;
	for (size_t side = 0; side < operands->len; side++)
		PM_TRY(list_inputs(operands->at[side], flags->output, &session->ledgers[side]));
	PM_TRY(pm_pool_for(session->ledgers, operands->len, flags->threads, &session->pool));
	// The options for recordings may be meant for either side.
	const struct pm_kind *kind = NULL;
	for (size_t side = 0; side < operands->len; side++) {
		struct pm_view *view = session->comparison.views[side] = &session->sides[side].view;
		*view = (struct pm_view){flags->request, session->pool, .path = operands->at[side]};
		PM_TRY(pm_load(&session->sides[side], &session->ledgers[side], &options));
		if (!kind || view->kind->id == PM_KIND_PERF)
			kind = view->kind;
	}
	PM_TRY(pm_check_fit(flags->line, kind));
	session->comparison.keeps_idle = flags->keeps_idle;
	return pm_compare(&session->comparison);
}

bool pm_run_comparison(const struct pm_compare_flags *flags, const pm_arguments *operands,
		       pm_comparison_writer *write, void *context)
{
	struct session session = {0};
	struct pm_output output;
	struct pm_error *error = pm_output_open(&output, flags->output);
	if (!error)
		error = pm_output_close(&output, compare(&session, flags, operands)
							 ?: write(context, &session.comparison,
								  session.ledgers, &output));
	pm_comparison_free(&session.comparison);
	for (int side = 0; side < PM_SIDES; side++) {
		pm_ledger_sort(&session.ledgers[side]);
		pm_ledger_sort(&session.sides[side].ledger);
		if (error)
			pm_say_warnings(&session.ledgers[side]);
		else // which also tells of empty inputs
			pm_conclude_merge(&session.ledgers[side], NULL);
		pm_say_warnings(&session.sides[side].ledger);
		pm_loaded_free(&session.sides[side]);
		pm_ledger_free(&session.ledgers[side]);
	}
	pm_pool_destroy(session.pool);
	return !pm_conclude(error);
}
