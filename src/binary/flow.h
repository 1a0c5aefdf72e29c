// Where control goes after an instruction, as told by objdump's text for it.
#pragma once

#include "binary/disassemble.h"

enum pm_flow_type {
	PM_FLOW_NEXT,
	PM_FLOW_BRANCH, // or goes on to the next
	PM_FLOW_CALL,
	PM_FLOW_JUMP,
	PM_FLOW_RETURN,
};

struct pm_flow {
	enum pm_flow_type type;
	uint64_t target; // of a branch or jump; PM_NO_ADDRESS if it is computed
};

// x86 and AArch64.
bool pm_knows_flow(const struct pm_elf *elf);

struct pm_flow pm_flow_of(const struct pm_elf *elf, struct pm_str text);
