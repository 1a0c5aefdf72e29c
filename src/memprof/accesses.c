//     accesses = name_count cold_count size names padding  count cold_hash:u64[]  count datum[]
//     datum    = id is_literal:u8 accesses count (file line:u32)[]
//
// The names are those that ids and files refer to, and then those of the cold symbols.
#include "memprof/accesses.h"

#include "base/simd.h"
#include "profile/name_chunk.h"

#include <inttypes.h>

struct pm_error *pm_accesses_name(struct pm_accesses *accesses, struct pm_str text, uint32_t *ret)
{
	*ret = 0;
	if (!accesses->name_set)
		accesses->name_set = calloc(1, sizeof(*accesses->name_set));
	struct pm_name *name = accesses->name_set ? pm_intern(accesses->name_set, &accesses->arena,
							      pm_hash(text), text)
						  : NULL;
	if (!name)
		return &pm_no_memory;
	if (!name->data) {
		PM_TRY(accesses->names.len < PM_MAX_NUMBERS ? PM_PUSH(&accesses->names, name)
							    : pm_fail_too_many());
		name->data = (void *)(uintptr_t)accesses->names.len;
	}
	*ret = (uint32_t)(uintptr_t)name->data - 1;
	return NULL;
}

struct pm_error *pm_accesses_count(struct pm_accesses *accesses, struct pm_datum datum,
				   uint64_t count, uint32_t *ret)
{
	uint32_t id = *ret = (uint32_t)datum.id;
	if (datum.is_literal)
		PM_TRY(pm_number(&accesses->literals, datum.id, &id));
	PM_TRY(pm_number(&accesses->data, pm_pack32(datum.is_literal, id), ret));
	if (*ret == accesses->sampled.len)
		PM_TRY(PM_PUSH(&accesses->sampled, (struct pm_sampled_datum){datum}));
	pm_accumulate(&accesses->sampled.at[*ret].count, count, 1);
	return NULL;
}

struct pm_error *pm_accesses_locate(struct pm_accesses *accesses, uint32_t sampled, uint64_t place)
{
	uint32_t number;
	bool is_new;
	PM_TRY(pm_number(&accesses->places, place, &number));
	PM_TRY(pm_note_key(&accesses->listed, pm_pack32(sampled, number), &is_new));
	return is_new ? pm_descend(&accesses->place_lists, &accesses->sampled.at[sampled].places,
				   number)
		      : NULL;
}

static struct pm_datum renamed(struct pm_datum datum, const pm_numbers *names)
{
	return datum.is_literal ? datum : (struct pm_datum){false, names->at[datum.id]};
}

static struct pm_error *absorb(struct pm_accesses *accesses, const struct pm_accesses *from,
			       pm_numbers *names, pm_numbers *places)
{
	PM_TRY(PM_RESIZE(names, from->names.len));
	for (size_t i = 0; i < names->len; i++)
		PM_TRY(pm_accesses_name(accesses, pm_name_str(from->names.at[i]), &names->at[i]));
	PM_EACH(sampled, &from->sampled) {
		uint32_t number;
		PM_TRY(pm_accesses_count(accesses, renamed(sampled->datum, names), sampled->count,
					 &number));
		PM_TRY(pm_list_labels(&from->place_lists, sampled->places, places));
		while (places->len) {
			uint64_t place = from->places.keys.at[places->at[--places->len]];
			PM_TRY(pm_accesses_locate(
				accesses, number,
				pm_pack32(names->at[pm_high32(place)], (uint32_t)place)));
		}
	}
	for (int is_literal = 0; is_literal < 2; is_literal++) {
		PM_EACH(id, &from->cold[is_literal].keys)
			PM_TRY(pm_accesses_add_cold(
				accesses, renamed((struct pm_datum){is_literal, *id}, names)));
	}
	return NULL;
}

struct pm_error *pm_accesses_absorb(struct pm_accesses *accesses, const struct pm_accesses *from)
{
	pm_numbers names = {0}, places = {0};
	struct pm_error *error = absorb(accesses, from, &names, &places);
	free(names.at);
	free(places.at);
	return error;
}

static struct pm_error *take_names(struct pm_accesses *accesses, struct pm_cursor *cursor,
				   struct pm_inflater *inflater, pm_numbers *names)
{
	uint64_t counts[2], size;
	struct pm_cursor table;
	PM_TRY(pm_take64(cursor, "the number of data symbols", &counts[0]));
	PM_TRY(pm_take64(cursor, "the number of cold symbols", &counts[1]));
	PM_TRY(pm_take64(cursor, "the size of the data symbols", &size));
	PM_TRY(pm_take_cursor(cursor, size, "the data symbols", &table));
	PM_TRY(pm_take_str(cursor, -size % 8, "padding", &(struct pm_str){0}));
	if (!size)
		return NULL;
	struct pm_stored_names stored;
	struct pm_str rest;
	PM_TRY(pm_take_names(&table, &stored));
	PM_TRY(pm_unpack_names(inflater, &stored, &rest));
	for (bool has_more = true; has_more;) {
		size_t left = rest.len;
		struct pm_str text = pm_str_split(&rest, PM_NAME_SEPARATOR);
		uint32_t name;
		has_more = text.len < left;
		PM_TRY(pm_accesses_name(accesses, text, &name));
		PM_TRY(names->len < counts[0]
			       ? PM_PUSH(names, name)
			       : pm_accesses_add_cold(accesses, (struct pm_datum){false, name}));
	}
	return NULL;
}

