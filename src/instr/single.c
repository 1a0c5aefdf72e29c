#include "instr/single.h"

#include "instr/instr.h"

static struct pm_error *open_records(struct pm_instr_single *single, const struct pm_opened *opened)
{
	PM_TRY(pm_instr_open(&single->reader, &opened->source, opened->format, &single->input));
	single->file = &single->input->file;
	if (opened->format != &pm_format_raw)
		return NULL;
	PM_TRY(pm_raw_check_counters(&single->input->raw));
	return pm_raw_list(&single->input->raw, &single->input->file);
}

struct pm_error *pm_single_open(struct pm_instr_single *single, struct pm_pool *pool,
				const struct pm_opened *opened)
{
	single->path = opened->path;
	PM_TRY(pm_store_init(&single->store, pool));
	PM_TRY(pm_instr_reader_init(&single->reader, &single->store));
	return pm_error_in(single->path, open_records(single, opened));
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
	return pm_error_in(single->path, single->file->read_part(single->file, part, *ret));
}
