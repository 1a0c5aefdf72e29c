#include "instr/raw_format.h"

// Where in its section a pointer of record `index` points, in the program's own arithmetic.
static int64_t offset_in_section(const struct pm_raw_profile *profile, uint64_t pointer,
				 uint64_t delta, size_t index)
{
	uint64_t offset = pointer - delta;
	if (profile->has_relative_pointers)
		offset += index * profile->record_size;
	return profile->pointer_size == 8 ? (int64_t)offset : (int32_t)offset;
}

// The range of a record in a section of `size` bytes: `count` things of `width` bytes.
struct range {
	const char *thing, *things;
	int64_t offset;
	uint64_t count, width, size;
};

static bool range_fits(const struct range *range)
{
	uint64_t offset = (uint64_t)range->offset;
	return offset <= range->size && range->count * range->width <= range->size - offset &&
	       !(offset & (range->width - 1));
}

static struct pm_error *fail_range(const struct range *range, uint64_t record_offset)
{
	uint64_t offset = (uint64_t)range->offset;
	if (offset >= range->size || range->count * range->width <= range->size - offset)
		return pm_fail(PM_MALFORMED,
			       PM_SAY_MALFORMED ": %s offset %" PRId64
						" is not that of one of the %s"
						" (record at byte %" PRIu64 ")",
			       range->thing, range->offset, range->things, record_offset);
	return pm_fail(PM_MALFORMED,
		       PM_SAY_MALFORMED ": number of %s %" PRIu64
					" is greater than the maximum number of %s %" PRIu64
					" (record at byte %" PRIu64 ")",
		       range->things, range->count, range->things,
		       (range->size - offset) / range->width, record_offset);
}

struct pm_error *pm_raw_decode_record(const struct pm_raw_profile *profile, const uint8_t *bytes,
				      size_t index, struct pm_raw_record *ret)
{
	uint64_t record_offset = profile->records.offset + index * profile->record_size;
	struct range counters = {
		"counter",
		"counters",
		offset_in_section(profile, pm_raw_field(profile, bytes, PM_RAW_COUNTER_POINTER),
				  profile->counters_delta, index),
		pm_raw_field(profile, bytes, PM_RAW_COUNTER_COUNT),
		profile->counter_size,
		profile->counters.size};
	uint32_t timestamp = pm_raw_timestamp_counters(profile);
	if (counters.count <= timestamp)
		return pm_fail(PM_MALFORMED,
			       PM_SAY_MALFORMED
			       ": number of counters is zero (record at byte %" PRIu64 ")",
			       record_offset);
	if (!range_fits(&counters))
		return fail_range(&counters, record_offset);

	*ret = (struct pm_raw_record){
		.name_md5 = pm_raw_field(profile, bytes, PM_RAW_NAME_MD5),
		.hash = pm_raw_field(profile, bytes, PM_RAW_HASH),
		.shape.counters = (uint32_t)counters.count - timestamp,
		.shape.bitmap_bytes = (uint32_t)pm_raw_field(profile, bytes, PM_RAW_BITMAP_BYTES),
		.counter = (uint32_t)(counters.width == 8 ? counters.offset / 8 : counters.offset) +
			   timestamp,
	};
	for (int kind = 0; kind < PM_VALUE_KINDS; kind++)
		ret->shape.sites[kind] =
			(uint16_t)pm_raw_field(profile, bytes, PM_RAW_CALL_SITES + kind);

	if (ret->shape.bitmap_bytes) {
		struct range bitmap = {
			"bitmap",
			"bitmap bytes",
			offset_in_section(profile,
					  pm_raw_field(profile, bytes, PM_RAW_BITMAP_POINTER),
					  profile->bitmap_delta, index),
			ret->shape.bitmap_bytes,
			1,
			profile->bitmap.size};
		if (!range_fits(&bitmap))
			return fail_range(&bitmap, record_offset);
		ret->bitmap = (uint32_t)bitmap.offset;
	}
	if (profile->fields[PM_RAW_NAME_POINTER].size) {
		struct range name = {
			"name",
			"name bytes",
			offset_in_section(profile,
					  pm_raw_field(profile, bytes, PM_RAW_NAME_POINTER),
					  profile->names_delta, index),
			pm_raw_field(profile, bytes, PM_RAW_NAME_SIZE),
			1,
			profile->names.size};
		if (!range_fits(&name))
			return fail_range(&name, record_offset);
		ret->name = (struct pm_extent){(uint64_t)name.offset, name.count};
	}
	return NULL;
}
