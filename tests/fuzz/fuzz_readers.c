// One libFuzzer target for every reader. PROFMILL_FUZZ_FORMAT picks an entry of the table of
// formats, as KIND/FORMAT; without it, the entries are listed. Each input goes through the commands
// themselves, so the writers get whatever a reader lets through. PROFMILL_FUZZ_OPTION is given to
// them all, as raw MemProf profiles need their program.
#include "cli/cli.h"
#include "fuzz.h"
#include "profmill/profmill.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct pm_format *format;
static int file;
static char path[32];

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	const char *wanted = getenv("PROFMILL_FUZZ_FORMAT");
	for (size_t i = 0; (format = pm_format_at(i)); i++) {
		char name[64];
		snprintf(name, sizeof(name), "%s/%s", format->kind->name, format->name);
		if (!wanted)
			puts(name);
		else if (strcmp(name, wanted) == 0)
			break;
	}
	if (!format)
		exit(wanted != NULL);
	file = memfd_create("input", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	return 0;
}

// `line` is a command's options, with single blanks between them.
static int run(int (*command)(const struct pm_invocation *), const char *line, size_t copies)
{
	char words[200];
	const char *arguments[32] = {"-o=/dev/null", path, path};
	size_t count = 1 + copies;
	if (getenv("PROFMILL_FUZZ_OPTION"))
		arguments[count++] = getenv("PROFMILL_FUZZ_OPTION");
	snprintf(words, sizeof(words), "%s", line);
	for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
		arguments[count++] = word;
	return command(
		&(struct pm_invocation){"fuzz", PM_KIND_BIT(format->kind->id), arguments, count});
}

static bool accept_item(void *context, const struct pm_profile_item *item)
{
	(void)context;
	return item->type;
}

// Unlike the commands, this reads the fuzzer's own bytes, which have no slack after them.
static void iterate(const uint8_t *data, size_t size)
{
	struct pm_profile *profile;
	struct pm_settings settings = {sizeof(settings), .threads = 1};
	struct pm_file input = {.bytes = data, .size = size};
	pm_error_free(pm_profile_open(&input, 1, &settings, &profile));
	for (size_t i = 0; profile && pm_profile_get_function(profile, i); i++)
		pm_error_free(pm_profile_visit(profile, i, accept_item, NULL));
	pm_profile_close(profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const more_merges[PM_KIND_COUNT][4] = {
		[PM_KIND_INSTR] = {"--text", "--sparse --for=clang-14"},
		[PM_KIND_SAMPLE] =
			{"--text --convert-sample-profile-layout=nest --sample-merge-cold-context",
			 "--gcc --convert-sample-profile-layout=flat",
			 "--use-md5 --compress-all-sections"},
	};
	static const char *const shows[PM_KIND_COUNT] = {
		[PM_KIND_INSTR] =
			"--all-functions --counts --ic-targets --show-vtables --memop-sizes "
			"--detailed-summary --temporal-profile-traces --topn=2 --demangle",
		[PM_KIND_SAMPLE] = "--hot-func-list --detailed-summary",
	};
	if (pm_recognize((struct pm_str){(const char *)data, size}, PM_ALL_KINDS) != format)
		return -1;
	if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
		abort();

	iterate(data, size);
	enum pm_kind_id kind = format->kind->id;
	bool is_valid = run(pm_merge_command, "-j=1", 2) == 0;
	run(pm_show_command, shows[kind] ? shows[kind] : "", 1);
	if (!is_valid) {
		run(pm_merge_command, "-j=1 --failure-mode=warn", 1);
		return 0;
	}
	run(pm_show_command, "--json", 1);
	if (kind == PM_KIND_INSTR)
		run(pm_show_command, "--memory", 1);
	for (const char *const *options = more_merges[kind]; *options; options++)
		run(pm_merge_command, *options, 1);

	// The slower commands take turns.
	static const struct {
		int (*command)(const struct pm_invocation *);
		const char *line;
		size_t copies;
	} others[] = {
		{pm_overlap_command, "", 2},	     {pm_order_command, "", 1},
		{pm_diff_command, "-j=1", 2},	     {pm_report_command, "-j=1", 2},
		{pm_merge_command, "--to=pprof", 1}, {pm_merge_command, "--to=folded", 1},
	};
	size_t turn = size % PM_COUNT(others);
	run(others[turn].command, others[turn].line, others[turn].copies);
	return 0;
}
