#include "base/base64.h"

void pm_put_base64(struct pm_buf *buf, struct pm_str bytes)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t done = 0; done < bytes.len; done += 3) {
		size_t len = PM_MIN(bytes.len - done, 3);
		uint32_t group = 0;
		for (size_t i = 0; i < len; i++)
			group |= (uint32_t)(uint8_t)bytes.at[done + i] << (16 - 8 * i);
		char text[4] = {'=', '=', '=', '='};
		for (size_t i = 0; i <= len; i++)
			text[i] = digits[group >> (18 - 6 * i) & 63];
		pm_put_bytes(buf, text, sizeof(text));
	}
}
