#include "merge/formats.h"

#include "base/lines.h"
#include "bolt/bolt.h"
#include "convert/perf_kind.h"
#include "instr/instr.h"
#include "sample/sample.h"
#include "stats/stats.h"

// Probed in this order: those with a magic number first, then text, the least distinctive last.
// clang-format off
static const struct pm_format *const formats[] = {
	&pm_format_raw,
	&pm_format_indexed,
	&pm_format_memprof_raw,
	&pm_format_sample_extbinary,
	&pm_format_sample_binary,
	&pm_format_sample_compact,
	&pm_format_sample_gcc,
	&pm_format_perf_data,
	&pm_format_lnt_v1,
	&pm_format_lnt_v2,
	&pm_format_stats,
	&pm_format_bolt_yaml,
	&pm_format_memprof_yaml,
	&pm_format_fdata,
	&pm_format_instr_text,
	&pm_format_sample_text,
};
// clang-format on

// Files that turn up among profiles, and are better named than called unrecognized.
static const struct {
	const char *magic, *what;
} strangers[] = {
	{"\177ELF", "it is an ELF file"},
	{"\x1f\x8b", "it is compressed twice"},
	{"BZh9", "it is compressed with bzip2; gzip and zstd are read"},
	{"\3757zXZ", "it is compressed with xz; gzip and zstd are read"},
	{"PK\3\4", "it is a zip archive"},
	{"version https://git-lfs", "it is a Git LFS pointer"},
};

const struct pm_format *pm_format_at(size_t index)
{
	return index < PM_COUNT(formats) ? formats[index] : NULL;
}

const struct pm_kind *pm_kind_of(enum pm_kind_id id)
{
	const struct pm_format *const *format = formats;
	while ((*format)->kind->id != id) // each kind has one
		format++;
	return (*format)->kind;
}

const struct pm_format *pm_recognize(struct pm_str head, pm_kind_set kinds)
{
	for (size_t i = 0; i < PM_COUNT(formats); i++) {
		const struct pm_format *format = formats[i];
		if (kinds & PM_KIND_BIT(format->kind->id) && format->probe(head))
			return format;
	}
	return NULL;
}

struct pm_error *pm_format_for(const struct pm_kind *kind, struct pm_str head,
			       const struct pm_format **ret)
{
	*ret = pm_recognize(head, PM_KIND_BIT(kind->id));
	bool may_be_lines = !*ret || *ret == kind->text_format;
	if (may_be_lines && kind->id != PM_KIND_STATS) // to JSON, CR is white space
		PM_TRY(pm_check_line_ends(head));
	if (*ret)
		return NULL;
	const struct pm_format *other = pm_recognize(head, PM_ALL_KINDS);
	if (other)
		return pm_fail(PM_UNRECOGNIZED, "%s: its kind is %s (%s), not %s",
			       kind->unrecognized, other->kind->name, other->name, kind->name);
	for (size_t i = 0; i < PM_COUNT(strangers); i++) {
		if (pm_str_starts(head, strangers[i].magic))
			return pm_fail(PM_UNRECOGNIZED, "%s: %s", kind->unrecognized,
				       strangers[i].what);
	}
	PM_TRY(pm_error_in(kind->unrecognized, pm_check_encoding(head)));
	if (kind->text_format && pm_looks_like_text(head)) {
		*ret = kind->text_format;
		return NULL;
	}
	struct pm_buf start = {0};
	pm_put_hex(&start, (struct pm_str){head.at, PM_MIN(head.len, 8)});
	struct pm_error *error = pm_fail(PM_UNRECOGNIZED, "%s: it starts with the bytes %.*s",
					 kind->unrecognized, PM_STR_ARG(pm_buf_str(&start)));
	free(start.at);
	return error;
}
