// LNT's profiles are compressed, with checksums, so a change to their bytes never reaches the
// parsers. This changes what they unpack to. Other inputs get libFuzzer's own mutations.
#include "base/cursor.h"
#include "base/inflate.h"
#include "fuzz.h"
#include "lnt/v2.h"

#include <bzlib.h>
#include <libdeflate.h>

enum { ROOM = 64 << 10 };

static char plain[ROOM], packed[ROOM];

static struct pm_str mutate_plain(size_t size)
{
	return (struct pm_str){plain, LLVMFuzzerMutate((uint8_t *)plain, size, size + 64)};
}

static bool mutate_v1(struct pm_str file, struct pm_buf *ret)
{
	static struct libdeflate_decompressor *state;
	size_t size;
	state = state ?: libdeflate_alloc_decompressor();
	if (libdeflate_zlib_decompress(state, file.at, file.len, plain, ROOM / 2, &size))
		return false;
	pm_put_deflated(ret, mutate_plain(size));
	return true;
}

static bool mutate_section(struct pm_str *section, bool is_packed)
{
	unsigned size = ROOM / 2;
	if (!is_packed && section->len <= size) {
		memcpy(plain, section->at, section->len);
		*section = mutate_plain(section->len);
		return true;
	}
	if (BZ2_bzBuffToBuffDecompress(plain, &size, (char *)section->at, section->len, 0, 0))
		return false;
	size_t len = mutate_plain(size).len;
	size = ROOM;
	int status = BZ2_bzBuffToBuffCompress(packed, &size, plain, len, 1, 0, 0);
	*section = (struct pm_str){packed, size};
	return status == BZ_OK;
}

// They must lie in order, as they are written.
static struct pm_error *split_v2(struct pm_str file, struct pm_str *sections)
{
	struct pm_cursor cursor = pm_cursor_over(pm_str_from(file, 1), 0, PM_LITTLE, "");
	uint64_t sizes[PM_V2_SECTIONS] = {0};
	for (int i = 0; i < PM_V2_SECTIONS; i++) {
		PM_TRY(pm_take_uleb128(&cursor, "", &(uint64_t){0}));
		PM_TRY(pm_take_uleb128(&cursor, "", &sizes[i]));
		PM_TRY(pm_take_str(&cursor, i == PM_V2_POOL, "", &(struct pm_str){0}));
	}
	for (int i = 0; i < PM_V2_SECTIONS; i++)
		PM_TRY(pm_take_str(&cursor, sizes[i], "", &sections[i]));
	return NULL;
}

static bool mutate_v2(struct pm_str file, unsigned which, struct pm_buf *ret)
{
	struct pm_str sections[PM_V2_SECTIONS] = {0};
	struct pm_error *error = split_v2(file, sections);
	bool is_split = !error, is_packed = which >= PM_V2_CELLS && which <= PM_V2_POOL;
	pm_error_free(error);
	if (!is_split || !mutate_section(&sections[which], is_packed))
		return false;
	pm_put_char(ret, 2);
	for (size_t i = 0, offset = 0; i < PM_V2_SECTIONS; offset += sections[i++].len) {
		pm_put_uleb128(ret, offset);
		pm_put_uleb128(ret, sections[i].len);
		pm_put(ret, i == PM_V2_POOL ? "\n" : "");
	}
	for (size_t i = 0; i < PM_V2_SECTIONS; i++)
		pm_put_str(ret, sections[i]);
	return true;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	struct pm_str file = {(const char *)data, size};
	struct pm_buf changed = {0};
	unsigned turn = seed % (PM_V2_SECTIONS + 1); // the last is for the packing itself
	bool is_done = turn < PM_V2_SECTIONS &&
		       (pm_is_lnt_v2(file) ? mutate_v2(file, turn, &changed)
					   : pm_is_lnt_v1(file) && mutate_v1(file, &changed));
	if (is_done && changed.at && changed.len <= max_size)
		memcpy(data, changed.at, size = changed.len);
	else
		size = LLVMFuzzerMutate(data, size, max_size);
	free(changed.at);
	return size;
}
