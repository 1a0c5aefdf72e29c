// file    = magic, u64 size, u64 size of an entry, section entries, section records,
//           section unused, u64 features[4]
// pipe    = magic, u64 16, records
// section = u64 offset, u64 size
// entry   = perf_event_attr, section ids
//
// A section for each bit of `features` follows the records.
#include "perf/recording.h"

#include "base/simd.h"

#include <inttypes.h>
#include <linux/perf_event.h>

enum { PIPE_HEADER = 16, OLD_HEADER = 72, HEADER = 104, SECTION = 16, FEATURE_BITS = 256 };
enum { BUILD_IDS = 2, HOST = 3, RELEASE = 4, EVENT_DESCRIPTIONS = 12, DIRECTORY = 24 };
enum { MISC_HAS_ID_SIZE = 1 << 15 };

struct pm_error *pm_bear_shortfall(struct pm_recording *recording, struct pm_error *error)
{
	if (!error || error->code != PM_TRUNCATED || !recording->counts->is_lenient)
		return error;
	if (recording->shortfall)
		pm_error_free(error);
	else
		recording->shortfall = error;
	return NULL;
}

struct pm_name *pm_recorded_path(struct pm_recording *recording, struct pm_str path)
{
	struct pm_name *name = pm_intern(&recording->paths, &recording->arena, pm_hash(path), path);
	if (name && !name->data)
		name->data = PM_ARENA_ARRAY(&recording->arena, struct pm_recorded_file, 1);
	return name && name->data ? name : NULL;
}

// body = u32 pid, id[20], u8 size of the id, 3 bytes, path
struct pm_error *pm_read_build_id(struct pm_recording *recording, struct pm_perf_record *record)
{
	const uint8_t *at;
	PM_TRY(pm_take(&record->body, 1, 28, "a build id", &at));
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	struct pm_name *path = pm_recorded_path(recording, pm_rest_as_text(&record->body));
	if (!path)
		return &pm_no_memory;
	struct pm_recorded_file *file = path->data;
	file->id = pm_build_id_of(at + 4, record->misc & MISC_HAS_ID_SIZE ? at[24] : 20);
	if (mode == PERF_RECORD_MISC_KERNEL &&
	    (strcmp(path->text, PM_KERNEL_NAME) == 0 || strstr(path->text, "vmlinux")))
		recording->kernel_id = file->id;
	return NULL;
}

static struct pm_error *read_build_ids(struct pm_recording *recording, struct pm_cursor *section)
{
	for (struct pm_perf_record record; pm_next_record(section, &record);)
		PM_TRY(pm_read_build_id(recording, &record));
	if (pm_cursor_left(section))
		return pm_fail(PM_MALFORMED,
			       PM_PERF_MALFORMED ": the build id at offset %" PRIu64
						 " has a wrong size",
			       pm_cursor_offset(section));
	return NULL;
}

static struct pm_error *keep(struct pm_recording *recording, struct pm_cursor *section)
{
	struct pm_str bytes = {(const char *)section->pos, pm_cursor_left(section)};
	PM_TRY(pm_arena_copy(&recording->arena, bytes, &bytes));
	*section =
		pm_cursor_over(bytes, pm_cursor_offset(section), section->order, section->phrase);
	return NULL;
}

// text = u32 size, bytes
static struct pm_error *read_text(struct pm_recording *recording, struct pm_cursor *section,
				  struct pm_str *ret)
{
	const uint8_t *size;
	PM_TRY(pm_take(section, 1, 4, "the size of a name", &size));
	PM_TRY(keep(recording, section));
	*ret = pm_rest_as_text(section);
	return NULL;
}

struct pm_error *pm_read_feature(struct pm_recording *recording, uint64_t feature,
				 struct pm_cursor section)
{
	if (!pm_cursor_left(&section))
		return NULL;
	switch (feature) {
	case BUILD_IDS:
		return read_build_ids(recording, &section);
	case HOST:
		return read_text(recording, &section, &recording->host);
	case RELEASE:
		return read_text(recording, &section, &recording->release);
	case EVENT_DESCRIPTIONS:
		recording->descriptions = section;
		return keep(recording, &recording->descriptions);
	default:
		return NULL;
	}
}

static struct pm_error *check_range(const struct pm_source *source, uint64_t offset, uint64_t size,
				    const char *what)
{
	uint64_t end = pm_add_saturating(offset, size);
	return end > source->size ? pm_fail_cut_short(PM_PERF_TRUNCATED, what, end, source->size)
				  : NULL;
}

