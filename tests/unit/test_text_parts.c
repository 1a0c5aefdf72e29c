#include "base/text_parts.h"
#include "unit.h"

static bool is_not_indented(struct pm_str line)
{
	return line.at[0] != ' ';
}

static void check_parts(struct pm_str text, pm_unit_test *starts_unit)
{
	struct pm_source source;
	struct pm_window window = {0};
	pm_source_from_memory(&source, text);
	pm_window_open(&window, &source);
	uint64_t next = 0;
	for (size_t i = 0; i < pm_text_part_count(&source); i++) {
		struct pm_text_part part;
		assert_null(pm_read_text_part(&window, i, starts_unit, &part));
		if (!part.text.len)
			continue;
		assert_int_equal(part.offset, next);
		assert_ptr_equal(part.text.at, text.at + next);
		assert_true(!next || text.at[next - 1] == '\n');
		assert_true(!next || !starts_unit || starts_unit(part.text));
		next += part.text.len;
	}
	assert_int_equal(next, text.len);
}

static void parts_cover_the_text_once_in_whole_units(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 40; round++) {
		uint64_t seed = round << 32;
		struct pm_buf text = {0};
		// From short lines and units to ones that span several parts.
		size_t longest = (size_t)2 << round % 20, unit_lines = (size_t)1 << round / 4;
		while (text.len < 4 * PM_TEXT_PART_BYTES) {
			size_t len = next_random(&seed) % longest;
			char *line = pm_buf_room(&text, len + 1);
			assert_non_null(line);
			memset(line, next_random(&seed) % unit_lines ? ' ' : 'x', len);
			line[len] = '\n';
			text.len += len + 1;
		}
		text.len -= round % 2;
		check_parts(pm_buf_str(&text), NULL);
		check_parts(pm_buf_str(&text), is_not_indented);
		free(text.at);
	}
}

static void lines_are_numbered_from_one(void **state)
{
	(void)state;
	struct pm_source source;
	pm_source_from_memory(&source, pm_str("a\n\nbc\n"));
	assert_int_equal(pm_line_number_at(&source, 1), 1);
	assert_int_equal(pm_line_number_at(&source, 4), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parts_cover_the_text_once_in_whole_units),
		cmocka_unit_test(lines_are_numbered_from_one),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
