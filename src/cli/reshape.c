#include "cli/reshape.h"

#include "compare/export.h"
#include "compare/share.h"
#include "merge/inputs.h"

#define AT(field) offsetof(struct pm_merge_flags, field)

// clang-format off
const struct pm_option pm_share_table[] = {
	{"share", PM_OPTION_LIST, AT(shares), "PERCENT,PATH",
	 "An input that is scaled to this share of the total"},
	{"metric", PM_OPTION_TEXT, AT(metric), "NAME",
	 "What --share and the exports count, if there is a choice"},
	{0},
};
// clang-format on

static struct pm_error *add_share(struct pm_input_list *list, const char *entry,
				  struct pm_share *ret)
{
	char *end;
	double share = strtod(entry, &end);
	end += *end == '%';
	if (!(share > 0 && share <= 100) || *end != ',' || !end[1])
		return pm_fail(PM_USAGE,
			       "--share takes a percentage above 0, a comma and a path: '%s'",
			       entry);
	*ret = (struct pm_share){end + 1, share, list->ledger->inputs.len};
	char *weighted = pm_new_text("1%s", end);
	struct pm_error *error = weighted ? pm_add_weighted_input(list, weighted) : &pm_no_memory;
	free(weighted);
	ret->input_count = list->ledger->inputs.len - ret->first_input;
	return error;
}

struct pm_error *pm_list_shares(const struct pm_merge_flags *flags, struct pm_ledger *ledger)
{
	size_t count = flags->shares.len;
	if (!count)
		return flags->metric && !flags->perform
			       ? pm_fail(PM_USAGE,
					 "--metric is for --share, --to=pprof and --to=folded")
			       : NULL;
	if (ledger->inputs.len)
		return pm_fail(PM_USAGE, "%s: with --share, every input needs a share",
			       ledger->inputs.at->path);
	struct pm_share *shares = calloc(count, sizeof(*shares));
	if (!shares)
		return &pm_no_memory;
	struct pm_input_list list;
	struct pm_error *error = NULL;
	pm_input_list_init(&list, ledger, flags->output, flags->report);
	for (size_t i = 0; i < count && !error; i++)
		error = add_share(&list, flags->shares.at[i], &shares[i]);
	error = pm_input_list_finish(&list, error)
			?: pm_weigh_shares(shares, count, &flags->options, flags->metric, ledger);
	free(shares);
	return error;
}

struct pm_error *pm_perform_pprof(struct pm_merge_flags *flags, struct pm_ledger *ledger,
				  struct pm_output *output)
{
	return pm_export(&flags->options, PM_EXPORT_PPROF, flags->metric, ledger, output);
}

struct pm_error *pm_perform_folded(struct pm_merge_flags *flags, struct pm_ledger *ledger,
				   struct pm_output *output)
{
	return pm_export(&flags->options, PM_EXPORT_FOLDED, flags->metric, ledger, output);
}
