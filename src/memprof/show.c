#include "memprof/show.h"

enum { PART_FRAMES = 2048, FRAMES_PER_BLOCK = 4 };

void pm_put_frames(const struct pm_memprof_show *show, struct pm_buf *buf, uint32_t stack,
		   const char *before)
{
	const struct pm_tree *stacks = &show->profile.stacks;
	struct pm_str prefix = pm_str(before);
	for (; stack; stack = pm_parent(stacks, stack)) {
		const size_t *start = &show->frame_starts.at[pm_label(stacks, stack)];
		pm_put_str(buf, prefix);
		pm_put_bytes(buf, show->frame_texts.at + start[0], start[1] - start[0]);
	}
}

static struct pm_error *load_raw(struct pm_memprof_show *show, const char *program)
{
	const struct pm_show_job *job = show->job;
	struct pm_symbolizer *symbolizer = &show->symbolizer;
	if (program)
		PM_TRY(pm_symbolizer_open(symbolizer, program));
	PM_TRY(pm_error_in(job->path,
			   pm_read_raw_memprof(&show->raw, job->source, &symbolizer->program.elf)));
	PM_TRY(pm_symbolizer_announce(symbolizer, &show->raw));
	PM_TRY(pm_symbolizer_locate(symbolizer, &show->profile, job->ledger));
	return pm_error_in(job->path, pm_symbolizer_add(symbolizer, &show->profile, &show->raw,
							&show->known_stacks));
}

static struct pm_error *load(struct pm_memprof_show *show, const struct pm_memprof_options *options,
			     uint64_t section)
{
	const struct pm_show_job *job = show->job;
	struct pm_memprof *profile = &show->profile;
	struct pm_section_head head = {0};
	if (show->style == &pm_raw_style)
		PM_TRY(load_raw(show, options->program));
	else
		PM_TRY(pm_error_in(
			job->path,
			section ? pm_read_memprof_section(profile, job->source, section, &head)
				: pm_read_memprof_yaml(profile, job->source)));
	PM_TRY(pm_error_in(job->path, pm_memprof_arrange(profile, &show->depths)));
	show->summary = head.summary;
	return head.version >= 4 ? NULL
				 : pm_memprof_summarize(profile, &options->rules, section != 0,
							&show->summary);
}

static struct pm_error *format_frames(struct pm_memprof_show *show)
{
	PM_TRY(PM_PUSH(&show->frame_starts, 0));
	for (uint32_t frame = 0; frame < show->profile.frames.keys.len; frame++) {
		show->style->put_frame(show, &show->frame_texts, frame);
		PM_TRY(PM_PUSH(&show->frame_starts, show->frame_texts.len));
	}
	return pm_buf_check(&show->frame_texts);
}

struct parts {
	const struct pm_memprof_show *show;
	PM_VEC(size_t) starts; // and the end
};

static struct pm_error *cut_into_parts(struct parts *parts)
{
	const struct pm_memprof_show *show = parts->show;
	size_t frames = PART_FRAMES;
	for (size_t i = 0; i < show->profile.entries.len; i++) {
		const struct pm_entry *entry = &show->profile.entries.at[i];
		if (frames >= PART_FRAMES) {
			PM_TRY(PM_PUSH(&parts->starts, i));
			frames = 0;
		}
		frames += entry->type == PM_ENTRY_HEAD
				  ? 1
				  : FRAMES_PER_BLOCK + show->depths.at[entry->stack];
	}
	return PM_PUSH(&parts->starts, show->profile.entries.len);
}

static struct pm_error *make_part(void *context, size_t part, struct pm_buf *buf)
{
	const struct parts *parts = context;
	const struct pm_memprof_show *show = parts->show;
	for (size_t i = parts->starts.at[part]; i < parts->starts.at[part + 1]; i++)
		show->style->put_entry(show, buf, &show->profile.entries.at[i]);
	return NULL;
}

static void put_summary(struct pm_buf *buf, const struct pm_memprof_summary *summary)
{
	pm_put(buf, "---\n# MemProfSummary:\n");
	pm_put_figure(buf, "#   Total contexts: ", summary->contexts);
	pm_put_figure(buf, "#   Total cold contexts: ", summary->cold);
	pm_put_figure(buf, "#   Total hot contexts: ", summary->hot);
	pm_put_figure(buf, "#   Maximum cold context total size: ", summary->max_cold_size);
	pm_put_figure(buf, "#   Maximum warm context total size: ", summary->max_warm_size);
	pm_put_figure(buf, "#   Maximum hot context total size: ", summary->max_hot_size);
}

static struct pm_error *print(struct pm_memprof_show *show, struct parts *parts,
			      struct pm_output *output)
{
	PM_TRY(format_frames(show));
	PM_TRY(cut_into_parts(parts));
	struct pm_buf buf = {0};
	put_summary(&buf, &show->summary);
	show->style->put_head(show, &buf);
	PM_TRY(pm_output_drain(output, &buf));
	PM_TRY(pm_output_parts(output, show->job->pool,
			       &(struct pm_parts){parts->starts.len - 1, make_part, NULL, parts}));
	if (show->style->put_tail)
		show->style->put_tail(show, &buf);
	return pm_output_drain(output, &buf);
}

struct pm_error *pm_memprof_show(const struct pm_show_job *job,
				 const struct pm_memprof_options *options, uint64_t section,
				 struct pm_output *output)
{
	if (job->common->format == PM_SHOW_JSON)
		return pm_fail(PM_USAGE, "JSON output is not supported for MemProf");
	struct pm_schema schema = pm_schema_of(PM_MIB_ALL);
	struct pm_memprof_show show = {
		job, pm_is_raw_memprof(job->source->head) ? &pm_raw_style : &pm_yaml_style,
		.profile = {schema}, .raw = {schema, .keeps_histograms = true}};
	struct parts parts = {&show};
	struct pm_error *error = load(&show, options, section) ?: print(&show, &parts, output);
	free(parts.starts.at);
	free(show.depths.at);
	free(show.frame_texts.at);
	free(show.frame_starts.at);
	pm_memprof_free(&show.profile);
	pm_raw_memprof_free(&show.raw);
	pm_symbolizer_free(&show.symbolizer);
	return error;
}
