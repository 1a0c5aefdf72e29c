#include "base/lines.h"

struct pm_error *pm_check_line_ends(struct pm_str text)
{
	if (memchr(text.at, '\n', text.len) || !pm_looks_like_text(text))
		return NULL;
	text = pm_str_trim_end(text);
	if (!memchr(text.at, '\r', text.len))
		return NULL;
	return pm_fail(PM_UNRECOGNIZED, "its lines end in CR alone; save it with LF or CRLF");
}

struct pm_error *pm_check_encoding(struct pm_str text)
{
	if (text.len < 4)
		return NULL;
	const char *c = text.at;
	bool marked = pm_str_starts(text, "\xff\xfe") || pm_str_starts(text, "\xfe\xff");
	bool utf32 = (marked && !c[2] && !c[3]) || memcmp(c, "\0\0\xfe\xff", 4) == 0;
	bool alternating = text.len >= 8;
	for (size_t i = 1; alternating && i < 8; i++)
		alternating = !c[i] != !c[i - 1];
	if (!marked && !utf32 && !alternating)
		return NULL;
	return pm_fail(PM_UNRECOGNIZED, "the text is encoded as UTF-%d; save it as UTF-8",
		       utf32 ? 32 : 16);
}

bool pm_looks_like_text(struct pm_str head)
{
	for (size_t i = 0; i < PM_MIN(head.len, 64); i++) {
		// LLVM starts a name that must not be mangled with \1, and UTF-8 has no 0xff.
		uint8_t c = (uint8_t)head.at[i];
		if ((c < ' ' && !pm_is_space((char)c) && c != '\1') || c == 0xff)
			return false;
	}
	return true;
}

struct pm_lines pm_lines_of(struct pm_str text)
{
	return (struct pm_lines){pm_str_from(text, pm_str_starts(text, "\xef\xbb\xbf") ? 3 : 0), 0};
}
