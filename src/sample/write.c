#include "sample/write.h"

#include "sample/binary_format.h"

#include <inttypes.h>

static unsigned content_of(const struct pm_body *body, bool is_callee)
{
	uint64_t sum = 0, places = body->place;
	bool has_vtables = false;
	for (const struct pm_count *count = body->counts; count < pm_counts_end(body); count++) {
		sum += pm_is_line(count) ? count->count : 0;
		places |= pm_is_target(count) ? 0 : count->key;
		has_vtables |= count->key >= PM_KEY_VTABLES;
	}
	PM_EACH_BODY(callee, pm_callees(body))
		sum += callee->total;
	return (has_vtables ? PM_HOLDS_VTABLES : 0) | (body->attributes ? PM_HOLDS_ATTRIBUTES : 0) |
	       (is_callee && (body->attributes || body->checksum) ? PM_HOLDS_CALLEE_METADATA : 0) |
	       (pm_place_discriminator(places) > UINT16_MAX ? PM_HOLDS_WIDE_DISCRIMINATORS : 0) |
	       (sum != body->total ? PM_HOLDS_OWN_TOTALS : 0);
}

static struct pm_error *arrange_function(void *context, struct pm_sample_function *function)
{
	atomic_uint *all = context;
	unsigned content = 0;
	PM_EACH_NESTED(body, pm_body_alone(function->body)) {
		pm_body_arrange(body);
		content |= content_of(body, body != function->body);
	}
	if (content & ~atomic_load_explicit(all, memory_order_relaxed))
		*all |= content;
	return NULL;
}

struct pm_error *pm_sample_arrange(struct pm_sample_profile *profile, unsigned *ret_content)
{
	atomic_uint content = 0;
	struct pm_error *error =
		pm_sample_each(profile, &profile->functions, arrange_function, &content);
	*ret_content = content;
	return error;
}

struct stream {
	struct pm_sample_writer *writer;
	pm_runs runs;
	pm_function_writer *put;
	const void *context;
};

static struct pm_error *make_part(void *context, size_t run, struct pm_buf *buf)
{
	const struct stream *stream = context;
	struct pm_sample_writer *writer = stream->writer;
	for (size_t i = stream->runs.at[run]; i < stream->runs.at[run + 1]; i++)
		stream->put(stream->context,
			    pm_function_in_turn(&writer->profile->functions, i,
						stream->runs.at[run + 1]),
			    buf);
	writer->size += buf->len;
	if (writer->is_trial)
		buf->len = 0;
	return pm_buf_check(buf);
}

struct pm_error *pm_write_functions(struct pm_sample_writer *writer, pm_function_writer *put,
				    const void *context)
{
	struct stream stream = {.writer = writer, .put = put, .context = context};
	struct pm_error *error = pm_sample_cut(&writer->profile->functions, &stream.runs);
	struct pm_parts parts = {stream.runs.len - 1, make_part, NULL, &stream};
	error = error ?: pm_output_parts(writer->output, writer->profile->pool, &parts);
	free(stream.runs.at);
	return error;
}

struct pm_error *pm_writer_drain(struct pm_sample_writer *writer, struct pm_buf *buf)
{
	writer->size += buf->len;
	if (writer->is_trial)
		buf->len = 0;
	return pm_output_drain(writer->output, buf);
}

static const struct pm_format *format_of(enum pm_encoding encoding)
{
	switch (encoding) {
	case PM_ENCODING_TEXT:
		return &pm_format_sample_text;
	case PM_ENCODING_BINARY:
		return &pm_format_sample_binary;
	case PM_ENCODING_GCC:
		return &pm_format_sample_gcc;
	default:
		return &pm_format_sample_extbinary;
	}
}

static struct pm_error *refuse(const struct pm_format *format, const char *what, const char *remedy)
{
	return pm_fail(PM_INCOMPATIBLE,
		       "Profile encoding format unsupported for writing operations: %s cannot hold "
		       "%s; %s",
		       format->name, what, remedy);
}

static struct pm_error *check_printable(const struct pm_name *name, bool starts_line)
{
	if (pm_sample_is_printable(pm_name_str(name), starts_line))
		return NULL;
	return pm_fail(PM_INCOMPATIBLE, "%s cannot hold the name '%.*s'; use --extbinary",
		       pm_format_sample_text.name, PM_STR_ARG(pm_name_str(name)));
}