static struct pm_error *read_range(struct pm_recording *recording, uint64_t offset, uint64_t size,
				   const char *what, struct pm_cursor *ret)
{
	const struct pm_source *source = recording->data.source;
	*ret = pm_cursor_over(pm_str(""), offset, recording->order, PM_PERF_MALFORMED);
	PM_TRY(check_range(source, offset, size, what));
	// Sections do not overlap, so a damaged table cannot make this read a file many times over.
	if (recording->arena.size / 4 > source->size + (1 << 20))
		return pm_fail(PM_MALFORMED, PM_PERF_MALFORMED ": its sections overlap");
	char *bytes = pm_arena_alloc(&recording->arena, size + 1);
	if (!bytes)
		return &pm_no_memory;
	*ret = pm_cursor_over((struct pm_str){bytes, size}, offset, ret->order, ret->phrase);
	return pm_source_read(source, offset, size, bytes);
}

static struct pm_error *read_section(struct pm_recording *recording, const uint8_t *section,
				     const char *what, struct pm_cursor *ret)
{
	return read_range(recording, pm_load64(section, recording->order),
			  pm_load64(section + 8, recording->order), what, ret);
}

static struct pm_error *read_events(struct pm_recording *recording, const uint8_t *header)
{
	uint64_t entry_size = pm_load64(header + 16, recording->order);
	struct pm_cursor entries, attr, ids;
	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION)
		return pm_fail(PM_MALFORMED,
			       PM_PERF_MALFORMED
			       ": the size of an event, at offset 16, is %" PRIu64,
			       entry_size);
	PM_TRY(read_section(recording, header + 24, "list of events", &entries));
	while (pm_cursor_left(&entries)) {
		const uint8_t *section;
		PM_TRY(pm_take_cursor(&entries, entry_size - SECTION, "an event", &attr));
		PM_TRY(pm_take(&entries, 1, SECTION, "the place of an event's ids", &section));
		PM_TRY(read_section(recording, section, "lists of event ids", &ids));
		PM_TRY(pm_events_add(&recording->events, attr, ids));
	}
	return NULL;
}

// The bits lie in the writer's longs, whose size a big-endian file betrays by always naming a host.
static bool has_feature(const uint8_t *bits, enum pm_byte_order order, unsigned feature)
{
	if (pm_load64(bits, order) >> HOST & 1)
		return pm_load64(bits + feature / 64 * 8, order) >> feature % 64 & 1;
	return pm_load32(bits + feature / 32 * 4, order) >> feature % 32 & 1;
}

static struct pm_error *read_features(struct pm_recording *recording, const uint8_t *bits)
{
	enum pm_byte_order order = recording->order;
	uint64_t count = 0;
	for (unsigned feature = 0; feature < FEATURE_BITS; feature++)
		count += has_feature(bits, order, feature);
	struct pm_cursor table, section;
	PM_TRY(read_range(recording, recording->data.end, count * SECTION, "table of sections",
			  &table));
	for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
		if (!has_feature(bits, order, feature))
			continue;
		PM_TRY(check_range(recording->data.source, pm_load64(table.pos, order),
				   pm_load64(table.pos + 8, order), "sections"));
		if (feature == BUILD_IDS || feature == HOST || feature == RELEASE ||
		    feature == EVENT_DESCRIPTIONS) {
			PM_TRY(read_section(recording, table.pos, "sections", &section));
			PM_TRY(pm_read_feature(recording, feature, section));
		}
		table.pos += SECTION;
	}
	return NULL;
}

// All that comes after the list of events, and that a recording which is cut short may lack.
static struct pm_error *find_records(struct pm_recording *recording, const uint8_t *header,
				     bool has_features)
{
	struct pm_perf_part *data = &recording->data;
	uint64_t start = pm_load64(header + 40, recording->order),
		 size = pm_load64(header + 48, recording->order);
	data->start = PM_MIN(start, data->end);
	recording->is_directory =
		has_features && has_feature(header + OLD_HEADER, recording->order, DIRECTORY);
	if (!size)
		return pm_fail(PM_TRUNCATED, PM_PERF_TRUNCATED
			       ": its header gives no size; perf was killed, or is still running");
	PM_TRY(check_range(data->source, start, size, "data"));
	data->end = start + size;
	return has_features ? read_features(recording, header + OLD_HEADER) : NULL;
}

struct pm_error *pm_read_perf_header(struct pm_recording *recording, const struct pm_source *source)
{
	const uint8_t *header = (const uint8_t *)source->head.at;
	recording->order = header[0] == '2' ? PM_BIG : PM_LITTLE;
	recording->data = (struct pm_perf_part){source, PIPE_HEADER, source->size};
	PM_TRY(check_range(source, 0, PIPE_HEADER, "header"));
	uint64_t size = pm_load64(header + 8, recording->order);
	recording->is_pipe = size == PIPE_HEADER;
	if (recording->is_pipe)
		return NULL;
	if (size != OLD_HEADER && size < HEADER)
		return pm_fail(PM_MALFORMED,
			       PM_PERF_MALFORMED
			       ": the size of the header, at offset 8, is %" PRIu64,
			       size);
	PM_TRY(check_range(source, 0, size, "header"));
	PM_TRY(read_events(recording, header));
	return pm_bear_shortfall(recording, find_records(recording, header, size >= HEADER));
}
