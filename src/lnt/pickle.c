// A pickle is a program for a stack machine. Python's pickletools module lists the opcodes.
#include "lnt/pickle.h"

#include "base/cursor.h"

#include <inttypes.h>

struct machine {
	struct pm_cursor code;
	uint64_t offset; // of the opcode
	struct pm_arena *arena;
	PM_VEC(struct pm_pickled *) stack, memo;
	PM_VEC(size_t) marks;
	struct pm_buf text;
};

static struct pm_error *fail(const struct machine *machine, const char *what)
{
	return pm_fail(PM_MALFORMED, "%s: %s, at byte %" PRIu64 " of its pickle",
		       machine->code.phrase, what, machine->offset);
}

static struct pm_error *push(struct machine *machine, struct pm_pickled value)
{
	struct pm_pickled *copy = PM_ARENA_ARRAY(machine->arena, struct pm_pickled, 1);
	if (!copy)
		return &pm_no_memory;
	*copy = value;
	return PM_PUSH(&machine->stack, copy);
}

// Little-endian, in at most 8 bytes.
static struct pm_error *take_number(struct machine *machine, size_t size, uint64_t *ret)
{
	const uint8_t *bytes;
	*ret = 0;
	PM_TRY(pm_take(&machine->code, size, 1, "a number in its pickle", &bytes));
	memcpy(ret, bytes, size);
	return NULL;
}

// With a size of 0, the argument is the rest of a line.
static struct pm_error *take_string(struct machine *machine, size_t size, struct pm_str *ret)
{
	struct pm_str rest = {(const char *)machine->code.pos, pm_cursor_left(&machine->code)};
	uint64_t len = size ? 0 : pm_str_split(&rest, '\n').len + 1;
	if (size)
		PM_TRY(take_number(machine, size, &len));
	PM_TRY(pm_take_str(&machine->code, len, "a string in its pickle", ret));
	ret->len -= !size;
	return NULL;
}

static struct pm_error *push_string(struct machine *machine, size_t size)
{
	struct pm_pickled value = {PM_STRING};
	PM_TRY(take_string(machine, size, &value.string));
	return push(machine, value);
}