static struct pm_error *check_text_names(const struct pm_sample_profile *profile,
					 const pm_keyed_list *names)
{
	PM_EACH(name, names)
		PM_TRY(check_printable(name->item, false));
	PM_EACH(function, &profile->functions)
		PM_TRY(check_printable((*function)->body->name,
				       !(profile->traits & PM_HAS_CONTEXTS)));
	return NULL;
}

static struct pm_error *check_md5_names(struct pm_sample_writer *writer,
					const struct pm_format *format, const pm_keyed_list *names)
{
	static const struct pm_topic hashed = {"md5-names", NULL, PM_WARN};
	struct pm_notice notice = {.topic = &hashed};
	size_t md5s = 0;
	PM_EACH(name, names)
		md5s += pm_name_is_md5(name->item);
	if (!md5s)
		return NULL;
	if (format == &pm_format_sample_gcc)
		return refuse(format, "MD5 names", "use --extbinary");
	if (format == &pm_format_sample_binary)
		return pm_notify(writer->profile->ledger, notice,
				 "%s holds MD5 names as numerals, which no compiler matches; use "
				 "--extbinary",
				 format->name);
	writer->writes_md5 = true;
	if (md5s == names->len || writer->options->use_md5)
		return NULL;
	return pm_notify(writer->profile->ledger, notice,
			 "of %zu name%s only the MD5 is known, so all names are written as MD5s",
			 md5s, PM_PLURAL(md5s));
}

// Looks at the names only if one of them may matter.
static struct pm_error *check_names(struct pm_sample_writer *writer, const struct pm_format *format)
{
	struct pm_sample_profile *profile = writer->profile;
	bool is_text = format == &pm_format_sample_text;
	if (!(profile->names_seen & (is_text ? PM_SAW_UNPRINTABLE : PM_SAW_MD5)))
		return NULL;
	pm_keyed_list names = {0};
	struct pm_error *error = pm_sample_list_names(profile, writer->writes_vtables, &names);
	if (!error)
		error = is_text ? check_text_names(profile, &names)
				: check_md5_names(writer, format, &names);
	pm_sample_forget_names(&names);
	return error;
}

static struct pm_error *report_losses(const struct pm_sample_writer *writer,
				      const struct pm_format *format)
{
	static const struct pm_topic lost = {"left-out-of-output", NULL, PM_WARN};
	const struct pm_sample_profile *profile = writer->profile;
	unsigned traits = profile->traits, content = writer->content;
	bool is_ext = format == &pm_format_sample_extbinary,
	     is_gcc = format == &pm_format_sample_gcc;
	bool is_plain = is_gcc || format == &pm_format_sample_binary;
	const struct {
		bool applies;
		const char *what;
	} losses[] = {
		{content & PM_HOLDS_VTABLES && !writer->writes_vtables, "vtable counts"},
		{content & PM_HOLDS_ATTRIBUTES && is_plain, "attributes"},
		{content & PM_HOLDS_CALLEE_METADATA && traits & PM_HAS_CONTEXTS && is_ext,
		 "the checksums and attributes of callees within contexts"},
		{content & PM_HOLDS_WIDE_DISCRIMINATORS && is_gcc,
		 "the upper 16 bits of discriminators"},
		{content & PM_HOLDS_OWN_TOTALS && is_gcc,
		 "totals, which become the sums of their lines"},
		{profile->symbols.len && !is_ext, "the symbol list"},
		{traits & PM_IS_PARTIAL && !is_ext, "the mark of a partial profile"},
		{traits & PM_IS_FLOW_SENSITIVE && !is_ext &&
			 !writer->options->read.is_flow_sensitive,
		 "the mark of flow-sensitive discriminators"},
	};
	for (size_t i = 0; i < PM_COUNT(losses); i++) {
		if (losses[i].applies)
			PM_TRY(pm_notify(profile->ledger, (struct pm_notice){.topic = &lost},
					 "the %s output leaves out %s", format->name,
					 losses[i].what));
	}
	return NULL;
}

