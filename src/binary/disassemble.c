// What is read of objdump's output, GNU's or LLVM's:
//
//     0000000000401126 <profmill.3>:
//       401126:	call   401030 <profmill.0-0xf6>
//
// It knows only the symbols of the small file, so each one in an operand is replaced by the
// program's own.
#include "binary/disassemble.h"

#include "base/child.h"
#include "base/lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>
#include <wordexp.h>

// GNU objdump sorts a file's symbols again for each section. Each file is a descriptor.
enum { LISTINGS_PER_FILE = 128, FILES_PER_RUN = 32 };
// Less code than this is not worth a second process.
enum { BYTES_PER_RUN = 16 << 10 };

struct pm_objdump_run {
	struct pm_listing *listings;
	size_t count;
	struct pm_buf output, scratch;
	struct pm_arena arena;
	PM_VEC(struct pm_instruction) instructions;
};

struct job {
	struct pm_disassembly *disassembly;
	PM_VEC(char *) words;
};

static void put_label(struct pm_buf *buf, const struct pm_program *program, uint64_t address)
{
	const struct pm_section *section = pm_elf_section_at(&program->elf, address);
	const struct pm_code_function *function = pm_function_at(&program->symbols, address);
	const struct pm_symbol *symbol =
		function ? function->symbol : pm_symbol_before(&program->symbols, address);
	if (!section)
		return;
	uint64_t start = section->header.sh_addr;
	pm_put(buf, " <");
	// A stripped library names few of its functions, and the one before would mislead.
	if (symbol && symbol->address >= start && address - symbol->address < symbol->size) {
		pm_put_symbol(buf, symbol, false);
		start = symbol->address;
	} else {
		pm_put(buf, section->name);
	}
	if (address != start)
		pm_printf(buf, "+0x%" PRIx64, address - start);
	pm_put_char(buf, '>');
}

static struct pm_error *relabel(struct pm_objdump_run *run, const struct pm_program *program,
				struct pm_str *text)
{
	const char *end = text->at + text->len, *open = memchr(text->at, '<', text->len);
	if (!open || open == text->at ||
	    !pm_str_starts((struct pm_str){open - 1, (size_t)(end - open) + 1},
			   " <" PM_LISTING_MARK))
		return NULL;
	const char *close = memchr(open, '>', (size_t)(end - open)), *digits = --open;
	while (digits > text->at && isxdigit((unsigned char)digits[-1]))
		digits--;
	uint64_t address;
	if (!close || !pm_parse_hex((struct pm_str){digits, (size_t)(open - digits)}, &address))
		return NULL;
	struct pm_buf *buf = &run->scratch;
	buf->len = 0;
	pm_put_bytes(buf, text->at, (size_t)(open - text->at));
	put_label(buf, program, address);
	pm_put_bytes(buf, close + 1, (size_t)(end - close) - 1);
	PM_TRY(pm_buf_check(buf));
	return pm_arena_copy(&run->arena, pm_buf_str(buf), text);
}

// Whether a line is the heading of a listing, and that one's number.
static bool is_heading(const struct pm_objdump_run *run, struct pm_str line, uint64_t *ret)
{
	pm_str_split(&line, '<');
	if (!pm_str_starts(line, PM_LISTING_MARK))
		return false;
	line = pm_str_from(line, strlen(PM_LISTING_MARK));
	return pm_parse_decimal(pm_str_split(&line, '>'), ret) && *ret < run->count;
}

static struct pm_error *parse(struct pm_objdump_run *run)
{
	struct pm_listing *listing = NULL;
	uint64_t least = 0; // that the next address can be
	for (struct pm_str rest = pm_buf_str(&run->output); rest.len;) {
		struct pm_instruction row = {.text = pm_split_line(&rest)};
		struct pm_str head = pm_str_trim(pm_str_split(&row.text, ':'));
		if (!pm_parse_hex(head, &row.address)) {
			uint64_t next;
			if (is_heading(run, head, &next) &&
			    (!listing || &run->listings[next] > listing)) {
				listing = &run->listings[next];
				least = listing->address;
			}
		} else if (listing && row.address >= least && row.address < listing->end) {
			PM_TRY(relabel(run, listing->program, &row.text));
			PM_TRY(PM_PUSH(&run->instructions, row));
			listing->len++;
			least = row.address + 1;
		}
	}
	for (size_t i = 0, done = 0; i < run->count && run->instructions.at; i++) {
		run->listings[i].at = run->instructions.at + done;
		done += run->listings[i].len;
	}
	return NULL;
}

