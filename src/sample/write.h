// From a settled profile to a file.
#pragma once

#include "sample/passes.h"

// What a profile holds that not every format can.
enum pm_sample_content {
	PM_HOLDS_VTABLES = 1 << 0,
	PM_HOLDS_ATTRIBUTES = 1 << 1,
	PM_HOLDS_CALLEE_METADATA = 1 << 2,
	PM_HOLDS_WIDE_DISCRIMINATORS = 1 << 3, // of over 16 bits
	PM_HOLDS_OWN_TOTALS = 1 << 4,	       // that are not the sum of their parts
};

// Arranges every body for output. No transformation may follow.
struct pm_error *pm_sample_arrange(struct pm_sample_profile *profile, unsigned *ret_content);

// Refuses what the encoding cannot hold at all, reports what it leaves out, and writes.
struct pm_error *pm_sample_write(struct pm_sample_profile *profile, enum pm_encoding encoding,
				 const struct pm_sample_merge_options *options,
				 struct pm_output *output);

// Writes extensible binary that leaves nothing out, and that only profmill reads. Its names stay as
// they are: symbols, and MD5s as numerals.
struct pm_error *pm_sample_write_checkpoint(struct pm_sample_profile *profile,
					    struct pm_output *output);

// For the formats, and for show.

struct pm_sample_writer {
	struct pm_sample_profile *profile;
	const struct pm_sample_merge_options *options;
	unsigned content;
	bool writes_vtables, writes_md5, is_checkpoint;
	struct pm_output *output;
	bool is_trial; // nothing is written, and only the size counts
	_Atomic(uint64_t) size;
};

typedef void pm_function_writer(const void *context, struct pm_sample_function *function,
				struct pm_buf *buf);

// Threads format the profile's functions, which come out in order.
struct pm_error *pm_write_functions(struct pm_sample_writer *writer, pm_function_writer *put,
				    const void *context);

// Writes the buffer and releases it.
struct pm_error *pm_writer_drain(struct pm_sample_writer *writer, struct pm_buf *buf);

void pm_put_indent(struct pm_buf *buf, size_t width);
// "  3.1: ".
void pm_put_line_start(struct pm_buf *buf, size_t indent, uint64_t place);

// " name:count" for each target.
void pm_put_targets(struct pm_buf *buf, const struct pm_body *body, const struct pm_count *site,
		    pm_name_writer *put_name);

// The vtable site at `place`, or NULL. `*next` starts as pm_body_vtables(), and places must rise.
const struct pm_count *pm_find_vtables(const struct pm_body *body, const struct pm_count **next,
				       uint64_t place);

struct pm_error *pm_write_sample_text(struct pm_sample_writer *writer);

// These need the names listed, by pm_sample_list_names().
struct pm_error *pm_write_sample_binary(struct pm_sample_writer *writer,
					const pm_keyed_list *names);
struct pm_error *pm_write_sample_extbinary(struct pm_sample_writer *writer,
					   const pm_keyed_list *names);
struct pm_error *pm_write_sample_gcc(struct pm_sample_writer *writer, const pm_keyed_list *names);

// What the two binary formats share.
void pm_encode_start(struct pm_buf *buf, uint64_t format);
struct pm_error *pm_encode_summary(const struct pm_sample_writer *writer, struct pm_buf *buf);
void pm_encode_texts(struct pm_buf *buf, const pm_keyed_list *names);
void pm_encode_place(struct pm_buf *buf, uint64_t place);
void pm_encode_name(struct pm_buf *buf, const struct pm_name *name);
// By its context's index, if the profile has contexts.
void pm_encode_key(const struct pm_sample_writer *writer, const struct pm_sample_function *function,
		   struct pm_buf *buf);
void pm_encode_function(const void *writer, struct pm_sample_function *function,
			struct pm_buf *buf);
