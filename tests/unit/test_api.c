// The public API, through its header alone.
#include "profmill/profmill.h"
#include "unit.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define TEXT(name, text, ...)                             \
	{                                                 \
		name, text, sizeof(text) - 1, __VA_ARGS__ \
	}

static const struct pm_file runs[] = {
	TEXT("one", ":ir\nmain\n7\n2\n1\n10\n\nidle\n3\n1\n0\n\nleaf\n9\n1\n5\n"),
	TEXT("two", ":ir\nmain\n7\n2\n2\n20\n\nleaf\n2\n1\n4\n", .weight = 3),
	TEXT("clash", ":ir\nmain\n7\n1\n99\n"),
	TEXT("bad", ":ir\nmain\n7\n2\n1\nmany\n"),
	TEXT("void", ""),
};

enum { LOG_SIZE = 1000 };

#define LOG(log, ...) snprintf((log) + strlen(log), LOG_SIZE - strlen(log), __VA_ARGS__)

static void log_message(void *context, const struct pm_message *message)
{
	char *log = context;
	LOG(log, "%s %s %s %d;", message->topic, message->path, message->function ?: "-",
	    (int)message->counts_left_out);
}

static bool log_item(void *context, const struct pm_profile_item *item)
{
	char *log = context;
	LOG(log, " %u:%s:%s:%s=%d", item->depth, item->type, item->label, item->name,
	    (int)item->count);
	return true;
}

static void log_profile(char *log, const struct pm_profile *profile)
{
	const struct pm_profile_info *info = pm_profile_get_info(profile);
	LOG(log, "%s %s %d", info->kind, info->metric, (int)info->total);
	const struct pm_profile_function *function;
	for (size_t i = 0; (function = pm_profile_get_function(profile, i)); i++) {
		LOG(log, "|%s=%d", function->name, (int)function->count);
		pm_error_free(pm_profile_visit(profile, i, log_item, log));
	}
}

static void assert_holds(const struct pm_file *inputs, size_t count,
			 const struct pm_settings *settings, const char *expected)
{
	char log[LOG_SIZE] = "";
	struct pm_profile *profile;
	assert_null(pm_profile_open(inputs, count, settings, &profile));
	log_profile(log, profile);
	pm_profile_close(profile);
	assert_string_equal(log, expected);
}

static void assert_fails(struct pm_error *error, enum pm_code code, const char *start)
{
	assert_non_null(error);
	assert_memory_equal(error->message, start, strlen(start));
	assert_int_equal(error->code, code);
	pm_error_free(error);
}

#define MAIN "|main=77 0:counter:0:=7 0:counter:1:=70"
#define LEAVES "|leaf=5 0:counter:0:=5|leaf=12 0:counter:0:=12"
#define SUM "instrumentation counts 94|idle=0" LEAVES MAIN

static void inputs_add_up_in_every_encoding(void **state)
{
	(void)state;
	assert_holds(runs, 2, NULL, SUM);
	for (int text = 0; text < 2; text++) {
		struct pm_settings settings = {sizeof(settings), .threads = 3,
					       .encoding = text ? PM_ENCODING_TEXT : 0};
		struct pm_file merged = {0};
		void *bytes;
		assert_null(pm_merge_to_memory(runs, 2, &settings, &bytes, &merged.size));
		assert_int_equal(((char *)bytes)[0], text ? '#' : (char)0xff);

		char *odd = malloc(merged.size + 1); // the caller's bytes need not be aligned
		merged.bytes = memcpy(odd + 1, bytes, merged.size);
		assert_holds(&merged, 1, NULL, SUM);
		free(odd);
		free(bytes);
	}
}

static void settings_pick_functions(void **state)
{
	(void)state;
	struct pm_settings sparse = {sizeof(sparse), .sparse = true},
			   picky = {sizeof(picky), .function = "a", .no_function = "^l"};
	assert_holds(runs, 2, &sparse, "instrumentation counts 94" LEAVES MAIN);
	assert_holds(runs, 2, &picky, "instrumentation counts 77" MAIN);
}

