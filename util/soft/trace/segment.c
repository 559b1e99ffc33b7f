// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/text.h"

/* A mapping is named after the key, whose upper half is "br". */
#define KEY_PREFIX 0x62720000
#define NAME_PREFIX "/SYSV6272"
#define KEYS_TO_TRY 16
#define HELPER_STACK_SIZE 32768

struct ipc_job {
	int (*run)(struct ipc_job *job);
	pid_t tid;
	struct segment *segment;
	unsigned int nr_mappings;
};

static void namespace_path(char path[64], pid_t tid, const char *kind)
{
	snprintf(path, 64, "/proc/%d/ns/%s", tid, kind);
}

static bool shares_namespace(pid_t tid, const char *kind)
{
	struct stat ours = { 0 }, theirs = { 0 };
	char path[64];

	namespace_path(path, getpid(), kind);
	stat(path, &ours);
	namespace_path(path, tid, kind);
	stat(path, &theirs);
	return ours.st_ino == theirs.st_ino;
}

static int enter_namespace(pid_t tid, const char *kind)
{
	char path[64];

	namespace_path(path, tid, kind);
	return setns(open(path, O_RDONLY), 0);
}

static int run_in_helper(void *context)
{
	struct ipc_job *job = context;

	/* The owner of a rootless container has the right only inside its user namespace. */
	if (enter_namespace(job->tid, "ipc") &&
	    (enter_namespace(job->tid, "user") || enter_namespace(job->tid, "ipc")))
		return 1;
	return job->run(job);
}

/* No process with threads can enter a user namespace, but a child that shares its memory can. */
static void run_in_namespace(struct ipc_job *job)
{
	_Alignas(16) u8 stack[HELPER_STACK_SIZE];
	pid_t helper;

	if (shares_namespace(job->tid, "ipc")) {
		job->run(job);
		return;
	}
	helper = clone(run_in_helper, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, job);
	if (helper > 0)
		TEMP_FAILURE_RETRY(waitpid(helper, NULL, __WALL));
}

static void *attach_aligned(int id, u64 size)
{
	u64 room_size = size + HUGE_PAGE_SIZE;
	u8 *room = mmap(NULL, room_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u64 skip = -(uintptr_t)room % HUGE_PAGE_SIZE;
	void *memory;

	if (room == MAP_FAILED)
		return NULL;
	memory = shmat(id, room + skip, SHM_REMAP);
	if (memory == MAP_FAILED) {
		munmap(room, room_size);
		return NULL;
	}
	munmap(room, skip);
	munmap(room + skip + size, room_size - skip - size);
	return memory;
}

static void give_to_owner_of(int id, pid_t tid)
{
	struct shmid_ds status;
	struct stat owner;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d", tid);
	if (stat(path, &owner) < 0 || shmctl(id, IPC_STAT, &status) < 0)
		return;
	status.shm_perm.uid = owner.st_uid;
	status.shm_perm.gid = owner.st_gid;
	shmctl(id, IPC_SET, &status);
}

static int create(struct ipc_job *job)
{
	struct segment *segment = job->segment;

	for (int i = 0; i < KEYS_TO_TRY && segment->id < 0; i++)
		segment->id = shmget(KEY_PREFIX | (u16)(gettid() + i), segment->size,
				     IPC_CREAT | IPC_EXCL | SHM_NORESERVE | 0700);
	if (segment->id < 0)
		return 1;
	segment->memory = attach_aligned(segment->id, segment->size);
	shmctl(segment->id, IPC_RMID, NULL);
	give_to_owner_of(segment->id, job->tid);
	return 0;
}

bool segment_create(struct segment *segment, pid_t tid, u64 size)
{
	*segment = (struct segment){ .id = -1, .size = size };
	run_in_namespace(&(struct ipc_job){ .run = create, .tid = tid, .segment = segment });
	return segment->memory;
}

void segment_close(struct segment *segment)
{
	if (segment->memory)
		munmap(segment->memory, segment->size);
	segment->memory = NULL;
}

bool segment_is_named(const char *path)
{
	return starts_with(path, NAME_PREFIX);
}

static int count_mappings(struct ipc_job *job)
{
	struct shmid_ds status;

	if (!shmctl(job->segment->id, IPC_STAT, &status))
		job->nr_mappings = status.shm_nattch;
	return 0;
}

unsigned int segment_nr_mappings(pid_t tid, int id)
{
	struct ipc_job job = { count_mappings, tid, &(struct segment){ .id = id }, 0 };

	run_in_namespace(&job);
	return job.nr_mappings;
}
