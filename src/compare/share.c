#include "compare/share.h"

#include "compare/load.h"
#include "instr/instr.h"
#include "merge/inputs.h"

// How far a weight may be from its ideal, relative to that. The loose one is for totals so large
// that weights as close as the other would overflow them.
#define TOLERANCE 1e-4L
#define LOOSE_TOLERANCE 1e-2L
// What the sum must stay below, so that the formats' own sums do not overflow.
#define MAX_TOTAL 0x1p63L

static struct pm_error *borrow_inputs(const struct pm_share *share, const struct pm_ledger *from,
				      struct pm_ledger *to)
{
	for (size_t i = 0; i < share->input_count; i++) {
		const struct pm_input *input = &from->inputs.at[share->first_input + i];
		if (input->error)
			continue;
		PM_TRY(pm_append_input(to, input->path, 1, input->size));
		to->inputs.at[to->inputs.len - 1].stream = input->stream;
	}
	return NULL;
}

static struct pm_error *measure(const struct pm_share *share,
				const struct pm_merge_options *options, const char *metric,
				const struct pm_ledger *ledger, long double *ret)
{
	struct pm_merge_options lossless = *options;
	lossless.is_checkpoint = !options->function && !options->no_function;
	lossless.encoding = PM_ENCODING_DEFAULT;
	lossless.max_skipped = UINT64_MAX; // that is judged over all inputs, later
	lossless.max_skipped_percent = 100;
	lossless.progress = NULL;
	struct pm_instr_merge_options instr =
		*(const struct pm_instr_merge_options *)options->kind_options[PM_KIND_INSTR];
	instr.adjust = NULL; // that is for the whole sum
	lossless.kind_options[PM_KIND_INSTR] = &instr;
	struct pm_ledger own = {0};
	struct pm_loaded loaded = {{{metric, PM_VIEW_COUNTS}, .path = share->path}};
	struct pm_error *error = borrow_inputs(share, ledger, &own)
					 ?: pm_pool_for(&own, 1, options->threads, &loaded.view.pool)
					 ?: pm_load(&loaded, &own, &lossless);
	*ret = (long double)loaded.view.total;
	pm_loaded_free(&loaded);
	pm_pool_destroy(loaded.view.pool);
	bool names_input = false;
	PM_EACH(input, &own.inputs) {
		if (error && input->error && !names_input) {
			pm_error_free(error);
			error = pm_fail(input->error->code, "%s: %s", input->path,
					input->error->message);
			names_input = true;
		}
		input->stream.at = NULL;
	}
	pm_ledger_free(&own);
	if (!error && !*ret)
		return pm_fail(PM_INCOMPATIBLE, "%s: it has no counts, so it cannot have a share",
			       share->path);
	return error;
}

static long double rounded(long double weight)
{
	return weight < MAX_TOTAL ? (long double)(uint64_t)(weight + 0.5L) : weight;
}

// `ratios` are the ideal weights, of which the least is 1. Gives the smallest multiple of them that
// is close enough to whole numbers, or 0 if the sum would overflow. It is at most 0.5 / tolerance.
static unsigned find_scale(const long double *ratios, const long double *totals, size_t count,
			   long double tolerance)
{
	for (unsigned scale = 1;; scale++) {
		bool is_close = true;
		long double sum = 0;
		for (size_t i = 0; i < count; i++) {
			long double ideal = ratios[i] * scale, gap = rounded(ideal) - ideal;
			is_close &= gap <= ideal * tolerance && -gap <= ideal * tolerance;
			sum += rounded(ideal) * totals[i];
		}
		if (is_close || sum >= MAX_TOTAL)
			return sum < MAX_TOTAL ? scale : 0;
	}
}

static struct pm_error *set_weights(const struct pm_share *shares, size_t count,
				    const long double *totals, long double *ratios,
				    struct pm_ledger *ledger)
{
	long double least = shares->share / *totals;
	for (size_t i = 0; i < count; i++)
		least = PM_MIN(least, shares[i].share / totals[i]);
	for (size_t i = 0; i < count; i++)
		ratios[i] = shares[i].share / totals[i] / least;
	unsigned scale = find_scale(ratios, totals, count, TOLERANCE)
				 ?: find_scale(ratios, totals, count, LOOSE_TOLERANCE);
	if (!scale)
		return pm_fail(PM_UNSUPPORTED, "these shares would take the total beyond 2^63");
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < shares[i].input_count; j++)
			ledger->inputs.at[shares[i].first_input + j].weight =
				(uint64_t)rounded(ratios[i] * scale);
	}
	return NULL;
}

// 33, 33 and 33 are thirds, but 60 and 20 may lack an input.
static struct pm_error *check_sum(const struct pm_share *shares, size_t count,
				  struct pm_ledger *ledger)
{
	static const struct pm_topic rescaled = {"shares-rescaled", NULL, PM_TELL};
	double sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += shares[i].share;
	if (sum >= 99 && sum <= 101)
		return NULL;
	return pm_notify(ledger, (struct pm_notice){&rescaled},
			 "the shares add up to %g, so they are taken as ratios: %s gets %.4g%%",
			 sum, shares->path, shares->share / sum * 100);
}

struct pm_error *pm_weigh_shares(const struct pm_share *shares, size_t count,
				 const struct pm_merge_options *options, const char *metric,
				 struct pm_ledger *ledger)
{
	long double *totals = calloc(2 * count, sizeof(*totals));
	if (!totals)
		return &pm_no_memory;
	struct pm_error *error = NULL;
	for (size_t i = 0; i < count && !error; i++)
		error = measure(&shares[i], options, metric, ledger, &totals[i]);
	if (!error)
		error = set_weights(shares, count, totals, totals + count, ledger);
	free(totals);
	return error ?: check_sum(shares, count, ledger);
}
