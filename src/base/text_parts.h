// A text file in parts that threads read side by side, without the file ever being in memory whole.
// A part is made of whole units, such as lines or functions: those that start within its share of
// the bytes.
#pragma once

#include "base/source.h"

enum { PM_TEXT_PART_BYTES = 256 << 10 };

static inline size_t pm_text_part_count(const struct pm_source *source)
{
	return pm_div_up(source->size, PM_TEXT_PART_BYTES);
}

// Whether a line starts a unit. It gets the line without its newline.
typedef bool pm_unit_test(struct pm_str line);

struct pm_text_part {
	struct pm_str text; // may be empty. It lasts until the window is used again.
	uint64_t offset;
};

// The first part starts at the top of the file, after any byte-order mark. With no test, every
// line is a unit.
struct pm_error *pm_read_text_part(struct pm_window *window, size_t part, pm_unit_test *starts_unit,
				   struct pm_text_part *ret);

// The number, from 1, of the line that holds a byte. It reads the file up to there, so it is for
// error messages. 0 if that fails.
size_t pm_line_number_at(const struct pm_source *source, uint64_t offset);
