#include "instr/correlate.h"

#include "binary/debug_store.h"
#include "instr/name_table.h"

#include <inttypes.h>

#define BITMAP_SECTION "__llvm_prf_bits"
#define RECORDS_SECTION "__llvm_covdata"
#define NAMES_SECTION "__llvm_covnames"

// A stand-in's. Its pointers are offsets in their sections.
struct record {
	uint64_t name_md5, hash, counter, bitmap;
	uint32_t counters, bitmap_bytes;
};

struct work {
	struct pm_correlator *correlator;
	const struct pm_elf *elf;
	GElf_Shdr counters, bitmap;
	uint64_t warnings;

	const struct pm_raw_profile *profile;
	struct pm_store *store;
	struct pm_stand_in *stand_in;
	size_t names_size;
	PM_VEC(struct pm_str) probe_names; // of each record
	uint8_t *is_taken;		   // a bit for each byte of the counters
};

static bool uses_dwarf(const struct pm_correlation_options *options)
{
	return options->debug_info || options->correlate == PM_CORRELATE_DEBUG_INFO;
}

static struct pm_error *check_options(const struct pm_correlation_options *options)
{
	bool searches = options->debuginfod || options->directory_count;
	if (!!options->debug_info + !!options->binary_file + searches > 1)
		return pm_fail(PM_USAGE,
			       "Expected only one of %s-binary-file, -debuginfod or "
			       "-debug-file-directory",
			       options->debug_info ? "-debug-info, " : "");
	if (searches && !options->correlate)
		return pm_fail(PM_USAGE, "Expected --correlate when --%s is provided",
			       options->debuginfod ? "debuginfod" : "debug-file-directory");
	if (!searches && options->correlate)
		return pm_fail(PM_USAGE, "Expected --debuginfod or --debug-file-directory when "
					 "--correlate is provided");
	return NULL;
}

static struct pm_error *check_sections(const struct pm_elf *elf, bool dwarf)
{
	static const char *const names[] = {PM_COUNTERS_SECTION, RECORDS_SECTION, NAMES_SECTION};
	for (size_t i = 0; i < (dwarf ? 1 : PM_COUNT(names)); i++) {
		if (!pm_elf_section(elf, names[i]))
			return pm_fail(PM_INCOMPATIBLE,
				       "%s: " PM_SAY_UNCORRELATED ": could not find section (%s)",
				       elf->path, names[i]);
	}
	return NULL;
}

struct pm_error *pm_correlator_init(struct pm_correlator *correlator,
				    const struct pm_correlation_options *options,
				    struct pm_pool *pool, struct pm_ledger *ledger)
{
	*correlator = (struct pm_correlator){options, pool, ledger};
	PM_TRY(check_options(options));
	const char *path = options->debug_info ?: options->binary_file;
	if (!path)
		return NULL;
	PM_TRY(pm_error_in(path, pm_elf_open(&correlator->named, path)));
	PM_TRY(check_sections(&correlator->named, uses_dwarf(options)));
	return uses_dwarf(options) ? pm_unpack_dwarf(&correlator->named) : NULL;
}

void pm_correlator_free(struct pm_correlator *correlator)
{
	pm_elf_close(&correlator->named);
}

static struct pm_error *check_build(const struct pm_elf *elf, const struct pm_raw_profile *profile)
{
	struct pm_build_id id = pm_build_id_of(profile->binary_id.at, profile->binary_id.len);
	if (id.len && elf->id.len && pm_build_id_compare(&id, &elf->id) != 0)
		return pm_error_in(PM_SAY_UNCORRELATED,
				   pm_error_in(elf->path, pm_fail_other_build(&elf->id, &id)));
	uint64_t size = pm_elf_section(elf, PM_COUNTERS_SECTION)->header.sh_size;
	if (pm_div_up(size, profile->counter_size) != profile->counter_count)
		return pm_fail(PM_INCOMPATIBLE,
			       PM_SAY_UNCORRELATED ": %s: it is another program, with %" PRIu64
						   " bytes of counters and not %" PRIu64,
			       elf->path, size, profile->counters.size);
	return NULL;
}

