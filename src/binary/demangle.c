#include "binary/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

// A short symbol can refer back to itself until it stands for gigabytes.
enum { MAX_DEMANGLED = 1 << 20 };

struct sink {
	struct pm_buf *buf;
	size_t limit;
	jmp_buf too_long;
};

static void collect(const char *piece, size_t len, void *context)
{
	struct sink *sink = context;
	pm_put_bytes(sink->buf, piece, len);
	if (sink->buf->len > sink->limit || sink->buf->failed)
		longjmp(sink->too_long, 1); // the demanglers keep their state on the stack
}

static bool put_symbol(struct pm_buf *buf, const char *symbol)
{
	const int options = DMGL_PARAMS | DMGL_ANSI;
	const size_t start = buf->len;
	struct sink sink = {.buf = buf, .limit = start + MAX_DEMANGLED};
	if (setjmp(sink.too_long) == 0) {
		// Rust's older symbols are valid C++ symbols too, so Rust goes first.
		if (rust_demangle_callback(symbol, options, collect, &sink))
			return true;
		buf->len = start;
		if (cplus_demangle_v3_callback(symbol, options, collect, &sink))
			return true;
	}
	buf->len = start;
	return false;
}

void pm_put_demangled(struct pm_buf *buf, struct pm_str name)
{
	size_t start = name.len;
	while (start && name.at[start - 1] != ':' && name.at[start - 1] != ';')
		start--;
	pm_put_bytes(buf, name.at, start);
	name = pm_str_from(name, start);

	char *symbol = strndup(name.at, name.len);
	buf->failed |= !symbol;
	if (!symbol || !put_symbol(buf, symbol))
		pm_put_str(buf, name);
	free(symbol);
}
