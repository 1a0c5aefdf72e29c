#include "base/linux.h"

#include "base/str.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <unistd.h>

// Huge pages are left to the system's policy. Asking for them gains a fifth when they are at hand,
// but one can take 30 ms when the kernel must compact memory or fetch it back from a hypervisor.
void *pm_map_pages(size_t size)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

// The start of a small file as a string, which is empty if the file cannot be read.
static struct pm_str read_setting(const char *directory, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];
	ssize_t len = 0;
	if (snprintf(path, sizeof(path), "%s/%s", directory, name) < (int)sizeof(path)) {
		int fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd >= 0) {
			len = read(fd, text, size - 1);
			close(fd);
		}
	}
	len = PM_MAX(len, 0);
	text[len] = '\0';
	return pm_str_trim_end((struct pm_str){text, (size_t)len});
}

// Version 2 has "QUOTA PERIOD" in one file and version 1 a file for each. No quota reads "max" or
// "-1", neither of which parses.
static unsigned quota_in(const char *directory, bool version2)
{
	char first[64], second[64];
	struct pm_str quota_text, period_text;
	if (version2) {
		period_text = read_setting(directory, "cpu.max", first, sizeof(first));
		quota_text = pm_str_split(&period_text, ' ');
	} else {
		quota_text = read_setting(directory, "cpu.cfs_quota_us", first, sizeof(first));
		period_text = read_setting(directory, "cpu.cfs_period_us", second, sizeof(second));
	}
	uint64_t quota, period;
	if (!pm_parse_decimal(quota_text, &quota) || !pm_parse_decimal(period_text, &period) ||
	    !period)
		return 0;
	return (unsigned)PM_MIN(pm_div_up(quota, period), UINT_MAX);
}

static unsigned tighter(unsigned a, unsigned b)
{
	return a && b ? PM_MIN(a, b) : a | b;
}

static bool lists_cpu(struct pm_str controllers)
{
	while (controllers.len) {
		if (pm_str_equal(pm_str_split(&controllers, ','), pm_str("cpu")))
			return true;
	}
	return false;
}

// line = id ":" controllers ":" path, with no controllers in version 2
unsigned pm_cgroup_cpus(const char *root, const char *membership)
{
	unsigned least = 0;
	for (struct pm_str rest = pm_str(membership); rest.len;) {
		struct pm_str path = pm_str_split(&rest, '\n');
		pm_str_split(&path, ':');
		struct pm_str controllers = pm_str_split(&path, ':');
		bool version2 = !controllers.len;
		if (!version2 && !lists_cpu(controllers))
			continue;
		for (size_t len = path.len + 1; len--;) {
			bool ends_component = len < path.len ? path.at[len] == '/' : len > 1;
			char directory[PATH_MAX];
			if (ends_component &&
			    snprintf(directory, sizeof(directory), "%s%s%.*s", root,
				     version2 ? "" : "/cpu", (int)len, path.at) < PATH_MAX)
				least = tighter(least, quota_in(directory, version2));
		}
	}
	return least;
}

enum { CPU_SETS = 8 }; // 8,192 processors

void pm_send_elsewhere(pthread_t thread)
{
	cpu_set_t all[CPU_SETS], others[CPU_SETS];
	if (sched_getaffinity(0, sizeof(all), all) != 0)
		return;
	memcpy(others, all, sizeof(all));
	CPU_CLR_S((size_t)sched_getcpu(), sizeof(others), others);
	if (pthread_setaffinity_np(thread, sizeof(others), others) == 0)
		pthread_setaffinity_np(thread, sizeof(all), all);
}

unsigned pm_usable_cpus(void)
{
	cpu_set_t sets[CPU_SETS];
	unsigned cpus = 1;
	if (sched_getaffinity(0, sizeof(sets), sets) == 0)
		cpus = (unsigned)CPU_COUNT_S(sizeof(sets), sets);
	char membership[4096];
	read_setting("/proc/self", "cgroup", membership, sizeof(membership));
	return tighter(cpus, pm_cgroup_cpus("/sys/fs/cgroup", membership));
}

int pm_open_unnamed(const char *directory)
{
	if (access("/proc/self/fd", F_OK) != 0) // it could not be given a name later
		return -1;
	return open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
}

int pm_name_file(int fd, const char *path)
{
	char handle[32];
	snprintf(handle, sizeof(handle), "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

int pm_open_memory_file(const char *label)
{
	return memfd_create(label, MFD_CLOEXEC);
}

int pm_rename_to_new(const char *from, const char *to)
{
	return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
}

int pm_take_lease(int fd)
{
	// A writer that has to wait sends the holder a signal. This one does nothing by default.
	return fcntl(fd, F_SETSIG, SIGURG) == 0 ? fcntl(fd, F_SETLEASE, F_RDLCK) : -1;
}

bool pm_sees_all_writers(int fd)
{
	enum {
		GFS2 = 0x01161970,
		GPFS = 0x47504653,
		LUSTRE = 0x0bd00bd0,
		BEEGFS = 0x19830326,
		VBOXSF = 0x786f4256
	};
	static const uint32_t shared[] = {NFS_SUPER_MAGIC,
					  SMB_SUPER_MAGIC,
					  CIFS_SUPER_MAGIC,
					  SMB2_SUPER_MAGIC,
					  FUSE_SUPER_MAGIC,
					  V9FS_MAGIC,
					  CEPH_SUPER_MAGIC,
					  AFS_SUPER_MAGIC,
					  AFS_FS_MAGIC,
					  CODA_SUPER_MAGIC,
					  OCFS2_SUPER_MAGIC,
					  GFS2,
					  GPFS,
					  LUSTRE,
					  BEEGFS,
					  VBOXSF};
	struct statfs status;
	bool is_local = fstatfs(fd, &status) == 0;
	for (size_t i = 0; is_local && i < PM_COUNT(shared); i++)
		is_local = (uint32_t)status.f_type != shared[i];
	return is_local;
}

void pm_adopt_orphans(void)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}
