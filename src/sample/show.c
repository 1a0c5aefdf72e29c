#include "sample/show.h"

#include "binary/demangle.h"
#include "sample/sections.h"

#include <inttypes.h>

static const char *section_name(uint64_t type)
{
	static const char *const names[] = {
		[0] = "InvalidSection",
		[PM_SECTION_SUMMARY] = "ProfileSummarySection",
		[PM_SECTION_NAMES] = "NameTableSection",
		[PM_SECTION_SYMBOLS] = "ProfileSymbolListSection",
		[PM_SECTION_OFFSETS] = "FuncOffsetTableSection",
		[PM_SECTION_METADATA] = "FunctionMetadata",
		[PM_SECTION_CONTEXTS] = "CSNameTableSection",
		[PM_SECTION_FUNCTIONS] = "LBRProfileSection",
	};
	return type < PM_COUNT(names) && names[type] ? names[type] : "UnknownSection";
}

static void put_section_flags(struct pm_buf *buf, const struct pm_sample_section *section)
{
	static const struct {
		uint64_t type, flag; // type 0 for any
		const char *name;
		uint64_t unless;
	} flags[] = {
		{0, PM_SECTION_COMPRESSED, "compressed"},
		{0, PM_SECTION_FLAT, "flat"},
		{PM_SECTION_NAMES, PM_NAMES_FIXED_MD5, "fixlenmd5"},
		{PM_SECTION_NAMES, PM_NAMES_MD5, "md5", PM_NAMES_FIXED_MD5},
		{PM_SECTION_NAMES, PM_NAMES_UNIQUE_SUFFIXES, "uniq"},
		{PM_SECTION_SUMMARY, PM_SUMMARY_PARTIAL, "partial"},
		{PM_SECTION_SUMMARY, PM_SUMMARY_CONTEXTS, "context"},
		{PM_SECTION_SUMMARY, PM_SUMMARY_PREINLINED, "preInlined"},
		{PM_SECTION_SUMMARY, PM_SUMMARY_FLOW_SENSITIVE, "fs-discriminator"},
		{PM_SECTION_OFFSETS, PM_OFFSETS_ORDERED, "ordered"},
		{PM_SECTION_METADATA, PM_METADATA_CHECKSUMS, "probe"},
		{PM_SECTION_METADATA, PM_METADATA_ATTRIBUTES, "attr"},
	};
	const char *separator = "";
	for (size_t i = 0; i < PM_COUNT(flags); i++) {
		if ((!flags[i].type || flags[i].type == section->type) &&
		    section->flags & flags[i].flag && !(section->flags & flags[i].unless)) {
			pm_printf(buf, "%s%s", separator, flags[i].name);
			separator = ",";
		}
	}
}

static void put_sections(struct pm_buf *buf, const pm_sections *sections)
{
	uint64_t total = 0, end = 0;
	PM_EACH(section, sections) {
		pm_printf(buf, "%s - Offset: %" PRIu64 ", Size: %" PRIu64 ", Flags: {",
			  section_name(section->type), section->offset, section->size);
		put_section_flags(buf, section);
		pm_put(buf, "}\n");
		total += section->size;
		end = PM_MAX(end, section->offset + section->size);
	}
	pm_printf(buf,
		  "Header Size: %" PRIu64 "\nTotal Sections Size: %" PRIu64 "\nFile Size: %" PRIu64
		  "\n",
		  sections->len ? sections->at[0].offset : 0, total, end);
}

struct showing {
	const struct pm_show_job *job;
	const struct pm_sample_show_options *options;
	struct pm_sample_input input;
	struct pm_sample_style style;
	struct pm_buf text;
};

static struct pm_error *show_sections(struct showing *showing)
{
	const struct pm_show_job *job = showing->job;
	static const struct pm_topic idle = {"option-ignored", NULL, PM_WARN};
	if (job->format != &pm_format_sample_extbinary)
		return pm_notify(job->ledger, (struct pm_notice){.topic = &idle},
				 "-show-sec-info-only is only supported for sample profile in "
				 "extbinary format and is ignored for other formats.");
	pm_sections sections = {0};
	struct pm_error *error = pm_read_sections(&showing->input, &sections);
	if (!error)
		put_sections(&showing->text, &sections);
	free(sections.at);
	return pm_error_in(job->path, error);
}

// A context is asked for as it is written in text, in brackets.
static struct pm_error *find_function(struct pm_sample_profile *profile, const char *name,
				      struct pm_sample_function **ret)
{
	struct pm_name *md5;
	PM_TRY(pm_sample_md5_name(profile, pm_md5(pm_str(name)), &md5));
	struct pm_buf *text = &pm_sample_worker(profile)->text;
	bool has_contexts = profile->traits & PM_HAS_CONTEXTS;
	PM_EACH(function, &profile->functions) {
		text->len = 0;
		pm_put(text, has_contexts ? "[" : "");
		pm_put_context(text, *function, pm_put_str);
		pm_put(text, has_contexts ? "]" : "");
		if (pm_str_equal(pm_buf_str(text), pm_str(name)) ||
		    (!has_contexts && (*function)->body->name == md5))
			*ret = *function;
	}
	return pm_buf_check(text);
}

