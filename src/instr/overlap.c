#include "instr/overlap.h"

#include "base/prefetch.h"
#include "instr/overlap_side.h"

enum { JOIN_PART = 8192, LOOK_AHEAD = 8 };

// Some functions or counters, and their share in each measure.
struct portion {
	uint64_t count;
	double shares[PM_MEASURES];
};

struct figures {
	struct portion common, mismatched, only_in_test;
};

// What the counts of each profile are shares of.
struct wholes {
	pm_wide_sum exact[PM_SIDES][PM_MEASURES];
	double of[PM_SIDES][PM_MEASURES];
};

struct overlap {
	const struct pm_overlap_job *job;
	struct pm_side sides[PM_SIDES];
	struct wholes wholes;
	// They are added up in order at the end, so rounding does not depend on the threads.
	PM_VEC(struct figures) parts;
};

static void set_wholes(struct wholes *wholes, int side, const pm_wide_sum sums[PM_MEASURES])
{
	for (int measure = 0; measure < PM_MEASURES; measure++) {
		wholes->exact[side][measure] = sums[measure];
		wholes->of[side][measure] = (double)sums[measure];
	}
}

static void put_count_line(struct pm_buf *buf, const char *units, const char *how, uint64_t count)
{
	pm_put(buf, "  # of ");
	pm_put(buf, units);
	pm_put_figure(buf, how, count);
}

static void put_label(struct pm_buf *buf, const char *before, int measure, const char *after)
{
	static const char *const names[PM_MEASURES] = {"Edge", "IndirectCall", "MemOP", "VTable"};
	pm_put(buf, before);
	pm_put(buf, names[measure]);
	pm_put(buf, after);
}

static void put_share_line(struct pm_buf *buf, const char *before, int measure, const char *after,
			   const struct portion *portion)
{
	put_label(buf, before, measure, after);
	pm_put_percent(buf, portion->shares[measure] * 100, 3);
	pm_put_char(buf, '\n');
}

static void put_sum_line(struct pm_buf *buf, int measure, const char *after, pm_wide_sum sum)
{
	put_label(buf, "  ", measure, after);
	if (sum <= UINT64_MAX)
		pm_put_decimal(buf, (uint64_t)sum);
	else
		pm_printf(buf, "%.0f", (double)sum);
	pm_put_char(buf, '\n');
}

static void put_figures(struct pm_buf *buf, const char *units, const struct figures *figures,
			const struct wholes *wholes)
{
	put_count_line(buf, units, " overlap: ", figures->common.count);
	if (figures->mismatched.count)
		put_count_line(buf, units, " mismatch: ", figures->mismatched.count);
	if (figures->only_in_test.count)
		put_count_line(buf, units, " only in test_profile: ", figures->only_in_test.count);
	for (int measure = 0; measure < PM_MEASURES; measure++) {
		pm_wide_sum base = wholes->exact[PM_BASE][measure];
		pm_wide_sum test = wholes->exact[PM_TEST][measure];
		if (base + test == 0)
			continue;
		put_share_line(buf, "  ", measure, " profile overlap: ", &figures->common);
		if (figures->mismatched.count)
			put_share_line(buf, "  Mismatched count percentage (", measure,
				       "): ", &figures->mismatched);
		if (figures->only_in_test.count)
			put_share_line(buf, "  Percentage of ", measure,
				       " profile only in test_profile: ", &figures->only_in_test);
		put_sum_line(buf, measure, " profile base count sum: ", base);
		put_sum_line(buf, measure, " profile test count sum: ", test);
	}
}

static double smaller_share(const struct wholes *wholes, int measure, uint64_t base, uint64_t test)
{
	if (!base || !test)
		return 0;
	double base_share = (double)base / wholes->of[PM_BASE][measure];
	double test_share = (double)test / wholes->of[PM_TEST][measure];
	return PM_MIN(base_share, test_share);
}

// Adds what a function of the test profile has in common with its partner.
static void add_common(const struct pm_side_function *function, const struct wholes *wholes,
		       struct portion *common)
{
	const struct pm_side_data *base = function->partner->data, *test = function->data;
	if (!base)
		return;
	double edges = 0;
	for (size_t i = 0; i < function->shape.counters; i++)
		edges += smaller_share(wholes, PM_EDGES, base->counts[i], test->counts[i]);
	common->shares[PM_EDGES] += edges;

