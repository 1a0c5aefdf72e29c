#include "sample/metadata_read.h"

// Metadata comes in the order of the callees, so the search starts after the last one found.
static struct pm_body *find_callee(const struct pm_body *body, struct pm_body **next,
				   uint64_t place, const struct pm_name *name)
{
	struct pm_bodies all = pm_callees(body), halves[] = {{*next, all.end}, {all.at, *next}};
	for (size_t i = 0; i < PM_COUNT(halves); i++) {
		PM_EACH_BODY(callee, halves[i]) {
			if (callee->place == place && callee->name == name) {
				*next = pm_body_after(callee);
				return callee;
			}
		}
	}
	return NULL;
}

// Skips the data if `body` is NULL.
static struct pm_error *read_data(const struct pm_metadata *metadata, struct pm_decoder *decoder,
				  struct pm_body *body, size_t depth)
{
	uint64_t checksum = 0, attributes = 0;
	if (depth > PM_MAX_NESTING)
		return pm_sample_error_at("byte", pm_cursor_offset(&decoder->cursor),
					  pm_fail_nesting());
	if (metadata->flags & PM_METADATA_CHECKSUMS)
		checksum = pm_decode(decoder, "checksum");
	if (metadata->flags & PM_METADATA_ATTRIBUTES)
		attributes = pm_decode_small(decoder, "attributes");
	if (body) {
		body->checksum = checksum;
		body->attributes = (uint32_t)attributes;
	}
	struct pm_body *next = body ? pm_callees(body).at : NULL;
	size_t callees = metadata->covers_callees ? pm_decode_count(decoder, "callees") : 0;
	for (; callees; callees--) {
		uint64_t place = pm_decode_place(decoder) & metadata->place_mask;
		size_t index;
		struct pm_name *name = NULL;
		PM_TRY(pm_decode_index(decoder, metadata->names->listed.len, &index));
		if (body)
			PM_TRY(pm_name_at(metadata->names, index, &name));
		struct pm_body *callee = body ? find_callee(body, &next, place, name) : NULL;
		PM_TRY(read_data(metadata, decoder, callee, depth + 1));
	}
	return decoder->error;
}

struct pm_error *pm_index_metadata(struct pm_metadata *metadata, size_t key_count)
{
	PM_TRY(PM_RESIZE(&metadata->starts, key_count));
	memset(metadata->starts.at, 0, key_count * sizeof(*metadata->starts.at));
	struct pm_decoder decoder = {metadata->section};
	while (pm_cursor_left(&decoder.cursor)) {
		size_t key;
		PM_TRY(pm_decode_index(&decoder, key_count, &key));
		metadata->starts.at[key] = (size_t)(decoder.cursor.pos - metadata->section.pos);
		PM_TRY(read_data(metadata, &decoder, NULL, 0));
	}
	return NULL;
}

struct pm_error *pm_apply_metadata(const struct pm_metadata *metadata, size_t key,
				   struct pm_body *body)
{
	if (key >= metadata->starts.len || !metadata->starts.at[key])
		return NULL;
	struct pm_decoder decoder = {metadata->section};
	decoder.cursor.pos += metadata->starts.at[key];
	return read_data(metadata, &decoder, body, 0);
}
