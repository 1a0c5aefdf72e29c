// The header gives the size of each section, and the output may be a pipe, so the sections are made
// in memory first. They lie in the order that LLVM gives them.
#include "base/inflate.h"
#include "sample/binary_format.h"
#include "sample/write.h"

enum { MAX_SECTIONS = 9 };

struct section {
	struct pm_sample_section header;
	size_t position; // in the file; the header's order is the order of reading
	PM_VEC(struct pm_buf) pieces;
};

struct file {
	struct pm_sample_writer *writer;
	struct section sections[MAX_SECTIONS];
	size_t count;
	pm_functions by_context, selection;

	// The section of functions at hand.
	struct section *functions;
	pm_runs runs;
};

static struct section *add_section(struct file *file, uint64_t type, uint64_t flags)
{
	struct section *section = &file->sections[file->count];
	if (file->writer->options->compress)
		flags |= PM_SECTION_COMPRESSED;
	*section = (struct section){{type, flags}, file->count++};
	return section;
}

// For a section in one piece, which it takes over.
static struct pm_error *fill(struct section *section, struct pm_buf piece)
{
	struct pm_error *error = pm_buf_check(&piece) ?: PM_PUSH(&section->pieces, piece);
	if (error)
		free(piece.at);
	return error;
}

static struct pm_error *add_summary(struct file *file)
{
	unsigned traits = file->writer->profile->traits;
	uint64_t flags = (traits & PM_IS_PARTIAL ? PM_SUMMARY_PARTIAL : 0) |
			 (traits & PM_HAS_CONTEXTS ? PM_SUMMARY_CONTEXTS : 0) |
			 (traits & PM_IS_FLOW_SENSITIVE ? PM_SUMMARY_FLOW_SENSITIVE : 0) |
			 (traits & PM_IS_PREINLINED ? PM_SUMMARY_PREINLINED : 0) |
			 (file->writer->writes_vtables ? PM_SUMMARY_VTABLES : 0);
	struct section *section = add_section(file, PM_SECTION_SUMMARY, flags);
	PM_TRY(fill(section, (struct pm_buf){0}));
	return pm_encode_summary(file->writer, section->pieces.at);
}

// A compiler strips these suffixes from its own names, unless it is told that the profile has them.
static bool has_unique_suffixes(const struct pm_sample_writer *writer, const pm_keyed_list *names)
{
	PM_EACH(element, names) {
		const struct pm_name *name = element->item;
		if (strstr(name->text, ".__uniq.") ||
		    (writer->profile->traits & PM_HAS_UNIQUE_SUFFIXES && pm_name_is_md5(name)))
			return true;
	}
	return false;
}

static void put_md5s(struct pm_buf *buf, const pm_keyed_list *names)
{
	enum { BATCH = 256 };
	for (size_t done = 0; done < names->len; done += BATCH) {
		struct pm_str texts[BATCH];
		uint64_t md5s[BATCH];
		size_t count = PM_MIN(names->len - done, BATCH);
		for (size_t i = 0; i < count; i++)
			texts[i] = pm_name_str(names->at[done + i].item);
		pm_simd()->md5(texts, count, md5s);
		for (size_t i = 0; i < count; i++) {
			pm_parse_md5_name(texts[i], &md5s[i]);
			pm_put_le64(buf, md5s[i]);
		}
	}
}

static struct pm_error *add_names(struct file *file, const pm_keyed_list *names)
{
	bool as_md5 = file->writer->writes_md5;
	uint64_t flags = (as_md5 ? PM_NAMES_MD5 | PM_NAMES_FIXED_MD5 : 0) |
			 (has_unique_suffixes(file->writer, names) ? PM_NAMES_UNIQUE_SUFFIXES : 0);
	struct pm_buf buf = {0};
	pm_put_uleb128(&buf, names->len);
	(as_md5 ? put_md5s : pm_encode_texts)(&buf, names);
	return fill(add_section(file, PM_SECTION_NAMES, flags), buf);
}

// The names are sorted, so their indexes can stand for them.
static uint64_t first_frame(const struct pm_sample_function *function)
{
	return pm_name_note(function->frames[0].name) << 32 |
	       pm_place_line(function->frames[0].place);
}

static int compare_frames(const void *left, const void *right)
{
	const struct pm_sample_function *a = ((const struct pm_keyed *)left)->item;
	const struct pm_sample_function *b = ((const struct pm_keyed *)right)->item;
	for (size_t i = 0; i < PM_MIN(a->depth, b->depth); i++) {
		const struct pm_frame *x = &a->frames[i], *y = &b->frames[i];
		if (x->name != y->name)
			return PM_COMPARE(pm_name_note(x->name), pm_name_note(y->name));
		if (x->place != y->place)
			return PM_COMPARE(x->place, y->place);
	}
	return PM_COMPARE(a->depth, b->depth);
}

