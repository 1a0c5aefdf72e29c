// table = length, u16 version, [2 bytes from version 5], length of the rest of the header,
//         u8 size of an instruction, [1 byte from version 4], 1 byte, s8 line base, u8 line range,
//         u8 first special opcode, u8 operand counts of the others, files, program
#include "binary/line_table.h"

#include <dwarf.h>
#include <inttypes.h>

struct machine {
	struct pm_cursor program;
	unsigned unit, line_range, first_special;
	int line_base;
	const uint8_t *operand_counts; // from opcode 1

	struct pm_line_row row, last; // `last` waits for its end
	bool is_live;		      // the sequence has an address that the linker kept
	pm_line_visitor *visit;
	void *context;
};

static struct pm_error *take_sized(struct pm_cursor *cursor, size_t size, uint64_t *ret)
{
	const uint8_t *at;
	*ret = 0;
	PM_TRY(pm_take(cursor, 1, size, "a field of a line table", &at));
	for (size_t i = 0; i < size; i++)
		*ret = *ret << 8 | at[cursor->order == PM_BIG ? i : size - 1 - i];
	return NULL;
}

static struct pm_error *read_header(struct machine *machine, struct pm_cursor table)
{
	struct pm_cursor *rest = &machine->program, header;
	uint64_t offset = pm_cursor_offset(&table), length, version;
	const uint8_t *at;
	PM_TRY(take_sized(&table, 4, &length));
	size_t width = length == UINT32_MAX ? 8 : 4;
	if (width == 8)
		PM_TRY(take_sized(&table, 8, &length));
	PM_TRY(pm_take_cursor(&table, length, "a line table", rest));
	PM_TRY(take_sized(rest, 2, &version));
	PM_TRY(pm_take(rest, version >= 5, 2, "a line table's header", &at));
	PM_TRY(take_sized(rest, width, &length));
	PM_TRY(pm_take_cursor(rest, length, "a line table's header", &header));
	PM_TRY(pm_take(&header, 5 + (version >= 4), 1, "a line table's header", &at));
	machine->unit = at[0];
	machine->line_base = (int)(int8_t)header.pos[-3];
	machine->line_range = header.pos[-2];
	machine->first_special = header.pos[-1];
	if (version < 2 || version > 5 || !machine->line_range || !machine->first_special)
		return pm_fail(PM_MALFORMED, "%s: the line table at byte %" PRIu64 " is not known",
			       table.phrase, offset);
	return pm_take(&header, machine->first_special - 1, 1, "a line table's opcodes",
		       &machine->operand_counts);
}

static struct pm_error *add_row(struct machine *machine)
{
	machine->last.end = machine->row.start;
	if (machine->is_live && machine->last.start && machine->last.start < machine->last.end)
		PM_TRY(machine->visit(machine->context, &machine->last));
	machine->last = machine->row;
	machine->row.discriminator = 0;
	return NULL;
}

static struct pm_error *run_extended(struct machine *machine)
{
	struct pm_cursor operands;
	uint64_t number;
	PM_TRY(pm_take_uleb128(&machine->program, "an opcode's size", &number));
	PM_TRY(pm_take_cursor(&machine->program, number, "an opcode", &operands));
	PM_TRY(take_sized(&operands, 1, &number));
	size_t size = PM_MIN(pm_cursor_left(&operands), 8);
	if (number == DW_LNE_end_sequence) {
		PM_TRY(add_row(machine));
		machine->last = machine->row = (struct pm_line_row){.line = 1};
		machine->is_live = false;
	} else if (number == DW_LNE_set_address && size) {
		PM_TRY(take_sized(&operands, size, &number));
		machine->row.start = number;
		machine->is_live = number && number < (UINT64_MAX >> (64 - 8 * size)) - 1;
	} else if (number == DW_LNE_set_discriminator) {
		PM_TRY(pm_take_uleb128(&operands, "a discriminator", &number));
		machine->row.discriminator = (uint32_t)number;
	}
	return NULL;
}

static struct pm_error *advance_line(struct machine *machine)
{
	const uint8_t *start = machine->program.pos;
	uint64_t step;
	PM_TRY(pm_take_uleb128(&machine->program, "a step in lines", &step));
	size_t bits = 7 * (size_t)(machine->program.pos - start);
	if (bits < 64 && step >> (bits - 1)) // it is signed
		step |= UINT64_MAX << bits;
	machine->row.line += (uint32_t)step;
	return NULL;
}

static struct pm_error *run_standard(struct machine *machine, unsigned opcode)
{
	uint64_t number = 0;
	switch (opcode) {
	case 0:
		return run_extended(machine);
	case DW_LNS_copy:
		return add_row(machine);
	case DW_LNS_advance_line:
		return advance_line(machine);
	case DW_LNS_const_add_pc:
		machine->row.start +=
			(255 - machine->first_special) / machine->line_range * machine->unit;
		return NULL;
	case DW_LNS_fixed_advance_pc:
		PM_TRY(take_sized(&machine->program, 2, &number));
		machine->row.start += number;
		return NULL;
	default:
		for (unsigned i = 0; i < machine->operand_counts[opcode - 1]; i++)
			PM_TRY(pm_take_uleb128(&machine->program, "an operand", &number));
		if (opcode == DW_LNS_advance_pc)
			machine->row.start += number * machine->unit;
		if (opcode == DW_LNS_set_column)
			machine->row.column = (uint32_t)number;
		return NULL;
	}
}

struct pm_error *pm_visit_lines(struct pm_cursor table, pm_line_visitor *visit, void *context)
{
	struct machine machine = {.row.line = 1, .visit = visit, .context = context};
	PM_TRY(read_header(&machine, table));
	while (pm_cursor_left(&machine.program)) {
		unsigned opcode = *machine.program.pos++;
		if (opcode < machine.first_special) {
			PM_TRY(run_standard(&machine, opcode));
			continue;
		}
		opcode -= machine.first_special;
		machine.row.start += opcode / machine.line_range * machine.unit;
		machine.row.line += (uint32_t)machine.line_base + opcode % machine.line_range;
		PM_TRY(add_row(&machine));
	}
	return NULL;
}
