#include "instr/reader.h"

#include "instr/instr.h"

struct pm_error *pm_instr_reader_init(struct pm_instr_reader *reader, struct pm_store *store)
{
	PM_TRY(pm_name_reader_init(&reader->names, store));
	PM_TRY(pm_layout_cache_init(&reader->layouts, &reader->names));
	reader->inputs = pm_alloc_lines(pm_pool_threads(store->pool), sizeof(*reader->inputs));
	reader->batches = pm_alloc_lines(pm_pool_threads(store->pool), sizeof(*reader->batches));
	return reader->inputs && reader->batches ? NULL : &pm_no_memory;
}

void pm_instr_reader_free(struct pm_instr_reader *reader)
{
	bool used = reader->inputs && reader->batches;
	for (unsigned i = 0; used && i < pm_pool_threads(reader->names.store->pool); i++) {
		pm_instr_file_free(&reader->inputs[i].file);
		pm_raw_stage_free(&reader->inputs[i].raw);
		pm_record_stage_free(&reader->inputs[i].records);
		pm_batch_free(&reader->batches[i].batch);
		free(reader->batches[i].staged.at);
	}
	free(reader->inputs);
	free(reader->batches);
	pm_layout_cache_free(&reader->layouts);
	pm_name_reader_free(&reader->names);
	*reader = (struct pm_instr_reader){0};
}

struct pm_error *pm_instr_open(struct pm_instr_reader *reader, const struct pm_source *source,
			       const struct pm_format *format, struct pm_instr_input **ret)
{
	struct pm_instr_input *input = *ret = &reader->inputs[pm_worker()];
	pm_instr_file_clear(&input->file, source);
	if (format == &pm_format_raw)
		return pm_raw_read(&input->raw, &reader->layouts, &input->file);
	if (format == &pm_format_indexed)
		return pm_indexed_open(&input->file, &reader->names);
	if (pm_is_memprof_format(format))
		return pm_fail(PM_INCOMPATIBLE, "it is a MemProf profile, which has no counts");
	return pm_instr_text_open(&input->file, reader->names.store);
}

void pm_instr_close(struct pm_instr_input *input)
{
	pm_raw_release(&input->raw);
}