struct pm_error *pm_correlator_check(const struct pm_correlator *correlator,
				     const struct pm_raw_profile *profile)
{
	bool is_named = correlator && correlator->named.handle;
	if (!profile->is_correlated)
		return is_named && profile->record_count
			       ? pm_fail(PM_INCOMPATIBLE,
					 "debug info/binary for correlation is not necessary: the "
					 "file holds its own records")
			       : NULL;
	if (is_named)
		return check_build(&correlator->named, profile);
	if (!correlator || !correlator->options->correlate)
		return pm_fail(PM_INCOMPATIBLE,
			       "debug info/binary for correlation is required: the file holds "
			       "counters without their records; merge it with --%s=PROGRAM",
			       profile->flags & PM_CORRELATED ? "debug-info" : "binary-file");
	if (!profile->binary_id.len)
		return pm_fail(PM_INCOMPATIBLE,
			       PM_SAY_UNCORRELATED ": there is no build ID in the profile, or more "
						   "than one; link with -Wl,--build-id");
	return NULL;
}

static const struct pm_topic unusable = {"correlation", NULL, PM_WARN, .prints_all = true};

static struct pm_error *leave_out(struct work *work, struct pm_str name, const char *why)
{
	uint64_t most = work->correlator->options->max_warnings;
	if (++work->warnings > most && most)
		return NULL;
	return pm_notify(work->correlator->ledger, (struct pm_notice){.topic = &unusable},
			 "%s: %s %.*s; left it out", work->elf->path, why, PM_STR_ARG(name));
}

static struct pm_error *end_warnings(const struct work *work)
{
	uint64_t most = work->correlator->options->max_warnings;
	if (!most || work->warnings <= most)
		return NULL;
	return pm_notify(work->correlator->ledger, (struct pm_notice){.topic = &unusable},
			 "%s: Suppressed %" PRIu64 " additional warnings", work->elf->path,
			 work->warnings - most);
}

static struct pm_error *fail_no_records(const struct pm_elf *elf)
{
	return pm_fail(PM_INCOMPATIBLE,
		       "%s: " PM_SAY_UNCORRELATED
		       ": could not find any profile data metadata in correlated file",
		       elf->path);
}

// What linkers write for the address of something that they dropped.
static bool is_dropped(uint64_t address)
{
	return !address || address == UINT32_MAX || address == UINT64_MAX;
}

static bool holds(const GElf_Shdr *section, uint64_t address, uint64_t size)
{
	uint64_t offset = address - section->sh_addr;
	return offset < section->sh_size && size <= section->sh_size - offset;
}

static struct pm_error *keep_usable(struct work *work, struct pm_probe_unit *unit)
{
	size_t kept = 0, width = work->profile ? work->profile->counter_size : 1;
	for (size_t i = 0; i < unit->probes.len; i++) {
		struct pm_probe probe = unit->probes.at[i];
		if (is_dropped(probe.address))
			continue;
		if (!probe.is_complete || !probe.counters || probe.counters > UINT32_MAX) {
			PM_TRY(leave_out(work, probe.name, "Incomplete DIE for function"));
		} else if (!holds(&work->counters, probe.address, probe.counters * width)) {
			PM_TRY(leave_out(work, probe.name, "CounterPtr out of range for function"));
		} else {
			probe.address -= work->counters.sh_addr;
			if (unit->sources.len)
				unit->sources.at[kept] = unit->sources.at[i];
			unit->probes.at[kept++] = probe;
		}
	}
	unit->probes.len = kept;
	return NULL;
}

static struct pm_error *read_probes(struct work *work, struct pm_probes *probes)
{
	PM_TRY(pm_error_in(work->elf->path,
			   pm_read_probes(probes, work->elf, work->correlator->pool)));
	size_t count = 0;
	PM_EACH(unit, &probes->units) {
		PM_TRY(keep_usable(work, unit));
		count += unit->probes.len;
	}
	PM_TRY(end_warnings(work));
	return count ? NULL : fail_no_records(work->elf);
}

