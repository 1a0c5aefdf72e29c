// The command line of BOLT's merge-fdata, in front of the merge command.
#include "bolt/bolt.h"
#include "cli/merging.h"

#include <stdio.h>
#include <unistd.h>

struct fdata_flags {
	struct pm_merge_flags merge;
	struct pm_bolt_merge_options options;
	bool is_quiet;
};

#define AT(field) offsetof(struct fdata_flags, field)

// clang-format off
static const struct pm_option table[] = {
	{"output", PM_OPTION_TEXT, AT(merge.output), "FILE", "Where to write (default: -)", "o"},
	{"print", PM_OPTION_CHOICE, AT(options.listing), "none|exec|branches",
	 "List the functions by that count, on standard error"},
	{"quiet", PM_OPTION_FLAG, AT(is_quiet), NULL, "Write no YAML to standard output", "q"},
	{0},
};
// clang-format on

// An operand is a list with commas, unless it is the path of a file.
static struct pm_error *split_operands(const pm_arguments *operands, struct pm_arena *arena,
				       pm_arguments *ret)
{
	PM_EACH(operand, operands) {
		if (!strchr(*operand, ',') || access(*operand, F_OK) == 0) {
			PM_TRY(PM_PUSH(ret, *operand));
			continue;
		}
		for (struct pm_str rest = pm_str(*operand); rest.len;) {
			struct pm_str item = pm_str_split(&rest, ',');
			char *path = pm_arena_alloc(arena, item.len + 1);
			if (!path)
				return &pm_no_memory;
			if (item.len)
				PM_TRY(PM_PUSH(ret, memcpy(path, item.at, item.len)));
		}
	}
	return NULL;
}

static int merge(struct fdata_flags *flags, const pm_arguments *operands)
{
	struct pm_arena arena = {0};
	pm_arguments paths = {0};
	struct pm_buf list = {0};
	if (!flags->merge.output[0])
		flags->merge.output = "-";
	flags->options.omit_yaml = flags->is_quiet && strcmp(flags->merge.output, "-") == 0;
	flags->options.list = &list;
	flags->merge.options.kinds = PM_KIND_BIT(PM_KIND_BOLT);
	flags->merge.options.kind_options[PM_KIND_BOLT] = &flags->options;
	struct pm_error *error = split_operands(operands, &arena, &paths);
	if (!error && !paths.len)
		error = pm_fail(PM_USAGE, "no input files specified. Try --help.");
	int status = pm_conclude(error) ?: pm_run_merge(&flags->merge, &paths);
	if (!status && list.len)
		fwrite(list.at, 1, list.len, stderr);
	flags->options.list = NULL;
	free(list.at);
	free(paths.at);
	pm_arena_free(&arena);
	return status;
}

int pm_merge_fdata_command(const struct pm_invocation *invocation)
{
	struct fdata_flags flags = {.merge = {.options = PM_MERGE_DEFAULTS, .output = "-"}};
	const struct pm_option_group groups[] = {{"Options", table, &flags}, {0}};
	struct pm_command_line line = {
		.usage = "[OPTION]... FILE|DIRECTORY[,...]...",
		.about = "Adds BOLT profiles up, fdata or YAML. 'profmill merge' has more options.",
		.groups = groups};
	int status;
	if (pm_start_command(invocation, &line, &status))
		status = merge(&flags, &line.operands);
	pm_command_line_free(&line);
	return status;
}
