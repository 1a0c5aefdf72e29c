#include "instr/raw_format.h"

#include "instr/file.h"
#include "instr/instr.h"

#include <inttypes.h>

#define MAGIC_64 0xff6c70726f667281
#define MAGIC_32 0xff6c70726f665281

// The 64-bit words of a header that follow the magic and the version.
enum word {
	END,
	BINARY_IDS_SIZE,
	RECORDS,
	PAD_RECORDS,
	COUNTERS,
	PAD_COUNTERS,
	BITMAP_BYTES,
	PAD_BITMAP,
	UNIFORM_COUNTERS,
	PAD_UNIFORM,
	UNIFORM_DELTA,
	NAMES_SIZE,
	COUNTERS_DELTA,
	BITMAP_DELTA,
	NAMES_DELTA,
	VTABLES,
	VTABLE_NAMES_SIZE,
	LAST_VALUE_KIND,
	OLD_VALUES_SIZE,
	OLD_VALUES_DELTA,
	WORDS,
};

// A record's fields are aligned as in a C struct.
static const uint8_t record_2[] = {
	PM_RAW_NAME_SIZE,      PM_RAW_COUNTER_COUNT,   PM_RAW_HASH,
	PM_RAW_NAME_POINTER,   PM_RAW_COUNTER_POINTER, PM_RAW_FUNCTION_POINTER,
	PM_RAW_VALUES_POINTER, PM_RAW_CALL_SITES,      PM_RAW_END};
static const uint8_t record_4[] = {
	PM_RAW_NAME_MD5,	 PM_RAW_HASH,		PM_RAW_COUNTER_POINTER,
	PM_RAW_FUNCTION_POINTER, PM_RAW_VALUES_POINTER, PM_RAW_COUNTER_COUNT,
	PM_RAW_CALL_SITES,	 PM_RAW_MEMOP_SITES,	PM_RAW_END};
static const uint8_t record_9[] = {PM_RAW_NAME_MD5,
				   PM_RAW_HASH,
				   PM_RAW_COUNTER_POINTER,
				   PM_RAW_BITMAP_POINTER,
				   PM_RAW_FUNCTION_POINTER,
				   PM_RAW_VALUES_POINTER,
				   PM_RAW_COUNTER_COUNT,
				   PM_RAW_CALL_SITES,
				   PM_RAW_MEMOP_SITES,
				   PM_RAW_BITMAP_BYTES,
				   PM_RAW_END};
static const uint8_t record_10[] = {PM_RAW_NAME_MD5,	     PM_RAW_HASH,
				    PM_RAW_COUNTER_POINTER,  PM_RAW_BITMAP_POINTER,
				    PM_RAW_FUNCTION_POINTER, PM_RAW_VALUES_POINTER,
				    PM_RAW_COUNTER_COUNT,    PM_RAW_CALL_SITES,
				    PM_RAW_MEMOP_SITES,	     PM_RAW_VTABLE_SITES,
				    PM_RAW_BITMAP_BYTES,     PM_RAW_END};
static const uint8_t record_11[] = {PM_RAW_NAME_MD5,	    PM_RAW_HASH,
				    PM_RAW_COUNTER_POINTER, PM_RAW_UNIFORM_POINTER,
				    PM_RAW_BITMAP_POINTER,  PM_RAW_FUNCTION_POINTER,
				    PM_RAW_VALUES_POINTER,  PM_RAW_COUNTER_COUNT,
				    PM_RAW_CALL_SITES,	    PM_RAW_MEMOP_SITES,
				    PM_RAW_VTABLE_SITES,    PM_RAW_WAVE_SIZE,
				    PM_RAW_BITMAP_BYTES,    PM_RAW_END};

static const uint8_t header_2[] = {RECORDS,	    COUNTERS,	      NAMES_SIZE,
				   COUNTERS_DELTA,  NAMES_DELTA,      LAST_VALUE_KIND,
				   OLD_VALUES_SIZE, OLD_VALUES_DELTA, END};
static const uint8_t header_4[] = {RECORDS,	COUNTERS,	 NAMES_SIZE, COUNTERS_DELTA,
				   NAMES_DELTA, LAST_VALUE_KIND, END};
