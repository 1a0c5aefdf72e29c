// Both files are read into one profile, so that names compare by address.
#include "sample/overlap.h"

#include "sample/overlap_figures.h"
#include "sample/single.h"

// Rounding errors up to this size are not shown.
#define NEGLIGIBLE 0.000005

// Of some bodies, with all that is inlined into them.
struct heat {
	pm_wide_sum sum;
	uint64_t max, hot_lines;
};

struct overlap {
	const struct pm_overlap_job *job;
	const struct pm_sample_overlap_options *options;
	struct pm_sample_profile *profile;
	struct pm_sample_single sides[PM_SIDES];
	uint64_t hot[PM_SIDES]; // the least count that is

	struct pm_set base_functions;
	struct base_function {
		struct heat heat;
		bool is_in_test;
	} * base;			   // by `index`
	struct pm_function_likeness *test; // likewise
	struct pm_likeness program;
	pm_keyed_list listed;
};

static struct heat heat_of(struct pm_bodies bodies, uint64_t hot)
{
	struct heat heat = {0};
	PM_EACH_NESTED(body, bodies) {
		for (size_t i = 0; i < body->count_len; i++) {
			bool is_line = pm_is_line(&body->counts[i]);
			uint64_t count = is_line ? body->counts[i].count : 0;
			heat.sum += count;
			heat.max = PM_MAX(heat.max, count);
			heat.hot_lines += is_line & (count >= hot);
		}
	}
	return heat;
}

static void add_to_venn(struct pm_venn *venn, bool in_base, bool in_test, uint64_t count)
{
	venn->both += in_base && in_test ? count : 0;
	venn->only[PM_BASE] += in_base && !in_test ? count : 0;
	venn->only[PM_TEST] += in_test && !in_base ? count : 0;
}

static double distance(double a, double b)
{
	return __builtin_fabs(a - b);
}

// The comparison of one function's two bodies.
struct pairing {
	const uint64_t *hot;
	struct pm_likeness *likeness;
	double sums[PM_SIDES];
};

// These give how far the two sides' shares of the function lie apart.
static double add_common_line(const struct pairing *pairing, uint64_t base, uint64_t test)
{
	pairing->likeness->common += PM_MIN(base, test);
	add_to_venn(&pairing->likeness->hot_lines, base >= pairing->hot[PM_BASE],
		    test >= pairing->hot[PM_TEST], 1);
	return distance(pm_share((double)base, pairing->sums[PM_BASE]),
			pm_share((double)test, pairing->sums[PM_TEST]));
}

static double add_unique(const struct pairing *pairing, int side, struct heat heat)
{
	pairing->likeness->unique[side] += heat.sum;
	pairing->likeness->hot_lines.only[side] += heat.hot_lines;
	return pm_share((double)heat.sum, pairing->sums[side]);
}

static uint64_t line_key(const struct pm_count *site, const struct pm_count *end)
{
	return site < end && pm_is_line(site) ? site->key : UINT64_MAX;
}

static double pair_lines(const struct pairing *pairing, const struct pm_body *base,
			 const struct pm_body *test)
{
	const struct pm_count *at[PM_SIDES] = {base->counts, test->counts};
	const struct pm_count *end[PM_SIDES] = {pm_counts_end(base), pm_counts_end(test)};
	for (double apart = 0;;) {
		uint64_t base_key = line_key(at[PM_BASE], end[PM_BASE]);
		uint64_t test_key = line_key(at[PM_TEST], end[PM_TEST]);
		if (base_key != test_key) {
			int side = base_key < test_key ? PM_BASE : PM_TEST;
			uint64_t count = at[side]->count;
			apart += add_unique(
				pairing, side,
				(struct heat){count, count, count >= pairing->hot[side]});
			at[side] = pm_next_site(at[side], end[side]);
		} else if (base_key != UINT64_MAX) {
			apart += add_common_line(pairing, at[PM_BASE]->count, at[PM_TEST]->count);
			at[PM_BASE] = pm_next_site(at[PM_BASE], end[PM_BASE]);
			at[PM_TEST] = pm_next_site(at[PM_TEST], end[PM_TEST]);
		} else {
			return apart;
		}
	}
}

// Of the first of each, by place and name. What is used up comes last.
static int callee_order(struct pm_bodies base, struct pm_bodies test)
{
	if (base.at == base.end || test.at == test.end)
		return base.at == base.end ? 1 : -1;
	return PM_COMPARE(base.at->place, test.at->place)
		       ?: pm_name_order(base.at->name, test.at->name);
}

static double pair_bodies(const struct pairing *pairing, const struct pm_body *base,
			  const struct pm_body *test)
{
	double apart = pair_lines(pairing, base, test);
	struct pm_bodies rest[PM_SIDES] = {pm_callees(base), pm_callees(test)};
	while (pm_bodies_size(rest[PM_BASE]) || pm_bodies_size(rest[PM_TEST])) {
		int order = callee_order(rest[PM_BASE], rest[PM_TEST]);
		int side = order < 0 ? PM_BASE : PM_TEST;
		if (order) {
			apart += add_unique(
				pairing, side,
				heat_of(pm_body_alone(rest[side].at), pairing->hot[side]));
		} else {
			apart += pair_bodies(pairing, rest[PM_BASE].at, rest[PM_TEST].at);
			rest[PM_BASE].at = pm_body_after(rest[PM_BASE].at);
		}
		rest[side].at = pm_body_after(rest[side].at);
	}
	return apart;
}

