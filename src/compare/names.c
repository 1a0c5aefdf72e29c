// How functions are named, for people and for pairing them up.
#include "base/simd.h"
#include "binary/demangle.h"
#include "compare/compare.h"

#include <ctype.h>

// Compilers and linkers name the copies and pieces of a function f.llvm.123, f.cold and so on.
static struct pm_str without_clone_suffix(struct pm_str name)
{
	const char *clone = memmem(name.at, name.len, " [clone ", 8);
	if (clone)
		return (struct pm_str){name.at, (size_t)(clone - name.at)};
	size_t len = 0;
	while (len < name.len && (isalnum((unsigned char)name.at[len]) || name.at[len] == '_'))
		len++;
	return len && len < name.len && name.at[len] == '.' ? (struct pm_str){name.at, len} : name;
}

struct pm_str pm_matching_name(const struct pm_comparison *comparison, int side, struct pm_str name,
			       struct pm_buf *buf)
{
	const struct pm_view *view = comparison->views[side];
	if (comparison->naming == PM_BY_NAME && !view->has_md5_names)
		return view->stem_of ? view->stem_of(name) : name;
	if (view->has_md5_names && pm_parse_decimal(name, &(uint64_t){0}))
		return name;
	struct pm_str symbol = view->symbol_of(name);
	buf->len = 0;
	if (comparison->naming != PM_BY_SYMBOL) {
		pm_put_decimal(buf, pm_md5(symbol));
		return pm_buf_str(buf);
	}
	(view->has_code ? pm_put_str : pm_put_demangled)(buf, symbol);
	return without_clone_suffix(pm_buf_str(buf));
}

// A symbol says more than its MD5.
static int naming_side(const struct pm_pair *pair)
{
	const struct pm_view_function *old = pm_function_of(pair, PM_OLD);
	return !old || (pair->member_count[PM_NEW] && pm_parse_decimal(old->name, &(uint64_t){0}));
}

struct pm_str pm_pair_name(const struct pm_pair *pair)
{
	return ((const struct pm_view_function *)pair->members[naming_side(pair)]->item)->name;
}

void pm_put_pair_name(const struct pm_comparison *comparison, const struct pm_pair *pair,
		      struct pm_buf *buf)
{
	pm_view_put_name(comparison->views[naming_side(pair)], buf, pm_pair_name(pair));
}

// objdump names an address as "<symbol>", "<symbol+0x10>" or "<symbol@plt>".
static void put_instruction(struct pm_buf *buf, struct pm_str text)
{
	const char *open = memchr(text.at, '<', text.len);
	size_t start = open ? (size_t)(open + 1 - text.at) : text.len, end = start;
	while (end < text.len && !strchr("+@>", text.at[end]))
		end++;
	pm_put_bytes(buf, text.at, start);
	if (end > start)
		pm_put_demangled(buf, (struct pm_str){text.at + start, end - start});
	pm_put_str(buf, pm_str_from(text, end));
}

void pm_put_detail_name(const struct pm_view *view, const struct pm_detail *detail,
			struct pm_buf *buf)
{
	if (!detail->name.len)
		return;
	if (detail->type == PM_DETAIL_INSTRUCTION)
		put_instruction(buf, detail->name);
	else
		pm_view_put_name(view, buf, detail->name);
}

void pm_put_detail_label(const struct pm_detail *detail, struct pm_buf *buf)
{
	if (detail->type == PM_DETAIL_COUNTER) {
		pm_put(buf, "counter ");
		pm_put_decimal(buf, detail->key[0]);
	}
	pm_put_str(buf, detail->label);
}
