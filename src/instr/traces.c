#include "instr/traces.h"

#include "base/simd.h"

// Many runs give the same trace. Each copy gets a priority of its own, or a sample would hold all
// copies of a few.
struct pm_trace_content {
	struct pm_digest digest;
	uint64_t copies;
	size_t least_place; // within an input
};

static int compare_priorities(const void *left, const void *right)
{
	const struct pm_kept_trace *a = left, *b = right;
	return PM_COMPARE(a->priority, b->priority);
}

static int compare_places(const void *left, const void *right)
{
	const struct pm_kept_trace *a = left, *b = right;
	int order = PM_COMPARE(a->content->least_place, b->content->least_place);
	return order ? order : PM_COMPARE(a->content->digest.low, b->content->digest.low);
}

static void keep_only(struct pm_trace_sample *sample, size_t count)
{
	PM_SORT(&sample->kept, compare_priorities);
	while (sample->kept.len > count)
		free((void *)sample->kept.at[--sample->kept.len].trace.name_md5s);
}

static struct pm_trace_content *find_content(struct pm_trace_sample *sample,
					     const struct pm_trace *trace)
{
	struct pm_digest digest = {.low = trace->weight};
	pm_simd()->digest(&digest, trace->name_md5s, trace->length * sizeof(uint64_t));
	struct pm_trace_content *content =
		pm_set_find(&sample->contents, digest.low, pm_digest_matches, &digest);
	if (content)
		return content;
	content = pm_arena_alloc(&sample->arena, sizeof(*content));
	if (!content)
		return NULL;
	*content = (struct pm_trace_content){digest, 0, SIZE_MAX};
	return pm_set_insert(&sample->contents, content, pm_digest_matches, &digest);
}

static struct pm_error *offer(struct pm_trace_sample *sample, struct pm_trace trace, size_t place)
{
	struct pm_trace_content *content = find_content(sample, &trace);
	if (!content || PM_RESERVE(&sample->kept, 1))
		return &pm_no_memory;
	content->least_place = PM_MIN(content->least_place, place);

	size_t size = trace.length * sizeof(uint64_t);
	uint64_t *copy = malloc(size);
	if (!copy)
		return &pm_no_memory;
	trace.name_md5s = memcpy(copy, trace.name_md5s, size);
	sample->kept.at[sample->kept.len++] = (struct pm_kept_trace){
		trace, pm_mix(content->digest.high + content->copies++), content};
	if (sample->kept.len / 2 > sample->max_traces)
		keep_only(sample, sample->max_traces);
	return NULL;
}

struct pm_error *pm_sample_traces(struct pm_trace_sample *sample, const struct pm_trace *traces,
				  size_t count, uint64_t seen, uint64_t weight)
{
	size_t offered = 0;
	for (size_t i = 0; i < count; i++) {
		struct pm_trace trace = traces[i];
		sample->cut += trace.length > sample->max_length;
		trace.length = PM_MIN(trace.length, sample->max_length);
		trace.weight = pm_mul_saturating(trace.weight, weight);
		if (trace.length)
			PM_TRY(offer(sample, trace, offered++));
	}
	sample->offered += offered;
	pm_accumulate(&sample->seen, seen > count ? seen : offered, 1);
	return NULL;
}

void pm_trace_sample_finish(struct pm_trace_sample *sample)
{
	keep_only(sample, sample->max_traces);
	PM_SORT(&sample->kept, compare_places);
}

void pm_trace_sample_free(struct pm_trace_sample *sample)
{
	keep_only(sample, 0);
	free(sample->kept.at);
	pm_set_free(&sample->contents);
	pm_arena_free(&sample->arena);
}
