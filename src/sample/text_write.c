// The grammar is in text_lexer.h.
#include "sample/write.h"

void pm_put_indent(struct pm_buf *buf, size_t width)
{
	char *to = pm_buf_room(buf, width + 16);
	if (!to)
		return;
	buf->len += width;
	for (size_t done = 0; done < width; done += 16)
		memset(to + done, ' ', 16);
}

void pm_put_targets(struct pm_buf *buf, const struct pm_body *body, const struct pm_count *site,
		    pm_name_writer *put_name)
{
	PM_EACH_TARGET(target, site, body) {
		pm_put_char(buf, ' ');
		put_name(buf, pm_name_str(pm_target_name(target)));
		pm_put_char(buf, ':');
		pm_put_decimal(buf, target->count);
	}
}

const struct pm_count *pm_find_vtables(const struct pm_body *body, const struct pm_count **next,
				       uint64_t place)
{
	const struct pm_count *end = pm_counts_end(body);
	while (*next < end && pm_count_place(*next) < place)
		*next = pm_next_site(*next, end);
	return *next < end && pm_count_place(*next) == place ? *next : NULL;
}

void pm_put_line_start(struct pm_buf *buf, size_t indent, uint64_t place)
{
	pm_put_indent(buf, indent);
	pm_put_place(buf, place);
	pm_put(buf, ": ");
}

static void put_vtables(struct pm_buf *buf, const struct pm_body *body, const struct pm_count *site,
			size_t depth)
{
	pm_put_line_start(buf, depth, pm_count_place(site));
	pm_put(buf, "vtables");
	pm_put_targets(buf, body, site, pm_put_str);
	pm_put(buf, " \n");
}

static void put_metadata(struct pm_buf *buf, size_t depth, const char *name, uint64_t value)
{
	pm_put_indent(buf, depth);
	pm_put(buf, name);
	pm_put_decimal(buf, value);
	pm_put_char(buf, '\n');
}

// A vtable site follows its line, if it has one.
static void put_lines(struct pm_buf *buf, const struct pm_body *body, size_t depth)
{
	const struct pm_count *vtables = pm_body_vtables(body), *next = vtables;
	for (const struct pm_count *line = body->counts; line < vtables;
	     line = pm_next_site(line, vtables)) {
		pm_put_line_start(buf, depth, pm_count_place(line));
		pm_put_decimal(buf, line->count);
		pm_put_targets(buf, body, line, pm_put_str);
		pm_put_char(buf, '\n');
		if (pm_find_vtables(body, &next, pm_count_place(line)))
			put_vtables(buf, body, next, depth);
	}
}

// The vtable sites that have no line come among the callees.
struct loose_vtables {
	const struct pm_count *line, *lines_end, *site;
};

static void put_vtables_before(struct pm_buf *buf, const struct pm_body *body,
			       struct loose_vtables *rest, uint64_t limit, size_t depth)
{
	const struct pm_count *end = pm_counts_end(body);
	for (; rest->site < end && pm_count_place(rest->site) < limit;
	     rest->site = pm_next_site(rest->site, end)) {
		uint64_t key = PM_KEY_LINE | pm_count_place(rest->site);
		while (rest->line < rest->lines_end && rest->line->key < key)
			rest->line++;
		if (rest->line->key != key)
			put_vtables(buf, body, rest->site, depth);
	}
}

static void put_body(struct pm_buf *buf, const struct pm_body *body, size_t depth, bool has_probes)
{
	put_lines(buf, body, depth);
	const struct pm_count *vtables = pm_body_vtables(body);
	struct loose_vtables rest = {body->counts, vtables, vtables};
	PM_EACH_BODY(callee, pm_callees(body)) {
		put_vtables_before(buf, body, &rest, callee->place, depth);
		pm_put_line_start(buf, depth, callee->place);
		pm_put_str(buf, pm_name_str(callee->name));
		pm_put_char(buf, ':');
		pm_put_decimal(buf, callee->total);
		pm_put_char(buf, '\n');
		put_body(buf, callee, depth + 1, has_probes);
	}
	put_vtables_before(buf, body, &rest, UINT64_MAX, depth);
	if (has_probes)
		put_metadata(buf, depth, "!CFGChecksum: ", body->checksum);
	if (body->attributes)
		put_metadata(buf, depth, "!Attributes: ", body->attributes);
}

static void put_function(const void *context, struct pm_sample_function *function,
			 struct pm_buf *buf)
{
	const struct pm_sample_writer *writer = context;
	const struct pm_body *body = function->body;
	bool has_contexts = writer->profile->traits & PM_HAS_CONTEXTS;
	pm_put(buf, has_contexts ? "[" : "");
	pm_put_context(buf, function, pm_put_str);
	pm_put(buf, has_contexts ? "]:" : ":");
	pm_put_decimal(buf, body->total);
	pm_put_char(buf, ':');
	pm_put_decimal(buf, body->head);
	pm_put_char(buf, '\n');
	put_body(buf, body, 1, writer->profile->traits & PM_HAS_PROBES);
	if (writer->options->split && !pm_has_callees(body))
		pm_put(buf, " !Flat\n");
}

struct pm_error *pm_write_sample_text(struct pm_sample_writer *writer)
{
	return pm_write_functions(writer, put_function, writer);
}