static void add_unique_function(const struct overlap *overlap, int side, struct heat heat,
				struct pm_likeness *likeness)
{
	likeness->all[side] += heat.sum;
	likeness->functions.only[side]++;
	likeness->hot_functions.only[side] += heat.max >= overlap->hot[side];
	add_unique(&(struct pairing){overlap->hot, likeness}, side, heat);
}

static bool has_context_of(const void *item, const void *other)
{
	const struct pm_sample_function *a = item, *b = other;
	return a->depth == b->depth &&
	       memcmp(a->frames, b->frames, a->depth * sizeof(*a->frames)) == 0;
}

static struct pm_error *index_base_function(void *context, struct pm_sample_function *function)
{
	struct overlap *overlap = context;
	overlap->base[function->index].heat =
		heat_of(pm_body_alone(function->body), overlap->hot[PM_BASE]);
	return pm_set_insert(&overlap->base_functions, function, has_context_of, function)
		       ? NULL
		       : &pm_no_memory;
}

// Leaves the similarity as that of the lines within the function.
static struct pm_error *compare_function(void *context, struct pm_sample_function *function)
{
	const struct overlap *overlap = context;
	struct pm_function_likeness *row = &overlap->test[function->index];
	struct pm_likeness *likeness = &row->likeness;
	const struct pm_sample_function *partner =
		pm_set_find(&overlap->base_functions, function->hash, has_context_of, function);
	if (partner)
		pm_prefetch_body(partner);
	struct heat test = heat_of(pm_body_alone(function->body), overlap->hot[PM_TEST]);
	*row = (struct pm_function_likeness){function,
					     .is_listed = test.max >= overlap->job->value_cutoff};
	if (!partner) {
		add_unique_function(overlap, PM_TEST, test, likeness);
		return NULL;
	}
	struct heat base = overlap->base[partner->index].heat;
	overlap->base[partner->index].is_in_test = true;
	likeness->all[PM_BASE] = base.sum;
	likeness->all[PM_TEST] = test.sum;
	likeness->functions.both = 1;
	add_to_venn(&likeness->hot_functions, base.max >= overlap->hot[PM_BASE],
		    test.max >= overlap->hot[PM_TEST], 1);
	const struct pairing pairing = {
		overlap->hot, likeness, {(double)base.sum, (double)test.sum}};
	double similarity = 1 - pair_bodies(&pairing, partner->body, function->body) / 2;
	likeness->similarity = similarity < NEGLIGIBLE ? 0 : similarity;

	if (row->is_listed || !pm_overlap_has_pattern(overlap->job))
		return NULL;
	struct pm_buf *name = &pm_sample_worker(overlap->profile)->text;
	name->len = 0;
	pm_put_context(name, function, pm_put_str);
	row->is_listed = pm_overlap_selects(overlap->job, pm_buf_str(name));
	return pm_buf_check(name);
}

static void add_venn(struct pm_venn *sum, const struct pm_venn *venn)
{
	sum->both += venn->both;
	for (int side = 0; side < PM_SIDES; side++)
		sum->only[side] += venn->only[side];
}

static void add_up(struct overlap *overlap)
{
	struct pm_likeness *program = &overlap->program;
	for (size_t i = 0; i < overlap->sides[PM_BASE].functions.len; i++) {
		if (!overlap->base[i].is_in_test)
			add_unique_function(overlap, PM_BASE, overlap->base[i].heat, program);
	}
	for (size_t i = 0; i < overlap->sides[PM_TEST].functions.len; i++) {
		const struct pm_likeness *own = &overlap->test[i].likeness;
		for (int side = 0; side < PM_SIDES; side++) {
			program->all[side] += own->all[side];
			program->unique[side] += own->unique[side];
		}
		program->common += own->common;
		add_venn(&program->functions, &own->functions);
		add_venn(&program->hot_functions, &own->hot_functions);
		add_venn(&program->hot_lines, &own->hot_lines);
	}
}

// Once the totals are known: a function is less similar as its two weights differ, and counts for
// the program by their mean.
static struct pm_error *weigh(struct overlap *overlap)
{
	struct pm_likeness *program = &overlap->program;
	double cutoff = (double)overlap->options->similarity_cutoff / PM_CUTOFF_SCALE;
	for (size_t i = 0; i < overlap->sides[PM_TEST].functions.len; i++) {
		struct pm_function_likeness *row = &overlap->test[i];
		struct pm_likeness *own = &row->likeness;
		double base = pm_weight(own, program, PM_BASE);
		double test = pm_weight(own, program, PM_TEST);
		own->similarity *= 1 - distance(base, test);
		program->similarity += own->similarity * (base / 2 + test / 2);
		uint64_t key = ~(uint64_t)PM_MIN(own->all[PM_BASE], UINT64_MAX);
		if (row->is_listed || (own->functions.both && own->similarity < cutoff))
			PM_TRY(PM_PUSH(&overlap->listed, (struct pm_keyed){key, .item = row}));
	}
	if (distance(program->similarity, 1) < NEGLIGIBLE)
		program->similarity = 1;
	return pm_sort_keys(overlap->listed.at, overlap->listed.len);
}

