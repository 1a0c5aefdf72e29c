#include "memprof/block.h"

#define TRAIT(name, width, rule) {#name, width, PM_MIB_##rule},
const struct pm_mib_trait pm_mib_traits[PM_MIB_COUNT] = {PM_MIB_FIELDS(TRAIT)};

void pm_schema_add(struct pm_schema *schema, enum pm_mib_field field)
{
	schema->fields |= 1U << field;
	schema->order[schema->count++] = field;
	schema->offsets[field] = (uint8_t)schema->size;
	schema->size += pm_mib_traits[field].width;
}

struct pm_schema pm_schema_of(uint32_t fields)
{
	struct pm_schema schema = {0};
	for (; fields; fields &= fields - 1)
		pm_schema_add(&schema, __builtin_ctz(fields));
	return schema;
}

bool pm_mib_set(const struct pm_schema *schema, void *block, enum pm_mib_field field,
		uint64_t value)
{
	uint8_t *at = (uint8_t *)block + schema->offsets[field];
	bool is_wide = pm_mib_traits[field].width == 8;
	if (schema->fields >> field & 1) {
		if (is_wide)
			pm_store64(at, value);
		else
			pm_store32(at, (uint32_t)PM_MIN(value, UINT32_MAX));
	}
	return is_wide || value <= UINT32_MAX;
}

void pm_put_block(struct pm_buf *buf, const struct pm_schema *schema, const void *block,
		  const struct pm_schema *its_schema)
{
	char *to = pm_buf_room(buf, schema->size);
	if (!to)
		return;
	buf->len += schema->size;
	for (unsigned i = 0; i < schema->count; i++)
		pm_mib_set(schema, to, schema->order[i],
			   pm_mib_get(its_schema, block, schema->order[i]));
}

void pm_mib_combine(const struct pm_schema *schema, void *block, const void *later)
{
	uint64_t a[PM_MIB_COUNT], b[PM_MIB_COUNT];
	for (enum pm_mib_field field = 0; field < PM_MIB_COUNT; field++) {
		a[field] = pm_mib_get(schema, block, field);
		b[field] = pm_mib_get(schema, later, field);
	}
	// These compare each allocation with the one before it, here across the two dumps.
	b[PM_MIB_NumLifetimeOverlaps] += b[PM_MIB_AllocTimestamp] < a[PM_MIB_DeallocTimestamp];
	b[PM_MIB_NumSameAllocCpu] += a[PM_MIB_AllocCpuId] == b[PM_MIB_AllocCpuId];
	b[PM_MIB_NumSameDeallocCpu] += a[PM_MIB_DeallocCpuId] == b[PM_MIB_DeallocCpuId];
	for (enum pm_mib_field field = 0; field < PM_MIB_COUNT; field++) {
		const uint64_t by_rule[] = {[PM_MIB_SUM] = pm_add_saturating(a[field], b[field]),
					    [PM_MIB_LEAST] = PM_MIN(a[field], b[field]),
					    [PM_MIB_MOST] = PM_MAX(a[field], b[field]),
					    [PM_MIB_FIRST] = a[field],
					    [PM_MIB_LAST] = b[field]};
		pm_mib_set(schema, block, field, by_rule[pm_mib_traits[field].rule]);
	}
}

bool pm_mib_scale(const struct pm_schema *schema, void *block, uint64_t weight)
{
	for (unsigned i = 0; i < schema->count; i++) {
		enum pm_mib_field field = schema->order[i];
		uint64_t product = 0;
		if (pm_mib_traits[field].rule == PM_MIB_SUM &&
		    (pm_accumulate(&product, pm_mib_get(schema, block, field), weight) ||
		     !pm_mib_set(schema, block, field, product)))
			return false;
	}
	return true;
}
