// From the paths and event names of one recording to those that all recordings of a merge share.
#include "perf/recording.h"

#include "base/simd.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>

static bool is_same_object(const void *item, const void *key)
{
	const struct pm_perf_object *a = item, *b = key;
	return a->type == b->type && a->base == b->base && a->is_replaced == b->is_replaced &&
	       a->is_of_this_host == b->is_of_this_host && strcmp(a->path, b->path) == 0 &&
	       pm_str_equal(pm_build_id_str(&a->id), pm_build_id_str(&b->id));
}

static bool has_name_of(const struct pm_perf_object *object, const struct pm_perf_subject *subject)
{
	return object->type == PM_OBJECT_FILE &&
	       strcmp(basename(object->path), basename(subject->real_path)) == 0;
}

static bool is_subject(const struct pm_perf_object *object, const struct pm_perf_subject *subject)
{
	if (!subject || object->type != PM_OBJECT_FILE)
		return false;
	if (object->id.len)
		return pm_build_id_compare(&object->id, &subject->id) == 0;
	return has_name_of(object, subject) &&
	       !(object->is_replaced && strcmp(object->path, subject->real_path) == 0);
}

static struct pm_error *intern(struct pm_perf_counts *counts, struct pm_perf_object wanted,
			       const struct pm_perf_object **ret)
{
	wanted.hash = pm_mix(pm_hash(pm_str(wanted.path)) + pm_hash(pm_build_id_str(&wanted.id)) +
			     wanted.base);
	*ret = pm_set_find(&counts->objects, wanted.hash, is_same_object, &wanted);
	if (*ret)
		return NULL;
	struct pm_str path;
	PM_TRY(pm_arena_copy(&counts->arena, pm_str(wanted.path), &path));
	struct pm_perf_object *object = PM_ARENA_ARRAY(&counts->arena, struct pm_perf_object, 1);
	if (!object)
		return &pm_no_memory;
	*object = wanted;
	object->path = path.at;
	object->is_subject = is_subject(object, counts->subject);
	*ret = pm_set_insert(&counts->objects, object, is_same_object, object);
	return *ret ? NULL : &pm_no_memory;
}

// Code in such memory was put there by the program itself.
static bool is_anonymous(struct pm_str path)
{
	static const char *const names[] = {"//anon", "/dev/zero", "/anon_hugepage", "/memfd:",
					    "/SYSV",  "[anon",	   "[heap]",	     "[stack"};
	for (size_t i = 0; i < PM_COUNT(names); i++) {
		if (pm_str_starts(path, names[i]))
			return true;
	}
	return false;
}

// Pipes and `perf record -z` have no build ids, which leaves only the files' times to go by.
static bool is_replaced(const struct pm_recording *recording, const struct pm_name *path)
{
	struct pm_recorded_file *file = path->data;
	struct stat made, found;
	if (!file->is_checked && fstat(recording->data.source->fd, &made) == 0 &&
	    stat(path->text, &found) == 0)
		file->is_replaced =
			(PM_COMPARE(found.st_mtim.tv_sec, made.st_mtim.tv_sec)
				 ?: PM_COMPARE(found.st_mtim.tv_nsec, made.st_mtim.tv_nsec)) > 0;
	file->is_checked = true;
	return file->is_replaced;
}

static struct pm_error *identify(struct pm_recording *recording, struct pm_space_change *mapping,
				 bool is_of_this_host)
{
	struct pm_perf_object object = {.path = mapping->path->text, .id = mapping->id};
	const struct pm_recorded_file *file = mapping->path->data;
	char map_path[32];
	if (!object.id.len)
		object.id = file->id;
	mapping->bias = mapping->file_offset - mapping->start;
	if (mapping->pid == PM_KERNEL_SPACE) {
		bool is_kernel = pm_str_starts(pm_name_str(mapping->path), PM_KERNEL_NAME);
		if (is_kernel && mapping->id.len)
			recording->kernel_id = mapping->id;
		// A module's symbols are in its kernel's list, so it goes by the kernel's id.
		object.id = recording->kernel_id;
		object.type = is_kernel ? PM_OBJECT_KERNEL : PM_OBJECT_MODULE;
		object.base = is_kernel ? mapping->file_offset : mapping->start;
		object.is_of_this_host = is_of_this_host;
		mapping->bias = -object.base;
	} else if (!object.id.len && is_anonymous(pm_name_str(mapping->path))) {
		snprintf(map_path, sizeof(map_path), "/tmp/perf-%" PRIu64 ".map", mapping->pid);
		object = (struct pm_perf_object){.type = PM_OBJECT_JIT, .path = map_path};
		mapping->bias = 0;
	} else if (!object.id.len) {
		object.is_replaced = is_replaced(recording, mapping->path);
	}
	PM_TRY(intern(recording->counts, object, &mapping->object));
	if (object.type == PM_OBJECT_KERNEL)
		recording->kernel = mapping->object;
	else if (object.type != PM_OBJECT_MODULE)
		recording->only_pid = mapping->pid;
	return NULL;
}

