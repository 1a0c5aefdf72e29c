#include "sample/metadata_read.h"

enum { MAX_REPEATS = 64 };

struct reading {
	const struct pm_metadata *metadata;
	struct pm_decoder decoder;
	struct pm_body *function;
	pm_keyed_list calls; // its callees at all depths, by caller; listed when first needed
};

static int compare_calls(const void *left, const void *right)
{
	const struct pm_keyed *x = left, *y = right;
	const struct pm_body *a = x->item, *b = y->item;
	return PM_COMPARE(x->key, y->key)
		       ?: PM_COMPARE(a->place, b->place) ?: pm_name_order(a->name, b->name);
}

// The list needs no sorting, since the bodies lie in its order.
static struct pm_error *list_calls(struct reading *reading)
{
	PM_EACH_NESTED(caller, pm_body_alone(reading->function)) {
		PM_EACH_BODY(callee, pm_callees(caller))
			PM_TRY(PM_PUSH(&reading->calls,
				       (struct pm_keyed){(uintptr_t)caller, {callee}}));
	}
	return NULL;
}

// Metadata mostly comes in the order of the callees, so `guess` is the one after the last that was
// found. With MD5 names it may not, for a writer that knew the symbols went by their order.
static struct pm_error *find_callee(struct reading *reading, const struct pm_body *caller,
				    struct pm_body *guess, struct pm_body *wanted,
				    struct pm_body **ret)
{
	if (guess < pm_body_after(caller) && guess->place == wanted->place &&
	    guess->name == wanted->name) {
		*ret = guess;
		return NULL;
	}
	if (!reading->calls.len)
		PM_TRY(list_calls(reading));
	struct pm_keyed call = {(uintptr_t)caller, {wanted}};
	const struct pm_keyed *found =
		bsearch(&call, reading->calls.at, reading->calls.len, sizeof(call), compare_calls);
	*ret = found ? found->item : NULL;
	return NULL;
}

// Skips the data if `body` is NULL.
static struct pm_error *read_data(struct reading *reading, struct pm_body *body, size_t depth)
{
	const struct pm_metadata *metadata = reading->metadata;
	struct pm_decoder *decoder = &reading->decoder;
	uint64_t checksum = 0, attributes = 0;
	if (depth > PM_MAX_NESTING)
		return pm_sample_error_at("byte", pm_cursor_offset(&decoder->cursor),
					  pm_fail_nesting());
	if (metadata->flags & PM_METADATA_CHECKSUMS)
		checksum = pm_decode(decoder, "checksum");
	if (metadata->flags & PM_METADATA_ATTRIBUTES)
		attributes = pm_decode_small(decoder, "attributes");
	if (body) {
		body->checksum = checksum;
		body->attributes = (uint32_t)attributes;
	}
	struct pm_body *next = body ? pm_callees(body).at : NULL;
	size_t callees = metadata->covers_callees ? pm_decode_count(decoder, "callees") : 0;
	for (; callees; callees--) {
		uint64_t place = pm_decode_place(decoder) & metadata->place_mask;
		size_t index;
		PM_TRY(pm_decode_index(decoder, metadata->names->listed.len, &index));
		struct pm_body wanted = {.place = place}, *callee = NULL;
		if (body && pm_has_callees(body)) {
			PM_TRY(pm_name_at(metadata->names, index, &wanted.name));
			PM_TRY(find_callee(reading, body, next, &wanted, &callee));
		}
		next = callee ? pm_body_after(callee) : next;
		PM_TRY(read_data(reading, callee, depth + 1));
	}
	return decoder->error;
}

struct pm_error *pm_index_metadata(struct pm_metadata *metadata, size_t key_count)
{
	PM_TRY(PM_RESIZE(&metadata->starts, key_count));
	memset(metadata->starts.at, 0, key_count * sizeof(*metadata->starts.at));
	metadata->excess = 0;
	struct reading reading = {metadata, {metadata->section}};
	const struct pm_cursor *cursor = &reading.decoder.cursor;
	while (pm_cursor_left(cursor)) {
		size_t key;
		PM_TRY(pm_decode_index(&reading.decoder, key_count, &key));
		metadata->starts.at[key] = (size_t)(cursor->pos - metadata->section.pos);
		PM_TRY(read_data(&reading, NULL, 0));
	}
	return NULL;
}

// A function's metadata is smaller than its body, unless it lists callees that are not there. A
// file could have such a function many times, and each time all of that would be read.
static struct pm_error *limit_repeats(struct pm_metadata *metadata, const struct pm_body *body,
				      size_t size)
{
	if (size <= body->size ||
	    (metadata->excess += size) / MAX_REPEATS <= pm_cursor_left(&metadata->section))
		return NULL;
	return pm_fail(PM_MALFORMED,
		       PM_SAMPLE_MALFORMED ": functions repeat their metadata more than %d times",
		       MAX_REPEATS);
}

struct pm_error *pm_apply_metadata(struct pm_metadata *metadata, size_t key, struct pm_body *body)
{
	if (key >= metadata->starts.len || !metadata->starts.at[key])
		return NULL;
	struct reading reading = {metadata, {metadata->section}, body};
	const uint8_t *start = reading.decoder.cursor.pos += metadata->starts.at[key];
	struct pm_error *error = read_data(&reading, body, 0);
	free(reading.calls.at);
	return error ?: limit_repeats(metadata, body, (size_t)(reading.decoder.cursor.pos - start));
}