	// Each site is summed apart, as in llvm-profdata, so that a tie rounds the same way.
	for (size_t i = 0, j = 0; i < base->value_count;) {
		uint32_t site = base->values[i].site;
		int measure = PM_FIRST_VALUES + pm_kind_of_site(function->shape.sites, site);
		double share = 0;
		while (i < base->value_count && base->values[i].site == site) {
			const struct pm_value *a = &base->values[i];
			int order =
				j < test->value_count ? pm_value_order(a, &test->values[j]) : -1;
			if (!order)
				share += smaller_share(wholes, measure, a->count,
						       test->values[j].count);
			i += order <= 0;
			j += order >= 0;
		}
		common->shares[measure] += share;
	}
}

static void add_whole_function(const struct overlap *overlap,
			       const struct pm_side_function *function, struct portion *portion)
{
	pm_wide_sum sums[PM_MEASURES] = {0};
	pm_side_sum(function, sums);
	portion->count++;
	for (int measure = 0; measure < PM_MEASURES; measure++)
		portion->shares[measure] +=
			pm_share((double)sums[measure], overlap->wholes.of[PM_TEST][measure]);
}

static void put_function(struct pm_buf *buf, const struct pm_side_function *function)
{
	struct wholes wholes;
	struct figures figures = {.common.count = function->shape.counters};
	for (int side = 0; side < PM_SIDES; side++) {
		pm_wide_sum sums[PM_MEASURES] = {0};
		pm_side_sum(side == PM_BASE ? function->partner : function, sums);
		set_wholes(&wholes, side, sums);
	}
	add_common(function, &wholes, &figures.common);
	pm_put(buf, "Function level:\n  Function: ");
	pm_put_bytes(buf, function->name, function->name_len);
	pm_put_number(buf, " (Hash=", function->hash);
	pm_put(buf, ")\n");
	put_figures(buf, "edge counters", &figures, &wholes);
}

static void compare(const struct overlap *overlap, const struct pm_side_function *function,
		    struct figures *figures, struct pm_buf *buf)
{
	uint64_t max = 0;
	for (size_t i = 0; function->data && i < function->shape.counters; i++)
		max = PM_MAX(max, function->data->counts[i]);
	const struct pm_side_function *partner = function->partner;
	if (function->standing == PM_ONLY_IN_TEST) {
		add_whole_function(overlap, function, &figures->only_in_test);
	} else if (!max) { // its hash does not matter
		figures->common.count++;
	} else if (!partner || !pm_shapes_pair_up(&partner->shape, &function->shape)) {
		add_whole_function(overlap, function, &figures->mismatched);
	} else {
		figures->common.count++;
		add_common(function, &overlap->wholes, &figures->common);
		if (max >= overlap->job->value_cutoff ||
		    pm_overlap_selects(overlap->job,
				       (struct pm_str){function->name, function->name_len}))
			put_function(buf, function);
	}
}

static struct pm_error *compare_part(void *context, size_t number, struct pm_buf *buf)
{
	const struct overlap *overlap = context;
	const struct pm_side_part *part = &overlap->sides[PM_TEST].parts.at[number];
	struct figures figures = {0};
	for (size_t i = 0; i < part->count; i++) {
		if (part->functions[i].standing != PM_REPEAT)
			compare(overlap, &part->functions[i], &figures, buf);
	}
	overlap->parts.at[number] = figures;
	return NULL;
}

// Where the function with this name and hash is, or would be.
static size_t find_place(const struct pm_side *side, size_t first, size_t end, uint64_t md5,
			 uint64_t hash)
{
	while (first < end) {
		const struct pm_keyed *middle = &side->sorted.at[first + (end - first) / 2];
		const struct pm_side_function *function = middle->item;
		if (middle->key < md5 || (middle->key == md5 && function->hash < hash))
			first = (size_t)(middle - side->sorted.at) + 1;
		else
			end = (size_t)(middle - side->sorted.at);
	}
	return first;
}

