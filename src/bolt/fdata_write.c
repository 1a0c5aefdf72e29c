#include "bolt/fdata.h"

void pm_put_place_name(struct pm_buf *buf, struct pm_str place)
{
	for (struct pm_str rest = pm_str_from(place, 2); rest.len;) {
		pm_put_str(buf, pm_str_split(&rest, '\\'));
		if (rest.len) {
			pm_put_char(buf, rest.at[0]);
			rest = pm_str_from(rest, 1);
		}
	}
}

void pm_put_fdata_header(struct pm_buf *buf, const struct pm_fdata_header *header)
{
	if (header->is_bolted && !header->is_bolted_last)
		pm_put(buf, "boltedcollection\n");
	if (header->no_lbr) {
		pm_put(buf, header->events.len ? "no_lbr " : "no_lbr");
		pm_put_str(buf, header->events);
		pm_put_char(buf, '\n');
	}
	if (header->is_bolted_last)
		pm_put(buf, "boltedcollection\n");
}

int pm_compare_fdata_rows(const void *left, const void *right)
{
	const struct pm_row *a = ((const struct pm_keyed *)left)->item;
	const struct pm_row *b = ((const struct pm_keyed *)right)->item;
	if (a->key[PM_FDATA_TARGET] == b->key[PM_FDATA_TARGET])
		return PM_COMPARE(a->key[PM_FDATA_TARGET_OFFSET], b->key[PM_FDATA_TARGET_OFFSET]);
	return pm_str_compare(pm_name_str(pm_name_in(a->key[PM_FDATA_TARGET])),
			      pm_name_str(pm_name_in(b->key[PM_FDATA_TARGET])));
}

// "TYPE NAME OFFSET ".
static void put_location(struct pm_buf *buf, const struct pm_name *place, uint64_t offset)
{
	pm_put_str(buf, pm_name_str(place));
	pm_put_short_hex(buf, " ", offset, PM_LOWER_HEX);
	pm_put_char(buf, ' ');
}

static void put_records(const void *context, const struct pm_name *place, const pm_row_list *rows,
			struct pm_buf *buf)
{
	(void)context;
	PM_EACH(element, rows) {
		const struct pm_row *row = element->item;
		const struct pm_name *target = pm_name_in(row->key[PM_FDATA_TARGET]);
		put_location(buf, place, row->key[PM_FDATA_OFFSET]);
		if (target)
			put_location(buf, target, row->key[PM_FDATA_TARGET_OFFSET]);
		if (target && !pm_place_is_memory(place->text)) {
			pm_put_decimal(buf, row->counts[PM_FDATA_MISPREDICTIONS]);
			pm_put_char(buf, ' ');
		}
		pm_put_decimal(buf, row->counts[PM_FDATA_COUNT]);
		pm_put_char(buf, '\n');
	}
}

struct pm_error *pm_write_fdata(struct pm_bolt_profile *profile, struct pm_output *output)
{
	struct pm_traits *traits = &profile->traits;
	bool no_lbr = pm_trait_is(traits, PM_TRAIT_NO_LBR, PM_WITH);
	struct pm_buf header = {0}, events = {0};
	pm_put_traits(&events, traits, PM_TRAIT_EVENT, " ");
	struct pm_fdata_header joined = {pm_trait_is(traits, PM_TRAIT_BOLTED, PM_WITH), no_lbr,
					 pm_trait_is(traits, PM_TRAIT_BOLTED_LAST, PM_WITH),
					 pm_buf_str(&events)};
	if (traits->values[PM_TRAIT_FORMAT].len)
		pm_put_fdata_header(&header, &joined);
	else
		pm_put_str(&header, pm_first_trait(traits, PM_TRAIT_LONE_HEADER));
	header.failed |= events.failed;
	free(events.at);
	PM_TRY(pm_output_drain(output, &header));

	struct pm_bolt_writer writer = {&profile->fdata, pm_compare_fdata_rows, no_lbr ? 1 : 2,
					put_records};
	return pm_bolt_write_functions(profile, &writer, output);
}