static struct pm_error *add_contexts(struct file *file)
{
	const struct pm_sample_profile *profile = file->writer->profile;
	pm_functions *sorted = &file->by_context;
	if (profile->traits & PM_HAS_CONTEXTS) {
		PM_EACH(function, &profile->functions)
			PM_TRY(PM_PUSH(sorted, *function));
		PM_TRY(pm_sample_sort(sorted, first_frame, compare_frames));
	} else if (file->writer->options->split) {
		return NULL;
	}
	struct pm_buf buf = {0};
	pm_put_uleb128(&buf, sorted->len);
	for (size_t i = 0; i < sorted->len; i++) {
		struct pm_sample_function *function = sorted->at[i];
		function->index = (uint32_t)i;
		pm_put_uleb128(&buf, function->depth);
		for (size_t j = 0; j < function->depth; j++) {
			pm_encode_name(&buf, function->frames[j].name);
			pm_encode_place(&buf, function->frames[j].place);
		}
	}
	return fill(add_section(file, PM_SECTION_CONTEXTS, 0), buf);
}

static struct pm_error *encode_run(void *context, size_t run)
{
	const struct file *file = context;
	struct pm_buf *scratch = &pm_sample_worker(file->writer->profile)->text;
	scratch->len = 0;
	for (size_t i = file->runs.at[run]; i < file->runs.at[run + 1]; i++) {
		struct pm_sample_function *function =
			pm_function_in_turn(&file->selection, i, file->runs.at[run + 1]);
		function->offset = scratch->len;
		pm_encode_function(file->writer, function, scratch);
	}
	pm_put_str(&file->functions->pieces.at[run], pm_buf_str(scratch));
	return pm_buf_check(scratch) ?: pm_buf_check(&file->functions->pieces.at[run]);
}

static struct pm_error *encode_selection(struct file *file)
{
	file->runs.len = 0;
	PM_TRY(pm_sample_cut(&file->selection, &file->runs));
	size_t runs = file->runs.len - 1;
	for (size_t run = 0; run < runs; run++)
		PM_TRY(fill(file->functions, (struct pm_buf){0}));
	PM_TRY(pm_parallel(file->writer->profile->pool, runs, encode_run, file));
	for (size_t run = 0, start = 0; run < runs;
	     start += file->functions->pieces.at[run++].len) {
		for (size_t i = file->runs.at[run]; i < file->runs.at[run + 1]; i++)
			file->selection.at[i]->offset += start;
	}
	return NULL;
}

enum selection { ALL, WITH_CALLEES, WITHOUT_CALLEES };

static bool is_selected(const struct pm_sample_function *function, enum selection selection)
{
	return selection == ALL || pm_has_callees(function->body) == (selection == WITH_CALLEES);
}

static struct pm_error *add_functions(struct file *file, enum selection selection)
{
	const struct pm_sample_profile *profile = file->writer->profile;
	bool has_contexts = profile->traits & PM_HAS_CONTEXTS;
	uint64_t flags = selection == WITHOUT_CALLEES ? PM_SECTION_FLAT : 0;
	struct section *offsets = add_section(file, PM_SECTION_OFFSETS,
					      flags | (has_contexts ? PM_OFFSETS_ORDERED : 0));
	file->functions = add_section(file, PM_SECTION_FUNCTIONS, flags);
	offsets->position++;
	file->functions->position--;

	file->selection.len = 0;
	PM_EACH(function, &profile->functions) {
		if (is_selected(*function, selection))
			PM_TRY(PM_PUSH(&file->selection, *function));
	}
	PM_TRY(encode_selection(file));

	struct pm_buf buf = {0};
	pm_put_uleb128(&buf, file->selection.len);
	PM_EACH(function, has_contexts ? &file->by_context : &file->selection) {
		if (is_selected(*function, selection)) {
			pm_encode_key(file->writer, *function, &buf);
			pm_put_uleb128(&buf, (*function)->offset);
		}
	}
	return fill(offsets, buf);
}

static struct pm_error *add_symbols(struct file *file)
{
	struct section *section = add_section(file, PM_SECTION_SYMBOLS, 0);
	if (!file->writer->options->split) { // it comes before the offsets
		section->position--;
		section[-2].position++;
	}
	struct pm_buf buf = {0};
	pm_encode_texts(&buf, &file->writer->profile->symbols);
	return fill(section, buf);
}

