// fdata as perf2bolt writes it. A place may come up more than once; the BOLT kind adds those up.
#include "convert/activity.h"

#include "base/simd.h"

#include <inttypes.h>

struct writer {
	struct pm_buf *buf;
	const struct pm_activity *activity;
	const struct pm_symbols *symbols;
	struct pm_str *places; // for each function that was active, "1 NAME "
	struct pm_set locals;  // a pm_name's data is how many local symbols so far had that name
	struct pm_arena arena;
	struct pm_code_function plt_head; // which calls the dynamic linker, and has no symbol
	bool *starts_block;		  // for each step
	uint64_t nameless;		  // samples or branches that touch no function
};

// BOLT calls a function by the first symbol that it has.
static const struct pm_symbol *first_symbol(const struct pm_symbols *symbols,
					    const struct pm_code_function *function)
{
	size_t place = pm_first_symbol_from(symbols, function->address);
	while (((const struct pm_symbol *)symbols->by_address.at[place].item)->type !=
	       function->symbol->type)
		place++;
	return symbols->by_address.at[place].item;
}

static struct pm_error *name_function(struct writer *writer,
				      const struct pm_code_function *function,
				      const struct pm_symbol *symbol, uintptr_t number)
{
	struct pm_buf *buf = writer->buf;
	size_t start = buf->len;
	pm_put(buf, "1 ");
	for (const char *c = symbol->name; *c; c++) {
		if (*c == ' ' || *c == '\\')
			pm_put_char(buf, '\\');
		pm_put_char(buf, *c == '\n' ? '?' : *c);
	}
	if (symbol->type == PM_SYMBOL_STUB)
		pm_put(buf, "@PLT");
	else if (number)
		pm_printf(buf, "/%" PRIuPTR, number);
	pm_put_char(buf, ' ');
	PM_TRY(pm_buf_check(buf));
	struct pm_str place = pm_str_from(pm_buf_str(buf), start);
	buf->len = start;
	return pm_arena_copy(&writer->arena, place,
			     &writer->places[function - writer->symbols->functions.at]);
}

// A local symbol is "NAME/N" if it is the Nth of that name, by address.
static struct pm_error *number_locals(struct writer *writer)
{
	const struct pm_symbols *symbols = writer->symbols;
	PM_EACH(element, &symbols->by_address) {
		const struct pm_symbol *symbol = element->item;
		if (symbol->binding != STB_LOCAL)
			continue;
		struct pm_str text = pm_str(symbol->name);
		struct pm_name *name = pm_name_find(&writer->locals, pm_hash(text), text);
		if (!name)
			continue;
		name->data = (void *)((uintptr_t)name->data + 1);
		const struct pm_code_function *function = pm_function_at(symbols, symbol->address);
		if (function && first_symbol(symbols, function) == symbol)
			PM_TRY(name_function(writer, function, symbol, (uintptr_t)name->data));
	}
	return NULL;
}

static struct pm_error *name_functions(struct writer *writer)
{
	const struct pm_code_function *last = NULL;
	writer->places = calloc(writer->symbols->functions.len + 1, sizeof(*writer->places));
	if (!writer->places)
		return &pm_no_memory;
	PM_EACH(address, &writer->activity->addresses) {
		const struct pm_code_function *function = pm_function_at(writer->symbols, *address);
		if (!function || function == last)
			continue;
		last = function;
		const struct pm_symbol *symbol = first_symbol(writer->symbols, function);
		struct pm_str name = pm_str(symbol->name);
		if (symbol->binding != STB_LOCAL)
			PM_TRY(name_function(writer, function, symbol, 0));
		else if (!pm_intern(&writer->locals, &writer->arena, pm_hash(name), name))
			return &pm_no_memory;
	}
	return number_locals(writer);
}

static void find_plt_head(struct writer *writer, const struct pm_elf *elf)
{
	const struct pm_section *plt = pm_elf_section(elf, ".plt");
	if (!plt)
		return;
	struct pm_code_function head = {plt->header.sh_addr,
					plt->header.sh_addr + plt->header.sh_size};
	size_t next = pm_first_symbol_from(writer->symbols, head.address + 1);
	if (next < writer->symbols->by_address.len)
		head.end = PM_MIN(head.end, writer->symbols->by_address.at[next].key);
	writer->plt_head = head;
}

static const struct pm_code_function *function_at(const struct writer *writer, uint64_t address)
{
	const struct pm_code_function *head = &writer->plt_head;
	return pm_function_at(writer->symbols, address)
		       ?: address >= head->address && address < head->end ? head
									  : NULL;
}

static void put_place(struct writer *writer, const struct pm_code_function *function,
		      uint64_t address)
{
	if (!function) {
		pm_put(writer->buf, "0 [unknown] 0 ");
		return;
	}
	pm_put_str(writer->buf, function == &writer->plt_head
					? pm_str("1 __BOLT_PSEUDO_.plt ")
					: writer->places[function - writer->symbols->functions.at]);
	pm_put_short_hex(writer->buf, "", address - function->address, PM_LOWER_HEX);
	pm_put_char(writer->buf, ' ');
}