static struct pm_error *fail_no_name(const struct pm_cursor *cursor, uint64_t id)
{
	return pm_fail(PM_MALFORMED, "%s: there is no name %" PRIu64 ", before byte %" PRIu64,
		       cursor->phrase, id, pm_cursor_offset(cursor));
}

static struct pm_error *take_datum(struct pm_accesses *accesses, struct pm_cursor *cursor,
				   const pm_numbers *names)
{
	const uint8_t *at;
	uint32_t number;
	PM_TRY(pm_take(cursor, 1, 8 + 1 + 8 + 8, "a data access record", &at));
	struct pm_datum datum = {at[8], pm_load64(at, PM_LITTLE)};
	if (!datum.is_literal && datum.id >= names->len)
		return fail_no_name(cursor, datum.id);
	PM_TRY(pm_accesses_count(accesses, renamed(datum, names), pm_load64(at + 9, PM_LITTLE),
				 &number));
	PM_TRY(pm_take(cursor, pm_load64(at + 17, PM_LITTLE), 12, "source locations", &at));
	for (; at < cursor->pos; at += 12) {
		uint64_t file = pm_load64(at, PM_LITTLE);
		if (file >= names->len)
			return fail_no_name(cursor, file);
		PM_TRY(pm_accesses_locate(
			accesses, number,
			pm_pack32(names->at[file], pm_load32(at + 8, PM_LITTLE))));
	}
	return NULL;
}

static struct pm_error *take_data(struct pm_accesses *accesses, struct pm_cursor *cursor,
				  const pm_numbers *names)
{
	const uint8_t *at;
	uint64_t count;
	PM_TRY(pm_take64(cursor, "the number of cold literals", &count));
	PM_TRY(pm_take(cursor, count, 8, "cold literals", &at));
	for (; at < cursor->pos; at += 8)
		PM_TRY(pm_accesses_add_cold(accesses,
					    (struct pm_datum){true, pm_load64(at, PM_LITTLE)}));
	PM_TRY(pm_take64(cursor, "the number of data access records", &count));
	for (; count; count--)
		PM_TRY(take_datum(accesses, cursor, names));
	return NULL;
}

struct pm_error *pm_take_accesses(struct pm_accesses *accesses, struct pm_cursor *cursor)
{
	struct pm_inflater inflater = {0};
	pm_numbers names = {0};
	struct pm_error *error = take_names(accesses, cursor, &inflater, &names)
					 ?: take_data(accesses, cursor, &names);
	pm_inflater_free(&inflater);
	free(names.at);
	return error;
}

static struct pm_error *put_names(struct pm_buf *buf, const struct pm_accesses *accesses)
{
	const struct pm_numbering *cold = &accesses->cold[false];
	PM_VEC(struct pm_name *) names = {0};
	PM_TRY(PM_RESERVE(&names, accesses->names.len + cold->keys.len));
	PM_EACH(name, &accesses->names)
		names.at[names.len++] = *name;
	PM_EACH(id, &cold->keys)
		names.at[names.len++] = accesses->names.at[*id];
	struct pm_buf chunk = {0};
	pm_put_names(&chunk, names.at, names.len, true);
	pm_put_le64(buf, accesses->names.len);
	pm_put_le64(buf, cold->keys.len);
	pm_put_le64(buf, chunk.len);
	pm_put_padding(&chunk);
	pm_put_str(buf, pm_buf_str(&chunk));
	free(names.at);
	free(chunk.at);
	return pm_buf_check(&chunk);
}

struct pm_error *pm_put_accesses(struct pm_buf *buf, const struct pm_accesses *accesses)
{
	PM_TRY(put_names(buf, accesses));
	pm_put_le64(buf, accesses->cold[true].keys.len);
	PM_EACH(hash, &accesses->cold[true].keys)
		pm_put_le64(buf, *hash);
	pm_put_le64(buf, accesses->sampled.len);
	pm_numbers places = {0};
	PM_EACH(sampled, &accesses->sampled) {
		buf->failed |=
			pm_list_labels(&accesses->place_lists, sampled->places, &places) != 0;
		pm_put_le64(buf, sampled->datum.id);
		pm_put_char(buf, (char)sampled->datum.is_literal);
		pm_put_le64(buf, sampled->count);
		pm_put_le64(buf, places.len);
		while (places.len) {
			uint64_t place = accesses->places.keys.at[places.at[--places.len]];
			pm_put_le64(buf, pm_high32(place));
			pm_put_bytes(buf, &(uint32_t){(uint32_t)place}, 4);
		}
	}
	free(places.at);
	return pm_buf_check(buf);
}

void pm_accesses_free(struct pm_accesses *accesses)
{
	if (accesses->name_set)
		pm_set_free(accesses->name_set);
	free(accesses->name_set);
	pm_arena_free(&accesses->arena);
	free(accesses->names.at);
	free(accesses->sampled.at);
	pm_numbering_free(&accesses->literals);
	pm_numbering_free(&accesses->data);
	pm_numbering_free(&accesses->places);
	pm_numbering_free(&accesses->listed);
	pm_numbering_free(&accesses->place_lists.nodes);
	pm_numbering_free(&accesses->cold[0]);
	pm_numbering_free(&accesses->cold[1]);
}
