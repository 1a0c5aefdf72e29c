#include "base/buf.h"
#include "base/cursor.h"
#include "base/linux.h"
#include "base/names.h"
#include "base/pool.h"
#include "base/simd.h"
#include "base/sort.h"
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void numbers_print_as_with_printf_and_read_back(void **state)
{
	(void)state;
	uint64_t seed = 1;
	struct pm_buf buf = {0};
	for (uint64_t i = 0, power = 1; i < 100000; i++, power *= i % 2 ? 1 : 10) {
		uint64_t value = i < 40 ? power - i % 2 : random_magnitude(&seed), read = 0;
		char expected[64];
		snprintf(expected, sizeof(expected), "%" PRIu64 "0x%016" PRIx64, value, value);
		buf.len = 0;
		pm_put_decimal(&buf, value);
		size_t digits = buf.len;
		pm_put(&buf, "0x");
		pm_put_hex64(&buf, value);
		assert_true(pm_str_equal(pm_buf_str(&buf), pm_str(expected)));
		assert_true(pm_parse_decimal((struct pm_str){expected, digits}, &read));
		assert_int_equal(read, value);
		assert_true(pm_parse_integer(pm_str_from(pm_buf_str(&buf), digits), &read));
		assert_int_equal(read, value);

		buf.len = 0;
		pm_put_uleb128(&buf, value);
		struct pm_cursor cursor = pm_cursor_over(pm_buf_str(&buf), 0, PM_LITTLE, "");
		assert_null(pm_take_uleb128(&cursor, "", &read));
		assert_int_equal(read, value);
	}
	free(buf.at);
	const char *bad[] = {
		"", "-1", "1 ", "0x", "08", "18446744073709551616", "0x10000000000000000"};
	for (size_t i = 0; i < PM_COUNT(bad); i++)
		assert_false(pm_parse_integer(pm_str(bad[i]), &seed));
}

static void key_sort_is_stable(void **state)
{
	(void)state;
	static struct pm_keyed elements[20000];
	uint64_t seed = 2;
	for (size_t count = 0; count < PM_COUNT(elements); count = count * 3 + 1) {
		uint64_t checksum = 0;
		for (size_t i = 0; i < count; i++) {
			elements[i] = (struct pm_keyed){random_magnitude(&seed), .number = i};
			checksum += pm_mix(elements[i].key + i);
		}
		assert_null(pm_sort_keys(elements, count));
		for (size_t i = 0; i < count; i++) {
			const struct pm_keyed *b = &elements[i], *a = i ? b - 1 : NULL;
			assert_true(!a || a->key < b->key ||
				    (a->key == b->key && a->number < b->number));
			checksum -= pm_mix(b->key + b->number);
		}
		assert_int_equal(checksum, 0);
	}
}

static struct pm_str text_of(const void *item)
{
	return *(const struct pm_str *)item;
}

static void text_sort_is_bytewise(void **state)
{
	(void)state;
	enum { COUNT = 5000, LONGEST = 40 };
	static char bytes[COUNT][LONGEST];
	static struct pm_str texts[COUNT];
	static struct pm_keyed elements[COUNT];
	uint64_t seed = 3;
	for (size_t i = 0; i < COUNT; i++) {
		for (size_t j = 0; j < LONGEST; j++) // mostly NULs, so that prefixes are long
			bytes[i][j] = (char)(next_random(&seed) % 12 ? 0 : 0xff);
		texts[i] = (struct pm_str){bytes[i], next_random(&seed) % LONGEST};
		elements[i].item = &texts[i];
	}
	assert_null(pm_sort_texts(elements, COUNT, text_of));
	for (size_t i = 1; i < COUNT; i++)
		assert_true(pm_str_compare(text_of(elements[i - 1].item),
					   text_of(elements[i].item)) <= 0);
}

enum { THREADS = 4, NAMES = 3000, ROUNDS = 8 };

struct interning {
	struct pm_pool *pool;
	struct pm_set set;
	struct pm_arena arenas[THREADS];
	struct pm_name *names[ROUNDS][NAMES];
};

struct round {
	struct interning *all;
	size_t number;
};

