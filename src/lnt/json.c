#include "lnt/print.h"

#include <stdio.h>

// Writes the character that starts `text`, which is not plain, and returns its length.
static size_t put_escape(struct pm_buf *buf, struct pm_str text)
{
	static const char specials[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	uint32_t code = (uint8_t)text.at[0];
	const char *special = code ? strchr(specials, (int)code) : NULL;
	size_t len = pm_utf8_length(text);
	if (len)
		code &= 0x7fU >> len;
	for (size_t i = 1; i < len; i++)
		code = code << 6 | (text.at[i] & 0x3f);
	if (special)
		pm_printf(buf, "\\%c", letters[special - specials]);
	else if (code >= 0x80 && !len)
		pm_printf(buf, "\\\\x%02x", code);
	else if (code >= 0x10000)
		pm_printf(buf, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
	else
		pm_printf(buf, "\\u%04x", code);
	return PM_MAX(len, 1);
}

void pm_put_python_string(struct pm_buf *buf, struct pm_str text)
{
	pm_put_char(buf, '"');
	while (text.len) {
		char c = text.at[0];
		bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
		if (is_plain)
			pm_put_char(buf, c);
		text = pm_str_from(text, is_plain ? 1 : put_escape(buf, text));
	}
	pm_put_char(buf, '"');
}

// The fewest digits that read back as the same number.
static void put_float(struct pm_buf *buf, double number)
{
	char text[32] = "0";
	for (int digits = number >= 1e15 && number < 1e16 ? 16 : 15; strtod(text, NULL) != number;)
		snprintf(text, sizeof(text), "%.*g", digits++, number);
	if (number >= 1e16 && !strchr(text, 'e'))
		snprintf(text, sizeof(text), "%.*e", (int)strlen(text) - 1, number);
	pm_put(buf, text);
	if (!strpbrk(text, ".e"))
		pm_put(buf, ".0");
}

static void put_key(struct pm_buf *buf, struct pm_str key)
{
	if (buf->len && buf->at[buf->len - 1] != '{')
		pm_put(buf, ", ");
	pm_put_python_string(buf, key);
	pm_put(buf, ": ");
}

void pm_put_lnt_totals(struct pm_buf *buf, const struct pm_lnt_profile *profile)
{
	pm_put_char(buf, '{');
	PM_EACH(event, &profile->events) {
		if (!event->has_total)
			continue;
		put_key(buf, event->name);
		if (event->is_float)
			put_float(buf, (double)event->total);
		else
			pm_put_decimal(buf, (uint64_t)PM_MIN(event->total, UINT64_MAX));
	}
	pm_put_char(buf, '}');
}

void pm_put_lnt_counters(struct pm_buf *buf, const struct pm_lnt_profile *profile,
			 const struct pm_lnt_function *function, const double *cells)
{
	pm_put_char(buf, '{');
	for (size_t i = 0; i < function->share_count; i++) {
		double percent = cells ? cells[i] : function->shares[i].percent;
		if (percent == PM_LNT_ABSENT)
			continue;
		put_key(buf, profile->events.at[function->shares[i].event].name);
		put_float(buf, percent);
	}
	pm_put_char(buf, '}');
}

void pm_put_lnt_functions(struct pm_buf *buf, const struct pm_lnt_profile *profile, bool sorts_keys)
{
	bool is_length_first = profile->version == 2 && !sorts_keys;
	pm_put_char(buf, '{');
	PM_EACH(function, &profile->functions) {
		put_key(buf, function->name);
		pm_put_char(buf, '{');
		if (is_length_first)
			pm_printf(buf, "\"length\": %zu, ", function->row_count);
		pm_put(buf, "\"counters\": ");
		pm_put_lnt_counters(buf, profile, function, NULL);
		if (!is_length_first)
			pm_printf(buf, ", \"length\": %zu", function->row_count);
		pm_put_char(buf, '}');
	}
	pm_put_char(buf, '}');
}

void pm_put_lnt_code(struct pm_buf *buf, const struct pm_lnt_profile *profile,
		     const struct pm_lnt_function *function)
{
	pm_put_char(buf, '[');
	for (size_t i = 0; i < function->row_count; i++) {
		pm_put(buf, i ? ", [" : "[");
		pm_put_lnt_counters(buf, profile, function,
				    function->cells + i * function->share_count);
		pm_put(buf, ", ");
		pm_put_decimal(buf, function->rows[i].address);
		pm_put(buf, ", ");
		pm_put_python_string(buf, function->rows[i].text);
		pm_put_char(buf, ']');
	}
	pm_put_char(buf, ']');
}
