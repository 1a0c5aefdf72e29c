// From the table to the list. Adding keeps bodies with different checksums apart, and only here
// does one of them win, so the result does not depend on which thread came first.
#include "sample/passes.h"

#include <inttypes.h>

struct settling {
	struct pm_sample_profile *profile;
	bool names_inputs;
};

// The thread's copy of the function's context, as a C string.
static struct pm_error *context_text(const struct pm_sample_profile *profile,
				     const struct pm_sample_function *function, const char **ret)
{
	struct pm_buf *text = &pm_sample_worker(profile)->text;
	text->len = 0;
	pm_put_context(text, function, pm_put_str);
	pm_put_char(text, '\0');
	*ret = text->at;
	return pm_buf_check(text);
}

static struct pm_error *report_loser(const struct settling *settling,
				     const struct pm_sample_function *function,
				     const struct pm_body *loser, const struct pm_body *winner)
{
	static const struct pm_topic mismatch = {"checksum-mismatch", NULL, PM_WARN};
	struct pm_ledger *ledger = settling->profile->ledger;
	struct pm_notice notice = {.topic = &mismatch, .counts_left_out = loser->total};
	if (settling->names_inputs && loser->first < ledger->inputs.len)
		notice.input = &ledger->inputs.at[loser->first];
	PM_TRY(context_text(settling->profile, function, &notice.function));
	return pm_notify(ledger, notice,
			 "Function hash mismatch: left out %" PRIu64 " sample%s of %.*s with "
			 "checksum %" PRIu64 "; kept those with %" PRIu64,
			 loser->total, PM_PLURAL(loser->total),
			 PM_STR_ARG(pm_name_str(loser->name)), loser->checksum, winner->checksum);
}

static bool are_rivals(const struct pm_body *a, const struct pm_body *b)
{
	return a->place == b->place && a->name == b->name;
}

static bool has_rivals(struct pm_bodies bodies)
{
	PM_EACH_BODY(body, bodies) {
		const struct pm_body *next = pm_body_after(body);
		if ((next < bodies.end && are_rivals(body, next)) || has_rivals(pm_callees(body)))
			return true;
	}
	return false;
}

static bool beats(const struct pm_body *a, const struct pm_body *b)
{
	if (!a->checksum != !b->checksum)
		return a->checksum;
	return a->first != b->first ? a->first < b->first : a->total > b->total;
}

// Takes the bodies with the first one's place and name off `rest`.
static struct pm_bodies take_rivals(struct pm_bodies *rest, const struct pm_body **ret_winner)
{
	struct pm_bodies rivals = {rest->at, rest->at};
	*ret_winner = rest->at;
	for (; rest->at < rest->end && are_rivals(rivals.at, rest->at); rest->at = rivals.end) {
		if (beats(rest->at, *ret_winner))
			*ret_winner = rest->at;
		rivals.end = pm_body_after(rest->at);
	}
	return rivals;
}

// A body without a checksum joins the winner.
static struct pm_error *build_winners(const struct settling *settling,
				      const struct pm_sample_function *function,
				      struct pm_bodies rest)
{
	struct pm_builder *builder = &pm_sample_worker(settling->profile)->builder;
	while (rest.at < rest.end) {
		const struct pm_body *winner;
		struct pm_bodies rivals = take_rivals(&rest, &winner);
		PM_EACH_BODY(body, rivals) {
			if (body != winner && body->checksum) {
				PM_TRY(report_loser(settling, function, body, winner));
				continue;
			}
			PM_TRY(pm_build_open(builder, body));
			pm_build_current(builder)->checksum = winner->checksum;
			PM_EACH_SITE(site, body)
				PM_TRY(pm_build_copy_site(builder, body, site));
			PM_TRY(build_winners(settling, function, pm_callees(body)));
			PM_TRY(pm_build_close(builder));
		}
	}
	return NULL;
}

static struct pm_error *settle_function(void *context, struct pm_sample_function *function)
{
	static const struct pm_topic overflow = {"overflow", NULL, PM_WARN};
	const struct settling *settling = context;
	struct pm_sample_profile *profile = settling->profile;
	struct pm_builder *builder = &pm_sample_worker(profile)->builder;

	// Joining two bodies can make rivals of their callees.
	while (profile->traits & PM_HAS_PROBES &&
	       has_rivals(pm_bodies_over(function->body, function->size))) {
		struct pm_bodies winners;
		PM_TRY(pm_build_start(builder));
		PM_TRY(build_winners(settling, function,
				     pm_bodies_over(function->body, function->size)));
		PM_TRY(pm_build_finish(builder, &winners));
		PM_TRY(pm_sample_replace(profile, function, winners));
		function->overflowed |= builder->overflowed;
	}
	if (!function->overflowed)
		return NULL;
	struct pm_notice notice = {.topic = &overflow};
	PM_TRY(context_text(profile, function, &notice.function));
	return pm_notify(profile->ledger, notice, "Counter overflow: a count stopped at 2^64-1");
}

static uint64_t coldness(const struct pm_sample_function *function)
{
	return ~function->body->total;
}

static struct pm_error *settle_list(struct pm_sample_profile *profile, bool names_inputs)
{
	struct settling settling = {profile, names_inputs};
	PM_TRY(pm_sample_each(profile, &profile->functions, settle_function, &settling));
	return pm_sample_sort(&profile->functions, coldness, pm_compare_contexts);
}

struct pm_error *pm_sample_settle(struct pm_sample_profile *profile, bool names_inputs)
{
	PM_TRY(pm_sample_collect(profile, &profile->functions));
	return settle_list(profile, names_inputs);
}

static struct pm_error *replace_md5s(struct pm_sample_profile *profile, pm_keyed_list *names)
{
	PM_TRY(pm_sample_note_symbols(profile, names));
	PM_TRY(pm_sample_add_renamed(profile, &profile->functions));
	return pm_sample_collect(profile, &profile->functions);
}

struct pm_error *pm_sample_settle_inputs(struct pm_sample_profile *profile)
{
	PM_TRY(pm_sample_collect(profile, &profile->functions));
	if (profile->names_seen & PM_SAW_MD5 && profile->names_seen & PM_SAW_SYMBOL) {
		pm_keyed_list names = {0};
		struct pm_error *error = replace_md5s(profile, &names);
		pm_sample_forget_names(&names);
		PM_TRY(error);
	}
	return settle_list(profile, true);
}