static struct pm_error *show_function(struct showing *showing, const char *name)
{
	struct pm_sample_function *function = NULL;
	PM_TRY(find_function(showing->input.profile, name, &function));
	if (function) {
		PM_EACH_NESTED(body, pm_body_alone(function->body))
			pm_body_arrange(body);
	}
	pm_show_sample_function(&showing->style, function, &showing->text);
	return NULL;
}

static struct pm_error *show_all(struct showing *showing, struct pm_output *output)
{
	struct pm_sample_profile *profile = showing->input.profile;
	struct pm_sample_writer writer = {profile, .output = output};
	PM_TRY(pm_sample_arrange(profile, &writer.content));
	if (showing->job->common->format != PM_SHOW_JSON)
		return pm_write_functions(&writer, pm_show_sample_function, &showing->style);
	showing->style.first = profile->functions.len ? profile->functions.at[0] : NULL;
	pm_put(&showing->text, profile->functions.len ? "\n]\n" : "]\n");
	PM_TRY(pm_output_bytes(output, "[", 1));
	return pm_write_functions(&writer, pm_show_sample_json, &showing->style);
}

static struct pm_error *show_symbols(struct showing *showing)
{
	struct pm_sample_profile *profile = showing->input.profile;
	PM_TRY(pm_sample_sort_symbols(profile));
	pm_put(&showing->text, "======== Dump profile symbol list ========\n");
	PM_EACH(symbol, &profile->symbols) {
		showing->style.put_name(&showing->text, pm_name_str(symbol->item));
		pm_put_char(&showing->text, '\n');
	}
	return NULL;
}

// A binary file's own summary is shown, since that is what a compiler goes by.
static struct pm_error *show_summaries(struct showing *showing, bool wants_hot_list)
{
	const struct pm_show_options *common = showing->job->common;
	struct pm_sample_input *input = &showing->input;
	struct pm_sample_summary *summary = &input->summary;
	if (!input->has_summary)
		PM_TRY(pm_sample_summarize(input->profile, input->options->summary_ignores_contexts,
					   NULL, 0, summary));
	if (common->detailed_summary) {
		pm_put_summary(&showing->text, &summary->totals);
		pm_put_cutoffs(&showing->text, summary->totals.blocks, summary->cutoffs.at,
			       summary->cutoffs.len);
	}
	if (wants_hot_list)
		pm_show_hot_functions(&showing->text, input->profile, summary, common->topn,
				      &showing->style);
	return NULL;
}

static struct pm_error *show_content(struct showing *showing, struct pm_output *output)
{
	const struct pm_show_job *job = showing->job;
	const struct pm_show_options *common = job->common;
	struct pm_sample_input *input = &showing->input;
	bool wants_one = !common->all_functions && common->function && common->function[0];
	bool wants_hot_list = showing->options->hot_functions || common->topn;
	if (wants_one && common->format == PM_SHOW_JSON)
		return pm_fail(
			PM_USAGE,
			"the JSON format is supported only when all functions are to be printed");
	if (wants_one && !wants_hot_list)
		input->only = common->function;

	PM_TRY(pm_sample_create(job->pool, job->ledger, &input->profile));
	PM_TRY(pm_error_in(job->path,
			   pm_sample_read(input, job->format, showing->options->symbol_list)));
	input->profile->traits = input->traits;
	PM_TRY(pm_sample_settle_inputs(input->profile));
	PM_TRY(wants_one ? show_function(showing, common->function) : show_all(showing, output));
	if (showing->options->symbol_list)
		PM_TRY(show_symbols(showing));
	return common->detailed_summary || wants_hot_list ? show_summaries(showing, wants_hot_list)
							  : NULL;
}

struct pm_error *pm_sample_show(const struct pm_show_job *job, struct pm_output *output)
{
	const struct pm_sample_show_options *options = job->options;
	if (job->common->format == PM_SHOW_YAML)
		return pm_fail(PM_USAGE, "YAML output is not supported for sample profiles");
	struct showing showing = {
		.job = job,
		.options = options,
		.input = {.options = &options->read, .source = job->source, .weight = 1},
		.style = {job->common->demangle ? pm_put_demangled : pm_put_str},
	};
	struct pm_error *error =
		options->sections_only ? show_sections(&showing) : show_content(&showing, output);
	error = error ?: pm_output_write(output, &showing.text);
	free(showing.text.at);
	pm_sample_input_free(&showing.input);
	pm_sample_destroy(showing.input.profile);
	return error;
}
