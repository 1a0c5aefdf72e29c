// The sum of some BOLT profiles. fdata.h and yaml_profile.h say what the rows of their tallies
// mean.
#pragma once

#include "bolt/bolt.h"
#include "bolt/tally.h"
#include "bolt/traits.h"

struct pm_bolt_profile {
	struct pm_tally fdata, yaml; // only one is of use in the end, since the formats do not mix
	// pseudo_probe_desc of YAML. The keys are a GUID and its hash under the first name, and a
	// hash under the second. `least` is a place in an input's list.
	struct pm_tally probes;
	struct pm_name *guids, *guid_hashes;

	const struct pm_merge_job *job;
	struct pm_traits traits;
	struct pm_bolt_lane {
		_Alignas(PM_CACHE_LINE) struct pm_window window;
		pm_row_list rows;
	} * lanes;
	// The first input that passed its check and then failed, when part of it had been added.
	_Atomic(uint64_t) changed_input;
	pm_tally_names functions; // those to write, in order
};

// A profile that is set must be destroyed, also after an error.
struct pm_error *pm_bolt_create(const struct pm_merge_job *job, struct pm_bolt_profile **ret);
void pm_bolt_destroy(struct pm_bolt_profile *profile);

static inline bool pm_bolt_is_yaml(const struct pm_bolt_profile *profile)
{
	return pm_trait_is(&profile->traits, PM_TRAIT_FORMAT, pm_format_bolt_yaml.name);
}

// Fills `functions` with the names that have rows and that the job's filter keeps, sorted by
// name. Warns of those whose counts overflowed.
struct pm_error *pm_bolt_select(struct pm_bolt_profile *profile, const struct pm_tally *tally,
				void (*put_name)(struct pm_buf *buf, struct pm_str name));

// Writes `functions` in parallel. `put` gets each with its rows, as pm_tally_sort() gives them.
struct pm_bolt_writer {
	const struct pm_tally *tally;
	pm_row_order *order;
	size_t names_per_row; // about how often a row's text repeats the function's name
	void (*put)(const void *context, const struct pm_name *name, const pm_row_list *rows,
		    struct pm_buf *buf);
	const void *context;
};

struct pm_error *pm_bolt_write_functions(struct pm_bolt_profile *profile,
					 const struct pm_bolt_writer *writer,
					 struct pm_output *output);
