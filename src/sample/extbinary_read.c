// The sections from one name table to the next form a group; nearly every file has just one. Its
// tables are read first. Its functions are then cut into runs along their table of offsets, and
// threads read those side by side.
#include "sample/metadata_read.h"
#include "sample/sections.h"

#include <inttypes.h>

enum { RUN_BITS = 16, SEARCHED_RUN_BITS = 12 }; // of the bytes in a run

struct run {
	uint64_t start, end;
};

struct file {
	struct pm_sample_input *input;
	pm_sections sections;
	struct pm_section_space for_names, for_metadata, for_functions, for_others;
	bool has_contexts, has_vtables;

	struct pm_sample_names names;
	PM_VEC(struct pm_frame) frames;
	PM_VEC(size_t) context_starts; // in `frames`, and one past the last
	PM_VEC(bool) is_wanted;	       // by key, if only one function is

	struct pm_metadata metadata;

	const struct pm_sample_section *functions; // the section at hand
	struct pm_str inflated;			   // its content, if it is compressed
	PM_VEC(struct run) runs;
};

// How many names or contexts there are for a function to go by.
static size_t key_count(const struct file *file)
{
	return file->has_contexts ? PM_MAX(file->context_starts.len, 1) - 1
				  : file->names.listed.len;
}

static struct pm_error *read_contexts(struct file *file, struct pm_decoder *decoder)
{
	file->frames.len = file->context_starts.len = 0;
	for (size_t count = pm_decode_count(decoder, "contexts"); count; count--) {
		PM_TRY(PM_PUSH(&file->context_starts, file->frames.len));
		size_t depth = pm_decode_count(decoder, "frames");
		PM_TRY(decoder->error);
		if (!depth || depth > PM_MAX_NESTING + 1)
			return pm_sample_error_at(
				"byte", pm_cursor_offset(&decoder->cursor),
				depth ? pm_fail_context_depth()
				      : pm_fail(PM_MALFORMED, "a context is empty"));
		while (depth--) {
			struct pm_frame frame;
			PM_TRY(pm_decode_name(decoder, &file->names, &frame.name));
			uint64_t place = pm_decode_place(decoder);
			frame.place = depth ? place : 0;
			PM_TRY(decoder->error ?: PM_PUSH(&file->frames, frame));
		}
	}
	return decoder->error ?: PM_PUSH(&file->context_starts, file->frames.len);
}

static struct pm_error *index_metadata(struct file *file, const struct pm_sample_section *section)
{
	struct pm_metadata *metadata = &file->metadata;
	struct pm_decoder decoder;
	PM_TRY(pm_load_section(file->input->source, section, &file->for_metadata, &decoder));
	if (section->flags & PM_METADATA_CHECKSUMS)
		pm_sample_note_traits(file->input, PM_HAS_PROBES);
	metadata->section = decoder.cursor;
	metadata->flags = section->flags;
	metadata->covers_callees = !file->has_contexts || section->flags & PM_METADATA_ALL_CALLEES;
	metadata->place_mask = pm_sample_place_mask(file->input);
	metadata->names = &file->names;
	return pm_index_metadata(metadata, key_count(file));
}

static void read_summary_flags(struct file *file, uint64_t flags)
{
	file->has_contexts |= (flags & PM_SUMMARY_CONTEXTS) != 0;
	file->has_vtables |= (flags & PM_SUMMARY_VTABLES) != 0;
	pm_sample_note_traits(
		file->input,
		(flags & PM_SUMMARY_PARTIAL ? PM_IS_PARTIAL : 0) |
			(flags & PM_SUMMARY_PREINLINED ? PM_IS_PREINLINED : 0) |
			(flags & PM_SUMMARY_FLOW_SENSITIVE ? PM_IS_FLOW_SENSITIVE : 0));
}

static struct pm_error *read_symbols(struct pm_sample_input *input, const struct pm_cursor *cursor)
{
	size_t size = pm_cursor_left(cursor);
	if (size && cursor->end[-1])
		return pm_fail(PM_MALFORMED,
			       "%s: the symbol list does not end in a NUL at byte %" PRIu64,
			       cursor->phrase, cursor->end_offset);
	pm_put_bytes(&input->symbols, cursor->pos, size);
	return pm_buf_check(&input->symbols);
}

