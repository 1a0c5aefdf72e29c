#include "binary/symbols.h"

#include "base/search.h"
#include "binary/demangle.h"

// "f@V1" is kept for old programs; "f@@V2" is what a new one gets.
static bool is_old_version(const char *name)
{
	const char *mark = strchr(name, '@');
	return mark && mark[1] != '@';
}

static int rank_of_binding(uint8_t binding)
{
	return binding == STB_WEAK ? 2 : binding == STB_LOCAL;
}

// Of two symbols at one address, whether the later one is more likely what a programmer wrote.
static bool is_better(const struct pm_symbol *later, const struct pm_symbol *earlier)
{
	if (later->type == PM_SYMBOL_COMPILED)
		return true;
	const char *a = later->name, *b = earlier->name;
	int order = PM_COMPARE(later->type, earlier->type)
			    ?: PM_COMPARE(later->is_unsized, earlier->is_unsized)
			    ?: PM_COMPARE(is_old_version(a), is_old_version(b))
			    ?: PM_COMPARE(strspn(a, "_"), strspn(b, "_"))
			    ?: PM_COMPARE(rank_of_binding(later->binding),
					  rank_of_binding(earlier->binding))
			    ?: PM_COMPARE(strcspn(a, "@"), strcspn(b, "@"))
			    ?: strcmp(a, b);
	return order < 0;
}

// The best of the symbols that share the address of the one at `*place`, which moves past them.
static const struct pm_symbol *take_best(const struct pm_symbols *symbols, size_t *place)
{
	const struct pm_keyed *sorted = symbols->by_address.at;
	const struct pm_symbol *best = sorted[*place].item;
	uint64_t address = sorted[*place].key;
	while (++*place < symbols->by_address.len && sorted[*place].key == address) {
		if (is_better(sorted[*place].item, best))
			best = sorted[*place].item;
	}
	return best;
}

struct pm_error *pm_symbols_index(struct pm_symbols *symbols)
{
	size_t count = symbols->all.len;
	PM_TRY(PM_RESIZE(&symbols->by_address, count));
	for (size_t i = 0; i < count; i++)
		symbols->by_address.at[i] =
			(struct pm_keyed){symbols->all.at[i].address, .item = &symbols->all.at[i]};
	PM_TRY(pm_sort_keys(symbols->by_address.at, count));

	PM_TRY(PM_RESERVE(&symbols->functions, count));
	struct pm_code_function *last = NULL;
	for (size_t place = 0; place < count;) {
		const struct pm_symbol *symbol = take_best(symbols, &place);
		uint64_t end = pm_add_saturating(symbol->address, symbol->size);
		if (symbol->type == PM_SYMBOL_MARKER)
			continue;
		if (last && symbol->address < last->end) {
			bool is_inside = !last->symbol->is_unsized &&
					 (symbol->is_unsized || end <= last->end);
			if (is_inside && symbol->type != PM_SYMBOL_COMPILED)
				continue;
			last->end = symbol->address;
		}
		if (symbol->type != PM_SYMBOL_DATA && end > symbol->address) {
			last = &symbols->functions.at[symbols->functions.len++];
			*last = (struct pm_code_function){symbol->address, end, symbol};
		}
	}
	return NULL;
}

const struct pm_code_function *pm_function_at(const struct pm_symbols *symbols, uint64_t address)
{
	size_t past = PM_COUNT_UP_TO(&symbols->functions, address);
	if (!past || address >= symbols->functions.at[past - 1].end)
		return NULL;
	return &symbols->functions.at[past - 1];
}

size_t pm_first_symbol_from(const struct pm_symbols *symbols, uint64_t address)
{
	return address ? PM_COUNT_UP_TO(&symbols->by_address, address - 1) : 0;
}

const struct pm_symbol *pm_symbol_before(const struct pm_symbols *symbols, uint64_t address)
{
	size_t past = PM_COUNT_UP_TO(&symbols->by_address, address);
	if (!past)
		return NULL;
	size_t place = pm_first_symbol_from(symbols, symbols->by_address.at[past - 1].key);
	const struct pm_symbol *best = take_best(symbols, &place);
	return best->type == PM_SYMBOL_MARKER ? NULL : best;
}

void pm_put_symbol(struct pm_buf *buf, const struct pm_symbol *symbol, bool demangle)
{
	struct pm_str name = pm_str(symbol->name);
	if (symbol->type != PM_SYMBOL_COMPILED)
		name.len = strcspn(name.at, "@");
	if (demangle)
		pm_put_demangled(buf, name);
	else
		pm_put_str(buf, name);
	if (symbol->type == PM_SYMBOL_STUB)
		pm_put(buf, "@plt");
}

void pm_symbols_free(struct pm_symbols *symbols)
{
	free(symbols->all.at);
	free(symbols->by_address.at);
	free(symbols->functions.at);
	free(symbols->text.at);
	*symbols = (struct pm_symbols){0};
}