// How many of the listings go into one file.
static size_t file_length(const struct pm_listing *listings, size_t count)
{
	size_t length = 1;
	while (length < PM_MIN(count, LISTINGS_PER_FILE) &&
	       listings[length].program == listings->program)
		length++;
	return length;
}

static struct pm_error *perform_run(void *context, size_t item)
{
	const struct job *job = context;
	struct pm_objdump_run *run = &job->disassembly->runs.at[item];
	struct pm_error *error = NULL;
	for (size_t done = 0; done < run->count && !error;) {
		struct pm_buf files[FILES_PER_RUN] = {0};
		size_t count = 0;
		for (size_t length; done < run->count && count < FILES_PER_RUN; done += length) {
			length = file_length(run->listings + done, run->count - done);
			pm_put_code_image(&files[count++], run->listings + done, length, done);
		}
		error = pm_run_child(job->words.at, files, count, &run->output);
		while (count)
			free(files[--count].at);
	}
	PM_TRY(error);
	PM_TRY(parse(run));
	if (!run->instructions.len)
		return pm_fail(PM_SYSTEM, "%s: it printed no instructions", job->words.at[0]);
	return NULL;
}

// Shares the listings out among threads, by the size of their code.
static struct pm_error *plan_runs(struct pm_disassembly *disassembly, unsigned threads)
{
	uint64_t total = 0, size = 0;
	PM_EACH(listing, &disassembly->listings)
		total += listing->end - listing->address;
	uint64_t share = total / PM_MIN(threads, total / BYTES_PER_RUN + 1) + 1;
	PM_EACH(listing, &disassembly->listings) {
		uint64_t middle = size + (listing->end - listing->address) / 2;
		if (!disassembly->runs.len || middle / share >= disassembly->runs.len)
			PM_TRY(PM_PUSH(&disassembly->runs, (struct pm_objdump_run){listing}));
		disassembly->runs.at[disassembly->runs.len - 1].count++;
		size += listing->end - listing->address;
	}
	return NULL;
}

static struct pm_error *perform(struct job *job, struct pm_pool *pool, char **words, size_t count)
{
	static char *const options[] = {"-d", "-z", "--no-show-raw-insn", NULL};
	for (size_t i = 0; i < count + PM_COUNT(options); i++)
		PM_TRY(PM_PUSH(&job->words, i < count ? words[i] : options[i - count]));
	PM_TRY(plan_runs(job->disassembly, pm_pool_threads(pool)));
	return pm_parallel(pool, job->disassembly->runs.len, perform_run, job);
}

struct pm_error *pm_disassemble(struct pm_disassembly *disassembly, struct pm_pool *pool)
{
	struct job job = {disassembly};
	char *command = getenv("CMAKE_OBJDUMP");
	wordexp_t split;
	struct pm_error *error;
	if (!command || !command[0])
		command = "objdump";
	if (!strchr(command, ' ') || access(command, X_OK) == 0) {
		error = perform(&job, pool, &command, 1);
	} else if (wordexp(command, &split, WRDE_NOCMD) == 0) {
		error = perform(&job, pool, split.we_wordv, split.we_wordc);
		wordfree(&split);
	} else {
		error = pm_fail(PM_USAGE, "CMAKE_OBJDUMP is not a program and its arguments: %s",
				command);
	}
	free(job.words.at);
	PM_EACH(listing, &disassembly->listings) {
		if (error)
			listing->len = 0;
	}
	return error;
}

void pm_disassembly_free(struct pm_disassembly *disassembly)
{
	PM_EACH(run, &disassembly->runs) {
		free(run->output.at);
		free(run->scratch.at);
		free(run->instructions.at);
		pm_arena_free(&run->arena);
	}
	free(disassembly->runs.at);
	free(disassembly->listings.at);
	*disassembly = (struct pm_disassembly){0};
}
