#include "stats/print.h"

#include "base/csv.h"

void pm_put_stat_members(struct pm_buf *buf, const struct pm_stat_keys *keys,
			 const pm_stat_list *list, const char *separator)
{
	struct pm_str between = pm_str(separator);
	PM_EACH(stat, list) {
		if (stat != list->at)
			pm_put_str(buf, between);
		pm_put_str(buf, keys->sorted.at[stat->key].json);
		pm_put(buf, ": ");
		pm_put_stat(buf, stat);
	}
}

size_t pm_stats_column_width(struct pm_buf *scratch, const pm_stat_list *list)
{
	size_t start = scratch->len, width = 0;
	PM_EACH(stat, list) {
		pm_put_stat_rounded(scratch, stat);
		width = PM_MAX(width, scratch->len - start);
		scratch->len = start;
	}
	return width;
}

void pm_put_stat_cell(struct pm_buf *buf, const struct pm_stat *stat, size_t width)
{
	size_t start = buf->len;
	pm_put_stat_rounded(buf, stat);
	size_t len = buf->len - start, blanks = width - len;
	if (buf->failed || !pm_buf_room(buf, blanks))
		return;
	memmove(buf->at + start + blanks, buf->at + start, len);
	memset(buf->at + start, ' ', blanks);
	buf->len += blanks;
}

static void put_table(struct pm_buf *buf, const struct pm_stat_keys *keys, const pm_stat_list *list)
{
	size_t width = pm_stats_column_width(buf, list);
	PM_EACH(stat, list) {
		pm_put_stat_cell(buf, stat, width);
		pm_put(buf, "  ");
		pm_put_printable(buf, keys->sorted.at[stat->key].text);
		pm_put_char(buf, '\n');
	}
}

static void put_csv(struct pm_buf *buf, const struct pm_stat_keys *keys, const pm_stat_list *list)
{
	pm_put(buf, "key,value\n");
	PM_EACH(stat, list) {
		pm_put_csv_text(buf, keys->sorted.at[stat->key].text);
		pm_put_char(buf, ',');
		pm_put_stat(buf, stat);
		pm_put_char(buf, '\n');
	}
}

void pm_put_stats(struct pm_buf *buf, const struct pm_stat_keys *keys, const pm_stat_list *list,
		  enum pm_stats_style style)
{
	if (style == PM_STATS_TABLE) {
		put_table(buf, keys, list);
	} else if (style == PM_STATS_CSV) {
		put_csv(buf, keys, list);
	} else {
		pm_put(buf, list->len ? "{\n\t" : "{\n");
		pm_put_stat_members(buf, keys, list, ",\n\t");
		pm_put(buf, "\n}\n");
	}
}

static int compare_largest_first(const void *left, const void *right)
{
	const struct pm_stat *a = left, *b = right;
	int order = pm_stat_compare(b, a);
	return order ? order : PM_COMPARE(a->key, b->key);
}

void pm_keep_largest_stats(pm_stat_list *list, uint64_t count)
{
	PM_SORT(list, compare_largest_first);
	list->len = PM_MIN(list->len, count);
}
