// One value a line, indented by two blanks a level, as LLVM prints JSON.
#include "sample/show.h"

struct printer {
	struct pm_buf *buf;
	const struct pm_sample_style *style;
	size_t indent;
	bool is_first; // in the innermost object or array
	struct pm_buf name;
};

// An element of an array has no key.
static inline void start_value(struct printer *printer, const char *key)
{
	if (!printer->is_first)
		pm_put_char(printer->buf, ',');
	printer->is_first = false;
	pm_put_char(printer->buf, '\n');
	pm_put_indent(printer->buf, printer->indent);
	if (key) {
		pm_put_char(printer->buf, '"');
		pm_put(printer->buf, key);
		pm_put(printer->buf, "\": ");
	}
}

static inline void begin(struct printer *printer, const char *key, char bracket)
{
	start_value(printer, key);
	pm_put_char(printer->buf, bracket);
	printer->indent += 2;
	printer->is_first = true;
}

static inline void end(struct printer *printer, char bracket)
{
	printer->indent -= 2;
	printer->is_first = true;
	start_value(printer, NULL);
	pm_put_char(printer->buf, bracket);
}

static inline void put_number(struct printer *printer, const char *key, uint64_t value)
{
	start_value(printer, key);
	pm_put_decimal(printer->buf, value);
}

static void put_name(struct printer *printer, const char *key, const struct pm_name *name)
{
	start_value(printer, key);
	printer->name.len = 0;
	printer->style->put_name(&printer->name, pm_name_str(name));
	pm_put_json_string(printer->buf, pm_buf_str(&printer->name));
}

static void begin_site(struct printer *printer, uint64_t place)
{
	begin(printer, NULL, '{');
	put_number(printer, "line", pm_place_line(place));
	if (pm_place_discriminator(place))
		put_number(printer, "discriminator", pm_place_discriminator(place));
}

static void put_line(struct printer *printer, const struct pm_body *body,
		     const struct pm_count *line)
{
	begin_site(printer, pm_count_place(line));
	put_number(printer, "samples", line->count);
	if (pm_next_site(line, pm_counts_end(body)) > line + 1) {
		begin(printer, "calls", '[');
		PM_EACH_TARGET(target, line, body) {
			begin(printer, NULL, '{');
			put_name(printer, "function", pm_target_name(target));
			put_number(printer, "samples", target->count);
			end(printer, '}');
		}
		end(printer, ']');
	}
	end(printer, '}');
}

static void put_body(struct printer *printer, const struct pm_body *body, bool is_top)
{
	begin(printer, NULL, '{');
	put_name(printer, "name", body->name);
	put_number(printer, "total", body->total);
	if (is_top)
		put_number(printer, "head", body->head);
	if (pm_body_line_count(body)) {
		begin(printer, "body", '[');
		PM_EACH_SITE(site, body) {
			if (pm_is_line(site))
				put_line(printer, body, site);
		}
		end(printer, ']');
	}
	if (pm_has_callees(body)) {
		begin(printer, "callsites", '[');
		PM_EACH_BODY(callee, pm_callees(body)) {
			begin_site(printer, callee->place);
			begin(printer, "samples", '[');
			put_body(printer, callee, false);
			end(printer, ']');
			end(printer, '}');
		}
		end(printer, ']');
	}
	end(printer, '}');
}

void pm_show_sample_json(const void *context, struct pm_sample_function *function,
			 struct pm_buf *buf)
{
	const struct pm_sample_style *style = context;
	struct printer printer = {buf, style, 2, function == style->first};
	put_body(&printer, function->body, true);
	buf->failed |= printer.name.failed;
	free(printer.name.at);
}
