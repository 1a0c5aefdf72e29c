// BOLT's profiles: fdata, with or without branch records, and YAML.
#pragma once

#include "profile/kind.h"

extern const struct pm_kind pm_kind_bolt;
extern const struct pm_format pm_format_fdata, pm_format_bolt_yaml;

enum pm_bolt_listing { PM_LIST_NONE, PM_LIST_BY_ENTRIES, PM_LIST_BY_BRANCHES };

// What merge-fdata's command line can ask for. A job may have no options at all.
struct pm_bolt_merge_options {
	bool omit_yaml;
	int listing;	     // enum pm_bolt_listing
	struct pm_buf *list; // gets the functions in that order
};