static void put_metadata(struct pm_buf *buf, const struct pm_body *body, uint64_t flags,
			 bool has_contexts)
{
	if (flags & PM_METADATA_CHECKSUMS)
		pm_put_uleb128(buf, body->checksum);
	if (flags & PM_METADATA_ATTRIBUTES)
		pm_put_uleb128(buf, body->attributes);
	if (has_contexts && !(flags & PM_METADATA_ALL_CALLEES))
		return;
	pm_put_uleb128(buf, pm_body_callee_count(body));
	PM_EACH_BODY(callee, pm_callees(body)) {
		pm_encode_place(buf, callee->place);
		pm_encode_name(buf, callee->name);
		put_metadata(buf, callee, flags, false);
	}
}

static struct pm_error *add_metadata(struct file *file)
{
	const struct pm_sample_profile *profile = file->writer->profile;
	bool has_attributes = profile->traits & (PM_HAS_CONTEXTS | PM_IS_PREINLINED) ||
			      file->writer->content & PM_HOLDS_ATTRIBUTES;
	uint64_t flags = (profile->traits & PM_HAS_PROBES ? PM_METADATA_CHECKSUMS : 0) |
			 (has_attributes ? PM_METADATA_ATTRIBUTES : 0);
	if (flags && file->writer->is_checkpoint)
		flags |= PM_METADATA_ALL_CALLEES;
	struct pm_buf buf = {0};
	for (size_t i = 0; flags && i < profile->functions.len; i++) {
		pm_encode_key(file->writer, profile->functions.at[i], &buf);
		put_metadata(&buf, profile->functions.at[i]->body, flags,
			     profile->traits & PM_HAS_CONTEXTS);
	}
	return fill(add_section(file, PM_SECTION_METADATA, flags), buf);
}

static void free_pieces(struct section *section)
{
	PM_EACH(piece, &section->pieces)
		free(piece->at);
	section->pieces.len = 0;
}

static struct pm_error *compress_section(void *context, size_t index)
{
	struct section *section = &((struct file *)context)->sections[index];
	struct pm_buf whole = {0}, stream = {0}, packed = {0};
	PM_EACH(piece, &section->pieces)
		pm_put_str(&whole, pm_buf_str(piece));
	free_pieces(section);
	if (whole.len) {
		pm_put_deflated(&stream, pm_buf_str(&whole));
		pm_put_uleb128(&packed, whole.len);
		pm_put_uleb128(&packed, stream.len);
		pm_put_str(&packed, pm_buf_str(&stream));
	}
	packed.failed |= whole.failed || stream.failed;
	free(whole.at);
	free(stream.at);
	return fill(section, packed);
}

static struct pm_error *write_sections(struct file *file)
{
	struct section *in_file[MAX_SECTIONS] = {0};
	for (size_t i = 0; i < file->count; i++)
		in_file[file->sections[i].position] = &file->sections[i];
	struct pm_buf header = {0};
	pm_encode_start(&header, PM_MAGIC_EXTBINARY);
	pm_put_le64(&header, file->count);
	uint64_t offset = header.len + file->count * sizeof(struct pm_sample_section);
	for (size_t i = 0; i < MAX_SECTIONS && in_file[i]; i++) {
		in_file[i]->header.offset = offset;
		PM_EACH(piece, &in_file[i]->pieces)
			in_file[i]->header.size += piece->len;
		offset += in_file[i]->header.size;
	}
	for (size_t i = 0; i < file->count; i++)
		pm_put_bytes(&header, &file->sections[i].header, sizeof(struct pm_sample_section));
	PM_TRY(pm_writer_drain(file->writer, &header));
	for (size_t i = 0; i < MAX_SECTIONS && in_file[i]; i++) {
		PM_EACH(piece, &in_file[i]->pieces)
			PM_TRY(pm_writer_drain(file->writer, piece));
	}
	return NULL;
}

static struct pm_error *write_file(struct file *file, const pm_keyed_list *names)
{
	const struct pm_sample_merge_options *options = file->writer->options;
	PM_TRY(add_summary(file));
	PM_TRY(add_names(file, names));
	PM_TRY(add_contexts(file));
	PM_TRY(add_functions(file, options->split ? WITH_CALLEES : ALL));
	if (options->split)
		PM_TRY(add_functions(file, WITHOUT_CALLEES));
	PM_TRY(add_symbols(file));
	PM_TRY(add_metadata(file));
	if (options->compress)
		PM_TRY(pm_parallel(file->writer->profile->pool, file->count, compress_section,
				   file));
	return write_sections(file);
}

struct pm_error *pm_write_sample_extbinary(struct pm_sample_writer *writer,
					   const pm_keyed_list *names)
{
	struct file file = {writer};
	struct pm_error *error = write_file(&file, names);
	for (size_t i = 0; i < file.count; i++) {
		free_pieces(&file.sections[i]);
		free(file.sections[i].pieces.at);
	}
	free(file.by_context.at);
	free(file.selection.at);
	free(file.runs.at);
	return error;
}
