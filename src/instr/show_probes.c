// `show --debug-info`: the functions that a program's DWARF describes for correlation.
#include "base/sort.h"
#include "base/yaml_text.h"
#include "instr/correlate.h"

#include <inttypes.h>

static struct pm_error *put_unit(void *context, size_t part, struct pm_buf *buf)
{
	const struct pm_probe_unit *unit = &((const struct pm_probes *)context)->units.at[part];
	for (size_t i = 0; i < unit->probes.len; i++) {
		const struct pm_probe *probe = &unit->probes.at[i];
		const struct pm_probe_source *source = &unit->sources.at[i];
		pm_put_yaml_text(buf, "\n  - Function Name:   ", probe->name);
		if (source->linkage_name)
			pm_put_yaml_text(buf,
					 "\n    Linkage Name:    ", pm_str(source->linkage_name));
		pm_printf(buf,
			  "\n    CFG Hash:        0x%" PRIX64 "\n    Counter Offset:  0x%" PRIX64
			  "\n    Num Counters:    %" PRIu64,
			  probe->hash, probe->address, probe->counters);
		if (source->file)
			pm_put_yaml_text(buf, "\n    File:            ", pm_str(source->file));
		if (source->line)
			pm_printf(buf, "\n    Line:            %" PRIu64, source->line);
	}
	return NULL;
}

static struct pm_error *show_yaml(const struct pm_show_job *job, struct pm_probes *probes,
				  struct pm_output *output)
{
	static const char head[] = "---\nProbes:", tail[] = "\n...\n";
	PM_TRY(pm_output_bytes(output, head, strlen(head)));
	PM_TRY(pm_output_parts(output, job->pool,
			       &(struct pm_parts){probes->units.len, put_unit, NULL, probes}));
	return pm_output_bytes(output, tail, strlen(tail));
}

static struct pm_str name_of(const void *probe)
{
	return ((const struct pm_probe *)probe)->name;
}

static struct pm_error *put_figures(const struct pm_show_job *job, const struct pm_elf *elf,
				    struct pm_keyed *all, size_t count, struct pm_buf *buf)
{
	const struct pm_instr_show_options *options = job->options;
	PM_TRY(pm_sort_keys(all, count));
	size_t functions = 0;
	for (size_t i = 0; i < count; i++)
		functions += !i || all[i].key != all[i - 1].key;
	if (options->symbol_list)
		PM_TRY(pm_sort_texts(all, count, name_of));
	for (size_t i = 0; options->symbol_list && i < count; i++) {
		if (i && pm_str_equal(name_of(all[i].item), name_of(all[i - 1].item)))
			continue;
		pm_put_str(buf, name_of(all[i].item));
		pm_put_char(buf, '\n');
	}
	if (job->common->detailed_summary)
		pm_printf(buf, "Counters section size: 0x%" PRIx64 " bytes\n",
			  pm_elf_section(elf, PM_COUNTERS_SECTION)->header.sh_size);
	pm_printf(buf, "Found %zu functions\n", functions);
	return NULL;
}

static struct pm_error *show_text(const struct pm_show_job *job, const struct pm_elf *elf,
				  const struct pm_probes *probes, struct pm_output *output)
{
	PM_VEC(struct pm_keyed) all = {0};
	struct pm_buf buf = {0};
	struct pm_error *error = NULL;
	PM_EACH(unit, &probes->units) {
		PM_EACH(probe, &unit->probes)
			error = error ?: PM_PUSH(&all, (struct pm_keyed){probe->address, {probe}});
	}
	error = error ?: put_figures(job, elf, all.at, all.len, &buf) ?: pm_output_write(output, &buf);
	free(all.at);
	free(buf.at);
	return error;
}

struct pm_error *pm_show_probes(const struct pm_show_job *job, struct pm_output *output)
{
	const struct pm_instr_show_options *options = job->options;
	if (job->common->format == PM_SHOW_JSON)
		return pm_fail(PM_USAGE, "JSON output is not supported for debug info correlation");
	struct pm_correlator correlator;
	struct pm_probes probes = {.wants_sources = job->common->format == PM_SHOW_YAML};
	struct pm_error *error =
		pm_correlator_init(&correlator, &options->correlation, job->pool, job->ledger)
			?: pm_correlator_probes(&correlator, &probes);
	if (!error)
		error = probes.wants_sources ? show_yaml(job, &probes, output)
					     : show_text(job, &correlator.named, &probes, output);
	pm_probes_free(&probes);
	pm_correlator_free(&correlator);
	return error;
}
