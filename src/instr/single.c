#include "instr/single.h"

#include "instr/instr.h"

struct pm_error *pm_single_load(struct pm_instr_single *single, struct pm_pool *pool,
				const struct pm_source *source, const struct pm_format *format)
{
	PM_TRY(pm_store_init(&single->store, pool));
	PM_TRY(pm_instr_reader_init(&single->reader, &single->store));
	PM_TRY(pm_instr_open(&single->reader, source, format, &single->input));
	single->file = &single->input->file;
	return format == &pm_format_raw ? pm_raw_list(&single->input->raw, &single->input->file)
					: NULL;
}

struct pm_error *pm_single_open(struct pm_instr_single *single, struct pm_pool *pool,
				const struct pm_opened *opened)
{
	single->path = opened->path;
	return pm_error_in(single->path,
			   pm_single_load(single, pool, &opened->source, opened->format)
				   ?: pm_raw_check_counters(&single->input->raw));
}

void pm_single_close(struct pm_instr_single *single)
{
	if (single->input)
		pm_instr_close(single->input);
	pm_instr_reader_free(&single->reader);
	pm_store_free(&single->store);
}

struct pm_error *pm_single_read(const struct pm_instr_single *single, size_t part,
				struct pm_batch **ret)
{
	*ret = &single->reader.batches[pm_worker()].batch;
	struct pm_error *error = single->file->read_part(single->file, part, *ret);
	return single->path ? pm_error_in(single->path, error) : error;
}
