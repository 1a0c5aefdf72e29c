#include "base/csv.h"

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

void pm_put_csv_text(struct pm_buf *buf, struct pm_str text)
{
	bool needs_quotes = false;
	for (size_t i = 0; i < text.len; i++)
		needs_quotes |= is_one_of(text.at[i], ",;\"\t\r\n");
	if (needs_quotes)
		pm_put_char(buf, '"');
	if (text.len && is_one_of(text.at[0], "=+-@\t\r"))
		pm_put_char(buf, '\'');
	for (size_t i = 0; i < text.len; i++) {
		if (text.at[i] == '"')
			pm_put_char(buf, '"');
		pm_put_char(buf, text.at[i]);
	}
	if (needs_quotes)
		pm_put_char(buf, '"');
}
