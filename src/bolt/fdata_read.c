// Records go straight into the sums, so memory does not grow with an input. Where a bad input must
// leave the rest of the merge unharmed, it is read twice: first only to check it.
#include "base/lines.h"
#include "base/simd.h"
#include "base/text_parts.h"
#include "bolt/fdata_lines.h"

#include <ctype.h>

enum { RUNS_AHEAD = 4 };

struct header {
	struct pm_fdata_header says;
	size_t size;		  // up to the end of its last line
	struct pm_str first_line; // after it; empty if the file's head has none
};

static struct header read_header(struct pm_str head)
{
	struct header header = {.says.events = {"", 0}, .first_line = {"", 0}};
	struct pm_lines lines = pm_lines_of(head);
	for (struct pm_str line; pm_lines_next(&lines, &line);) {
		struct pm_str rest = line = pm_str_trim(line);
		if (!header.says.is_bolted && pm_str_equal(line, pm_str("boltedcollection"))) {
			header.says.is_bolted = true;
			header.says.is_bolted_last = header.says.no_lbr;
		} else if (!header.says.no_lbr &&
			   pm_str_equal(pm_str_split(&rest, ' '), pm_str("no_lbr"))) {
			header.says.no_lbr = true;
			header.says.events = pm_str_trim(rest);
		} else {
			header.first_line = line;
			break;
		}
		header.size = head.len - lines.rest.len;
	}
	return header;
}

// Takes what lies before the next blank that is not escaped, and the blanks.
static struct pm_str take_word(struct pm_str *rest)
{
	struct pm_str word = {rest->at, 0};
	while (word.len < rest->len && word.at[word.len] != ' ')
		word.len += word.at[word.len] == '\\' && word.len + 1 < rest->len ? 2 : 1;
	*rest = pm_str_trim(pm_str_from(*rest, word.len));
	return word;
}

// Only the start of the first record is looked at, so that a damaged one gets a precise error.
static bool probe(struct pm_str head)
{
	struct header header = read_header(head);
	struct pm_str rest = header.first_line;
	if (header.size)
		return true;
	if (rest.len < 3 || rest.at[0] < '0' || rest.at[0] > '5' || take_word(&rest).len != 1)
		return false;
	take_word(&rest);
	struct pm_str offset = take_word(&rest);
	for (size_t i = 0; i < offset.len; i++) {
		if (!isxdigit((unsigned char)offset.at[i]))
			return false;
	}
	return offset.len || offset.at == head.at + head.len; // a name may be longer than the head
}

const struct pm_format pm_format_fdata = {"bolt-fdata", &pm_kind_bolt, probe};

struct reading {
	struct pm_bolt_profile *profile;
	const struct pm_input *input;
	const struct pm_source *source;
	struct header header;
	bool adds; // else it only checks
	atomic_bool has_records;
};

// A wrong number of fields is the likelier cause, whichever field it was noticed at.
static struct pm_error *fail_in_line(const struct reading *reading, const char *field,
				     struct pm_str rest, uint64_t offset)
{
	struct pm_str line = pm_str_trim(pm_str_split(&rest, '\n')), words = line;
	size_t number = pm_line_number_at(reading->source, offset), fields = 0;
	for (; words.len; fields++)
		take_word(&words);
	bool has_type = line.at[0] >= '0' && line.at[0] <= '5';
	bool is_memory = pm_place_is_memory(line.at), no_lbr = reading->header.says.no_lbr;
	size_t wanted = is_memory ? 7 : no_lbr ? 4 : 8;
	if (!has_type || fields == wanted)
		return pm_fail(PM_MALFORMED, "Malformed / corrupted %s (line %zu: '%.*s')", field,
			       number, PM_STR_ARG(line));
	return pm_fail(
		PM_MALFORMED,
		"Malformed / corrupted entry: it has %zu field%s, but a %s has %zu (line %zu: "
		"'%.*s')",
		fields, PM_PLURAL(fields),
		is_memory ? "memory record"
		: no_lbr  ? "no_lbr sample"
			  : "branch record",
		wanted, number, PM_STR_ARG(line));
}

// For a place with more than one blank after its type.
static struct pm_name *intern_respelled(struct pm_tally *tally, struct pm_str place)
{
	struct pm_buf text = {0};
	pm_put_bytes(&text, place.at, 2);
	for (place = pm_str_from(place, 2); place.at[0] == ' ';)
		place = pm_str_from(place, 1);
	pm_put_str(&text, place);
	place = pm_buf_str(&text);
	struct pm_name *name = text.failed ? NULL : pm_tally_intern(tally, pm_hash(place), place);
	free(text.at);
	return name;
}

static struct pm_error *intern_places(struct pm_tally *tally, const struct pm_fdata_batch *batch,
				      struct pm_name **names)
{
	uint64_t hashes[PM_COUNT(batch->places)];
	pm_names_guess(&tally->names, batch->places + 1, batch->place_count - 1, hashes + 1,
		       names + 1);
	names[0] = NULL;
	for (size_t i = 1; i < batch->place_count; i++) {
		if (names[i])
			continue;
		struct pm_str place = batch->places[i];
		names[i] = place.at[2] == ' ' ? intern_respelled(tally, place)
					      : pm_tally_intern(tally, hashes[i], place);
		if (!names[i])
			return &pm_no_memory;
	}
	return NULL;
}