static const uint8_t header_5[] = {RECORDS,	 PAD_RECORDS,	  COUNTERS,
				   PAD_COUNTERS, NAMES_SIZE,	  COUNTERS_DELTA,
				   NAMES_DELTA,	 LAST_VALUE_KIND, END};
static const uint8_t header_6[] = {
	RECORDS,	PAD_RECORDS, COUNTERS,	      PAD_COUNTERS,    NAMES_SIZE,
	COUNTERS_DELTA, NAMES_DELTA, LAST_VALUE_KIND, BINARY_IDS_SIZE, END};
static const uint8_t header_7[] = {BINARY_IDS_SIZE, RECORDS,	PAD_RECORDS,	COUNTERS,
				   PAD_COUNTERS,    NAMES_SIZE, COUNTERS_DELTA, NAMES_DELTA,
				   LAST_VALUE_KIND, END};
static const uint8_t header_9[] = {
	BINARY_IDS_SIZE, RECORDS,	  PAD_RECORDS, COUNTERS,       PAD_COUNTERS,
	BITMAP_BYTES,	 PAD_BITMAP,	  NAMES_SIZE,  COUNTERS_DELTA, BITMAP_DELTA,
	NAMES_DELTA,	 LAST_VALUE_KIND, END};
static const uint8_t header_10[] = {BINARY_IDS_SIZE,   RECORDS,		PAD_RECORDS, COUNTERS,
				    PAD_COUNTERS,      BITMAP_BYTES,	PAD_BITMAP,  NAMES_SIZE,
				    COUNTERS_DELTA,    BITMAP_DELTA,	NAMES_DELTA, VTABLES,
				    VTABLE_NAMES_SIZE, LAST_VALUE_KIND, END};
static const uint8_t header_11[] = {BINARY_IDS_SIZE,   RECORDS,		 PAD_RECORDS,
				    COUNTERS,	       PAD_COUNTERS,	 BITMAP_BYTES,
				    PAD_BITMAP,	       UNIFORM_COUNTERS, PAD_UNIFORM,
				    UNIFORM_DELTA,     NAMES_SIZE,	 COUNTERS_DELTA,
				    BITMAP_DELTA,      NAMES_DELTA,	 VTABLES,
				    VTABLE_NAMES_SIZE, LAST_VALUE_KIND,	 END};

static const struct version {
	const uint8_t *header, *record;
} versions[] = {
	[2] = {header_2, record_2},    // LLVM 3.8
	[4] = {header_4, record_4},    // 3.9 to 9
	[5] = {header_5, record_4},    // 10 to 12
	[6] = {header_6, record_4},    // between 12 and 13
	[7] = {header_7, record_4},    // 13
	[8] = {header_7, record_4},    // 14 to 17
	[9] = {header_9, record_9},    // 18
	[10] = {header_10, record_10}, // 19 to 22
	[11] = {header_11, record_11}, // 23
};

enum { FIRST_RELATIVE_VERSION = 8, FIRST_PADDED_IDS_VERSION = 8 };

static bool is_magic(uint64_t word)
{
	return word == MAGIC_64 || word == MAGIC_32;
}

bool pm_is_raw_magic(struct pm_str bytes)
{
	return bytes.len >= 8 &&
	       (is_magic(pm_load64(bytes.at, PM_LITTLE)) || is_magic(pm_load64(bytes.at, PM_BIG)));
}

const struct pm_format pm_format_raw = {"raw", &pm_kind_instr, pm_is_raw_magic};

static size_t field_size(enum pm_raw_field field, size_t pointer_size)
{
	switch (field) {
	case PM_RAW_NAME_MD5:
	case PM_RAW_HASH:
		return 8;
	case PM_RAW_NAME_SIZE:
	case PM_RAW_COUNTER_COUNT:
	case PM_RAW_BITMAP_BYTES:
		return 4;
	case PM_RAW_CALL_SITES:
	case PM_RAW_MEMOP_SITES:
	case PM_RAW_VTABLE_SITES:
	case PM_RAW_WAVE_SIZE:
		return 2;
	default:
		return pointer_size;
	}
}

