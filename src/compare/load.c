#include "compare/load.h"

#include "convert/perf_kind.h"
#include "instr/instr.h"
#include "merge/inputs.h"
#include "merge/opened.h"

static pm_view_filler *const fillers[PM_KIND_COUNT] = {
	[PM_KIND_INSTR] = pm_fill_instr_view, [PM_KIND_SAMPLE] = pm_fill_sample_view,
	[PM_KIND_BOLT] = pm_fill_bolt_view,   [PM_KIND_PERF] = pm_fill_perf_view,
	[PM_KIND_STATS] = pm_fill_stats_view,
};

static struct pm_error *fill(struct pm_view *view, const struct pm_source *source,
			     const struct pm_format *format, const struct pm_merge_options *options)
{
	view->kind = format->kind;
	struct pm_view_input input = {source, format, options->kind_options[view->kind->id]};
	if (view->kind->id == PM_KIND_PERF)
		input.options = &((const struct pm_perf_kind_options *)input.options)->reading;
	PM_TRY(pm_view_init(view));
	return pm_error_in(view->path, fillers[view->kind->id](view, &input))
		       ?: pm_view_finish(view);
}

static struct pm_error *fill_from_sum(struct pm_loaded *loaded, struct pm_str sum,
				      const struct pm_ledger *inputs,
				      const struct pm_merge_options *options)
{
	struct pm_source source;
	pm_source_from_memory(&source, sum);
	const struct pm_format *format = pm_recognize(source.head, PM_ALL_KINDS);
	for (int id = 0; !format && id < PM_KIND_COUNT; id++) { // text without a record
		const struct pm_kind *kind = pm_kind_of(id);
		if (kind->name == inputs->kind)
			format = kind->text_format;
	}
	loaded->view.ledger = &loaded->ledger;
	PM_TRY(pm_append_input(&loaded->ledger, loaded->view.path, 1, sum.len));
	return fill(&loaded->view, &source, format, options);
}

static struct pm_error *load_sum(struct pm_loaded *loaded, struct pm_ledger *ledger,
				 const struct pm_merge_options *options)
{
	struct pm_buf sum = {0};
	struct pm_output output = pm_output_to_memory(&sum);
	struct pm_error *error = pm_merge(options, ledger, &output);
	if (!error)
		error = fill_from_sum(loaded, (struct pm_str){sum.at ?: "", sum.len}, ledger,
				      options);
	free(sum.at);
	return error;
}

// Sets the view's kind if it takes the file.
static struct pm_error *load_file(struct pm_view *view, const struct pm_kind *kind,
				  const struct pm_merge_options *options)
{
	struct pm_input *input = view->ledger->inputs.at;
	struct pm_opened file;
	PM_TRY(pm_open_profile(input, kind, &file));
	bool needs_adding = kind->id == PM_KIND_INSTR && file.format != &pm_format_indexed;
	struct pm_error *error =
		needs_adding ? NULL : fill(view, &file.source, file.format, options);
	pm_source_close(&file.source);
	if (!needs_adding && !error) {
		view->ledger->kind = kind->name;
		input->format = file.format->name;
		input->status = PM_MERGED;
	}
	return error;
}

struct pm_error *pm_load(struct pm_loaded *loaded, struct pm_ledger *ledger,
			 const struct pm_merge_options *options)
{
	struct pm_merge_options own = *options;
	struct pm_perf_kind_options perf =
		*(const struct pm_perf_kind_options *)options->kind_options[PM_KIND_PERF];
	own.kind_options[PM_KIND_PERF] = &perf;
	bool converts = perf.to == PM_TO_FDATA || perf.to == PM_TO_SAMPLE;
	if (!converts) { // LNT's cut-off would make a function that crosses it look new
		perf = (struct pm_perf_kind_options){perf.reading};
		perf.reading.min_percent.is_given = true;
	}

	const struct pm_input *first = ledger->inputs.at;
	if (!ledger->inputs.len)
		return pm_fail(PM_USAGE, "%s: it holds no file", loaded->view.path);
	loaded->view.ledger = ledger;
	if (ledger->inputs.len == 1 && first->weight == 1 && !first->error && !converts &&
	    !options->function && !options->no_function &&
	    options->failure_mode == PM_FAIL_IF_ANY) {
		const struct pm_kind *kind = pm_detect_kind(ledger, options->kinds);
		// The options of these two kinds may change what a merge makes of a lone file.
		if (options->is_checkpoint ||
		    (kind->id != PM_KIND_INSTR && kind->id != PM_KIND_SAMPLE))
			PM_TRY(load_file(&loaded->view, kind, &own));
	}
	return loaded->view.kind ? NULL : load_sum(loaded, ledger, &own);
}

void pm_loaded_free(struct pm_loaded *loaded)
{
	pm_view_free(&loaded->view);
	pm_ledger_free(&loaded->ledger);
}

struct pm_error *pm_pool_for(const struct pm_ledger *ledgers, size_t count, uint64_t threads,
			     struct pm_pool **ret)
{
	unsigned useful = 1;
	for (size_t i = 0; i < count && !threads; i++) {
		unsigned own = pm_default_threads(&ledgers[i]);
		useful = PM_MAX(useful, own);
	}
	return pm_pool_create((unsigned)PM_MIN(threads ?: useful, PM_MAX_THREADS), ret);
}
