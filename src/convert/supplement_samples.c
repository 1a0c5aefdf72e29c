#include "convert/supplement_samples.h"

#include "sample/single.h"

// A name's note is its credit, or this if it is known to have none.
enum { NOT_INSTRUMENTED = 1 };

struct crediting {
	pm_credit_finder *find;
	void *context;
	bool has_contexts;
};

struct pm_error *pm_sampled_read(struct pm_sampled *sampled, const struct pm_supplement *supplement,
				 const struct pm_merge_job *job)
{
	struct pm_sample_single *single = sampled->single = calloc(1, sizeof(*single));
	if (!single)
		return &pm_no_memory;
	PM_TRY(pm_sample_create(job->pool, job->ledger, &sampled->profile));
	PM_TRY(pm_sample_single_read(single, sampled->profile, supplement->samples,
				     supplement->read));
	sampled->has_unique_suffixes = single->input.traits & PM_HAS_UNIQUE_SUFFIXES;
	PM_EACH(function, &single->functions) {
		for (size_t i = 0; i < (*function)->depth && !sampled->has_unique_suffixes; i++)
			sampled->has_unique_suffixes =
				strstr((*function)->frames[i].name->text, PM_UNIQUE_SUFFIX);
	}
	return pm_error_in(supplement->samples->path,
			   pm_sample_threshold(single, PM_HOT_SHARE, &sampled->hot)
				   ?: pm_sample_threshold(single, PM_COLD_SHARE, &sampled->cold));
}

static struct pm_error *find_credit(const struct crediting *crediting, struct pm_name *name,
				    struct pm_credit **ret)
{
	void *note = atomic_load_explicit(&name->data, memory_order_acquire);
	*ret = note == (void *)NOT_INSTRUMENTED ? NULL : note;
	if (note)
		return NULL;
	PM_TRY(crediting->find(crediting->context, pm_name_str(name), pm_name_md5(name), ret));
	atomic_store_explicit(&name->data, *ret ? (void *)*ret : (void *)NOT_INSTRUMENTED,
			      memory_order_release);
	return NULL;
}

static void add_credit(struct pm_credit *credit, const struct pm_body *body, uint64_t entries)
{
	uint64_t max = 0;
	for (size_t i = 0; i < body->count_len; i++)
		max = PM_MAX(max, pm_is_line(&body->counts[i]) ? body->counts[i].count : 0);
	uint64_t seen = credit->max_line;
	while (max > seen && !atomic_compare_exchange_weak(&credit->max_line, &seen, max))
		continue;
	seen = credit->entries;
	while (entries && !atomic_compare_exchange_weak(&credit->entries, &seen,
							pm_add_saturating(seen, entries)))
		continue;
}

// A callee without counters was inlined before instrumentation, so its lines are its caller's.
static struct pm_error *credit_body(const struct crediting *crediting, const struct pm_body *body,
				    struct pm_credit *caller)
{
	struct pm_credit *own;
	PM_TRY(find_credit(crediting, body->name, &own));
	if (own)
		add_credit(own, body,
			   crediting->has_contexts && body->head ? body->head
								 : pm_body_entry_estimate(body));
	if (own && !own->is_ambiguous)
		caller = own;
	else if (caller)
		add_credit(caller, body, 0);
	PM_EACH_BODY(callee, pm_callees(body))
		PM_TRY(credit_body(crediting, callee, caller));
	return NULL;
}

static struct pm_error *credit_function(void *crediting, struct pm_sample_function *function)
{
	return credit_body(crediting, function->body, NULL);
}

struct pm_error *pm_sampled_credit(const struct pm_sampled *sampled, pm_credit_finder *find,
				   void *context)
{
	struct crediting crediting = {find, context, sampled->profile->traits & PM_HAS_CONTEXTS};
	return pm_sample_each(sampled->profile, &sampled->single->functions, credit_function,
			      &crediting);
}

void pm_sampled_free(struct pm_sampled *sampled)
{
	if (sampled->single)
		pm_sample_single_free(sampled->single);
	free(sampled->single);
	pm_sample_destroy(sampled->profile);
}
