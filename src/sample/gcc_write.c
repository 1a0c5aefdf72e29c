#include "sample/gcc_format.h"
#include "sample/write.h"

enum { WORKING_SET_ENTRIES = 128 };

static void put_word(struct pm_buf *buf, uint64_t value)
{
	uint8_t bytes[4];
	pm_store32(bytes, (uint32_t)value);
	pm_put_bytes(buf, bytes, sizeof(bytes));
}

// Every reader skips the length.
static void put_tag(struct pm_buf *buf, uint32_t tag)
{
	put_word(buf, tag);
	put_word(buf, 0);
}

static void put_place(struct pm_buf *buf, uint64_t place)
{
	put_word(buf, pm_place_line(place) << 16 | (pm_place_discriminator(place) & 0xffff));
}

static void put_text(struct pm_buf *buf, struct pm_str text, uint64_t version)
{
	size_t unit = version == PM_GCOV_BYTES ? 1 : 4, length = text.len / unit + 1;
	put_word(buf, length);
	pm_put_str(buf, text);
	pm_put_bytes(buf, &(uint32_t){0}, length * unit - text.len);
}

static void put_line(struct pm_buf *buf, const struct pm_body *body, const struct pm_count *line)
{
	put_place(buf, pm_count_place(line));
	put_word(buf, (size_t)(pm_next_site(line, pm_counts_end(body)) - line) - 1);
	pm_put_le64(buf, line->count);
	PM_EACH_TARGET(target, line, body) {
		put_word(buf, PM_GCOV_CALL_TARGET);
		pm_put_le64(buf, pm_name_note(pm_target_name(target)));
		pm_put_le64(buf, target->count);
	}
}

// GCC ignores discriminators, and gives a source line the last count that it reads for it. So the
// largest goes last.
static void put_lines(struct pm_buf *buf, const struct pm_body *body)
{
	const struct pm_count *end = pm_body_vtables(body);
	for (const struct pm_count *line = body->counts; line < end;) {
		const struct pm_count *hottest = line;
		while ((line = pm_next_site(line, end)) < end &&
		       pm_place_line(line->key) == pm_place_line(hottest->key)) {
			bool is_hotter = line->count >= hottest->count;
			put_line(buf, body, is_hotter ? hottest : line);
			hottest = is_hotter ? line : hottest;
		}
		put_line(buf, body, hottest);
	}
}

static void put_function(const void *context, struct pm_sample_function *function,
			 struct pm_buf *buf)
{
	(void)context;
	pm_put_le64(buf, function->body->head);
	PM_EACH_NESTED(body, pm_body_alone(function->body)) {
		if (body != function->body)
			put_place(buf, body->place);
		put_word(buf, pm_name_note(body->name));
		put_word(buf, pm_body_line_count(body));
		put_word(buf, pm_body_callee_count(body));
		put_lines(buf, body);
	}
}

// GCC 8 and earlier take their threshold for hot code from this.
static struct pm_error *write_working_set(struct pm_sample_writer *writer)
{
	uint64_t shares[WORKING_SET_ENTRIES];
	for (size_t i = 0; i < WORKING_SET_ENTRIES; i++)
		shares[i] = PM_MIN((i + 1) * PM_CUTOFF_SCALE / WORKING_SET_ENTRIES, 999000);
	struct pm_sample_summary summary = {0};
	struct pm_buf buf = {0};
	struct pm_error *error =
		pm_sample_summarize(writer->profile, false, shares, WORKING_SET_ENTRIES, &summary);
	put_tag(&buf, PM_GCOV_TAG_MODULES);
	put_word(&buf, 0);
	put_tag(&buf, PM_GCOV_TAG_WORKING_SET);
	for (size_t i = 0; i < summary.cutoffs.len && !error; i++) {
		put_word(&buf, PM_MIN(summary.cutoffs.at[i].blocks, UINT32_MAX));
		pm_put_le64(&buf, summary.cutoffs.at[i].least_count);
	}
	error = error ?: pm_writer_drain(writer, &buf);
	free(buf.at);
	pm_sample_summary_free(&summary);
	return error;
}

struct pm_error *pm_write_sample_gcc(struct pm_sample_writer *writer, const pm_keyed_list *names)
{
	uint64_t version = writer->options->gcov_version;
	struct pm_buf header = {0};
	put_word(&header, PM_GCOV_MAGIC);
	put_word(&header, version);
	put_word(&header, 0);
	put_tag(&header, PM_GCOV_TAG_NAMES);
	put_word(&header, names->len + 1);
	put_text(&header, pm_str(""), version); // GCC takes index 0 for no name
	PM_EACH(name, names)
		put_text(&header, pm_name_str(name->item), version);
	put_tag(&header, PM_GCOV_TAG_FUNCTIONS);
	put_word(&header, writer->profile->functions.len);
	PM_TRY(pm_writer_drain(writer, &header));
	PM_TRY(pm_write_functions(writer, put_function, NULL));
	return write_working_set(writer);
}
