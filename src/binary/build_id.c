#include "binary/build_id.h"

#include "base/buf.h"

#include <elf.h>

// note = u32 name size, u32 content size, u32 type, name, content; the last two padded to 4
struct pm_build_id pm_build_id_in_notes(struct pm_str notes, enum pm_byte_order order)
{
	for (uint64_t at = 0; at + 12 <= notes.len;) {
		const char *note = notes.at + at;
		uint64_t name_size = pm_load32(note, order), size = pm_load32(note + 4, order);
		uint64_t content = at + 12 + 4 * pm_div_up(name_size, 4);
		if (content + size <= notes.len && pm_load32(note + 8, order) == NT_GNU_BUILD_ID &&
		    name_size == 4 && memcmp(note + 12, "GNU", 4) == 0)
			return pm_build_id_of(notes.at + content, size);
		at = content + 4 * pm_div_up(size, 4);
	}
	return (struct pm_build_id){0};
}

struct pm_error *pm_fail_other_build(const struct pm_build_id *found,
				     const struct pm_build_id *recorded)
{
	struct pm_buf text = {0};
	pm_put(&text, found->len ? "its build id is " : "it has no build id");
	pm_put_hex(&text, pm_build_id_str(found));
	pm_put(&text, ", but the program that was recorded had ");
	pm_put_hex(&text, pm_build_id_str(recorded));
	struct pm_error *error = pm_fail(PM_INCOMPATIBLE, "%.*s", PM_STR_ARG(pm_buf_str(&text)));
	free(text.at);
	return error;
}
