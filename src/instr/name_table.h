// The names of functions and vtables, as raw files store them (and indexed ones, for vtables):
//
//     table = (chunk | 0x00)*
//
// profile/name_chunk.h has the chunk's form. Each object file brings a chunk of its own, so
// programs that share object files share chunks, and those are inflated and hashed only once.
#pragma once

#include "base/inflate.h"
#include "base/simd.h"
#include "instr/store.h"

struct pm_name_chunk {
	struct pm_digest digest; // of the stored bytes
	bool is_cached;
	size_t count;
	struct pm_name *names[];
};

// Shared by all threads. A zeroed one can be freed.
struct pm_name_reader {
	struct pm_store *store;
	struct pm_set cache;
	atomic_size_t cached_bytes;
	struct pm_name_worker *workers;
};

struct pm_error *pm_name_reader_init(struct pm_name_reader *reader, struct pm_store *store);
void pm_name_reader_free(struct pm_name_reader *reader);

struct pm_name_table_entry {
	struct pm_str stored; // the whole chunk
	uint64_t offset;
	struct pm_name_chunk *chunk;
};

struct pm_name_table {
	PM_VEC(struct pm_name_table_entry) entries;
};

// Interns the names of a table that lies at `offset` of a file. `table` starts zeroed, and must be
// freed even after an error.
struct pm_error *pm_name_table_read(struct pm_name_reader *reader, struct pm_str bytes,
				    uint64_t offset, struct pm_name_table *table);
void pm_name_table_free(struct pm_name_table *table);

// The same, for a caller that wants the names appended to one list.
struct pm_error *pm_name_table_list(struct pm_name_reader *reader, struct pm_str bytes,
				    uint64_t offset, pm_name_list *names);

enum { PM_NAME_BATCH = 512 };

// Interns up to that many names, which are hashed side by side.
struct pm_error *pm_intern_batch(struct pm_store *store, const struct pm_str *texts, size_t count,
				 struct pm_name **ret);
