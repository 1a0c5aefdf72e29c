// An indexed or text file, read and checked but not yet added to anything. It has to count whole or
// not at all, so what it would add waits here. Records that would add nothing are not kept.
//
// Where a bad input fails the whole merge, nothing has to wait. Each part is then committed at
// once, while its functions are still in the cache.
#pragma once

#include "instr/census.h"
#include "instr/file.h"

// One thread's. A zeroed stage can be used for file after file, and keeps its memory.
struct pm_record_stage {
	struct pm_census census;
	PM_VEC(struct pm_buf) parts;
	size_t part_count;
	pm_lock census_lock;
};

// Each thread that helps with a part needs a batch of its own.
struct pm_batch_worker {
	_Alignas(PM_CACHE_LINE) struct pm_batch batch;
	struct pm_buf staged; // for committing at once
};

struct pm_staging {
	struct pm_record_stage *stage;
	struct pm_store *store;
	struct pm_batch_worker *workers;
	const struct pm_instr_file *file;
	size_t input;
	uint64_t weight;
	bool commits_at_once;
};

struct pm_error *pm_stage_records(struct pm_staging *staging);
struct pm_error *pm_commit_records(struct pm_staging *staging);

void pm_record_stage_free(struct pm_record_stage *stage);