static void place_fields(struct pm_raw_profile *profile, const uint8_t *fields)
{
	size_t offset = 0;
	for (; *fields != PM_RAW_END; fields++) {
		size_t size = field_size(*fields, profile->pointer_size);
		offset = (offset + size - 1) & -size;
		profile->fields[*fields].offset = (uint8_t)offset;
		profile->fields[*fields].size = (uint8_t)size;
		offset += size;
	}
	profile->record_size = pm_align8(offset);
	// vtable = name_md5:u64 address:pointer size:u32
	profile->vtable_size = pm_align8(8 + profile->pointer_size + 4);
}

static struct pm_error *view_header(struct pm_window *window, uint64_t offset, size_t size,
				    struct pm_str *ret)
{
	uint64_t file_size = window->source->size;
	*ret = (struct pm_str){"", 0};
	if (size <= file_size - offset)
		return pm_window_view(window, offset, size, ret);
	return pm_fail_cut_short(offset ? PM_SAY_MALFORMED ": not enough space for another header"
					: PM_SAY_BAD_HEADER,
				 "header", offset + size, file_size);
}

static struct pm_error *read_version(struct pm_window *window, uint64_t offset,
				     struct pm_raw_profile *profile)
{
	struct pm_str bytes;
	PM_TRY(view_header(window, offset, 16, &bytes));
	if (!pm_is_raw_magic(bytes))
		return pm_fail(PM_MALFORMED,
			       "invalid instrumentation profile data (bad magic): what follows the "
			       "profile at byte %" PRIu64 " is not another one",
			       offset);
	profile->order = is_magic(pm_load64(bytes.at, PM_LITTLE)) ? PM_LITTLE : PM_BIG;
	profile->pointer_size = pm_load64(bytes.at, profile->order) == MAGIC_64 ? 8 : 4;
	uint64_t word = pm_load64(bytes.at + 8, profile->order);
	uint32_t version = (uint32_t)word;
	if (version >= PM_COUNT(versions) || !versions[version].header)
		return pm_fail(PM_UNSUPPORTED,
			       PM_SAY_RAW_MISMATCH
			       ": Profile uses raw profile format version = %" PRIu32
			       "; expected version = 2, or 4 to %zu",
			       version, PM_COUNT(versions) - 1);
	return pm_split_version_word(word, PM_MEMPROF, &profile->version, &profile->flags);
}

static struct pm_error *check_words(const struct pm_raw_profile *profile, const uint64_t *words,
				    uint64_t bytes_left)
{
	bool ids_fit = words[BINARY_IDS_SIZE] <= bytes_left;
	if (ids_fit && words[BINARY_IDS_SIZE] % 8 && profile->version >= FIRST_PADDED_IDS_VERSION)
		return pm_fail(PM_MALFORMED,
			       PM_SAY_BAD_HEADER ": the size of the binary ids, %" PRIu64
						 ", is not a multiple of 8",
			       words[BINARY_IDS_SIZE]);
	if (!ids_fit)
		return pm_fail_cut_short(
			PM_SAY_BAD_HEADER, "binary ids",
			pm_add_saturating(profile->binary_ids.offset, words[BINARY_IDS_SIZE]),
			profile->binary_ids.offset + bytes_left);
	if (words[UNIFORM_COUNTERS] || words[OLD_VALUES_SIZE])
		return pm_fail(PM_UNSUPPORTED,
			       PM_SAY_UNSUPPORTED ": it holds %s, which are not read",
			       words[UNIFORM_COUNTERS] ? "a GPU's uniform counters"
						       : "value profiles of LLVM 3.8");
	return NULL;
}

