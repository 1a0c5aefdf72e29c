#include "sample/binary_format.h"
#include "sample/write.h"

// ULEB128, with no branch on the length if that is at most 8 bytes. It may write 10.
static inline uint8_t *store_number(uint8_t *to, uint64_t value)
{
	for (; value >> 56; value >>= 7)
		*to++ = (uint8_t)(value | 0x80);
	unsigned last = (63 - (unsigned)__builtin_clzll(value | 1)) / 7;
	value = (value & 0x0fffffff) | (value << 4 & 0x0fffffff00000000);
	value = (value & 0x00003fff00003fff) | (value << 2 & 0x3fff00003fff0000);
	value = (value & 0x007f007f007f007f) | (value << 1 & 0x7f007f007f007f00);
	pm_store64(to, value | (0x8080808080808080 & (((uint64_t)1 << 8 * last) - 1)));
	return to + last + 1;
}

static inline uint8_t *store_place(uint8_t *to, uint64_t place)
{
	return store_number(store_number(to, pm_place_line(place)), pm_place_discriminator(place));
}

static inline uint8_t *store_name(uint8_t *to, const struct pm_name *name)
{
	return store_number(to, pm_name_note(name) - 1);
}

// Lines, or else vtable sites.
static inline uint8_t *store_sites(uint8_t *to, const struct pm_count *start,
				   const struct pm_count *end, bool are_lines)
{
	size_t sites = 0;
	for (const struct pm_count *count = start; count < end; count++)
		sites += !pm_is_target(count);
	to = store_number(to, sites);
	while (start < end) {
		const struct pm_count *next = pm_next_site(start, end);
		to = store_place(to, pm_count_place(start));
		if (are_lines)
			to = store_number(to, start->count);
		to = store_number(to, (size_t)(next - ++start));
		for (; start < next; start++)
			to = store_number(store_name(to, pm_target_name(start)), start->count);
	}
	return to;
}

static uint8_t *store_body(uint8_t *to, const struct pm_body *body,
			   const struct pm_sample_writer *writer)
{
	const struct pm_count *end = pm_counts_end(body);
	const struct pm_count *vtables =
		writer->content & PM_HOLDS_VTABLES ? pm_body_vtables(body) : end;
	to = store_number(to, body->total);
	to = store_sites(to, body->counts, vtables, true);
	to = store_number(to, pm_body_callee_count(body));
	PM_EACH_BODY(callee, pm_callees(body))
		to = store_body(store_name(store_place(to, callee->place), callee->name), callee,
				writer);
	return writer->writes_vtables ? store_sites(to, vtables, end, false) : to;
}

void pm_encode_place(struct pm_buf *buf, uint64_t place)
{
	pm_put_uleb128(buf, pm_place_line(place));
	pm_put_uleb128(buf, pm_place_discriminator(place));
}

void pm_encode_name(struct pm_buf *buf, const struct pm_name *name)
{
	pm_put_uleb128(buf, pm_name_note(name) - 1);
}

void pm_encode_key(const struct pm_sample_writer *writer, const struct pm_sample_function *function,
		   struct pm_buf *buf)
{
	if (writer->profile->traits & PM_HAS_CONTEXTS)
		pm_put_uleb128(buf, function->index);
	else
		pm_encode_name(buf, function->body->name);
}

void pm_encode_function(const void *writer, struct pm_sample_function *function, struct pm_buf *buf)
{
	pm_prefetch_names(function);
	pm_put_uleb128(buf, function->body->head);
	pm_encode_key(writer, function, buf);
	// The worst case is a line of 16 bytes, which can take 23.
	uint8_t *to = pm_buf_room(buf, 2 * (size_t)function->size);
	if (to)
		buf->len += (size_t)(store_body(to, function->body, writer) - to);
}

void pm_encode_start(struct pm_buf *buf, uint64_t format)
{
	pm_put_uleb128(buf, PM_SAMPLE_MAGIC(format));
	pm_put_uleb128(buf, PM_SAMPLE_VERSION);
}

struct pm_error *pm_encode_summary(const struct pm_sample_writer *writer, struct pm_buf *buf)
{
	struct pm_sample_summary summary = {0};
	struct pm_error *error = pm_sample_summarize(
		writer->profile, writer->options->read.summary_ignores_contexts, NULL, 0, &summary);
	pm_put_uleb128(buf, pm_summary_total(&summary.totals));
	pm_put_uleb128(buf, summary.totals.max_count);
	pm_put_uleb128(buf, summary.totals.max_function_count);
	pm_put_uleb128(buf, summary.totals.blocks);
	pm_put_uleb128(buf, summary.totals.functions);
	pm_put_uleb128(buf, summary.cutoffs.len);
	for (size_t i = 0; i < summary.cutoffs.len && !error; i++) {
		pm_put_uleb128(buf, summary.cutoffs.at[i].share);
		pm_put_uleb128(buf, summary.cutoffs.at[i].least_count);
		pm_put_uleb128(buf, summary.cutoffs.at[i].blocks);
	}
	pm_sample_summary_free(&summary);
	return error;
}

void pm_encode_texts(struct pm_buf *buf, const pm_keyed_list *names)
{
	PM_EACH(element, names) {
		const struct pm_name *name = element->item;
		pm_put_bytes(buf, name->text, (size_t)name->len + 1);
	}
}

struct pm_error *pm_write_sample_binary(struct pm_sample_writer *writer, const pm_keyed_list *names)
{
	struct pm_buf header = {0};
	pm_encode_start(&header, PM_MAGIC_BINARY);
	struct pm_error *error = pm_encode_summary(writer, &header);
	pm_put_uleb128(&header, names->len);
	pm_encode_texts(&header, names);
	error = error ?: pm_writer_drain(writer, &header);
	free(header.at);
	return error ?: pm_write_functions(writer, pm_encode_function, writer);
}
