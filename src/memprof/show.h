// `show --memory` has two styles: a listing for raw profiles, and YAML that can be merged again.
#pragma once

#include "memprof/raw.h"

struct pm_memprof_show {
	const struct pm_show_job *job;
	const struct pm_memprof_style *style;
	struct pm_memprof profile; // arranged
	struct pm_memprof_summary summary;
	pm_numbers depths;

	// Of a raw profile.
	struct pm_symbolizer symbolizer;
	struct pm_raw_memprof raw;
	size_t known_stacks;

	// Each frame is formatted once.
	struct pm_buf frame_texts;
	PM_VEC(size_t) frame_starts;
};

struct pm_memprof_style {
	void (*put_head)(const struct pm_memprof_show *show, struct pm_buf *buf);
	void (*put_frame)(const struct pm_memprof_show *show, struct pm_buf *buf, uint32_t frame);
	// The entry before it may be looked at, unless it is a head.
	void (*put_entry)(const struct pm_memprof_show *show, struct pm_buf *buf,
			  const struct pm_entry *entry);
	void (*put_tail)(const struct pm_memprof_show *show, struct pm_buf *buf); // may be NULL
};

extern const struct pm_memprof_style pm_raw_style, pm_yaml_style;

// Innermost first, each after `before`.
void pm_put_frames(const struct pm_memprof_show *show, struct pm_buf *buf, uint32_t stack,
		   const char *before);
