#include "base/text_parts.h"

#include "base/lines.h"

// Where in `text` the first unit starts whose line follows a newline in [from, to). SIZE_MAX means
// that the text ends before that can be told.
static size_t find_unit(struct pm_str text, bool ends_file, size_t from, size_t to,
			pm_unit_test *starts_unit)
{
	for (to = PM_MIN(to, text.len); from < to;) {
		const char *newline = memchr(text.at + from, '\n', to - from);
		if (!newline)
			break;
		from = (size_t)(newline - text.at) + 1;
		if (!starts_unit)
			return from;
		struct pm_str rest = pm_str_from(text, from), line = pm_str_split(&rest, '\n');
		if (!ends_file && from + line.len == text.len)
			return SIZE_MAX;
		if (line.len && starts_unit(line))
			return from;
	}
	return to < text.len || ends_file ? text.len : SIZE_MAX;
}

struct pm_error *pm_read_text_part(struct pm_window *window, size_t part, pm_unit_test *starts_unit,
				   struct pm_text_part *ret)
{
	// A unit belongs to the part that holds the newline before it.
	uint64_t offset = (uint64_t)part * PM_TEXT_PART_BYTES, left = window->source->size - offset;
	for (size_t beyond = 4096;; beyond *= 4) {
		struct pm_str text;
		PM_TRY(pm_window_view(window, offset, PM_MIN(left, PM_TEXT_PART_BYTES + beyond),
				      &text));
		bool ends_file = text.len == left;
		size_t start = part ? find_unit(text, ends_file, 0, PM_TEXT_PART_BYTES, starts_unit)
				    : text.len - pm_lines_of(text).rest.len;
		size_t end = start >= text.len ? start
					       : find_unit(text, ends_file, PM_TEXT_PART_BYTES,
							   SIZE_MAX, starts_unit);
		if (end != SIZE_MAX) {
			*ret = (struct pm_text_part){{text.at + start, end - start},
						     offset + start};
			return NULL;
		}
	}
}

size_t pm_line_number_at(const struct pm_source *source, uint64_t offset)
{
	char bytes[32 << 10];
	size_t number = 1;
	for (uint64_t done = 0, size; done < offset; done += size) {
		size = PM_MIN(offset - done, sizeof(bytes));
		struct pm_error *error = pm_source_read(source, done, size, bytes);
		pm_error_free(error);
		if (error)
			return 0;
		for (size_t i = 0; i < size; i++)
			number += bytes[i] == '\n';
	}
	return number;
}
