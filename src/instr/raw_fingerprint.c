#include "instr/raw_fingerprint.h"

// Records are masked and digested this many at a time, in the first-level cache.
enum { RECORDS_AT_ONCE = 256 };

static inline void mask_pointers(const struct pm_raw_profile *profile, size_t pointer_size,
				 uint8_t *records, size_t first, size_t count,
				 pm_address_list *addresses)
{
	// The pointer to the value nodes follows the function's in every version.
	uint8_t *pointers = records + profile->fields[PM_RAW_FUNCTION_POINTER].offset;
	size_t stride = profile->record_size;
	enum pm_byte_order order = profile->order;
	struct pm_function_address *next = addresses->at + addresses->len;
	for (size_t i = first; i < first + count; i++, pointers += stride) {
		uint64_t address =
			pointer_size == 8 ? pm_load64(pointers, order) : pm_load32(pointers, order);
		*next = (struct pm_function_address){address, i};
		next += address != 0;
		memset(pointers, 0, 2 * pointer_size);
	}
	addresses->len = (size_t)(next - addresses->at);
}

// Before version 8, the pointer to the counters moved too.
static void make_counters_relative(const struct pm_raw_profile *profile, uint8_t *records,
				   size_t count)
{
	uint8_t *pointer = records + profile->fields[PM_RAW_COUNTER_POINTER].offset;
	for (size_t i = 0; i < count; i++, pointer += profile->record_size) {
		uint64_t offset =
			htole64(pm_raw_pointer(profile, pointer) - profile->counters_delta);
		memcpy(pointer, &offset, profile->pointer_size);
	}
}

static struct pm_error *digest_records(const struct pm_raw_profile *profile, uint8_t *records,
				       size_t first, size_t count, pm_address_list *addresses,
				       struct pm_digest *digest)
{
	for (size_t done = 0, step; done < count; done += step) {
		step = PM_MIN(count - done, RECORDS_AT_ONCE);
		uint8_t *some = records + done * profile->record_size;
		PM_TRY(PM_RESERVE(addresses, step));
		if (profile->pointer_size == 8)
			mask_pointers(profile, 8, some, first + done, step, addresses);
		else
			mask_pointers(profile, 4, some, first + done, step, addresses);
		if (!profile->has_relative_pointers)
			make_counters_relative(profile, some, step);
		pm_simd()->digest(digest, some, step * profile->record_size);
	}
	return NULL;
}

struct pm_error *pm_raw_fingerprint(const struct pm_source *source,
				    const struct pm_raw_profile *profile, void *chunk,
				    pm_address_list *addresses, struct pm_digest *ret)
{
	// All that decoding a record depends on.
	const uint64_t header[] = {
		profile->version | profile->flags,
		profile->order,
		profile->pointer_size,
		profile->record_count,
		profile->counters.size,
		profile->bitmap.size,
		profile->has_relative_pointers,
		profile->has_relative_pointers && !profile->is_correlated ? profile->counters_delta
									  : 0,
		profile->bitmap.size && !profile->is_correlated ? profile->bitmap_delta : 0,
		profile->fields[PM_RAW_NAME_POINTER].size ? profile->names_delta : 0,
	};
	*ret = pm_digest_of(header, sizeof(header));
	if (profile->is_correlated)
		pm_simd()->digest(ret, profile->binary_id.at, profile->binary_id.len);

	addresses->len = 0;
	size_t size = profile->record_size;
	for (size_t first = 0, count; first < profile->record_count; first += count) {
		count = PM_MIN(profile->record_count - first, PM_RAW_CHUNK / size);
		PM_TRY(pm_source_read(source, profile->records.offset + first * size, count * size,
				      chunk));
		PM_TRY(digest_records(profile, chunk, first, count, addresses, ret));
	}
	// The names are not needed again, but a file with damaged ones must fail wherever it stands
	// in the list.
	for (size_t done = 0; done < profile->names.size; done += size) {
		size = PM_MIN(profile->names.size - done, PM_RAW_CHUNK);
		PM_TRY(pm_source_read(source, profile->names.offset + done, size, chunk));
		pm_simd()->digest(ret, chunk, size);
	}
	return NULL;
}
