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
	values->values.len += group.count;
	return group.count ? PM_PUSH(&values->groups, group) : NULL;
}

// The values of one kind, in the groups from `group` on.
struct walk {
	struct pm_raw_values *values;
	size_t group, index;
	enum pm_value_kind kind;
};

static inline struct pm_value *next_value(struct walk *walk)
{
	for (; walk->group < walk->values->groups.len; walk->group++, walk->index = 0) {
		const struct pm_value_group *group = &walk->values->groups.at[walk->group];
		while (group->valued->sites[walk->kind] && walk->index < group->count) {
			struct pm_value *value =
				&walk->values->values.at[group->first + walk->index++];
			if (pm_kind_of_site(group->valued->sites, value->site) == walk->kind)
				return value;
		}
	}
	return NULL;
}

static struct pm_target *find_target(const struct pm_raw_values *values, uint64_t address)
{
	size_t mask = values->targets.len - 1;
	for (size_t i = address * 0x9e3779b97f4a7c15 >> 32;; i++) {
		struct pm_target *target = &values->targets.at[i & mask];
		if (!target->address || target->address == address)
			return target;
	}
}

// A run calls few of its functions indirectly. So the targets go into a table, and the functions
// are looked up in that, behind a bit filter that turns most of them away.
static struct pm_error *name_call_targets(struct walk start, const struct pm_layout *layout,
					  const pm_address_list *addresses)
{
	enum { FILTER_BITS = 17 };
	struct pm_raw_values *values = start.values;
	struct pm_value *value;
	size_t count = 0;
	for (struct walk walk = start; next_value(&walk);)
		count++;
	if (!count)
		return NULL;
	PM_TRY(PM_RESIZE(&values->targets, pm_ceil_pow2(count + count / 2 + 1)));
	memset(values->targets.at, 0, values->targets.len * sizeof(struct pm_target));

	uint64_t filter[(1 << FILTER_BITS) / 64] = {0};
	for (struct walk walk = start; (value = next_value(&walk));) {
		size_t bit = value->value * 0x9e3779b97f4a7c15 >> (64 - FILTER_BITS);
		filter[bit / 64] |= (uint64_t)1 << bit % 64;
		find_target(values, value->value)->address = value->value;
	}
	PM_EACH(function, addresses) {
		size_t bit = function->address * 0x9e3779b97f4a7c15 >> (64 - FILTER_BITS);
		if (!(filter[bit / 64] >> bit % 64 & 1))
			continue;
		// Where the linker folded several functions into one, the first stands for all.
		struct pm_target *target = find_target(values, function->address);
		if (target->address && !target->name_md5)
			target->name_md5 = layout->records[function->record].function->name->hash;
	}
	for (struct walk walk = start; (value = next_value(&walk));)
		value->value = find_target(values, value->value)->name_md5;
	return NULL;
}

static int compare_targets(const void *left, const void *right)
{
	const struct pm_target *a = left, *b = right;
	return a->address != b->address ? PM_COMPARE(a->address, b->address)
					: PM_COMPARE(a->name_md5, b->name_md5);
}

static int compare_to_range(const void *address, const void *element)
{
	const struct pm_target *vtable = element;
	uint64_t wanted = *(const uint64_t *)address;
	return wanted < vtable->address ? -1 : wanted - vtable->address >= vtable->size;
}

// An object points into its vtable, not at its start.
static struct pm_error *name_vtables(struct walk walk, struct pm_window *window,
				     const struct pm_raw_profile *profile)
{
	struct pm_raw_values *values = walk.values;
	struct pm_value *value = next_value(&walk);
	if (!value)
		return NULL;
	struct pm_str bytes;
	PM_TRY(pm_window_view(window, profile->vtables.offset, profile->vtables.size, &bytes));
	values->targets.len = 0;
	PM_TRY(PM_RESERVE(&values->targets, bytes.len / profile->vtable_size));
	for (; bytes.len; bytes = pm_str_from(bytes, profile->vtable_size)) {
		struct pm_target vtable = {
			.name_md5 = pm_load64(bytes.at, profile->order),
			.address = pm_raw_pointer(profile, bytes.at + 8),
			.size = pm_load32(bytes.at + 8 + profile->pointer_size, profile->order)};
		if (vtable.address)
			values->targets.at[values->targets.len++] = vtable;
	}
	PM_SORT(&values->targets, compare_targets);
	for (; value; value = next_value(&walk)) {
		const struct pm_target *vtable =
			bsearch(&value->value, values->targets.at, values->targets.len,
				sizeof(*vtable), compare_to_range);
		value->value = vtable ? vtable->name_md5 : 0;
	}
	return NULL;
}

struct pm_error *pm_raw_read_values(struct pm_raw_values *values, struct pm_window *window,
				    const struct pm_raw_profile *profile,
				    const struct pm_layout *layout,
				    const pm_address_list *addresses, uint64_t *offset)
{
	size_t first_group = values->groups.len;
	PM_EACH(valued, &layout->valued)
		PM_TRY(read_block(values, window, profile->order, valued, offset));
	PM_TRY(name_call_targets((struct walk){values, first_group, 0, PM_CALL_TARGET}, layout,
				 addresses));
	return name_vtables((struct walk){values, first_group, 0, PM_VTABLE}, window, profile);
}

void pm_raw_values_free(struct pm_raw_values *values)
{
	free(values->values.at);
	free(values->groups.at);
	free(values->targets.at);
}
