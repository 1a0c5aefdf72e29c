#include "lnt/print.h"

#include <inttypes.h>

enum { NARROWEST_COLUMN = 7 }; // "100.00%"

static int compare_heat(const void *left, const void *right)
{
	const struct pm_lnt_function *a = left, *b = right;
	return PM_COMPARE(pm_lnt_heat(b), pm_lnt_heat(a)) ?: pm_str_compare(a->name, b->name);
}

static bool shows_code(const struct pm_show_options *options,
		       const struct pm_lnt_function *function)
{
	return options->all_functions || (options->function && options->function[0] &&
					  strstr(function->name.at, options->function));
}

// Its tabs line up the operands.
static void put_instruction(struct pm_buf *buf, struct pm_str text)
{
	while (text.len) {
		struct pm_str before = text, field = pm_str_split(&text, '\t');
		pm_put_printable(buf, field);
		pm_put(buf, field.len < before.len ? "\t" : "");
	}
}

static size_t width_of(const struct pm_lnt_event *event)
{
	return 2 + PM_MAX(event->name.len, NARROWEST_COLUMN);
}

static void put_heading(struct pm_buf *buf, const struct pm_lnt_profile *profile, const char *last)
{
	PM_EACH(event, &profile->events) {
		pm_put_repeated(buf, ' ', width_of(event) - event->name.len);
		pm_put_printable(buf, event->name);
	}
	pm_printf(buf, "  %s\n", last);
}

// A column for each of the profile's events: the function's percentages, or else a row's.
static void put_columns(struct pm_buf *buf, const struct pm_lnt_profile *profile,
			const struct pm_lnt_function *function, const double *cells)
{
	for (size_t event = 0, i = 0; event < profile->events.len; event++) {
		size_t width = width_of(&profile->events.at[event]);
		double percent = 0;
		for (; i < function->share_count && function->shares[i].event == event; i++)
			percent = cells ? cells[i] : function->shares[i].percent;
		if (percent > 0)
			pm_printf(buf, "%*.2f%%", (int)width - 1, percent);
		else
			pm_put_repeated(buf, ' ', width);
	}
	pm_put(buf, "  ");
}

static void put_code(struct pm_buf *buf, const struct pm_lnt_profile *profile,
		     const struct pm_lnt_function *function)
{
	pm_put_char(buf, '\n');
	pm_put_printable(buf, function->name);
	pm_put(buf, ":\n");
	put_heading(buf, profile, "Instruction");
	for (size_t i = 0; i < function->row_count; i++) {
		put_columns(buf, profile, function, function->cells + i * function->share_count);
		pm_printf(buf, "%" PRIx64 ":", function->rows[i].address);
		put_instruction(buf, function->rows[i].text);
		pm_put_char(buf, '\n');
	}
}

// The hottest are listed, and any whose code is shown.
static bool is_listed(const struct pm_lnt_profile *profile, const struct pm_show_options *options,
		      const struct pm_lnt_function *function)
{
	return !options->topn || (size_t)(function - profile->functions.at) < options->topn ||
	       (!options->all_functions && shows_code(options, function));
}

static void put_text(struct pm_buf *buf, const struct pm_lnt_profile *profile,
		     const struct pm_show_options *options)
{
	pm_put(buf, "Totals:\n");
	PM_EACH(event, &profile->events) {
		pm_put(buf, "  ");
		pm_put_printable(buf, event->name);
		pm_printf(buf, ": %.0Lf\n", event->total);
	}
	pm_put(buf, "\nHottest functions:\n");
	put_heading(buf, profile, "Function");
	PM_EACH(function, &profile->functions) {
		if (!is_listed(profile, options, function))
			continue;
		put_columns(buf, profile, function, NULL);
		pm_put_printable(buf, function->name);
		pm_put_char(buf, '\n');
	}
	PM_EACH(function, &profile->functions) {
		if (is_listed(profile, options, function) && shows_code(options, function))
			put_code(buf, profile, function);
	}
}

static void put_json(struct pm_buf *buf, const struct pm_lnt_profile *profile,
		     const struct pm_show_options *options)
{
	pm_put(buf, "{\"kind\": \"perf\", \"totals\": ");
	pm_put_lnt_totals(buf, profile);
	pm_put(buf, ", \"functions\": [");
	const char *separator = "\n";
	PM_EACH(function, &profile->functions) {
		if (!is_listed(profile, options, function))
			continue;
		pm_printf(buf, "%s{\"name\": ", separator);
		pm_put_python_string(buf, function->name);
		pm_put(buf, ", \"percent\": ");
		pm_put_lnt_counters(buf, profile, function, NULL);
		if (shows_code(options, function)) {
			pm_put(buf, ", \"code\": ");
			pm_put_lnt_code(buf, profile, function);
		}
		pm_put_char(buf, '}');
		separator = ",\n";
	}
	pm_put(buf, "]}\n");
}

struct pm_error *pm_lnt_show(struct pm_lnt_profile *profile, const struct pm_show_options *options,
			     struct pm_output *output)
{
	struct pm_buf buf = {0};
	PM_SORT(&profile->functions, compare_heat);
	if (options->format == PM_SHOW_JSON)
		put_json(&buf, profile, options);
	else
		put_text(&buf, profile, options);
	return pm_output_drain(output, &buf);
}