static struct pm_error *intern_one(void *context, size_t item)
{
	const struct round *round = context;
	struct interning *all = round->all;
	struct pm_str text = {(const char *)&item, sizeof(item)};
	// Pairs of names share a hash.
	all->names[round->number][item] =
		pm_intern(&all->set, &all->arenas[pm_worker()], pm_mix(item / 2), text);
	return NULL;
}

static struct pm_error *intern_round(void *context, size_t item)
{
	struct interning *all = context;
	return pm_parallel(all->pool, NAMES, intern_one, &(struct round){all, item});
}

static void nested_loops_intern_each_name_once(void **state)
{
	(void)state;
	static struct interning all;
	assert_null(pm_pool_create(THREADS, &all.pool));
	assert_null(pm_parallel(all.pool, ROUNDS, intern_round, &all));
	for (size_t i = 0; i < NAMES; i++) {
		assert_memory_equal(all.names[0][i]->text, &i, sizeof(i));
		for (size_t round = 1; round < ROUNDS; round++)
			assert_ptr_equal(all.names[round][i], all.names[0][i]);
	}
	pm_pool_destroy(all.pool);
	pm_set_free(&all.set);
	for (size_t i = 0; i < THREADS; i++)
		pm_arena_free(&all.arenas[i]);
}

static struct pm_error *fail_from_100(void *context, size_t item)
{
	(void)context;
	return item < 100 ? NULL : pm_fail(PM_USAGE, "%zu", item);
}

static void the_lowest_error_wins(void **state)
{
	(void)state;
	struct pm_pool *pool;
	assert_null(pm_pool_create(THREADS, &pool));
	for (int i = 0; i < 200; i++) {
		struct pm_error *error = pm_parallel(pool, 1000, fail_from_100, NULL);
		assert_string_equal(error->message, "100");
		pm_error_free(error);
	}
	pm_pool_destroy(pool);
}

static void cgroup_quotas_cap_the_threads(void **state)
{
	(void)state;
	static const char *const files[][2] = {
		{"a", NULL},
		{"a/b", NULL},
		{"cpu", NULL},
		{"cpu.max", "max 100000\n"},
		{"a/cpu.max", "250000 100000\n"},
		{"a/b/cpu.max", "800000 100000\n"},
		{"cpu/cpu.cfs_quota_us", "50000\n"},
		{"cpu/cpu.cfs_period_us", "100000\n"},
	};
	char root[] = "cgroup-XXXXXX";
	assert_non_null(mkdtemp(root));
	assert_int_equal(chdir(root), 0);
	for (size_t i = 0; i < PM_COUNT(files); i++) {
		FILE *file = files[i][1] ? fopen(files[i][0], "w") : NULL;
		assert_true(file ? fputs(files[i][1], file) >= 0 && fclose(file) == 0
				 : mkdir(files[i][0], 0700) == 0);
	}
	assert_int_equal(pm_cgroup_cpus(".", "0::/\n"), 0);
	assert_int_equal(pm_cgroup_cpus(".", "0::/a/b\n"), 3);
	assert_int_equal(pm_cgroup_cpus(".", "3:cpuset:/\n"), 0);
	assert_int_equal(pm_cgroup_cpus(".", "2:cpu,cpuacct:/docker/outside\n0::/a\n"), 1);
	for (size_t i = PM_COUNT(files); i--;)
		assert_int_equal(remove(files[i][0]), 0);
	assert_int_equal(chdir("..") || rmdir(root), 0);
}

static void affinity_caps_the_threads(void **state)
{
	(void)state;
	cpu_set_t all, one;
	assert_int_equal(sched_getaffinity(0, sizeof(all), &all), 0);
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	assert_int_equal(pm_usable_cpus(), 1);
	assert_int_equal(sched_setaffinity(0, sizeof(all), &all), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_print_as_with_printf_and_read_back),
		cmocka_unit_test(key_sort_is_stable),
		cmocka_unit_test(text_sort_is_bytewise),
		cmocka_unit_test(nested_loops_intern_each_name_once),
		cmocka_unit_test(the_lowest_error_wins),
		cmocka_unit_test(cgroup_quotas_cap_the_threads),
		cmocka_unit_test(affinity_caps_the_threads),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
