// --remapping-file: new names for symbols, as after a change of namespace or ABI.
//
//     line = OLD blank+ NEW | "#" comment
//
// Each name is looked up once, so two can be swapped. Several may get the same new name.
#pragma once

#include "base/set.h"
#include "profile/ledger.h"

struct pm_rule {
	uint64_t old_md5, new_md5;
	struct pm_str old_name, new_name;
};

// A zeroed one can be freed.
struct pm_remapping {
	struct pm_buf text;
	PM_VEC(struct pm_rule) rules;
	struct pm_set by_md5;
};

// `path` may be "-". Errors name it.
struct pm_error *pm_remapping_read(struct pm_remapping *remapping, const char *path,
				   struct pm_ledger *ledger);
void pm_remapping_free(struct pm_remapping *remapping);

// By MD5, since that is all that profiles hold of some names. NULL if the name stays.
static inline const struct pm_rule *pm_rule_for(const struct pm_remapping *remapping, uint64_t md5)
{
	return pm_set_find(&remapping->by_md5, md5, NULL, NULL);
}