static struct work work_on(struct pm_correlator *correlator, const struct pm_elf *elf)
{
	const struct pm_section *bitmap = pm_elf_section(elf, BITMAP_SECTION);
	return (struct work){correlator, elf, pm_elf_section(elf, PM_COUNTERS_SECTION)->header,
			     bitmap ? bitmap->header : (GElf_Shdr){0}};
}

struct pm_error *pm_correlator_probes(struct pm_correlator *correlator, struct pm_probes *probes)
{
	struct work work = work_on(correlator, &correlator->named);
	return read_probes(&work, probes);
}

// Each copy of an inline function has a record, and all point to the counters that were kept.
static bool take(struct work *work, uint64_t counter)
{
	bool was_free = !(work->is_taken[counter / 8] >> counter % 8 & 1);
	work->is_taken[counter / 8] |= (uint8_t)(1 << counter % 8);
	return was_free;
}

static struct pm_error *intern_batch(void *context, size_t batch)
{
	const struct work *work = context;
	size_t first = batch * PM_NAME_BATCH;
	return pm_intern_batch(work->store, work->probe_names.at + first,
			       PM_MIN(work->probe_names.len - first, PM_NAME_BATCH),
			       work->stand_in->names.at + first);
}

static struct pm_error *add_probes(struct work *work, const struct pm_probes *probes)
{
	PM_EACH(unit, &probes->units) {
		PM_EACH(probe, &unit->probes) {
			if (!take(work, probe->address))
				continue;
			struct record record = {.hash = probe->hash,
						.counter = probe->address,
						.counters = (uint32_t)probe->counters};
			pm_put_bytes(&work->stand_in->bytes, &record, sizeof(record));
			PM_TRY(PM_PUSH(&work->probe_names, probe->name));
		}
	}
	size_t count = work->probe_names.len;
	PM_TRY(PM_RESIZE(&work->stand_in->names, count));
	PM_TRY(pm_set_reserve(&work->store->names, count));
	return pm_parallel(work->store->pool, pm_div_up(count, PM_NAME_BATCH), intern_batch, work);
}

static struct pm_error *from_dwarf(struct work *work)
{
	static const struct pm_topic bitmaps_lost = {"bitmaps-left-out", NULL, PM_WARN};
	struct pm_probes probes = {0};
	struct pm_error *error = read_probes(work, &probes) ?: add_probes(work, &probes);
	free(work->probe_names.at);
	pm_probes_free(&probes);
	if (error || !work->profile->bitmap.size)
		return error;
	return pm_notify(work->correlator->ledger, (struct pm_notice){.topic = &bitmaps_lost},
			 "%s: left out the MC/DC bitmaps, which DWARF does not describe; "
			 "-profile-correlate=binary keeps them",
			 work->elf->path);
}

// It is laid out as in a raw file of the same version, but its pointers are addresses.
static struct pm_error *add_stored(struct work *work, const uint8_t *stored)
{
	const struct pm_raw_profile *profile = work->profile;
	struct record record = {
		pm_raw_field(profile, stored, PM_RAW_NAME_MD5),
		pm_raw_field(profile, stored, PM_RAW_HASH),
		pm_raw_field(profile, stored, PM_RAW_COUNTER_POINTER),
		pm_raw_field(profile, stored, PM_RAW_BITMAP_POINTER),
		(uint32_t)pm_raw_field(profile, stored, PM_RAW_COUNTER_COUNT),
		(uint32_t)pm_raw_field(profile, stored, PM_RAW_BITMAP_BYTES),
	};
	if (is_dropped(record.counter))
		return NULL;
	if (!holds(&work->counters, record.counter, record.counters * profile->counter_size)) {
		struct pm_buf md5 = {0};
		pm_put_hex64(&md5, record.name_md5);
		struct pm_error *error = leave_out(work, pm_buf_str(&md5),
						   "CounterPtr out of range for function with MD5");
		free(md5.at);
		return error;
	}
	record.counter -= work->counters.sh_addr;
	record.bitmap -= work->bitmap.sh_addr;
	if (take(work, record.counter))
		pm_put_bytes(&work->stand_in->bytes, &record, sizeof(record));
	return NULL;
}