static struct pm_error *read_table(struct file *file, const struct pm_sample_section *section)
{
	struct pm_decoder decoder;
	switch (section->type) {
	case PM_SECTION_SUMMARY:
		read_summary_flags(file, section->flags);
		PM_TRY(pm_load_section(file->input->source, section, &file->for_others, &decoder));
		return pm_decode_summary(&decoder, file->input) ?: pm_check_section_end(&decoder);
	case PM_SECTION_NAMES:
		if (section->flags & PM_NAMES_UNIQUE_SUFFIXES)
			pm_sample_note_traits(file->input, PM_HAS_UNIQUE_SUFFIXES);
		PM_TRY(pm_load_section(file->input->source, section, &file->for_names, &decoder));
		PM_TRY(pm_decode_names(&decoder, section->flags, &file->names)
			       ?: pm_check_section_end(&decoder));
		return file->input->only ? NULL : pm_intern_names(&file->names);
	case PM_SECTION_CONTEXTS:
		PM_TRY(pm_load_section(file->input->source, section, &file->for_others, &decoder));
		return read_contexts(file, &decoder) ?: pm_check_section_end(&decoder);
	case PM_SECTION_SYMBOLS:
		PM_TRY(pm_load_section(file->input->source, section, &file->for_others, &decoder));
		return read_symbols(file->input, &decoder.cursor);
	case PM_SECTION_METADATA:
		return index_metadata(file, section);
	case PM_SECTION_OFFSETS:
	case PM_SECTION_FUNCTIONS:
		return NULL;
	default:
		file->input->unknown_sections++;
		return NULL;
	}
}

static struct pm_error *read_function(struct file *file, struct pm_body_decoder *bodies)
{
	uint64_t head = pm_decode(&bodies->decoder, "samples");
	size_t key;
	PM_TRY(pm_decode_index(&bodies->decoder, key_count(file), &key));
	struct pm_context context = {0};
	struct pm_name *name;
	if (file->has_contexts) {
		const size_t *range = &file->context_starts.at[key];
		context = (struct pm_context){file->frames.at + range[0], range[1] - range[0]};
		name = context.frames[context.depth - 1].name;
	} else {
		PM_TRY(pm_name_at(&file->names, key, &name));
	}
	struct pm_bodies function;
	PM_TRY(pm_decode_function(bodies, name, head, &function));
	PM_TRY(pm_apply_metadata(&file->metadata, key, function.at));
	return pm_sample_emit(file->input, context, function);
}

static struct pm_error *read_run(void *context, size_t number)
{
	struct file *file = context;
	struct run run = file->runs.at[number];
	struct pm_str bytes;
	uint64_t offset = run.start;
	if (file->functions->flags & PM_SECTION_COMPRESSED) {
		bytes = (struct pm_str){file->inflated.at + offset, run.end - run.start};
	} else {
		struct pm_window *window = &pm_sample_worker(file->input->profile)->window;
		offset += file->functions->offset;
		pm_window_open(window, file->input->source);
		PM_TRY(pm_window_view(window, offset, run.end - run.start, &bytes));
	}
	struct pm_body_decoder bodies = pm_body_decoder(
		file->input, pm_cursor_over(bytes, offset, PM_LITTLE, PM_SAMPLE_MALFORMED),
		&file->names);
	bodies.has_vtables = file->has_vtables;
	while (pm_cursor_left(&bodies.decoder.cursor))
		PM_TRY(read_function(file, &bodies));
	return NULL;
}

// A name table may hold the symbol, its MD5, or the numeral of that. The length alone rules out
// most names, whose text is then not fetched.
static bool is_name_of(struct pm_listed_name name, struct pm_str wanted, uint64_t md5)
{
	struct pm_str text = {name.text, name.len_or_md5};
	if (!name.text ||
	    (text.len < PM_MD5_NAME_SIZE && pm_parse_md5_name(text, &name.len_or_md5)))
		return name.len_or_md5 == md5;
	return pm_str_equal(text, wanted);
}

// Goes by the last frame alone.
static bool may_be_context(const struct file *file, size_t key, struct pm_str wanted)
{
	const struct pm_name *last = file->frames.at[file->context_starts.at[key + 1] - 1].name;
	wanted.len--;
	return wanted.at[0] == '[' && (pm_name_is_md5(last) || pm_str_ends(wanted, last->text));
}

static struct pm_error *mark_wanted(struct file *file, struct pm_str wanted)
{
	uint64_t md5;
	if (!pm_parse_md5_name(wanted, &md5))
		md5 = pm_md5(wanted);
	PM_TRY(PM_RESIZE(&file->is_wanted, key_count(file)));
	for (size_t key = 0; key < file->is_wanted.len; key++)
		file->is_wanted.at[key] =
			file->has_contexts ? may_be_context(file, key, wanted)
					   : is_name_of(file->names.listed.at[key], wanted, md5);
	return NULL;
}