static void put_samples(struct writer *writer)
{
	const struct pm_activity *activity = writer->activity;
	pm_put(writer->buf, "no_lbr");
	pm_put_str(writer->buf, pm_buf_str(&activity->events));
	pm_put_char(writer->buf, '\n');
	PM_EACH(sample, &activity->samples) {
		const struct pm_code_function *function = function_at(writer, sample->key);
		if (!function) {
			writer->nameless = pm_add_saturating(writer->nameless, sample->number);
			continue;
		}
		put_place(writer, function, sample->key);
		pm_put_decimal(writer->buf, sample->number);
		pm_put_char(writer->buf, '\n');
	}
}

static void put_branch(struct writer *writer, struct pm_taken_branch branch)
{
	const struct pm_code_function *from = function_at(writer, branch.source),
				      *to = function_at(writer, branch.target);
	if (!from && !to) {
		writer->nameless = pm_add_saturating(writer->nameless, branch.count);
		return;
	}
	put_place(writer, from, branch.source);
	put_place(writer, to, branch.target);
	pm_put_decimals(writer->buf, (uint64_t[]){branch.mispredictions, branch.count}, 2, " ");
	pm_put_char(writer->buf, '\n');
}

static void put_fall_through(struct writer *writer, const struct pm_step *from, uint64_t count)
{
	put_branch(writer,
		   (struct pm_taken_branch){from[0].address, from[1].address, .count = count});
}

static bool stays_in_function(const struct pm_step *step)
{
	return step->flow.target >= step->function->address &&
	       step->flow.target < step->function->end;
}

static void mark_block(struct writer *writer, uint64_t address)
{
	const struct pm_step *step = pm_step_at(writer->activity, address);
	if (step)
		writer->starts_block[step - writer->activity->steps.at] = true;
}

// BOLT's basic blocks: calls end none, and a jump shares the block of a branch just before it. The
// targets of a jump table are known only as far as the recording has them.
static void find_blocks(struct writer *writer)
{
	const struct pm_activity *activity = writer->activity;
	for (size_t i = 0; i < activity->steps.len; i++) {
		const struct pm_step *step = &activity->steps.at[i];
		mark_block(writer, step->flow.target);
		if (i && step[-1].flow.type == PM_FLOW_BRANCH &&
		    !(step->flow.type == PM_FLOW_JUMP && stays_in_function(step) &&
		      stays_in_function(step - 1)))
			writer->starts_block[i] = true;
	}
	PM_EACH(branch, &activity->branches) {
		const struct pm_step *source = pm_step_at(activity, branch->source);
		if (source && source->flow.type == PM_FLOW_JUMP)
			mark_block(writer, branch->target);
	}
}

// fdata has no returns. One that lands on a block's start is the fall-through from the call.
static void put_branches(struct writer *writer)
{
	const struct pm_activity *activity = writer->activity;
	const struct pm_step *steps = activity->steps.at;
	find_blocks(writer);
	PM_EACH(branch, &activity->branches) {
		const struct pm_step *source = pm_step_at(activity, branch->source),
				     *target = pm_step_at(activity, branch->target),
				     *next = pm_step_at(activity, branch->next);
		bool is_return = source && source->flow.type == PM_FLOW_RETURN;
		if (!is_return)
			put_branch(writer, *branch);
		if ((is_return || !source) && target && next && next >= target &&
		    next->function == target->function && writer->starts_block[target - steps] &&
		    target->address != target->function->address &&
		    target[-1].flow.type == PM_FLOW_CALL)
			put_fall_through(writer, target - 1, branch->count);
	}
	PM_EACH(step, &activity->steps) {
		if (step->passes && writer->starts_block[step - steps + 1])
			put_fall_through(writer, step, step->passes);
	}
}

static struct pm_error *put_all(struct writer *writer, struct pm_activity *activity)
{
	PM_TRY(name_functions(writer));
	if (!activity->branches.len) {
		put_samples(writer);
		return NULL;
	}
	PM_TRY(pm_activity_trace(activity));
	writer->starts_block = calloc(activity->steps.len + 1, sizeof(bool));
	if (!writer->starts_block)
		return &pm_no_memory;
	put_branches(writer);
	return NULL;
}

struct pm_error *pm_put_as_fdata(struct pm_buf *buf, struct pm_activity *activity)
{
	const struct pm_program *program = &activity->program;
	if (pm_elf_section(&program->elf, ".note.bolt_info"))
		return pm_fail(PM_UNSUPPORTED, "%s: BOLT has rewritten it; record the original",
			       activity->subject.path);
	struct writer writer = {buf, activity, &program->symbols};
	find_plt_head(&writer, &program->elf);
	struct pm_error *error = put_all(&writer, activity);
	if (!error)
		error = pm_activity_left_out(activity, writer.nameless,
					     "in code that has no symbol");
	free(writer.places);
	free(writer.starts_block);
	pm_set_free(&writer.locals);
	pm_arena_free(&writer.arena);
	return error ?: pm_buf_check(buf);
}
