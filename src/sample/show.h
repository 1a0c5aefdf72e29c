// `show` for sample profiles, in llvm-profdata's words.
#pragma once

#include "sample/write.h"

struct pm_error *pm_sample_show(const struct pm_show_job *job, struct pm_output *output);

// How the functions below print.
struct pm_sample_style {
	pm_name_writer *put_name;
	const struct pm_sample_function *first; // of the list
};

// These two are pm_function_writers, whose context is a style. The first also takes NULL, for a
// function that was not found.
void pm_show_sample_function(const void *context, struct pm_sample_function *function,
			     struct pm_buf *buf);
void pm_show_sample_json(const void *context, struct pm_sample_function *function,
			 struct pm_buf *buf);

// At most `limit` functions, unless that is 0.
void pm_show_hot_functions(struct pm_buf *buf, const struct pm_sample_profile *profile,
			   const struct pm_sample_summary *summary, uint64_t limit,
			   const struct pm_sample_style *style);
