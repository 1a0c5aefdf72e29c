#include "base/yaml_text.h"

#include <ctype.h>

static bool could_be_misread(struct pm_str text)
{
	static const char *const words[] = {"null", "true", "false", ".inf", ".nan"};
	for (size_t i = 0; i < PM_COUNT(words); i++) {
		if (text.len == strlen(words[i]) && strncasecmp(text.at, words[i], text.len) == 0)
			return true;
	}
	size_t in_number = 0;
	while (in_number < text.len && strchr("0123456789.-eE", text.at[in_number]))
		in_number++;
	bool is_number = in_number == text.len && (isdigit(text.at[0]) || text.at[0] == '.');
	return is_number || pm_str_starts(text, "0x") || strchr(" -,", text.at[0]) ||
	       text.at[text.len - 1] == ' ';
}

// Those beyond ASCII are escaped too where YAML does not allow them, or takes them for line breaks.
static void put_escaped(struct pm_buf *buf, struct pm_str text)
{
	static const char *const separators[][2] = {{"\xe2\x80\xa8", "\\L"},
						    {"\xe2\x80\xa9", "\\P"},
						    {"\xef\xbf\xbe", "\\uFFFE"},
						    {"\xef\xbf\xbf", "\\uFFFF"}};
	pm_put_char(buf, '"');
	for (size_t len; text.len; text = pm_str_from(text, len)) {
		uint8_t byte = (uint8_t)text.at[0];
		size_t found = 0;
		while (found < PM_COUNT(separators) && !pm_str_starts(text, separators[found][0]))
			found++;
		len = found < PM_COUNT(separators)				   ? 3
		      : byte == 0xc2 && text.len > 1 && (uint8_t)text.at[1] < 0xa0 ? 2
										   : 1;
		if (len == 3)
			pm_put(buf, separators[found][1]);
		else if (len == 2 || byte < ' ' || byte == 0x7f)
			pm_printf(buf, "\\x%02X", (uint8_t)text.at[len - 1]);
		else
			pm_printf(buf, byte == '"' || byte == '\\' ? "\\%c" : "%c", byte);
	}
	pm_put_char(buf, '"');
}

void pm_put_yaml_text(struct pm_buf *buf, const char *key, struct pm_str text)
{
	bool is_plain = text.len, is_printable = true;
	for (size_t i = 0; i < text.len; i++) {
		uint8_t byte = (uint8_t)text.at[i];
		if ((uint8_t)((byte | 0x20) - 'a') < 26 || (uint8_t)(byte - '0') < 10 ||
		    byte == '_')
			continue;
		is_printable &= byte >= ' ' && byte <= '~' && byte != '\'';
		is_plain &= is_printable && strchr("-^., ", byte);
	}
	pm_put(buf, key);
	if (is_printable) {
		const char *quote = is_plain && !could_be_misread(text) ? "" : "'";
		pm_put(buf, quote);
		pm_put_str(buf, text);
		pm_put(buf, quote);
	} else {
		put_escaped(buf, text);
	}
}