static void put_code_point(struct pm_buf *buf, uint64_t code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	pm_put_char(buf, (char)((more ? 0xff80U >> more : 0) | code >> 6 * more));
	while (more--)
		pm_put_char(buf, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

// Takes a character off a string of protocol 0: bytes as Python quotes them, or Latin-1 text in
// which only \u and \U are escapes.
static uint64_t take_character(struct pm_str *text, bool is_unicode)
{
	uint64_t code = (uint8_t)text->at[0];
	size_t len = 1;
	if (code == '\\' && text->len > 1) {
		char letter = text->at[1];
		size_t digits = is_unicode ? 4 * (letter == 'u') + 8 * (letter == 'U')
					   : 2 * (letter == 'x');
		if (digits && 2 + digits <= text->len &&
		    pm_parse_hex((struct pm_str){text->at + 2, digits}, &code)) {
			len = 2 + digits;
		} else if (!is_unicode) {
			code = letter == 'n'   ? '\n'
			       : letter == 't' ? '\t'
			       : letter == 'r' ? '\r'
					       : (uint8_t)letter;
			len = 2;
		}
	}
	*text = pm_str_from(*text, len);
	return code;
}

static struct pm_error *push_escaped(struct machine *machine, bool is_unicode)
{
	struct pm_str text;
	PM_TRY(take_string(machine, 0, &text));
	if (!is_unicode) {
		if (text.len < 2 || text.at[0] != text.at[text.len - 1])
			return fail(machine, "a string lacks its quotes");
		text = (struct pm_str){text.at + 1, text.len - 2};
	}
	machine->text.len = 0;
	while (text.len) {
		uint64_t code = take_character(&text, is_unicode);
		if (is_unicode)
			put_code_point(&machine->text, code);
		else
			pm_put_char(&machine->text, (char)code);
	}
	PM_TRY(pm_buf_check(&machine->text));
	PM_TRY(pm_arena_copy(machine->arena, pm_buf_str(&machine->text), &text));
	return push(machine, (struct pm_pickled){PM_STRING, .string = text});
}

static struct pm_error *push_written_number(struct machine *machine, enum pm_value_type type)
{
	struct pm_str text;
	PM_TRY(take_string(machine, 0, &text));
	struct pm_pickled value = {type, pm_str_starts(text, "-")};
	bool is_number = text.len && !pm_is_space(text.at[text.len - 1]);
	if (is_number && type == PM_FLOAT) {
		char *end;
		value.real = strtod(text.at, &end); // stops at the newline
		is_number = end == text.at + text.len;
	} else if (is_number) {
		text.len -= text.at[text.len - 1] == 'L';
		is_number =
			pm_parse_decimal(pm_str_from(text, value.is_negative), &value.magnitude);
	}
	return is_number ? push(machine, value) : fail(machine, "a number is wrong or too large");
}

static struct pm_error *push_integer(struct machine *machine, uint64_t size, bool is_signed)
{
	struct pm_pickled value = {PM_INTEGER};
	uint64_t top = 0;
	PM_TRY(take_number(machine, PM_MIN(size, 8), &value.magnitude));
	if (size == 9)
		PM_TRY(take_number(machine, 1, &top));
	if (size > 9 || top)
		return fail(machine, "a number is too large");
	value.is_negative = is_signed && size && size < 9 && value.magnitude >> (8 * size - 1);
	if (value.is_negative)
		value.magnitude = -(value.magnitude | UINT64_MAX << (8 * size - 1));
	return push(machine, value);
}

static struct pm_error *push_double(struct machine *machine)
{
	struct pm_pickled value = {PM_FLOAT};
	PM_TRY(take_number(machine, 8, &value.magnitude));
	value.magnitude = be64toh(value.magnitude);
	return push(machine, value);
}

#define TO_MARK SIZE_MAX

// Moves `count` values from the stack into a new container, or the one below them.
static struct pm_error *fill(struct machine *machine, enum pm_value_type type, size_t count,
			     bool is_new)
{
	size_t height = machine->stack.len;
	if (count == TO_MARK && machine->marks.len)
		count = height - machine->marks.at[--machine->marks.len];
	if (count > height || (!is_new && count == height) || (type == PM_DICT && count % 2))
		return fail(machine, "a container lacks values");
	if (is_new)
		PM_TRY(push(machine,
			    (struct pm_pickled){type, .first = NULL, .last = NULL, .len = 0}));
	struct pm_pickled **values = machine->stack.at + height - count,
			  *container = is_new ? values[count] : values[-1];
	struct pm_item *items = PM_ARENA_ARRAY(machine->arena, struct pm_item, count);
	if (!items)
		return &pm_no_memory;
	if (container->type != type)
		return fail(machine, "values are added to what is not their container");
	for (size_t i = 0; i < count; i++) {
		items[i].value = values[i];
		*(container->len++ ? &container->last->next : &container->first) = &items[i];
		container->last = &items[i];
	}
	machine->stack.len = height - count + is_new;
	machine->stack.at[machine->stack.len - 1] = container;
	return NULL;
}

static struct pm_error *take_memo_number(struct machine *machine, size_t size, uint64_t *ret)
{
	struct pm_str line;
	if (size)
		return take_number(machine, size, ret);
	PM_TRY(take_string(machine, 0, &line));
	return pm_parse_decimal(line, ret) ? NULL : fail(machine, "a reference is no number");
}

// Python numbers them in order, from 0 or 1.
static struct pm_error *remember(struct machine *machine, uint64_t number)
{
	if (!machine->stack.len || number > machine->offset)
		return fail(machine, "a reference is made to nothing");
	while (machine->memo.len <= number)
		PM_TRY(PM_PUSH(&machine->memo, NULL));
	machine->memo.at[number] = machine->stack.at[machine->stack.len - 1];
	return NULL;
}

static struct pm_error *use_memo(struct machine *machine, size_t size, bool is_get)
{
	uint64_t number = 0;
	PM_TRY(take_memo_number(machine, size, &number));
	if (!is_get)
		return remember(machine, number);
	if (number >= machine->memo.len || !machine->memo.at[number])
		return fail(machine, "a reference leads nowhere");
	return PM_PUSH(&machine->stack, machine->memo.at[number]);
}

static struct pm_error *execute(struct machine *machine, uint8_t opcode)
{
	uint64_t number;
	// clang-format off
	switch (opcode) {
	case 0x80: return take_number(machine, 1, &number); // the protocol
	case 0x95: return take_number(machine, 8, &number); // the size of a frame
	case '(': return PM_PUSH(&machine->marks, machine->stack.len);

	case 'N': return push(machine, (struct pm_pickled){PM_NONE});
	case 0x88: case 0x89:
		return push(machine, (struct pm_pickled){PM_INTEGER, .magnitude = opcode == 0x88});
	case 'I': case 'L': return push_written_number(machine, PM_INTEGER);
	case 'F': return push_written_number(machine, PM_FLOAT);
	case 'K': return push_integer(machine, 1, false);
	case 'M': return push_integer(machine, 2, false);
	case 'J': return push_integer(machine, 4, true);
	case 0x8a: return take_number(machine, 1, &number) ?: push_integer(machine, number, true);
	case 'G': return push_double(machine);
	case 'S': case 'V': return push_escaped(machine, opcode == 'V');
	case 'U': case 'C': case 0x8c: return push_string(machine, 1);
	case 'T': case 'B': case 'X': return push_string(machine, 4);
	case 0x8d: case 0x8e: return push_string(machine, 8);

	case ']': case ')': return fill(machine, PM_LIST, 0, true);
	case 0x85: case 0x86: case 0x87: return fill(machine, PM_LIST, opcode - 0x84, true);
	case 'l': case 't': return fill(machine, PM_LIST, TO_MARK, true);
	case 'a': return fill(machine, PM_LIST, 1, false);
	case 'e': return fill(machine, PM_LIST, TO_MARK, false);
	case '}': return fill(machine, PM_DICT, 0, true);
	case 'd': return fill(machine, PM_DICT, TO_MARK, true);
	case 's': return fill(machine, PM_DICT, 2, false);
	case 'u': return fill(machine, PM_DICT, TO_MARK, false);

	case 0x94: return remember(machine, machine->memo.len);
	case 'p': case 'g': return use_memo(machine, 0, opcode == 'g');
	case 'q': case 'h': return use_memo(machine, 1, opcode == 'h');
	case 'r': case 'j': return use_memo(machine, 4, opcode == 'j');
	default: return fail(machine, "it holds something other than plain data");
	}
	// clang-format on
}

static struct pm_error *run(struct machine *machine, const struct pm_pickled **ret)
{
	for (uint64_t opcode;;) {
		machine->offset = pm_cursor_offset(&machine->code);
		PM_TRY(take_number(machine, 1, &opcode));
		if (opcode == '.')
			break;
		PM_TRY(execute(machine, (uint8_t)opcode));
	}
	if (machine->stack.len != 1)
		return fail(machine, "it does not end with one value");
	*ret = machine->stack.at[0];
	return NULL;
}

struct pm_error *pm_unpickle(struct pm_str pickle, const char *phrase, struct pm_arena *arena,
			     const struct pm_pickled **ret)
{
	struct machine machine = {pm_cursor_over(pickle, 0, PM_LITTLE, phrase), .arena = arena};
	struct pm_error *error = run(&machine, ret);
	free(machine.stack.at);
	free(machine.memo.at);
	free(machine.marks.at);
	free(machine.text.at);
	return error;
}
