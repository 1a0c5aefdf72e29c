#include "perf/binaries.h"

#include <unistd.h>

// Keeps an error that is the binary's own, and returns any other.
static struct pm_error *note_absence(struct pm_binary *binary, struct pm_error *error)
{
	if (error && error->code == PM_NO_MEMORY)
		return error;
	binary->absence = error;
	return NULL;
}

static struct pm_error *open_file(struct pm_binary *binary, const struct pm_places *places)
{
	const struct pm_perf_object *object = binary->object;
	if (object->is_replaced && !places->root[0])
		return pm_fail(PM_INCOMPATIBLE, "%s: " PM_REPLACED, object->path);
	return pm_program_find(&binary->program, places, object->path, &object->id);
}

// From the samples of one object.
static struct pm_error *add_binary(pm_binaries *binaries, const struct pm_places *places,
				   const struct pm_keyed *samples, size_t count)
{
	PM_TRY(PM_PUSH(binaries, (struct pm_binary){pm_sample_object(samples->item)}));
	struct pm_binary *binary = &binaries->at[binaries->len - 1];
	if (binary->object && binary->object->type == PM_OBJECT_FILE)
		PM_TRY(note_absence(binary, open_file(binary, places)));
	PM_TRY(PM_RESIZE(&binary->hits, count));
	for (size_t i = 0; i < count; i++) {
		const struct pm_bin *sample = samples[i].item;
		uint64_t address = sample->key.words[0];
		if (binary->program.elf.handle)
			address = pm_elf_address_of(&binary->program.elf, address);
		binary->hits.at[i] =
			(struct pm_hit){address, pm_sample_event(sample), sample->amount};
	}
	return NULL;
}

static struct pm_error *add_binaries(pm_binaries *binaries, const struct pm_places *places,
				     const struct pm_bins *bins, struct pm_keyed *samples)
{
	size_t count = 0;
	PM_EACH_BIN(sample, bins)
		samples[count++] = (struct pm_keyed){sample->key.words[1], .item = sample};
	PM_TRY(pm_sort_keys(samples, count));
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && samples[end].key == samples[start].key)
			end++;
		PM_TRY(add_binary(binaries, places, samples + start, end - start));
	}
	return NULL;
}

static const struct pm_build_id *id_of(const struct pm_binary *binary)
{
	return binary->program.elf.handle ? &binary->program.elf.id : &binary->object->id;
}

// 0 if they are the same code.
static int compare_code(const struct pm_binary *a, const struct pm_binary *b)
{
	const struct pm_perf_object *x = a->object, *y = b->object;
	if (!x || !y)
		return PM_COMPARE(!x, !y);
	int order = PM_COMPARE(x->type, y->type) ?: pm_build_id_compare(id_of(a), id_of(b));
	if (order || (x->type == PM_OBJECT_FILE && id_of(a)->len))
		return order;
	order = strcmp(x->path, y->path) ?: PM_COMPARE(!a->absence, !b->absence);
	if (order || (x->type == PM_OBJECT_KERNEL && x->id.len && x->base && y->base))
		return order;
	return PM_COMPARE(x->base, y->base) ?: PM_COMPARE(x->is_of_this_host, y->is_of_this_host);
}

// Of those that are the same code, one that was found comes first.
static int compare_binaries(const void *left, const void *right)
{
	const struct pm_binary *a = left, *b = right;
	return compare_code(a, b)
		       ?: PM_COMPARE(!b->absence, !a->absence)
		       ?: a->object ? strcmp(a->object->path, b->object->path) : 0;
}

static void release(struct pm_binary *binary)
{
	pm_program_close(&binary->program);
	pm_error_free(binary->absence);
	free(binary->hits.at);
	*binary = (struct pm_binary){0};
}

