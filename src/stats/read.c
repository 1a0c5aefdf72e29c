#include "stats/read.h"

#include "base/json.h"
#include "base/lines.h"
#include "base/text_parts.h"
#include "stats/scan.h"
#include "stats/tally.h"

#define MALFORMED "malformed statistics"
#define REPORT_RULE "===-----"

struct pm_stats_lane {
	// For the part that the thread is reading.
	_Alignas(PM_CACHE_LINE) struct pm_window window;
	struct pm_buf key;
	pm_stat_list members;
	// For its file, if that has several parts.
	struct pm_stat_tally tally;
};

struct file {
	struct pm_stats_reader *reader;
	const struct pm_source *source;
	atomic_bool has_object;
	pm_lock lock; // for the tally
	struct pm_stat_tally *tally;
};

static struct pm_stats_lane *own_lane(const struct pm_stats_reader *reader)
{
	return &reader->lanes[pm_worker()];
}

bool pm_probe_stats(struct pm_str head)
{
	struct pm_str rest = pm_str_trim(pm_lines_of(head).rest);
	if (!pm_str_starts(rest, "{"))
		return pm_str_starts(rest, REPORT_RULE);
	rest = pm_str_trim(pm_str_from(rest, 1));
	return pm_str_starts(rest, "\"") || pm_str_starts(rest, "}");
}

static struct pm_error *on_event(void *context, const struct pm_json_event *event)
{
	struct file *file = context;
	struct pm_stats_lane *lane = own_lane(file->reader);
	if (!event->depth) {
		file->has_object = true;
		return event->type == PM_JSON_OBJECT || event->type == PM_JSON_END
			       ? NULL
			       : pm_fail(PM_MALFORMED, "it is not a JSON object");
	}
	if (event->type == PM_JSON_KEY) {
		lane->key.len = 0;
		pm_put_str(&lane->key, event->text);
		return pm_buf_check(&lane->key);
	}
	struct pm_str key = pm_buf_str(&lane->key);
	struct pm_stat stat;
	if (event->type != PM_JSON_NUMBER)
		return pm_fail(PM_MALFORMED, "the value of \"%.*s\" is not a number",
			       PM_STR_ARG(key));
	if (!pm_parse_stat(event->text, &stat))
		return pm_fail(PM_UNSUPPORTED, "the value of \"%.*s\" is beyond the limit of 10^24",
			       PM_STR_ARG(key));
	PM_TRY(pm_number_key(&file->reader->keys, key, &stat.key));
	return PM_PUSH(&lane->members, stat);
}

// Takes what lies before the first line that starts with `start` off *rest.
static struct pm_str split_at_line(struct pm_str *rest, const char *start)
{
	struct pm_str before = *rest;
	while (rest->len && !pm_str_starts(*rest, start))
		pm_str_split(rest, '\n');
	before.len -= rest->len;
	return before;
}

// -stats-json shares its stream with the tables of -time-passes. Those start with a rule.
static struct pm_error *parse(struct file *file, const struct pm_text_part *part)
{
	static const char title[] = "... Statistics Collected ...";
	for (struct pm_str rest = part->text; rest.len;) {
		uint64_t offset = part->offset + part->text.len - rest.len;
		struct pm_str json = split_at_line(&rest, REPORT_RULE);
		if (pm_str_trim(json).len)
			PM_TRY(pm_parse_json(file->source, offset, json, on_event, file));
		struct pm_str tables = split_at_line(&rest, "{");
		if (memmem(tables.at, tables.len, title, strlen(title)))
			return pm_fail(PM_MALFORMED, "it has the table of -stats; add -stats-json");
	}
	return NULL;
}

static bool starts_object(struct pm_str line)
{
	return pm_str_starts(line, "{");
}

// Leaves the members in the thread's lane.
static struct pm_error *read_part(struct file *file, size_t number)
{
	struct pm_stats_lane *lane = own_lane(file->reader);
	struct pm_text_part part;
	pm_window_open(&lane->window, file->source);
	PM_TRY(pm_read_text_part(&lane->window, number, starts_object, &part));
	lane->members.len = 0;
	if (pm_scan_stats(&file->reader->keys, part.text, &lane->members)) {
		file->has_object = true;
		return NULL;
	}
	lane->members.len = 0;
	return pm_error_in(MALFORMED, parse(file, &part));
}

static struct pm_error *tally_part(void *context, size_t number)
{
	struct file *file = context;
	PM_TRY(read_part(file, number));
	const pm_stat_list *members = &own_lane(file->reader)->members;
	pm_acquire(&file->lock);
	struct pm_error *error = pm_stat_tally_add(file->tally, members->at, members->len);
	pm_release(&file->lock);
	return error;
}

struct pm_error *pm_read_stats(struct pm_stats_reader *reader, const struct pm_source *source,
			       pm_stat_list **ret)
{
	struct pm_stats_lane *lane = own_lane(reader);
	struct file file = {reader, source, .tally = &lane->tally};
	size_t parts = pm_text_part_count(source);
	*ret = parts == 1 ? &lane->members : &lane->tally.sums;
	if (!parts)
		return pm_fail(PM_TRUNCATED, MALFORMED
			       ": the file has no bytes; the compiler may have been killed");
	lane->tally.sums.len = 0;
	PM_TRY(parts == 1 ? read_part(&file, 0)
			  : pm_parallel(reader->pool, parts, tally_part, &file));
	return file.has_object ? NULL : pm_fail(PM_MALFORMED, MALFORMED ": it has no JSON object");
}

struct pm_error *pm_stats_reader_init(struct pm_stats_reader *reader, struct pm_pool *pool)
{
	*reader = (struct pm_stats_reader){.pool = pool};
	reader->lanes = pm_alloc_lines(pm_pool_threads(pool), sizeof(*reader->lanes));
	return reader->lanes ? NULL : &pm_no_memory;
}

void pm_stats_reader_free(struct pm_stats_reader *reader)
{
	for (unsigned i = 0; reader->lanes && i < pm_pool_threads(reader->pool); i++) {
		struct pm_stats_lane *lane = &reader->lanes[i];
		free(lane->window.space.at);
		free(lane->key.at);
		free(lane->members.at);
		pm_stat_tally_free(&lane->tally);
	}
	free(reader->lanes);
	pm_stat_keys_free(&reader->keys);
}
