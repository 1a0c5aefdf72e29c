// The order of a YAML profile's functions and rows, and whether the inputs agreed on them.
#include "bolt/yaml_profile.h"

#include <inttypes.h>

enum { FUNCTIONS_PER_TASK = 256 };

// Where only one row can be written, the one to take comes first.
int pm_compare_yaml_rows(const void *left, const void *right)
{
	const struct pm_marked_row *a = ((const struct pm_keyed *)left)->item;
	const struct pm_marked_row *b = ((const struct pm_keyed *)right)->item;
	const uint64_t *one = a->row.key, *other = b->row.key;
	enum pm_row_sort sort = pm_sort_of(&a->row);
	if (sort == PM_ROW_TREE && one[2] != other[2])
		return PM_COMPARE(one[2], other[2]);
	if (sort != PM_ROW_CALL && a->least != b->least)
		return PM_COMPARE(a->least, b->least);
	if (sort == PM_ROW_PROBES || sort == PM_ROW_TREE)
		return pm_str_compare(pm_name_str(pm_name_in(one[1])),
				      pm_name_str(pm_name_in(other[1])));
	return PM_COMPARE(one[1], other[1]) ?: PM_COMPARE(one[2], other[2]);
}

const struct pm_row *pm_function_row(const struct pm_name *function)
{
	const struct pm_marked_row *row = pm_first_row(pm_rows_of(function));
	while (pm_sort_of(&row->row) != PM_ROW_FUNCTION)
		row++;
	return &row->row;
}

static struct pm_error *fail_mismatch(const struct pm_bolt_profile *profile,
				      const struct pm_name *function, const struct pm_marked_row *a,
				      const struct pm_marked_row *b)
{
	const struct pm_input *inputs = profile->job->ledger->inputs.at;
	uint64_t one = a->row.key[1], other = b->row.key[1];
	if (pm_sort_of(&a->row) == PM_ROW_BLOCK)
		return pm_fail(
			PM_INCOMPATIBLE, "%.*s: BB #%" PRIu64 ": %s mismatch between %s and %s",
			PM_STR_ARG(pm_name_str(function)), pm_block_of(&a->row),
			one != other ? "number of instructions in block" : "basic block hash",
			inputs[a->least].path, inputs[b->least].path);
	return pm_fail(PM_INCOMPATIBLE, "%.*s: %s mismatch between %s and %s",
		       PM_STR_ARG(pm_name_str(function)),
		       pm_low32(one) != pm_low32(other) ? "number of basic blocks"
		       : one != other			? "ID"
							: "hash",
		       inputs[a->least].path, inputs[b->least].path);
}

static struct pm_error *check_rows(const struct pm_bolt_profile *profile,
				   const struct pm_name *function, const pm_row_list *rows)
{
	static const struct pm_topic bare = {"inline-tree-left-out", NULL, PM_WARN};
	for (size_t i = 1; i < rows->len; i++) {
		const struct pm_marked_row *row = rows->at[i].item;
		bool is_first = rows->at[i].key != rows->at[i - 1].key;
		if (!is_first && pm_sort_of(&row->row) <= PM_ROW_BLOCK)
			return fail_mismatch(profile, function, rows->at[i - 1].item, row);
		if (is_first && pm_sort_of(&row->row) == PM_ROW_TREE && row->row.key[2] &&
		    pm_rows_of(profile->guids)) {
			struct pm_ledger *ledger = profile->job->ledger;
			PM_TRY(pm_notify(ledger,
					 (struct pm_notice){&bare, &ledger->inputs.at[row->least],
							    function->text},
					 "left out its inline tree, since the file has no "
					 "pseudo_probe_desc to say what it refers to"));
		}
	}
	return NULL;
}

// Also gives each its id as a key.
static struct pm_error *check_functions(void *context, size_t task)
{
	struct pm_bolt_profile *profile = context;
	pm_row_list *rows = &profile->lanes[pm_worker()].rows;
	size_t end = PM_MIN((task + 1) * FUNCTIONS_PER_TASK, profile->functions.len);
	for (size_t i = task * FUNCTIONS_PER_TASK; i < end; i++) {
		struct pm_keyed *function = &profile->functions.at[i];
		PM_TRY(pm_tally_sort(&profile->yaml, function->item, pm_compare_yaml_rows, rows));
		PM_TRY(check_rows(profile, function->item, rows));
		function->key = pm_high32(((const struct pm_row *)rows->at[0].item)->key[1]);
	}
	return NULL;
}

struct pm_error *pm_finish_yaml(struct pm_bolt_profile *profile)
{
	pm_tally_names *functions = &profile->functions;
	PM_TRY(pm_bolt_select(profile, &profile->yaml, pm_put_str));
	PM_TRY(pm_parallel(profile->job->pool, pm_div_up(functions->len, FUNCTIONS_PER_TASK),
			   check_functions, profile));
	return pm_sort_keys(functions->at, functions->len);
}