static struct pm_error *write_as(struct pm_sample_writer *writer, const struct pm_format *format)
{
	writer->size = 0;
	if (format == &pm_format_sample_text)
		return pm_write_sample_text(writer);
	pm_keyed_list names = {0};
	struct pm_error *error =
		pm_sample_list_names(writer->profile, writer->writes_vtables, &names);
	if (!error && format == &pm_format_sample_binary)
		error = pm_write_sample_binary(writer, &names);
	else if (!error && format == &pm_format_sample_gcc)
		error = pm_write_sample_gcc(writer, &names);
	else if (!error)
		error = pm_write_sample_extbinary(writer, &names);
	pm_sample_forget_names(&names);
	return error;
}

// Drops the coldest functions, in LLVM's steps, so that the same ones are left. Its model is that
// the number of functions goes with the square of the size.
static struct pm_error *shrink(struct pm_sample_writer *writer, const struct pm_format *format)
{
	static const struct pm_topic trimmed = {"size-limit", NULL, PM_TELL};
	pm_functions *list = &writer->profile->functions;
	uint64_t limit = writer->options->size_limit;
	size_t all = list->len;
	for (;;) {
		PM_TRY(write_as(writer, format));
		if (writer->size <= limit)
			break;
		double ratio = (double)limit / (double)writer->size;
		size_t kept = (size_t)(2 * ((double)list->len * ratio * ratio) + 1) / 2;
		if (!kept || list->len == 1)
			return pm_fail(PM_INCOMPATIBLE,
				       "Too much profile data: it cannot be cut to %" PRIu64
				       " bytes",
				       limit);
		list->len = PM_MIN(kept, list->len - 1);
	}
	if (list->len == all)
		return NULL;
	return pm_notify(writer->profile->ledger, (struct pm_notice){.topic = &trimmed},
			 "left out the %zu coldest of %zu functions, to fit %" PRIu64 " bytes",
			 all - list->len, all, limit);
}

static struct pm_error *start(struct pm_sample_writer *writer, const struct pm_format *format)
{
	bool is_text = format == &pm_format_sample_text,
	     is_ext = format == &pm_format_sample_extbinary;
	struct pm_ledger *ledger = writer->profile->ledger;
	ledger->format = format->name;
	ledger->version = is_text ? 0
			  : format == &pm_format_sample_gcc
				  ? (unsigned)writer->options->gcov_version
				  : PM_SAMPLE_VERSION;
	PM_TRY(pm_sample_arrange(writer->profile, &writer->content));
	writer->writes_vtables = writer->content & PM_HOLDS_VTABLES &&
				 (is_text || (is_ext && writer->options->write_vtables));
	return NULL;
}

struct pm_error *pm_sample_write(struct pm_sample_profile *profile, enum pm_encoding encoding,
				 const struct pm_sample_merge_options *options,
				 struct pm_output *output)
{
	const struct pm_format *format = format_of(encoding);
	bool is_text = format == &pm_format_sample_text,
	     is_ext = format == &pm_format_sample_extbinary;
	if (!is_text && !is_ext && profile->traits & PM_HAS_CONTEXTS)
		return refuse(format, "contexts",
			      "use --extbinary or --convert-sample-profile-layout");
	if (!is_text && !is_ext && profile->traits & PM_HAS_PROBES)
		return refuse(format, "pseudo-probes", "use --extbinary");
	if (!is_text)
		PM_TRY(pm_output_check_binary(output));
	struct pm_sample_writer writer = {profile, options, .writes_md5 = options->use_md5,
					  .output = output, .is_trial = true};
	PM_TRY(start(&writer, format));
	PM_TRY(check_names(&writer, format));
	PM_TRY(report_losses(&writer, format));
	if (options->size_limit)
		PM_TRY(shrink(&writer, format));
	writer.is_trial = false;
	return write_as(&writer, format);
}

struct pm_error *pm_sample_write_checkpoint(struct pm_sample_profile *profile,
					    struct pm_output *output)
{
	const struct pm_format *format = &pm_format_sample_extbinary;
	struct pm_sample_writer writer = {profile, &pm_sample_merge_defaults, .is_checkpoint = true,
					  .output = output};
	return start(&writer, format) ?: write_as(&writer, format);
}