static struct pm_error *identify_all(struct pm_recording *recording)
{
	struct pm_perf_counts *counts = recording->counts;
	struct utsname system;
	bool is_of_this_host = recording->host.len && uname(&system) == 0 &&
			       pm_str_equal(recording->host, pm_str(system.nodename)) &&
			       pm_str_equal(recording->release, pm_str(system.release));
	PM_TRY(intern(counts,
		      (struct pm_perf_object){.type = PM_OBJECT_KERNEL, .path = PM_KERNEL_NAME},
		      &recording->kernel));
	PM_EACH(change, &recording->spaces.changes) {
		if (change->type == PM_MAP)
			PM_TRY(identify(recording, change, is_of_this_host));
	}
	PM_EACH(event, &recording->events.list) {
		struct pm_str name = pm_str(event->name);
		if (counts->event && strcmp(counts->event, event->name) != 0)
			continue;
		event->counted = pm_intern(&counts->events, &counts->arena, pm_hash(name), name);
		if (!event->counted)
			return &pm_no_memory;
	}
	return NULL;
}

static struct pm_error *check_event(const struct pm_recording *recording)
{
	PM_EACH(event, &recording->events.list) {
		if (event->counted)
			return NULL;
	}
	struct pm_buf names = {0};
	PM_EACH(event, &recording->events.list)
		pm_printf(&names, "%s%s", names.len ? ", " : "", event->name);
	struct pm_error *error = pm_fail(PM_INCOMPATIBLE, "it has no event '%s', only %.*s",
					 recording->counts->event, PM_STR_ARG(pm_buf_str(&names)));
	free(names.at);
	return error;
}

static struct pm_error *check_subject(const struct pm_recording *recording,
				      const struct pm_perf_subject *subject)
{
	const struct pm_perf_object *namesake = NULL;
	PM_EACH(change, &recording->spaces.changes) {
		if (change->object && change->object->is_subject)
			return NULL;
		if (change->object && has_name_of(change->object, subject))
			namesake = change->object;
	}
	if (!namesake)
		return pm_fail(PM_INCOMPATIBLE,
			       "no process in it ran %s: nothing has that build id or that name",
			       subject->path);
	return pm_error_in(subject->path, namesake->id.len
						  ? pm_fail_other_build(&subject->id, &namesake->id)
						  : pm_fail(PM_INCOMPATIBLE, PM_REPLACED));
}

struct pm_error *pm_prepare_lookups(struct pm_recording *recording)
{
	if (!recording->events.list.len)
		return pm_fail(PM_MALFORMED, PM_PERF_MALFORMED ": it describes no event");
	PM_TRY(pm_events_name(&recording->events, recording->descriptions));
	PM_EACH(change, &recording->changes)
		PM_TRY(PM_PUSH(&recording->spaces.changes, *change));
	recording->changes.len = 0;
	recording->has_news = false;
	pm_acquire(&recording->counts->lock);
	struct pm_error *error = identify_all(recording);
	pm_release(&recording->counts->lock);
	return error ?: pm_spaces_index(&recording->spaces);
}

struct pm_error *pm_check_contents(const struct pm_recording *recording)
{
	const struct pm_perf_counts *counts = recording->counts;
	if (counts->event)
		PM_TRY(check_event(recording));
	return counts->subject ? check_subject(recording, counts->subject) : NULL;
}
