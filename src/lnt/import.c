#include "lnt/import.h"

#include "lnt/v2.h"

#include <ctype.h>
#include <sys/stat.h>

struct importer {
	struct pm_gatherer gatherer;
	struct pm_ledger own; // the files, and the notices that refer to them
};

static struct pm_error *add_file(struct importer *importer, const char *path)
{
	char *header;
	PM_TRY(PM_RESERVE(&importer->own.inputs, 1));
	PM_TRY(pm_recording_in_directory(path, &header));
	struct pm_input *input = &importer->own.inputs.at[importer->own.inputs.len++];
	*input = (struct pm_input){header ?: strdup(path), .weight = 1};
	if (!input->path)
		return &pm_no_memory;
	struct stat status;
	if (stat(input->path, &status) != 0)
		return pm_error_in(path, pm_fail_errno());
	if (S_ISFIFO(status.st_mode))
		return pm_error_in(path, pm_read_stream(path, &input->stream));
	if (!S_ISREG(status.st_mode))
		return pm_fail(PM_USAGE, "%s: it is not a file or a recording's directory", path);
	return NULL;
}

// `path` has no slash at its end.
static struct pm_error *add_siblings(struct importer *importer, const char *path)
{
	static const struct pm_topic also_read = {"also-read", NULL, PM_TELL};
	if (isdigit((unsigned char)path[strlen(path) - 1]))
		return NULL;
	pm_paths siblings = {0};
	struct pm_buf names = {0};
	struct pm_error *error = pm_find_numbered(path, &siblings);
	for (size_t i = 0; i < siblings.len && !error; i++) {
		pm_printf(&names, "%s%s", i ? ", " : "", siblings.at[i]);
		error = pm_buf_check(&names) ?: add_file(importer, siblings.at[i]);
	}
	if (!error && names.len)
		error = pm_notify(&importer->own, (struct pm_notice){&also_read},
				  "%s: also read %.*s", path, PM_STR_ARG(pm_buf_str(&names)));
	free(names.at);
	pm_paths_free(&siblings);
	return error;
}

static struct pm_error *open_file(const struct pm_input *input, struct pm_source *source)
{
	pm_source_from_memory(source, pm_buf_str(&input->stream));
	return input->stream.at ? NULL
				: pm_error_in(input->path, pm_source_open(source, input->path));
}

static struct pm_error *gather_file(void *context, size_t item)
{
	struct importer *importer = context;
	struct pm_input *input = &importer->own.inputs.at[item];
	struct pm_source source;
	PM_TRY(open_file(input, &source));
	struct pm_error *error = source.size ? pm_gather(&importer->gatherer, input, &source)
					     : pm_fail(PM_TRUNCATED, "the file is empty");
	pm_source_close(&source);
	return pm_error_in(input->path, error);
}

static struct pm_error *load(struct importer *importer, const char *path, enum pm_lnt_depth depth,
			     struct pm_lnt_profile *ret)
{
	const struct pm_perf_options *options = importer->gatherer.options;
	struct pm_source source;
	PM_TRY(add_file(importer, path));
	PM_TRY(open_file(importer->own.inputs.at, &source));
	bool is_recording = pm_is_recording(source.head);
	bool is_ready = (pm_is_lnt_v1(source.head) || pm_is_lnt_v2(source.head)) &&
			!options->min_percent.is_given && !options->event;
	struct pm_error *error = is_ready ? pm_lnt_read(ret, &source) : NULL;
	pm_source_close(&source);
	if (is_ready)
		return pm_error_in(path, error);
	if (is_recording)
		PM_TRY(add_siblings(importer, path));
	PM_TRY(pm_parallel(importer->gatherer.pool, importer->own.inputs.len, gather_file,
			   importer));
	PM_TRY(pm_gatherer_finish(&importer->gatherer, (struct pm_lnt_request){depth}, ret));
	ret->version = is_recording ? 1 : importer->own.inputs.at->version;
	return NULL;
}

static struct pm_error *pass_notices(const struct pm_ledger *from, struct pm_ledger *to)
{
	static const struct pm_topic empty = {"no-samples", NULL, PM_WARN};
	PM_EACH(input, &from->inputs) {
		if (input->status == PM_EMPTY)
			PM_TRY(pm_notify(to, (struct pm_notice){&empty}, "%s: %s", input->path,
					 input->remark));
	}
	PM_EACH(notice, &from->notices)
		PM_TRY(pm_notify(to, (struct pm_notice){notice->topic}, "%s%s%s",
				 notice->input ? notice->input->path : "",
				 notice->input ? ": " : "", notice->message));
	return NULL;
}

struct pm_error *pm_lnt_load(const char *path, const struct pm_perf_options *options,
			     enum pm_lnt_depth depth, struct pm_pool *pool,
			     struct pm_ledger *ledger, struct pm_lnt_profile *ret)
{
	static const struct pm_perf_options defaults;
	size_t len = strlen(path);
	while (len > 1 && path[len - 1] == '/')
		len--;
	char *bare = strndup(path, len);
	struct importer *importer = pm_alloc_lines(1, sizeof(*importer));
	struct pm_error *error = bare && importer ? NULL : &pm_no_memory;
	if (!error) {
		error = pm_gatherer_init(&importer->gatherer, pool, &importer->own,
					 options ?: &defaults)
				?: load(importer, bare, depth, ret)
				?: pass_notices(&importer->own, ledger);
		pm_gatherer_free(&importer->gatherer);
		pm_ledger_free(&importer->own);
	}
	free(importer);
	free(bare);
	return error;
}

static bool addresses_ascend(const struct pm_lnt_profile *profile)
{
	PM_EACH(function, &profile->functions) {
		for (size_t i = 1; i < function->row_count; i++) {
			if (function->rows[i].address < function->rows[i - 1].address)
				return false;
		}
	}
	return true;
}

// LNT appends the rows of X1 to those of X, and ProfileV2 cannot go back to an earlier address.
static struct pm_error *join_rows(struct pm_lnt_profile *profile)
{
	struct pm_lnt_sum sum = {0};
	struct pm_error *error = pm_lnt_sum_add(&sum, profile, 1);
	pm_lnt_free(profile);
	error = error ?: pm_lnt_sum_finish(&sum, profile);
	pm_lnt_sum_free(&sum);
	return error;
}

struct pm_error *pm_lnt_import(const char *path, const struct pm_perf_options *options,
			       struct pm_pool *pool, struct pm_ledger *ledger, struct pm_buf *ret)
{
	struct pm_lnt_profile profile = {0};
	struct pm_error *error = pm_lnt_load(path, options, PM_LNT_CODE, pool, ledger, &profile);
	if (!error && !addresses_ascend(&profile))
		error = join_rows(&profile);
	error = error ?: pm_lnt_put_in_order(&profile) ?: pm_lnt_write_v2(&profile, pool, ret);
	pm_lnt_free(&profile);
	return error;
}
