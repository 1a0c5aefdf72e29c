#include "sample/input.h"

#include <inttypes.h>
#include <stdio.h>

void pm_sample_note_traits(struct pm_sample_input *input, unsigned traits)
{
	if (traits & ~atomic_load_explicit(&input->traits, memory_order_relaxed))
		input->traits |= traits;
}

uint64_t pm_sample_place_mask(const struct pm_sample_input *input)
{
	enum { BASE_BITS = 8, PASS_BITS = 6 };
	if (!(input->traits & PM_IS_FLOW_SENSITIVE))
		return UINT64_MAX;
	return pm_place(UINT32_MAX,
			((uint64_t)1 << (BASE_BITS + PASS_BITS * input->options->fs_pass)) - 1);
}

struct pm_error *pm_fail_context_depth(void)
{
	return pm_fail(PM_UNSUPPORTED, "a context has more than %d callers", PM_MAX_NESTING);
}

struct pm_error *pm_sample_error_at(const char *place, uint64_t number, struct pm_error *error)
{
	char text[64];
	if (!error)
		return NULL;
	snprintf(text, sizeof(text), "%s %" PRIu64, place, number);
	return pm_error_in(text, error);
}

struct pm_error *pm_sample_emit(struct pm_sample_input *input, struct pm_context context,
				struct pm_bodies bodies)
{
	bool overflowed = pm_sample_worker(input->profile)->builder.overflowed;
	pm_sample_note_traits(input, context.depth ? PM_HAS_CONTEXTS : PM_HAS_PLAIN_FUNCTIONS);
	if (input->weight != 1)
		pm_bodies_scale(bodies, input->weight, &overflowed);
	return input->stage ? pm_sample_batch(&input->stage[pm_worker()].bytes, context, bodies,
					      overflowed)
			    : pm_sample_add(input->profile, context, bodies, overflowed);
}

static struct pm_error *commit(void *context, size_t thread)
{
	const struct pm_sample_input *input = context;
	return pm_sample_add_batch(input->profile, &input->stage[thread].bytes);
}

static struct pm_error *commit_stage(struct pm_sample_input *input)
{
	size_t threads = pm_pool_threads(input->profile->pool);
	if (input->source->size >= PM_SAMPLE_LARGE_INPUT)
		return pm_parallel(input->profile->pool, threads, commit, input);
	for (size_t i = 0; i < threads; i++)
		PM_TRY(commit(input, i));
	return NULL;
}

static struct pm_error *read_as(struct pm_sample_input *input, const struct pm_format *format)
{
	if (format == &pm_format_sample_extbinary)
		return pm_read_sample_extbinary(input);
	if (format == &pm_format_sample_gcc)
		return pm_read_sample_gcc(input);
	if (input->options->is_flow_sensitive)
		pm_sample_note_traits(input, PM_IS_FLOW_SENSITIVE);
	if (format == &pm_format_sample_text)
		return pm_read_sample_text(input);
	return format == &pm_format_sample_binary ? pm_read_sample_binary(input)
						  : pm_read_sample_compact(input);
}

struct pm_error *pm_sample_read(struct pm_sample_input *input, const struct pm_format *format,
				bool wants_symbols)
{
	for (unsigned i = 0; input->stage && i < pm_pool_threads(input->profile->pool); i++)
		input->stage[i].bytes.len = 0;
	PM_TRY(read_as(input, format));
	if (input->stage)
		PM_TRY(commit_stage(input));
	struct pm_str rest = pm_buf_str(&input->symbols);
	for (uint64_t i = 0; wants_symbols && rest.len && i < input->options->max_symbols; i++)
		PM_TRY(pm_sample_add_symbol(input->profile, pm_str_split(&rest, '\0')));
	return NULL;
}

void pm_sample_input_free(struct pm_sample_input *input)
{
	free(input->symbols.at);
	pm_sample_summary_free(&input->summary);
}