static void other_kinds_have_trees_and_metrics(void **state)
{
	(void)state;
	static const struct pm_file samples = TEXT(NULL, "f:9:1\n 1: 4 g:4\n 2: h:5\n  3: 5\n"),
				    stats = TEXT(NULL, "{\"a.b\": 2, \"time.c.wall\": 1.5e-6}");
	assert_holds(&samples, 1, NULL,
		     "sample samples 9|f=9 0:line:line +1:=4 1:value:calls:g=4 "
		     "0:inlined:line +2:h=5 1:line:line +3:=5");
	struct pm_profile *profile;
	struct pm_settings settings = {sizeof(settings), .metric = "seconds"};
	assert_null(pm_profile_open(&stats, 1, &settings, &profile));
	assert_int_equal(pm_profile_get_info(profile)->places, 9);
	assert_int_equal(pm_profile_get_info(profile)->total, 1500);
	assert_fails(pm_profile_visit(profile, 1, log_item, NULL), PM_USAGE,
		     "there is no function");
	pm_profile_close(profile);
}

static void nothing_is_lost_in_silence(void **state)
{
	(void)state;
	char log[LOG_SIZE] = "";
	struct pm_settings settings = {sizeof(settings), log_message, log, .skip_bad_inputs = true};
	const char *expected = "skipped bad - 0;empty void - 0;conflict clash main 99;";
	assert_null(pm_merge_to_file(runs, 5, &settings, "/dev/null"));
	assert_string_equal(log, expected);
	log[0] = '\0';
	assert_holds(runs, 5, &settings, SUM);
	assert_string_equal(log, expected);
}

static void errors_are_values(void **state)
{
	(void)state;
	void *bytes = &bytes;
	size_t size;
	struct pm_profile *profile;
	assert_fails(pm_merge_to_memory(runs, 5, NULL, &bytes, &size), PM_MALFORMED, "bad: ");
	assert_null(bytes);
	assert_fails(pm_profile_open(&runs[3], 1, NULL, &profile), PM_MALFORMED, "bad: ");
	assert_null(profile);
	assert_fails(pm_profile_open(&(struct pm_file){"/no/such"}, 1, NULL, &profile),
		     PM_NOT_FOUND, "/no/such: ");
	assert_fails(pm_merge_to_file(runs, 1, NULL, "/dev/full"), PM_SYSTEM, "/dev/full: ");
	assert_fails(pm_merge_to_file(runs, 0, NULL, "/dev/null"), PM_USAGE, "there are no input");
}

static void settings_may_be_older_or_newer(void **state)
{
	(void)state;
	struct {
		struct pm_settings known;
		uint64_t newer;
	} settings = {{offsetof(struct pm_settings, sparse), .sparse = true}};
	assert_holds(runs, 2, &settings.known, SUM);
	settings.known = (struct pm_settings){sizeof(settings)};
	assert_holds(runs, 2, &settings.known, SUM);
	settings.newer = 1;
	assert_fails(pm_merge_to_file(runs, 2, &settings.known, "/dev/null"), PM_UNSUPPORTED,
		     "a setting is newer");
	settings.known.size = 0;
	assert_fails(pm_merge_to_file(runs, 2, &settings.known, "/dev/null"), PM_USAGE,
		     "the settings' size");
}

// Returns NULL if all was as expected.
static void *read_and_merge(void *shared)
{
	char log[LOG_SIZE] = "";
	struct pm_settings settings = {sizeof(settings), .threads = 2};
	struct pm_profile *own;
	if (pm_profile_open(runs, 2, &settings, &own))
		return shared;
	log_profile(log, own);
	log_profile(log, shared);
	pm_profile_close(own);
	return strcmp(log, SUM SUM) == 0 ? NULL : shared;
}

static void threads_call_at_once(void **state)
{
	(void)state;
	struct pm_profile *shared;
	pthread_t threads[8];
	assert_null(pm_profile_open(runs, 2, NULL, &shared));
	for (size_t i = 0; i < PM_COUNT(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, read_and_merge, shared), 0);
	for (size_t i = 0; i < PM_COUNT(threads); i++) {
		void *failure;
		pthread_join(threads[i], &failure);
		assert_null(failure);
	}
	pm_profile_close(shared);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(inputs_add_up_in_every_encoding),
		cmocka_unit_test(settings_pick_functions),
		cmocka_unit_test(other_kinds_have_trees_and_metrics),
		cmocka_unit_test(nothing_is_lost_in_silence),
		cmocka_unit_test(errors_are_values),
		cmocka_unit_test(settings_may_be_older_or_newer),
		cmocka_unit_test(threads_call_at_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
