#include "instr/raw_values.h"

#include "instr/value_data.h"

#include <inttypes.h>

static struct pm_error *view_block(struct pm_window *window, enum pm_byte_order order,
				   uint64_t offset, struct pm_str *ret)
{
	uint64_t file_size = window->source->size, size = 8;
	*ret = (struct pm_str){"", 0};
	if (size <= file_size - offset) {
		PM_TRY(pm_window_view(window, offset, size, ret));
		size = PM_MAX(size, pm_load32(ret->at, order));
	}
	if (size > file_size - offset)
		return pm_fail_cut_short(PM_SAY_TRUNCATED, "value data", offset + size, file_size);
	return pm_window_view(window, offset, size, ret);
}

static struct pm_error *read_block(struct pm_raw_values *values, struct pm_window *window,
				   enum pm_byte_order order, const struct pm_layout_valued *valued,
				   uint64_t *offset)
{
	struct pm_str block;
	PM_TRY(view_block(window, order, *offset, &block));
	PM_TRY(PM_RESERVE(&values->values, block.len / PM_STORED_VALUE_SIZE));

	struct pm_cursor cursor = pm_cursor_over(block, *offset, order, PM_SAY_MALFORMED);
	struct pm_value_group group = {.valued = valued, .first = values->values.len};
	uint16_t sites[PM_VALUE_KINDS];
	PM_TRY(pm_take_value_data(&cursor, sites, values->values.at + group.first, &group.count));
	if (sites[0] != valued->sites[0] || sites[1] != valued->sites[1] ||
	    sites[2] != valued->sites[2])
		return pm_fail(PM_MALFORMED,
			       PM_SAY_MALFORMED ": the value data at byte %" PRIu64
						" has other sites than its record",
			       *offset);
	*offset += block.len;
	if (!group.count)
		return NULL;

	PM_TRY(PM_RESERVE(&values->calls, group.count));
	PM_TRY(PM_RESERVE(&values->vtables, group.count));
	size_t calls = values->calls.len, vtables = values->vtables.len;
	for (size_t i = group.first; i < group.first + group.count; i++) {
		uint32_t site = values->values.at[i].site;
		values->calls.at[calls] = values->vtables.at[vtables] = i;
		calls += site < sites[PM_CALL_TARGET];
		vtables += site >= pm_first_site(sites, PM_VTABLE);
	}
	values->calls.len = calls;
	values->vtables.len = vtables;
	values->values.len += group.count;
	return PM_PUSH(&values->groups, group);
}

// Most blocks are too small to hold a value, and their size is all that needs reading. Returns the
// first record from `valued` on that has more, or that the window does not show.
static const struct pm_layout_valued *skip_empty_blocks(const struct pm_window *window,
							enum pm_byte_order order,
							const struct pm_layout_valued *valued,
							const struct pm_layout_valued *end,
							uint64_t *offset)
{
	if (*offset < window->offset)
		return valued;
	size_t at = *offset - window->offset;
	for (; valued < end && at + valued->empty_size <= window->bytes.len; valued++) {
		if (pm_load32(window->bytes.at + at, order) != valued->empty_size)
			break;
		at += valued->empty_size;
	}
	*offset = window->offset + at;
	return valued;
}

static uint64_t spread(uint64_t address)
{
	return address * 0x9e3779b97f4a7c15;
}

static struct pm_target *find_target(const struct pm_raw_values *values, uint64_t address)
{
	size_t mask = values->targets.len - 1;
	for (size_t i = spread(address) >> 32;; i++) {
		struct pm_target *target = &values->targets.at[i & mask];
		if (!target->address || target->address == address)
			return target;
	}
}