// Lays the sections out one after the other. The sums saturate, so a damaged size cannot wrap.
static struct pm_error *place_sections(struct pm_raw_profile *profile, const uint64_t *words,
				       uint64_t file_size)
{
	const struct {
		const char *name;
		struct pm_extent *extent;
		uint64_t count, width, padding;
	} sections[] = {
		{"binary ids", &profile->binary_ids, words[BINARY_IDS_SIZE], 1, 0},
		{"records", &profile->records, words[RECORDS], profile->record_size,
		 words[PAD_RECORDS]},
		{"counters", &profile->counters, words[COUNTERS], profile->counter_size,
		 words[PAD_COUNTERS]},
		{"bitmap", &profile->bitmap, words[BITMAP_BYTES], 1,
		 pm_add_saturating(words[PAD_BITMAP], words[PAD_UNIFORM])},
		// LLVM 3.8 did not always pad the names; zeros before the next profile are skipped.
		{"names", &profile->names, words[NAMES_SIZE], 1,
		 profile->version == 2 ? 0 : -words[NAMES_SIZE] % 8},
		{"vtables", &profile->vtables, words[VTABLES], profile->vtable_size, 0},
		{"vtable names", &profile->vtable_names, words[VTABLE_NAMES_SIZE], 1,
		 -words[VTABLE_NAMES_SIZE] % 8},
	};
	const char *cut_in = NULL;
	uint64_t offset = profile->binary_ids.offset;
	for (size_t i = 0; i < PM_COUNT(sections); i++) {
		uint64_t size = pm_mul_saturating(sections[i].count, sections[i].width);
		*sections[i].extent = (struct pm_extent){offset, size};
		offset = pm_add_saturating(offset, pm_add_saturating(size, sections[i].padding));
		if (offset > file_size && !cut_in)
			cut_in = sections[i].name;
	}
	profile->values_offset = offset;
	return cut_in ? pm_fail_cut_short(PM_SAY_TRUNCATED, cut_in, offset, file_size) : NULL;
}

// On Windows the section starts with a marker of one byte, which puts every counter off the
// boundary by the same amount. The section is taken to start at the first whole counter.
static struct pm_error *align_counters(struct pm_window *window, struct pm_raw_profile *profile)
{
	if (!profile->record_count || !profile->counter_count)
		return NULL;
	struct pm_str first;
	PM_TRY(pm_window_view(window, profile->records.offset, profile->record_size, &first));
	uint64_t pointer = pm_raw_field(profile, (const uint8_t *)first.at, PM_RAW_COUNTER_POINTER);
	size_t skew = (pointer - profile->counters_delta) % profile->counter_size;
	profile->counters_delta += skew;
	profile->counters.offset += skew;
	profile->counters.size -= skew;
	profile->counter_count = profile->counters.size / profile->counter_size;
	return NULL;
}

struct pm_error *pm_raw_read_header(struct pm_window *window, uint64_t offset,
				    struct pm_raw_profile *ret)
{
	*ret = (struct pm_raw_profile){0};
	PM_TRY(read_version(window, offset, ret));
	const struct version *version = &versions[ret->version];
	size_t word_count = strlen((const char *)version->header);
	struct pm_str bytes;
	PM_TRY(view_header(window, offset, 8 * (2 + word_count), &bytes));
	uint64_t words[WORDS] = {0};
	for (size_t i = 0; i < word_count; i++)
		words[version->header[i]] = pm_load64(bytes.at + 8 * (2 + i), ret->order);

	place_fields(ret, version->record);
	ret->counter_size = ret->flags & PM_BYTE_COVERAGE ? 1 : 8;
	// Builds from between LLVM 13 and 14 have them in version 7; no address is negative.
	ret->has_relative_pointers = ret->version >= FIRST_RELATIVE_VERSION ||
				     (ret->version == 7 && (int64_t)words[COUNTERS_DELTA] < 0);
	ret->counters_delta = words[COUNTERS_DELTA];
	ret->bitmap_delta = words[BITMAP_DELTA];
	ret->names_delta = words[NAMES_DELTA];
	ret->record_count = words[RECORDS];
	ret->counter_count = words[COUNTERS];
	ret->is_correlated = words[COUNTERS] && (ret->flags & PM_CORRELATED || !words[RECORDS]);
	ret->binary_ids.offset = offset + bytes.len;

	uint64_t file_size = window->source->size;
	PM_TRY(check_words(ret, words, file_size - ret->binary_ids.offset));
	PM_TRY(place_sections(ret, words, file_size));
	if ((words[RECORDS] | words[COUNTERS] | words[BITMAP_BYTES]) > UINT32_MAX)
		return pm_fail(PM_UNSUPPORTED,
			       PM_SAY_TOO_LARGE ": more than 2^32 records, counters "
						"or bitmap bytes in one profile");
	return align_counters(window, ret);
}
