#include "cli/operands.h"

#include "merge/inputs.h"
#include "merge/opened.h"

static struct pm_error *list_operands(struct pm_ledger *ledger, const pm_arguments *paths,
				      const char *output_path)
{
	struct pm_input_list list;
	struct pm_error *error = NULL;
	struct stat status;
	pm_input_list_init(&list, ledger, output_path, NULL);
	for (size_t i = 0; i < paths->len && !error; i++) {
		const char *path = paths->at[i];
		error = strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
					S_ISDIR(status.st_mode)
				? pm_fail(PM_USAGE, "%s: Is a directory; merge it first", path)
				: pm_add_input(&list, path, 1);
	}
	PM_TRY(pm_input_list_finish(&list, error));
	if (list.output_is_named)
		return pm_fail_replaces_input(output_path);
	return ledger->inputs.len == paths->len
		       ? NULL
		       : pm_fail(PM_USAGE, "each input must be a file or a pipe of its own");
}

struct pm_error *pm_open_operands(struct pm_operands *operands, const pm_arguments *paths,
				  pm_kind_set kinds, const char *output_path)
{
	struct pm_ledger *ledger = &operands->ledger;
	PM_TRY(list_operands(ledger, paths, output_path));
	const struct pm_kind *kind = pm_detect_kind(ledger, kinds);
	PM_EACH(input, &ledger->inputs) {
		PM_TRY(pm_open_profile(input, kind, &operands->files[operands->count]));
		operands->count++;
	}
	return pm_pool_create(pm_default_threads(ledger), &operands->pool);
}

int pm_close_operands(struct pm_operands *operands, struct pm_error *error)
{
	pm_ledger_sort(&operands->ledger);
	pm_say_warnings(&operands->ledger);
	int status = pm_conclude(error);
	for (size_t i = 0; i < operands->count; i++)
		pm_source_close(&operands->files[i].source);
	pm_pool_destroy(operands->pool);
	pm_ledger_free(&operands->ledger);
	return status;
}
