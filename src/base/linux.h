// The calls that only Linux has.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

// Zeroed memory for munmap(), or NULL. All of it is about to be used, so it is faulted in at once.
void *pm_map_pages(size_t size);

// How many processors this process may keep busy: its affinity, capped by its cgroups' quotas.
unsigned pm_usable_cpus(void);

// Moves a new thread off the caller's processor, and leaves it free to go anywhere. The scheduler
// often queues it behind the caller, for as long as a small job takes.
void pm_send_elsewhere(pthread_t thread);

// The tightest quota, in processors and rounded up, of the cgroups that `membership` (the text of
// /proc/self/cgroup) names under the mount point `root`, and of their parents. 0 if there is none.
unsigned pm_cgroup_cpus(const char *root, const char *membership);

// A new file in `directory` that has no name, so that nothing is left if the process dies.
// Returns -1 on a file system that has no such files.
int pm_open_unnamed(const char *directory);

// Gives such a file its name. Returns 0, or -1 with errno set.
int pm_name_file(int fd, const char *path);

// A new file that lies in memory, or -1 with errno set.
int pm_open_memory_file(const char *label);

// Like rename(), but it fails with EEXIST if `to` exists.
int pm_rename_to_new(const char *from, const char *to);

// Keeps writers from opening a file until `fd` is closed. Fails with EAGAIN if one has it open or
// mapped, and with EACCES if it is another user's.
int pm_take_lease(int fd);

// Whether leases on the file system of `fd` know of all writers. On a network, they do not.
bool pm_sees_all_writers(int fd);

// Makes this process the parent of any descendant whose own parent ends.
void pm_adopt_orphans(void);