static void prefetch_run(const struct pm_tally *tally, struct pm_name *const *names,
			 const struct pm_fdata_run *run)
{
	pm_tally_prefetch(tally, names[run->place], run[1].first_row - run->first_row);
}

static struct pm_error *add_batch(struct pm_tally *tally, struct pm_fdata_batch *batch,
				  uint64_t weight)
{
	struct pm_name *names[PM_COUNT(batch->places)];
	PM_TRY(intern_places(tally, batch, names));
	const struct pm_fdata_run *run, *end = batch->runs + batch->run_count;
	for (run = batch->runs; run < end && run < batch->runs + RUNS_AHEAD; run++)
		prefetch_run(tally, names, run);
	for (size_t i = 0; i < batch->row_count; i++) {
		uint64_t *target = &batch->rows[i].key[PM_FDATA_TARGET];
		*target = (uintptr_t)names[*target];
	}
	for (run = batch->runs; run < end; run++) {
		if (end - run > RUNS_AHEAD)
			prefetch_run(tally, names, run + RUNS_AHEAD);
		PM_TRY(pm_tally_add(tally, names[run->place], &batch->rows[run->first_row],
				    run[1].first_row - run->first_row, weight));
	}
	return NULL;
}

static struct pm_error *read_part(void *context, size_t number)
{
	struct reading *reading = context;
	struct pm_window *window = &reading->profile->lanes[pm_worker()].window;
	struct pm_text_part part;
	pm_window_open(window, reading->source);
	PM_TRY(pm_read_text_part(window, number, NULL, &part));
	struct pm_str rest = part.text;
	bool no_lbr = reading->header.says.no_lbr;
	if (part.offset < reading->header.size)
		rest = pm_str_from(rest, PM_MIN(reading->header.size - part.offset, rest.len));
	while (rest.len) {
		struct pm_fdata_batch batch;
		const char *fault = NULL;
		if (!pm_parse_plain_fdata(&rest, part.text.at, no_lbr, &batch))
			fault = pm_parse_fdata(&rest, no_lbr, &batch);
		if (fault)
			return fail_in_line(reading, fault, rest,
					    part.offset + (size_t)(rest.at - part.text.at));
		if (batch.row_count && !reading->has_records)
			reading->has_records = true;
		if (reading->adds)
			PM_TRY(add_batch(&reading->profile->fdata, &batch, reading->input->weight));
	}
	return NULL;
}

static struct pm_error *read_records(struct reading *reading)
{
	const struct pm_merge_job *job = reading->profile->job;
	size_t parts = pm_text_part_count(reading->source);
	if (!job->fails_with_any_input)
		PM_TRY(pm_parallel(job->pool, parts, read_part, reading));
	reading->adds = true;
	struct pm_error *error = pm_parallel(job->pool, parts, read_part, reading);
	if (error)
		pm_atomic_min(&reading->profile->changed_input,
			      pm_input_number(job, reading->input));
	return error;
}

static struct pm_error *note_sort(const struct reading *reading)
{
	struct pm_traits *traits = &reading->profile->traits;
	const struct pm_fdata_header *header = &reading->header.says;
	const struct pm_input *input = reading->input;
	PM_TRY(pm_note_trait(traits, PM_TRAIT_FORMAT, pm_str(pm_format_fdata.name), input));
	PM_TRY(pm_note_trait(traits, PM_TRAIT_BOLTED,
			     pm_str(header->is_bolted ? PM_WITH : PM_WITHOUT), input));
	return pm_note_trait(traits, PM_TRAIT_NO_LBR, pm_str(header->no_lbr ? PM_WITH : PM_WITHOUT),
			     input);
}

static struct pm_error *note_lone_header(const struct reading *reading)
{
	struct pm_buf text = {0};
	pm_put_fdata_header(&text, &reading->header.says);
	struct pm_error *error =
		pm_buf_check(&text)
			?: pm_note_trait(&reading->profile->traits, PM_TRAIT_LONE_HEADER,
					 pm_buf_str(&text), reading->input);
	free(text.at);
	return error;
}

struct pm_error *pm_fold_fdata(struct pm_bolt_profile *profile, struct pm_input *input,
			       const struct pm_source *source)
{
	struct reading reading = {profile, input, source, read_header(source->head)};
	const struct header *header = &reading.header;
	if (header->size == source->head.len && header->size < source->size)
		return pm_fail(PM_UNSUPPORTED, "the header is longer than %zu bytes", header->size);

	// A malformed profile has a say in what sort the inputs are of. Stray text has none.
	struct pm_error *error = read_records(&reading);
	if (error ? probe(source->head) : reading.has_records) {
		struct pm_error *lost = note_sort(&reading);
		if (lost) {
			pm_error_free(error);
			return lost;
		}
	}
	if (error)
		return error;
	if (!reading.has_records) {
		input->status = PM_EMPTY;
		input->remark = "the file has no records";
		return note_lone_header(&reading);
	}
	if (header->says.is_bolted_last)
		PM_TRY(pm_note_trait(&profile->traits, PM_TRAIT_BOLTED_LAST, pm_str(PM_WITH),
				     input));
	PM_TRY(pm_note_trait(&profile->traits, PM_TRAIT_EVENT_LIST, header->says.events, input));
	return pm_note_traits(&profile->traits, PM_TRAIT_EVENT, header->says.events, ' ', input);
}
