#include "instr/value_data.h"

#include <inttypes.h>

static struct pm_error *malformed(const char *problem, uint64_t offset)
{
	return pm_fail(PM_MALFORMED, PM_SAY_MALFORMED ": %s (value data at byte %" PRIu64 ")",
		       problem, offset);
}

static struct pm_error *take_sites(struct pm_cursor *block, uint32_t first_site, uint32_t count,
				   struct pm_value **next)
{
	const uint8_t *lengths;
	PM_TRY(pm_take(block, pm_align8(count), 1, "value sites", &lengths));
	for (uint32_t site = 0; site < count; site++) {
		if (!lengths[site])
			continue;
		const uint8_t *stored;
		PM_TRY(pm_take(block, lengths[site], PM_STORED_VALUE_SIZE, "values", &stored));
		for (; stored < block->pos; stored += PM_STORED_VALUE_SIZE)
			*(*next)++ = (struct pm_value){pm_load64(stored, block->order),
						       pm_load64(stored + 8, block->order),
						       first_site + site, 0};
	}
	return NULL;
}

struct pm_error *pm_decode_value_data(struct pm_cursor *cursor, uint16_t sites[PM_VALUE_KINDS],
				      struct pm_value *values, size_t *ret_count)
{
	uint64_t offset = pm_cursor_offset(cursor);
	const uint8_t *head;
	PM_TRY(pm_take(cursor, 2, 4, "value data", &head));
	uint32_t size = pm_load32(head, cursor->order);
	uint32_t kinds = pm_load32(head + 4, cursor->order);
	if (size < 8 || size % 8)
		return malformed("the size is not a positive multiple of 8", offset);
	struct pm_cursor block;
	PM_TRY(pm_take_cursor(cursor, size - 8, "value data", &block));

	struct pm_value *next = values;
	for (uint32_t i = 0, least_kind = 0, first_site = 0; i < kinds; i++) {
		PM_TRY(pm_take(&block, 2, 4, "value kind", &head));
		uint32_t kind = pm_load32(head, block.order);
		uint32_t count = pm_load32(head + 4, block.order);
		if (kind < least_kind || kind >= PM_VALUE_KINDS)
			return malformed("value kind is invalid", offset);
		if (count > PM_MAX_SITES)
			return malformed("more than 65535 value sites", offset);
		PM_TRY(take_sites(&block, first_site, count, &next));
		sites[kind] = (uint16_t)count;
		least_kind = kind + 1;
		first_site += count;
	}
	*ret_count = (size_t)(next - values);
	return NULL;
}

size_t pm_value_data_size(const uint16_t sites[PM_VALUE_KINDS], size_t value_count)
{
	size_t size = 8 + value_count * PM_STORED_VALUE_SIZE;
	for (int kind = 0; kind < PM_VALUE_KINDS; kind++)
		size += (sites[kind] != 0) * 8 + pm_align8(sites[kind]);
	return size;
}

uint8_t *pm_store_value_data(uint8_t *to, const struct pm_record *record)
{
	uint8_t *head = to;
	to += 8;
	uint32_t kinds = 0, first_site = 0;
	size_t next = 0;
	for (uint32_t kind = 0; kind < PM_VALUE_KINDS; kind++) {
		uint32_t count = record->shape.sites[kind];
		if (!count)
			continue;
		kinds++;
		uint8_t *lengths = pm_store32(pm_store32(to, kind), count);
		for (to = lengths; to < lengths + count;)
			to = pm_store64(to, 0);
		for (; next < record->value_count; next++) {
			const struct pm_value *value = &record->values[next];
			if (value->site >= first_site + count)
				break;
			lengths[value->site - first_site]++;
			to = pm_store64(pm_store64(to, value->value), value->count);
		}
		first_site += count;
	}
	pm_store32(pm_store32(head, (uint32_t)(to - head)), kinds);
	return to;
}
