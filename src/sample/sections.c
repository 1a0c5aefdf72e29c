#include "sample/sections.h"

#include <inttypes.h>

struct pm_error *pm_read_sections(struct pm_sample_input *input, pm_sections *ret)
{
	const struct pm_source *source = input->source;
	struct pm_decoder decoder = {
		pm_cursor_over(source->head, 0, PM_LITTLE, PM_SAMPLE_TRUNCATED)};
	decoder.cursor.code = PM_TRUNCATED;
	uint64_t count;
	PM_TRY(pm_decode_start(&decoder, input));
	PM_TRY(pm_take64(&decoder.cursor, "header", &count));
	uint64_t start = pm_cursor_offset(&decoder.cursor);
	uint64_t end = pm_add_saturating(start, pm_mul_saturating(count, sizeof(*ret->at)));
	if (end > source->size)
		return pm_fail_cut_short(PM_SAMPLE_TRUNCATED, "header", end, source->size);
	PM_TRY(PM_RESIZE(ret, count));
	PM_TRY(pm_source_read(source, start, end - start, ret->at));
	uint64_t total = 0;
	PM_EACH(section, ret) {
		end = PM_MAX(end, pm_add_saturating(section->offset, section->size));
		total = pm_add_saturating(total, section->size);
	}
	if (end > source->size)
		return pm_fail_cut_short(PM_SAMPLE_TRUNCATED, "sections", end, source->size);
	return total > source->size
		       ? pm_fail(PM_MALFORMED, PM_SAMPLE_MALFORMED ": its sections overlap")
		       : NULL;
}

struct pm_error *pm_load_section(const struct pm_source *source,
				 const struct pm_sample_section *section,
				 struct pm_section_space *space, struct pm_decoder *ret)
{
	struct pm_str bytes;
	pm_window_open(&space->window, source);
	PM_TRY(pm_window_view(&space->window, section->offset, section->size, &bytes));
	*ret = (struct pm_decoder){
		pm_cursor_over(bytes, section->offset, PM_LITTLE, PM_SAMPLE_MALFORMED)};
	if (!(section->flags & PM_SECTION_COMPRESSED))
		return NULL;
	uint64_t size = pm_decode(ret, "section size"), packed = pm_decode(ret, "section size");
	PM_TRY(ret->error ?: pm_take_str(&ret->cursor, packed, "compressed section", &bytes));
	PM_TRY(pm_sample_error_at("byte", section->offset,
				  pm_inflate(&space->inflater, bytes, size)));
	ret->cursor = pm_cursor_over(pm_buf_str(&space->inflater.bytes), 0, PM_LITTLE,
				     PM_SAMPLE_MALFORMED " in a compressed section");
	return NULL;
}

struct pm_error *pm_check_section_end(const struct pm_decoder *decoder)
{
	if (decoder->error || !pm_cursor_left(&decoder->cursor))
		return decoder->error;
	return pm_fail(PM_MALFORMED, "%s: a section goes on past its content at byte %" PRIu64,
		       decoder->cursor.phrase, pm_cursor_offset(&decoder->cursor));
}

void pm_section_space_free(struct pm_section_space *space)
{
	free(space->window.space.at);
	pm_inflater_free(&space->inflater);
}
