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

// Rust's older symbols are valid C++ symbols too, so Rust goes first. They have a hash after "17h".
static bool may_be_rust(const char *symbol)
{
	return symbol[1] == 'R' || strstr(symbol, "17h");
}

static bool put_symbol(struct pm_buf *buf, const char *symbol)
{
	const int options = DMGL_PARAMS | DMGL_ANSI;
	const size_t start = buf->len;
	struct sink sink = {.buf = buf, .limit = start + MAX_DEMANGLED};
	if (setjmp(sink.too_long) == 0) {
		if (may_be_rust(symbol) && rust_demangle_callback(symbol, options, collect, &sink))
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
	char *text = strndup(name.at, name.len), *symbol = text;
	if (!text) {
		buf->failed = true;
		return;
	}
	for (char *end_of_file; (end_of_file = strpbrk(symbol, ":;"));)
		symbol = end_of_file + 1;
	pm_put_bytes(buf, text, (size_t)(symbol - text));
	if (symbol[0] != '_' || !put_symbol(buf, symbol))
		pm_put_str(buf, pm_str_from(name, (size_t)(symbol - text)));
	free(text);
}
