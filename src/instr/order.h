// `order`: from temporal traces to an order of functions that touches few pages at start-up.
#pragma once

#include "profile/opened.h"

struct pm_order_job {
	struct pm_pool *pool;
	struct pm_ledger *ledger; // for notices; the file is its only input
	const struct pm_opened *file;
	uint64_t test_traces; // so many of the last traces rate the order instead of shaping it
};

struct pm_error *pm_instr_order(const struct pm_order_job *job, struct pm_output *output);
