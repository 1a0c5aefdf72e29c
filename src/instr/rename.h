// Gives names to functions anew, between folding and resolving. Call targets, vtables and traces
// follow. Functions that end up with one name and hash are added up.
#pragma once

#include "instr/profile.h"
#include "profile/remapping.h"

// Sets *ret to the store's new name for the one with this MD5, or leaves it NULL if that stays. Any
// thread may call it.
typedef struct pm_error *pm_renamer(const void *context, struct pm_store *store, uint64_t md5,
				    struct pm_name **ret);

struct pm_error *pm_profile_rename(struct pm_instr_profile *profile, pm_renamer *renamer,
				   const void *context);

struct pm_error *pm_profile_remap(struct pm_instr_profile *profile,
				  const struct pm_remapping *remapping);