static struct pm_error *join_twins(pm_binaries *binaries)
{
	PM_SORT(binaries, compare_binaries);
	size_t kept = 0;
	PM_EACH(binary, binaries) {
		struct pm_binary *first = &binaries->at[kept - !!kept], moved = *binary;
		if (!kept || compare_code(first, binary) != 0) {
			*binary = (struct pm_binary){0};
			binaries->at[kept++] = moved;
			continue;
		}
		PM_EACH(hit, &binary->hits) {
			if (first->program.elf.handle && !binary->program.elf.handle)
				hit->address = pm_elf_address_of(&first->program.elf, hit->address);
			PM_TRY(PM_PUSH(&first->hits, *hit));
		}
		release(binary);
	}
	binaries->len = kept;
	return NULL;
}

struct pm_error *pm_find_binaries(const struct pm_perf_counts *counts,
				  const struct pm_perf_places *places, pm_binaries *ret)
{
	struct pm_keyed *samples = calloc(counts->samples.used + 1, sizeof(*samples));
	struct pm_error *error =
		samples ? add_binaries(ret, &places->files, &counts->samples, samples)
			: &pm_no_memory;
	free(samples);
	return error ?: join_twins(ret);
}

static bool is_running_kernel(const struct pm_perf_object *object)
{
	if (!object->id.len)
		return object->is_of_this_host;
	struct pm_buf notes = {0};
	pm_error_free(pm_read_stream("/sys/kernel/notes", &notes));
	struct pm_build_id running = pm_build_id_in_notes(pm_buf_str(&notes), PM_LITTLE);
	free(notes.at);
	return pm_build_id_compare(&running, &object->id) == 0;
}

static struct pm_error *read_kallsyms(struct pm_binary *binary, const char *path)
{
	const struct pm_perf_object *object = binary->object;
	struct pm_symbols *symbols = &binary->program.symbols;
	if (object->type == PM_OBJECT_KERNEL)
		return pm_symbols_from_kernel(symbols, path, object->path + strlen(PM_KERNEL_NAME));
	const char *name = basename(object->path); // "[NAME]" or "NAME.ko"
	name += name[0] == '[';
	return pm_symbols_from_module(symbols, path, (struct pm_str){name, strcspn(name, ".]")},
				      object->base);
}

static struct pm_error *read_kernel_symbols(struct pm_binary *binary,
					    const struct pm_perf_places *places)
{
	const struct pm_perf_object *object = binary->object;
	if (!object->base)
		return pm_fail(PM_INCOMPATIBLE, "the recording does not tell where the kernel lay");
	struct pm_buf cached = {0};
	const char *path = places->kallsyms;
	if (!path && places->files.cache && object->id.len) {
		pm_put_build_id_path(&cached, places->files.cache, &object->id, "/kallsyms");
		path = !cached.failed && access(cached.at, R_OK) == 0 ? cached.at : NULL;
	}
	// The cache's copy is quicker to read, but its modules may be those of another boot.
	if ((!path || (path == cached.at && object->type == PM_OBJECT_MODULE)) &&
	    is_running_kernel(object))
		path = "/proc/kallsyms";
	struct pm_error *error =
		path ? pm_error_in(path, read_kallsyms(binary, path))
		     : pm_fail(PM_NOT_FOUND, "it is not the running kernel's; give --kallsyms");
	free(cached.at);
	return error;
}

static struct pm_error *read_jit_map(struct pm_binary *binary, const char *root)
{
	struct pm_buf path = {0};
	pm_printf(&path, "%s%s%c", root, binary->object->path, '\0');
	struct pm_error *error =
		pm_buf_check(&path)
			?: pm_error_in(path.at,
				       pm_symbols_from_jit_map(&binary->program.symbols, path.at));
	free(path.at);
	return error;
}

struct pm_error *pm_binary_read_symbols(struct pm_binary *binary,
					const struct pm_perf_places *places)
{
	if (!binary->object || binary->absence)
		return NULL;
	switch (binary->object->type) {
	case PM_OBJECT_FILE:
		return pm_program_read_symbols(&binary->program, &places->files);
	case PM_OBJECT_JIT:
		return note_absence(binary, read_jit_map(binary, places->files.root));
	default:
		return note_absence(binary, pm_error_in(binary->object->path,
							read_kernel_symbols(binary, places)));
	}
}

void pm_binaries_free(pm_binaries *binaries)
{
	PM_EACH(binary, binaries)
		release(binary);
	free(binaries->at);
}
