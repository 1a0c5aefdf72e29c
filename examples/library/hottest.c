// hottest INPUT OUTPUT: merges a profile or a directory of them, and prints the hottest function.
//
//     cc hottest.c $(pkg-config --cflags --libs profmill) -o hottest
#include <inttypes.h>
#include <profmill/profmill.h>
#include <stdio.h>

static void warn(void *context, const struct pm_message *message)
{
	fprintf(context, "%s: %s\n", message->path ? message->path : "note", message->text);
}

static bool print_item(void *context, const struct pm_profile_item *item)
{
	fprintf(context, "%*s%s %s%s: %" PRIu64 "\n", 2 + 2 * (int)item->depth, "", item->type,
		item->label, item->name, item->count);
	return true;
}

static struct pm_error *print_hottest(const struct pm_profile *profile)
{
	const struct pm_profile_info *info = pm_profile_get_info(profile);
	if (!info->functions)
		return NULL;
	size_t best = 0;
	for (size_t i = 1; i < info->functions; i++) {
		if (pm_profile_get_function(profile, i)->count >
		    pm_profile_get_function(profile, best)->count)
			best = i;
	}
	const struct pm_profile_function *hottest = pm_profile_get_function(profile, best);
	printf("%s: %" PRIu64 " of %" PRIu64 " %s\n", hottest->name, hottest->count, info->total,
	       info->metric);
	return pm_profile_visit(profile, best, print_item, stdout);
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("usage: hottest INPUT OUTPUT\n", stderr);
		return 2;
	}
	struct pm_settings settings = {.size = sizeof(settings), .tell = warn, .context = stderr};
	struct pm_file input = {.path = argv[1]}, output = {.path = argv[2]};
	struct pm_profile *profile = NULL;

	struct pm_error *error = pm_merge_to_file(&input, 1, &settings, output.path);
	if (!error)
		error = pm_profile_open(&output, 1, &settings, &profile);
	if (!error)
		error = print_hottest(profile);
	pm_profile_close(profile);
	if (!error)
		return 0;
	fprintf(stderr, "error: %s\n", error->message);
	pm_error_free(error);
	return 1;
}