// Both sides are sorted, so the place in the base only moves forwards.
static struct pm_error *join_part(void *context, size_t part)
{
	const struct overlap *overlap = context;
	const struct pm_side *base = &overlap->sides[PM_BASE], *test = &overlap->sides[PM_TEST];
	const struct pm_keyed *ours = test->sorted.at, *theirs = base->sorted.at;
	size_t first = part * JOIN_PART, end = PM_MIN(first + JOIN_PART, test->sorted.len);
	size_t count = base->sorted.len, place = 0;
	for (size_t i = first; i < end; i++) {
		if (i + LOOK_AHEAD < end && place + LOOK_AHEAD < count) {
			pm_prefetch_to_write(ours[i + LOOK_AHEAD].item);
			pm_prefetch(theirs[place + LOOK_AHEAD].item);
		}
		struct pm_side_function *function = ours[i].item;
		uint64_t md5 = ours[i].key;
		if (function->standing == PM_REPEAT)
			continue;
		size_t near = place + 2 < count && theirs[place + 2].key > md5 ? place + 2 : count;
		place = find_place(base, place, near, md5, function->hash);
		bool is_here = place < count && theirs[place].key == md5;
		if (is_here || (place && theirs[place - 1].key == md5))
			function->standing = PM_NAME_IN_BASE;
		const struct pm_side_function *found = is_here ? theirs[place].item : NULL;
		function->partner = found && found->hash == function->hash ? found : NULL;
	}
	return NULL;
}

static void add_portion(struct portion *sum, const struct portion *portion)
{
	sum->count += portion->count;
	for (int measure = 0; measure < PM_MEASURES; measure++)
		sum->shares[measure] += portion->shares[measure];
}

static struct pm_error *put_all(struct overlap *overlap, struct pm_output *output,
				struct pm_buf *buf)
{
	const struct pm_overlap_job *job = overlap->job;
	const struct pm_side *test = &overlap->sides[PM_TEST];
	for (int side = 0; side < PM_SIDES; side++) {
		set_wholes(&overlap->wholes, side, overlap->sides[side].sums);
		if (overlap->wholes.of[side][PM_EDGES] == 0) {
			pm_printf(buf, "Sum of edge counts for profile %s is 0.\n",
				  job->files[side].path);
			return NULL;
		}
	}
	PM_TRY(pm_parallel(job->pool, pm_div_up(test->sorted.len, JOIN_PART), join_part, overlap));
	PM_TRY(PM_RESIZE(&overlap->parts, test->parts.len));
	PM_TRY(pm_output_parts(output, job->pool,
			       &(struct pm_parts){test->parts.len, compare_part, NULL, overlap}));
	struct figures all = {0};
	PM_EACH(part, &overlap->parts) {
		add_portion(&all.common, &part->common);
		add_portion(&all.mismatched, &part->mismatched);
		add_portion(&all.only_in_test, &part->only_in_test);
	}
	pm_put_overlap_title(buf, job);
	put_figures(buf, "functions", &all, &overlap->wholes);
	return NULL;
}

static struct pm_error *load_side(void *context, size_t side)
{
	struct overlap *overlap = context;
	PM_TRY(pm_side_read(&overlap->sides[side], &overlap->job->files[side]));
	return pm_side_sort(&overlap->sides[side]);
}

static struct pm_error *free_side(void *sides, size_t side)
{
	pm_side_free((struct pm_side *)sides + side);
	return NULL;
}

struct pm_error *pm_instr_overlap(const struct pm_overlap_job *job, bool context_sensitive,
				  struct pm_output *output)
{
	bool shows_functions = pm_overlap_has_pattern(job) || job->value_cutoff != UINT64_MAX;
	struct overlap overlap = {job,
				  {[PM_BASE] = {job->pool, context_sensitive, false},
				   [PM_TEST] = {job->pool, context_sensitive, shows_functions}}};
	struct pm_buf buf = {0};
	struct pm_error *error = pm_parallel(job->pool, PM_SIDES, load_side, &overlap);
	if (!error)
		error = put_all(&overlap, output, &buf) ?: pm_output_write(output, &buf);
	pm_parallel(job->pool, PM_SIDES, free_side, overlap.sides);
	free(overlap.parts.at);
	free(buf.at);
	return error;
}