static struct pm_error *compare(struct overlap *overlap)
{
	const pm_functions *base = &overlap->sides[PM_BASE].functions;
	const pm_functions *test = &overlap->sides[PM_TEST].functions;
	for (int side = 0; side < PM_SIDES; side++) {
		for (uint32_t i = 0; i < overlap->sides[side].functions.len; i++)
			overlap->sides[side].functions.at[i]->index = i;
	}
	overlap->base = calloc(base->len + 1, sizeof(*overlap->base));
	overlap->test = calloc(test->len + 1, sizeof(*overlap->test));
	if (!overlap->base || !overlap->test)
		return &pm_no_memory;
	PM_TRY(pm_set_reserve(&overlap->base_functions, base->len));
	PM_TRY(pm_sample_each(overlap->profile, base, index_base_function, overlap));
	PM_TRY(pm_sample_each(overlap->profile, test, compare_function, overlap));
	add_up(overlap);
	return weigh(overlap);
}

// One file may hold only the MD5s of the names that the other spells out.
static struct pm_error *replace_md5s(struct overlap *overlap, pm_keyed_list *names)
{
	struct pm_sample_profile *profile = overlap->profile;
	for (int side = 0; side < PM_SIDES; side++) {
		PM_EACH(function, &overlap->sides[side].functions)
			PM_TRY(PM_PUSH(&profile->functions, *function));
	}
	PM_TRY(pm_sample_note_symbols(profile, names));
	for (int side = 0; side < PM_SIDES; side++) {
		pm_functions *list = &overlap->sides[side].functions;
		PM_TRY(pm_sample_add_renamed(profile, list));
		PM_TRY(pm_sample_settle(profile, false));
		pm_functions settled = profile->functions;
		profile->functions = *list;
		*list = settled;
	}
	return NULL;
}

static struct pm_error *check_agreement(const struct overlap *overlap, unsigned trait,
					const char *name)
{
	bool base_has_it = overlap->sides[PM_BASE].input.traits & trait;
	bool test_has_it = overlap->sides[PM_TEST].input.traits & trait;
	if (base_has_it == test_has_it || !overlap->sides[PM_BASE].functions.len ||
	    !overlap->sides[PM_TEST].functions.len)
		return NULL;
	return pm_fail(PM_INCOMPATIBLE,
		       "cannot compare %s profile with non-%s profile: only %s is %s", name, name,
		       overlap->job->files[base_has_it ? PM_BASE : PM_TEST].path, name);
}

static struct pm_error *load(struct overlap *overlap)
{
	const struct pm_sample_overlap_options *options = overlap->options;
	const struct pm_overlap_job *job = overlap->job;
	PM_TRY(pm_sample_create(job->pool, job->ledger, &overlap->profile));
	for (int side = 0; side < PM_SIDES; side++) {
		struct pm_sample_single *single = &overlap->sides[side];
		PM_TRY(pm_sample_single_read(single, overlap->profile, &job->files[side],
					     &options->read));
		overlap->hot[side] = options->hot_count;
		if (options->hot_count == UINT64_MAX)
			PM_TRY(pm_error_in(job->files[side].path,
					   pm_sample_threshold(single, options->hot_share,
							       &overlap->hot[side])));
	}
	PM_TRY(check_agreement(overlap, PM_HAS_PROBES, "probe-based"));
	PM_TRY(check_agreement(overlap, PM_HAS_CONTEXTS, "CS"));
	unsigned seen = overlap->profile->names_seen;
	if (!(seen & PM_SAW_MD5 && seen & PM_SAW_SYMBOL))
		return NULL;
	pm_keyed_list names = {0};
	struct pm_error *error = replace_md5s(overlap, &names);
	pm_sample_forget_names(&names);
	return error;
}

struct pm_error *pm_sample_overlap(const struct pm_overlap_job *job,
				   const struct pm_sample_overlap_options *options,
				   struct pm_output *output)
{
	struct overlap overlap = {job, options};
	struct pm_error *error = load(&overlap) ?: compare(&overlap);
	if (!error)
		error = pm_print_sample_overlap(job, &overlap.program, &overlap.listed, output);
	for (int side = 0; side < PM_SIDES; side++)
		pm_sample_single_free(&overlap.sides[side]);
	pm_set_free(&overlap.base_functions);
	free(overlap.base);
	free(overlap.test);
	free(overlap.listed.at);
	pm_sample_destroy(overlap.profile);
	return error;
}
