// What can be done with a staged raw file: check it, add it, or list it.
#include "base/prefetch.h"
#include "instr/raw_read.h"

#include <inttypes.h>

// A program that counted this far at 10 GHz would have run for 83 days in one loop.
#define MAX_PLAUSIBLE_COUNT ((uint64_t)1 << 56)

static struct pm_run run_of(const struct pm_raw_stage *stage,
			    const struct pm_staged_profile *profile)
{
	return (struct pm_run){
		.lines = (const uint64_t *)(stage->lines.at + profile->begin.line),
		.line_numbers = stage->line_numbers.at + profile->begin.line,
		.line_count = profile->end.line - profile->begin.line,
		.bitmap = (const uint8_t *)stage->bitmaps.at + profile->begin.bitmap,
	};
}

// All of a profile's counters, zeros included, or NULL.
static const uint64_t *unpack(const struct pm_raw_stage *stage,
			      const struct pm_staged_profile *profile, struct pm_arena *arena)
{
	struct pm_run run = run_of(stage, profile);
	uint64_t *counts = PM_ARENA_ARRAY(arena, uint64_t, profile->counter_count + PM_LINE_COUNTS);
	if (counts)
		pm_simd()->add_lines(counts, run.lines, run.line_numbers, run.line_count);
	return counts;
}

static struct pm_error *find_implausible(const struct pm_layout *layout, const uint64_t *counts)
{
	for (size_t i = 0; i < layout->record_count; i++) {
		const struct pm_layout_record *record = &layout->records[i];
		for (size_t j = 0; j < record->function->shape.counters; j++) {
			uint64_t count = counts[record->counter + j];
			if (count > MAX_PLAUSIBLE_COUNT)
				return pm_fail(PM_MALFORMED,
					       "excessively large counter value suggests corrupted "
					       "profile data: %" PRIu64 " (counter %zu of %.*s)",
					       count, j,
					       PM_STR_ARG(pm_name_str(record->function->name)));
		}
	}
	return NULL;
}

struct pm_error *pm_raw_check_counters(const struct pm_raw_stage *stage)
{
	PM_EACH(profile, &stage->profiles) {
		if (profile->counter_bits <= MAX_PLAUSIBLE_COUNT)
			continue;
		// The bits may also come from a timestamp, or from a counter that no record owns.
		struct pm_arena arena = {0};
		const uint64_t *counts = unpack(stage, profile, &arena);
		struct pm_error *error =
			counts ? find_implausible(&profile->entry->layout, counts) : &pm_no_memory;
		pm_arena_free(&arena);
		PM_TRY(error);
	}
	return NULL;
}

static struct pm_error *commit_values(struct pm_raw_stage *stage,
				      const struct pm_staged_profile *profile, uint64_t weight)
{
	enum { LOOK_AHEAD = 8 };
	struct pm_store *store = stage->cache->decoder.names->store;
	const struct pm_layout_record *records = profile->entry->layout.records;
	const struct pm_value_group *groups = stage->values.groups.at;
	for (size_t i = profile->begin.group; i < profile->end.group; i++) {
		if (i + 3 * LOOK_AHEAD < profile->end.group) {
			pm_prefetch(&records[groups[i + 3 * LOOK_AHEAD].valued->record]);
			pm_prefetch_sums(
				records[groups[i + 2 * LOOK_AHEAD].valued->record].function,
				records[groups[i + LOOK_AHEAD].valued->record].function);
		}
		struct pm_value *values = stage->values.values.at + groups[i].first;
		pm_rank_values(values, groups[i].count, groups[i].valued->sites);
		PM_TRY(pm_function_add_values(store, records[groups[i].valued->record].function,
					      values, groups[i].count, weight));
	}
	return NULL;
}

struct pm_error *pm_raw_commit(struct pm_raw_stage *stage, size_t input, uint64_t weight)
{
	for (size_t line = 0; weight != 1 && line < stage->lines.len; line++) {
		uint64_t *counts = stage->lines.at[line].counts;
		for (size_t i = 0; i < PM_LINE_COUNTS; i++)
			counts[i] = pm_mul_saturating(counts[i], weight);
	}
	size_t place = 0;
	PM_EACH(profile, &stage->profiles) {
		struct pm_layout *layout = &profile->entry->layout;
		struct pm_run run = run_of(stage, profile);
		place = PM_MIN(place, UINT32_MAX - layout->record_count);
		pm_layout_add(layout, &run, pm_position(input, place));
		place += layout->record_count;
		PM_TRY(commit_values(stage, profile, weight));
	}
	return NULL;
}

struct pm_error *pm_raw_list(const struct pm_raw_stage *stage, struct pm_instr_file *file)
{
	PM_EACH(profile, &stage->profiles) {
		const struct pm_layout *layout = &profile->entry->layout;
		const uint64_t *counts = unpack(stage, profile, &file->arena);
		if (!counts || PM_RESERVE(&file->records, layout->record_count))
			return &pm_no_memory;
		struct pm_record *records = file->records.at + file->records.len;
		file->records.len += layout->record_count;
		for (size_t i = 0; i < layout->record_count; i++) {
			records[i] = pm_function_record(layout->records[i].function);
			records[i].counts = counts + layout->records[i].counter;
			records[i].bitmap =
				run_of(stage, profile).bitmap + layout->records[i].bitmap;
			records[i].shape.is_marker = records[i].counts[0] > PM_MAX_COUNT;
		}
		for (size_t i = profile->begin.group; i < profile->end.group; i++) {
			const struct pm_value_group *group = &stage->values.groups.at[i];
			records[group->valued->record].values =
				stage->values.values.at + group->first;
			records[group->valued->record].value_count = group->count;
		}
	}
	pm_instr_file_hold_records(file);
	return NULL;
}