// A run calls few of its functions indirectly. So the targets go into a table, and the functions
// are looked up in that, behind a bit filter that turns most of them away.
static struct pm_error *name_call_targets(struct pm_raw_values *values,
					  const struct pm_layout *layout,
					  pm_address_list *addresses)
{
	enum { FILTER_BITS = 17 };
	PM_TRY(PM_RESIZE(&values->targets, pm_ceil_pow2(2 * values->calls.len)));
	memset(values->targets.at, 0, values->targets.len * sizeof(struct pm_target));
	uint64_t filter[(1 << FILTER_BITS) / 64] = {0};
	PM_EACH(index, &values->calls) {
		uint64_t *value = &values->values.at[*index].value;
		size_t bit = spread(*value) >> (64 - FILTER_BITS);
		filter[bit / 64] |= (uint64_t)1 << bit % 64;
		struct pm_target *target = find_target(values, *value);
		target->address = *value;
		*value = (uint64_t)(target - values->targets.at);
	}

	size_t passed = 0;
	for (size_t i = 0, count = addresses->len; i < count; i++) {
		size_t bit = spread(addresses->at[i].address) >> (64 - FILTER_BITS);
		addresses->at[passed] = addresses->at[i];
		passed += filter[bit / 64] >> bit % 64 & 1;
	}
	// Backwards: where the linker folded several functions into one, the first stands for all.
	while (passed--) {
		const struct pm_function_address *function = &addresses->at[passed];
		struct pm_target *target = find_target(values, function->address);
		if (target->address)
			target->name_md5 = layout->records[function->record].name_md5;
	}
	PM_EACH(index, &values->calls) {
		uint64_t *value = &values->values.at[*index].value;
		*value = values->targets.at[*value].name_md5;
	}
	return NULL;
}

static int compare_vtables(const void *left, const void *right)
{
	const struct pm_vtable *a = left, *b = right;
	return a->address != b->address ? PM_COMPARE(a->address, b->address)
					: PM_COMPARE(a->name_md5, b->name_md5);
}

static int compare_to_range(const void *address, const void *element)
{
	const struct pm_vtable *vtable = element;
	uint64_t wanted = *(const uint64_t *)address;
	return wanted < vtable->address ? -1 : wanted - vtable->address >= vtable->size;
}

// An object points into its vtable, not at its start.
static struct pm_error *name_vtables(struct pm_raw_values *values, struct pm_window *window,
				     const struct pm_raw_profile *profile)
{
	struct pm_str bytes;
	PM_TRY(pm_window_view(window, profile->vtables.offset, profile->vtables.size, &bytes));
	values->ranges.len = 0;
	PM_TRY(PM_RESERVE(&values->ranges, bytes.len / profile->vtable_size));
	for (; bytes.len; bytes = pm_str_from(bytes, profile->vtable_size)) {
		struct pm_vtable vtable = {
			.name_md5 = pm_load64(bytes.at, profile->order),
			.address = pm_raw_pointer(profile, bytes.at + 8),
			.size = pm_load32(bytes.at + 8 + profile->pointer_size, profile->order)};
		if (vtable.address)
			values->ranges.at[values->ranges.len++] = vtable;
	}
	PM_SORT(&values->ranges, compare_vtables);
	PM_EACH(index, &values->vtables) {
		uint64_t *value = &values->values.at[*index].value;
		const struct pm_vtable *vtable =
			bsearch(value, values->ranges.at, values->ranges.len, sizeof(*vtable),
				compare_to_range);
		*value = vtable ? vtable->name_md5 : 0;
	}
	return NULL;
}

struct pm_error *pm_raw_read_values(struct pm_raw_values *values, struct pm_window *window,
				    const struct pm_raw_profile *profile,
				    const struct pm_layout *layout, pm_address_list *addresses,
				    uint64_t *offset)
{
	values->calls.len = values->vtables.len = 0;
	const struct pm_layout_valued *valued = layout->valued.at,
				      *end = valued + layout->valued.len;
	while ((valued = skip_empty_blocks(window, profile->order, valued, end, offset)) < end)
		PM_TRY(read_block(values, window, profile->order, valued++, offset));
	if (values->calls.len)
		PM_TRY(name_call_targets(values, layout, addresses));
	return values->vtables.len ? name_vtables(values, window, profile) : NULL;
}

void pm_raw_values_free(struct pm_raw_values *values)
{
	free(values->values.at);
	free(values->groups.at);
	free(values->calls.at);
	free(values->vtables.at);
	free(values->targets.at);
	free(values->ranges.at);
}