static struct pm_error *from_sections(struct work *work)
{
	const struct pm_elf *elf = work->elf;
	struct pm_str stored = pm_section_bytes(elf, pm_elf_section(elf, RECORDS_SECTION));
	size_t size = work->profile->record_size;
	for (size_t at = 0; at < stored.len; at += size) {
		uint8_t padded[UINT8_MAX]; // the last may lack its padding
		const uint8_t *record = (const uint8_t *)stored.at + at;
		if (stored.len - at < size)
			record = memcpy(memset(padded, 0, size), record, stored.len - at);
		PM_TRY(add_stored(work, record));
	}
	PM_TRY(end_warnings(work));
	struct pm_buf *bytes = &work->stand_in->bytes;
	if (!bytes->len && !bytes->failed)
		return fail_no_records(elf);
	struct pm_str names = pm_section_bytes(elf, pm_elf_section(elf, NAMES_SECTION));
	pm_put_str(bytes, names);
	work->names_size = names.len;
	return NULL;
}

#define FIELD(name)                                                               \
	{                                                                         \
		offsetof(struct record, name), sizeof(((struct record *)0)->name) \
	}

static struct pm_raw_profile describe(const struct pm_raw_profile *profile, size_t records_size,
				      size_t names_size)
{
	return (struct pm_raw_profile){
		.version = profile->version,
		.flags = profile->flags,
		.pointer_size = 8,
		.counter_size = profile->counter_size,
		.record_size = sizeof(struct record),
		.fields = {[PM_RAW_NAME_MD5] = FIELD(name_md5),
			   [PM_RAW_HASH] = FIELD(hash),
			   [PM_RAW_COUNTER_POINTER] = FIELD(counter),
			   [PM_RAW_BITMAP_POINTER] = FIELD(bitmap),
			   [PM_RAW_COUNTER_COUNT] = FIELD(counters),
			   [PM_RAW_BITMAP_BYTES] = FIELD(bitmap_bytes)},
		.record_count = records_size / sizeof(struct record),
		.counter_count = profile->counter_count,
		.records = {0, records_size},
		.counters = profile->counters,
		.bitmap = profile->bitmap,
		.names = {records_size, names_size},
		.values_offset =
			records_size + names_size + profile->counters.size + profile->bitmap.size,
	};
}

static struct pm_error *make_stand_in(struct pm_correlator *correlator, const struct pm_elf *elf,
				      const struct pm_raw_profile *profile, struct pm_store *store,
				      struct pm_stand_in *ret)
{
	struct work work = work_on(correlator, elf);
	work.profile = profile;
	work.store = store;
	work.stand_in = ret;
	work.is_taken = calloc(profile->counters.size / 8 + 1, 1);
	struct pm_error *error = !work.is_taken			   ? &pm_no_memory
				 : uses_dwarf(correlator->options) ? from_dwarf(&work)
								   : from_sections(&work);
	free(work.is_taken);
	PM_TRY(error ?: pm_buf_check(&ret->bytes));
	ret->profile = describe(profile, ret->bytes.len - work.names_size, work.names_size);
	return NULL;
}

struct pm_error *pm_correlate(struct pm_correlator *correlator,
			      const struct pm_raw_profile *profile, struct pm_store *store,
			      struct pm_stand_in *ret)
{
	const struct pm_correlation_options *options = correlator->options;
	if (correlator->named.handle)
		return make_stand_in(correlator, &correlator->named, profile, store, ret);
	struct pm_debug_store programs = {options->directories, options->directory_count,
					  options->debuginfod};
	struct pm_elf elf = {0};
	PM_TRY(pm_error_in(PM_SAY_UNCORRELATED,
			   pm_debug_store_open(&programs, profile->binary_id, &elf)));
	struct pm_error *error = check_sections(&elf, uses_dwarf(options))
					 ?: check_build(&elf, profile)
					 ?: make_stand_in(correlator, &elf, profile, store, ret);
	pm_elf_close(&elf);
	return error;
}
