#include "bolt/profile.h"

#include "base/prefetch.h"

struct pm_error *pm_bolt_create(const struct pm_merge_job *job, struct pm_bolt_profile **ret)
{
	struct pm_bolt_profile *profile = *ret = pm_alloc_lines(1, sizeof(*profile));
	if (!profile)
		return &pm_no_memory;
	profile->job = job;
	profile->changed_input = UINT64_MAX;
	profile->lanes = pm_alloc_lines(pm_pool_threads(job->pool), sizeof(*profile->lanes));
	if (!profile->lanes)
		return &pm_no_memory;
	PM_TRY(pm_tally_init(&profile->fdata, job->pool, sizeof(struct pm_row)));
	PM_TRY(pm_tally_init(&profile->yaml, job->pool, sizeof(struct pm_marked_row)));
	PM_TRY(pm_tally_init(&profile->probes, job->pool, sizeof(struct pm_marked_row)));
	profile->guids = pm_tally_intern(&profile->probes, 0, pm_str("gs"));
	profile->guid_hashes = pm_tally_intern(&profile->probes, 1, pm_str("hs"));
	return profile->guids && profile->guid_hashes ? NULL : &pm_no_memory;
}

void pm_bolt_destroy(struct pm_bolt_profile *profile)
{
	if (!profile)
		return;
	for (unsigned i = 0; profile->lanes && i < pm_pool_threads(profile->job->pool); i++) {
		free(profile->lanes[i].window.space.at);
		free(profile->lanes[i].rows.at);
	}
	free(profile->lanes);
	free(profile->functions.at);
	pm_tally_free(&profile->fdata);
	pm_tally_free(&profile->yaml);
	pm_tally_free(&profile->probes);
	pm_traits_free(&profile->traits);
	free(profile);
}

static struct pm_error *warn_of_saturation(struct pm_ledger *ledger, const char *function)
{
	static const struct pm_topic saturation = {"saturated", NULL, PM_WARN};
	return pm_notify(ledger, (struct pm_notice){.topic = &saturation, .function = function},
			 "counter overflow: a count stopped at 2^64-1");
}

struct pm_error *pm_bolt_select(struct pm_bolt_profile *profile, const struct pm_tally *tally,
				void (*put_name)(struct pm_buf *buf, struct pm_str name))
{
	const struct pm_merge_job *job = profile->job;
	bool has_filter = job->filter && (job->filter->keep.text || job->filter->drop.text);
	pm_tally_names *functions = &profile->functions;
	struct pm_error *error = pm_tally_list(tally, functions);
	struct pm_buf name = {0};
	size_t total = functions->len;
	functions->len = 0;
	for (size_t i = 0; i < total && !error; i++) {
		const struct pm_name *function = functions->at[i].item;
		bool is_saturated = pm_rows_of(function)->is_saturated;
		if (has_filter || is_saturated) {
			name.len = 0;
			put_name(&name, pm_name_str(function));
			pm_put_char(&name, '\0');
			error = pm_buf_check(&name);
		}
		if (error || (has_filter && !pm_filter_keeps(job->filter, name.at)))
			continue;
		functions->at[functions->len++] = functions->at[i];
		if (is_saturated)
			error = warn_of_saturation(job->ledger, name.at);
	}
	free(name.at);
	if (error || !has_filter)
		return error;
	return pm_filter_notify(job->filter, job->ledger, total - functions->len, total);
}

struct writing {
	struct pm_bolt_profile *profile;
	const struct pm_bolt_writer *writer;
	PM_VEC(size_t) ends; // of the parts, among the functions
};

static struct pm_error *plan_parts(struct writing *writing)
{
	enum { PART_BYTES = 256 << 10, BYTES_PER_ROW = 32 };
	const pm_tally_names *functions = &writing->profile->functions;
	for (size_t i = 0, size = 0; i < functions->len; i++) {
		const struct pm_name *name = functions->at[i].item;
		size += pm_rows_of(name)->len *
			(BYTES_PER_ROW + writing->writer->names_per_row * name->len);
		if (size >= PART_BYTES || i + 1 == functions->len) {
			PM_TRY(PM_PUSH(&writing->ends, i + 1));
			size = 0;
		}
	}
	return NULL;
}

static struct pm_error *make_part(void *context, size_t part, struct pm_buf *buf)
{
	enum { LOOK_AHEAD = 4, USUAL_ROWS = 10 };
	const struct writing *writing = context;
	const struct pm_bolt_writer *writer = writing->writer;
	pm_row_list *rows = &writing->profile->lanes[pm_worker()].rows;
	for (size_t i = part ? writing->ends.at[part - 1] : 0; i < writing->ends.at[part]; i++) {
		const struct pm_keyed *functions = writing->profile->functions.at;
		const struct pm_name *name = functions[i].item;
		if (i + 2 * LOOK_AHEAD < writing->ends.at[part]) {
			pm_prefetch(functions[i + 2 * LOOK_AHEAD].item);
			const struct pm_name *near = functions[i + LOOK_AHEAD].item;
			pm_tally_prefetch(writer->tally, near, USUAL_ROWS);
		}
		PM_TRY(pm_tally_sort(writer->tally, name, writer->order, rows));
		writer->put(writer->context, name, rows, buf);
	}
	return NULL;
}

struct pm_error *pm_bolt_write_functions(struct pm_bolt_profile *profile,
					 const struct pm_bolt_writer *writer,
					 struct pm_output *output)
{
	struct writing writing = {profile, writer};
	struct pm_error *error = plan_parts(&writing);
	struct pm_parts parts = {.count = writing.ends.len, .make = make_part, .context = &writing};
	if (!error)
		error = pm_output_parts(output, profile->job->pool, &parts);
	free(writing.ends.at);
	return error;
}