// Cuts the section where the first function of each share of its bytes starts. If only one function
// is wanted, the other runs are left empty.
static struct pm_error *plan_runs(struct file *file, struct pm_decoder *table, uint64_t size)
{
	enum { UNUSED, SKIPPED, WANTED };
	const char *only = file->input->only;
	if (only)
		PM_TRY(mark_wanted(file, pm_str(only)));

	// Until the ends are known, `end` says what to do with a run.
	unsigned share_bits = only ? SEARCHED_RUN_BITS : RUN_BITS;
	PM_TRY(PM_RESIZE(&file->runs, (size >> share_bits) + 1));
	PM_EACH(run, &file->runs)
		*run = (struct run){size, UNUSED};
	size_t count = pm_decode_count(table, "offset table");
	file->runs.at[0] = (struct run){0, only && count ? SKIPPED : WANTED};
	for (; count; count--) {
		size_t key;
		PM_TRY(pm_decode_index(table, key_count(file), &key));
		uint64_t offset = pm_decode(table, "offset table");
		if (!table->error && offset >= size)
			return pm_fail(PM_MALFORMED,
				       "%s: the offset before byte %" PRIu64
				       " is past the functions",
				       table->cursor.phrase, pm_cursor_offset(&table->cursor));
		struct run *run = &file->runs.at[offset >> share_bits];
		run->start = PM_MIN(run->start, offset);
		run->end = PM_MAX(run->end, !only || file->is_wanted.at[key] ? WANTED : SKIPPED);
	}
	PM_TRY(pm_check_section_end(table));

	size_t kept = file->runs.len;
	for (size_t i = file->runs.len; i--;) {
		struct run run = file->runs.at[i];
		if (run.end == WANTED)
			file->runs.at[--kept] = (struct run){run.start, size};
		size = PM_MIN(size, run.start);
	}
	file->runs.len -= kept;
	memmove(file->runs.at, file->runs.at + kept, file->runs.len * sizeof(*file->runs.at));
	return NULL;
}

static struct pm_error *read_functions(struct file *file, const struct pm_sample_section *section,
				       const struct pm_sample_section *offsets)
{
	struct pm_decoder decoder;
	uint64_t size = section->size;
	file->functions = section;
	if (section->flags & PM_SECTION_COMPRESSED) {
		PM_TRY(pm_load_section(file->input->source, section, &file->for_functions,
				       &decoder));
		file->inflated = pm_buf_str(&file->for_functions.inflater.bytes);
		size = file->inflated.len;
	}
	file->runs.len = 0;
	PM_TRY(offsets ? pm_load_section(file->input->source, offsets, &file->for_others, &decoder)
				 ?: plan_runs(file, &decoder, size)
		       : PM_PUSH(&file->runs, (struct run){0, size}));
	return pm_parallel(file->input->profile->pool, file->runs.len, read_run, file);
}

static struct pm_error *read_group(struct file *file, const struct pm_sample_section *start,
				   const struct pm_sample_section *end)
{
	file->metadata.starts.len = 0;
	for (const struct pm_sample_section *section = start; section < end; section++) {
		if (section->size)
			PM_TRY(read_table(file, section));
	}
	const struct pm_sample_section *offsets = NULL;
	for (const struct pm_sample_section *section = start; section < end; section++) {
		if (section->type == PM_SECTION_OFFSETS && section->size)
			offsets = section;
		if (section->type != PM_SECTION_FUNCTIONS)
			continue;
		if (section->size)
			PM_TRY(read_functions(file, section, offsets));
		offsets = NULL;
	}
	return NULL;
}

static struct pm_error *read_groups(struct file *file)
{
	PM_TRY(pm_read_sections(file->input, &file->sections));
	const struct pm_sample_section *start = file->sections.at;
	PM_EACH(section, &file->sections) {
		if (section->type == PM_SECTION_NAMES && section->size) {
			PM_TRY(read_group(file, start, section));
			start = section;
		}
	}
	return read_group(file, start, file->sections.at + file->sections.len);
}

struct pm_error *pm_read_sample_extbinary(struct pm_sample_input *input)
{
	// The name table is large, so its memory is kept for the thread's next input.
	struct pm_window *kept = &pm_sample_worker(input->profile)->table_window;
	struct file file = {.input = input, .names = {input->profile}, .for_names = {*kept}};
	struct pm_error *error = read_groups(&file);
	*kept = file.for_names.window;
	pm_inflater_free(&file.for_names.inflater);
	pm_section_space_free(&file.for_metadata);
	pm_section_space_free(&file.for_functions);
	pm_section_space_free(&file.for_others);
	pm_name_list_free(&file.names);
	free(file.sections.at);
	free(file.frames.at);
	free(file.context_starts.at);
	free(file.metadata.starts.at);
	free(file.is_wanted.at);
	free(file.runs.at);
	return error;
}
