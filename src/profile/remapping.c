#include "profile/remapping.h"

#include "base/lines.h"
#include "base/simd.h"

enum { BATCH = 256 };

// Up to the first blank or NUL.
static struct pm_str first_word(struct pm_str text)
{
	const char *blanks = " \t"; // and its NUL
	for (size_t i = 0; i < 3; i++) {
		const char *found = memchr(text.at, blanks[i], text.len);
		text.len = found ? (size_t)(found - text.at) : text.len;
	}
	return text;
}

static struct pm_error *parse(struct pm_remapping *remapping, const char *path)
{
	struct pm_lines lines = pm_lines_of(pm_buf_str(&remapping->text));
	for (struct pm_str line; pm_lines_next_entry(&lines, &line);) {
		struct pm_rule rule = {.old_name = first_word(line)};
		rule.new_name = pm_str_trim(pm_str_from(line, rule.old_name.len));
		if (!rule.new_name.len || first_word(rule.new_name).len < rule.new_name.len)
			return pm_fail(PM_MALFORMED,
				       "%s:%zu: unexpected line in remapping file: expected "
				       "'old_symbol new_symbol'",
				       path, lines.number);
		PM_TRY(PM_PUSH(&remapping->rules, rule));
	}
	return NULL;
}

static void hash_names(struct pm_rule *rules, size_t count)
{
	struct pm_str names[2 * BATCH];
	uint64_t md5s[2 * BATCH];
	for (size_t i = 0; i < count; i++) {
		names[2 * i] = rules[i].old_name;
		names[2 * i + 1] = rules[i].new_name;
	}
	pm_simd()->md5(names, 2 * count, md5s);
	for (size_t i = 0; i < count; i++) {
		rules[i].old_md5 = md5s[2 * i];
		rules[i].new_md5 = md5s[2 * i + 1];
	}
}

struct pm_error *pm_remapping_read(struct pm_remapping *remapping, const char *path,
				   struct pm_ledger *ledger)
{
	static const struct pm_topic twice = {"remapped-twice", NULL, PM_WARN};
	PM_TRY(pm_error_in(path, pm_read_stream(path, &remapping->text)));
	PM_TRY(pm_error_in(path, pm_check_encoding(pm_buf_str(&remapping->text))));
	PM_TRY(parse(remapping, path));
	size_t count = remapping->rules.len;
	for (size_t first = 0; first < count; first += BATCH)
		hash_names(remapping->rules.at + first, PM_MIN(count - first, BATCH));
	PM_TRY(pm_set_reserve(&remapping->by_md5, count));
	PM_EACH(rule, &remapping->rules) {
		const struct pm_rule *first = pm_set_insert(&remapping->by_md5, rule, NULL, NULL);
		if (!first)
			return &pm_no_memory;
		if (first->new_md5 != rule->new_md5)
			PM_TRY(pm_notify(ledger, (struct pm_notice){.topic = &twice},
					 "%s: %.*s has two new names; it gets the first, %.*s",
					 path, PM_STR_ARG(rule->old_name),
					 PM_STR_ARG(first->new_name)));
	}
	return NULL;
}

void pm_remapping_free(struct pm_remapping *remapping)
{
	free(remapping->text.at);
	free(remapping->rules.at);
	pm_set_free(&remapping->by_md5);
}
