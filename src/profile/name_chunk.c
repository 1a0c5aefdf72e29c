#include "profile/name_chunk.h"

#include <inttypes.h>

struct pm_error *pm_take_names(struct pm_cursor *cursor, struct pm_stored_names *ret)
{
	uint64_t stored_size;
	ret->offset = pm_cursor_offset(cursor);
	PM_TRY(pm_take_uleb128(cursor, "a length in the name table", &ret->size));
	PM_TRY(pm_take_uleb128(cursor, "a length in the name table", &stored_size));
	ret->is_compressed = stored_size != 0;
	return pm_take_str(cursor, stored_size ? stored_size : ret->size, "the name table",
			   &ret->bytes);
}

struct pm_error *pm_unpack_names(struct pm_inflater *inflater, const struct pm_stored_names *stored,
				 struct pm_str *ret)
{
	*ret = stored->bytes;
	if (!stored->is_compressed)
		return NULL;
	struct pm_error *error = pm_inflate(inflater, stored->bytes, stored->size);
	*ret = pm_buf_str(&inflater->bytes);
	if (!error || error->code == PM_NO_MEMORY)
		return error;
	struct pm_error *placed = pm_fail(error->code, "%s (the name table at byte %" PRIu64 ")",
					  error->message, stored->offset);
	pm_error_free(error);
	return placed;
}

void pm_put_names(struct pm_buf *buf, struct pm_name *const *names, size_t count, bool compress)
{
	if (!count)
		return;
	struct pm_buf joined = {0}, deflated = {0};
	for (size_t i = 0; i < count; i++) {
		if (i)
			pm_put_char(&joined, PM_NAME_SEPARATOR);
		pm_put_str(&joined, pm_name_str(names[i]));
	}
	if (compress)
		pm_put_deflated(&deflated, pm_buf_str(&joined));
	pm_put_uleb128(buf, joined.len);
	pm_put_uleb128(buf, deflated.len);
	pm_put_str(buf, pm_buf_str(compress ? &deflated : &joined));
	buf->failed |= joined.failed || deflated.failed;
	free(joined.at);
	free(deflated.at);
}
