// SPDX-License-Identifier: GPL-2.0-or-later
/* The system calls that take a perf descriptor. Each descriptor is really an eventfd. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "standin.h"

#define REAL(name) ((typeof(&name))dlsym(RTLD_NEXT, #name))
#define MAX_READ_WORDS 256

ssize_t __read_chk(int fd, void *buf, size_t size, size_t room);
int __poll_chk(struct pollfd *fds, nfds_t nr, int timeout, size_t room);

struct event events[MAX_FDS];

long setting(const char *name, long fallback)
{
	const char *text = getenv(name);

	return text ? strtol(text, NULL, 0) : fallback;
}

static struct event *find_event(int fd)
{
	return fd >= 0 && fd < MAX_FDS && events[fd].open ? &events[fd] : NULL;
}

static int fail(int errnum)
{
	errno = errnum;
	return -1;
}

/* Every word of the attribute is shown, so that no difference can hide. */
static void log_open(const struct event *event, const void *attr, int verdict)
{
	static const char *const words[] = {
		NULL,	  "config",  "period",	"sample_type", "read_format",
		"flags",  "wakeup",  "config1", "config2",     "branch_sample_type",
		"word10", "word11",  "word12",	"word13",      "word14",
		"word15", "config3",
	};
	const char *path = getenv("STANDIN_LOG");
	FILE *log = path ? fopen(path, "ae") : NULL;
	const char *whom = event->pid < 0 ? "all" : event->pid ? "task" : "self";

	if (!log)
		return;
	fprintf(log, "%s pid=%s cpu=%d %s type=%u", verdict ? strerrorname_np(verdict) : "ok", whom,
		event->cpu, event->leader == event ? "leader" : "member", event->attr.type);
	for (size_t i = 1; i < sizeof(words) / sizeof(*words) && i * 8 < event->attr.size; i++) {
		uint64_t word;

		memcpy(&word, (const char *)attr + i * 8, sizeof(word));
		if (word || i == 1)
			fprintf(log, " %s=0x%" PRIx64, words[i], word);
	}
	fputc('\n', log);
	fclose(log);
}

static long open_event(const struct perf_event_attr *attr, int pid, int cpu, int group_fd,
		       unsigned long flags)
{
	static uint64_t next_id = 100;
	int fd = eventfd(0, flags & PERF_FLAG_FD_CLOEXEC ? EFD_CLOEXEC : 0), verdict;
	size_t size = attr->size ?: PERF_ATTR_SIZE_VER0;
	struct event *event;

	if (fd < 0 || fd >= MAX_FDS)
		return fail(EMFILE);
	event = &events[fd];
	*event = (struct event){ .pid = pid, .cpu = cpu, .id = next_id++ };
	memcpy(&event->attr, attr, size < sizeof(*attr) ? size : sizeof(*attr));
	event->leader = group_fd < 0 ? event : find_event(group_fd);
	event->open = true;
	verdict = event->leader ? kernel_verdict(event) : EBADF;
	log_open(event, attr, verdict);
	if (!verdict)
		return fd;
	close(fd);
	return fail(verdict);
}

static bool is_ours(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE || !setting("STANDIN_REAL_SOFTWARE", 0);
}

long syscall(long sysno, ...)
{
	va_list args;
	long arg[6];
	void *first;

	va_start(args, sysno);
	first = va_arg(args, void *);
	for (int i = 1; i < 6; i++)
		arg[i] = va_arg(args, long);
	va_end(args);
	if (sysno == SYS_perf_event_open && is_ours(first))
		return open_event(first, arg[1], arg[2], arg[3], arg[4]);
	return REAL(syscall)(sysno, first, arg[1], arg[2], arg[3], arg[4], arg[5]);
}

int close(int fd)
{
	struct event *event = find_event(fd);

	if (event)
		event->open = false;
	return REAL(close)(fd);
}

void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
	struct event *event = flags & MAP_ANONYMOUS ? NULL : find_event(fd);
	size_t page = getpagesize(), size = len - page;
	void *ring;

	if (!event)
		return REAL(mmap64)(addr, len, prot, flags, fd, offset);
	if (size & (size - 1) || len > (size_t)setting("STANDIN_MLOCK_KB", 1 << 20) * 1024) {
		errno = size & (size - 1) ? EINVAL : EPERM;
		return MAP_FAILED;
	}
	ring = REAL(mmap64)(NULL, len, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (ring == MAP_FAILED)
		return ring;
	event->ring = ring;
	event->ring_size = event->ring->data_size = size;
	event->ring->data_offset = page;
	if (!event->attr.disabled || event->attr.enable_on_exec)
		feed_start(event);
	return ring;
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	return mmap64(addr, len, prot, flags, fd, offset);
}

int munmap(void *addr, size_t len)
{
	for (int fd = 0; fd < MAX_FDS; fd++)
		if (events[fd].ring == addr)
			events[fd].ring = NULL;
	return REAL(munmap)(addr, len);
}

int ioctl(int fd, unsigned long request, ...)
{
	struct event *event = find_event(fd);
	va_list args;
	void *arg;

	va_start(args, request);
	arg = va_arg(args, void *);
	va_end(args);
	if (!event)
		return REAL(ioctl)(fd, request, arg);
	if ((unsigned int)request == PERF_EVENT_IOC_ID)
		*(uint64_t *)arg = event->id;
	if (request == PERF_EVENT_IOC_ENABLE)
		feed_start(event);
	if (request == PERF_EVENT_IOC_SET_OUTPUT) {
		const struct event *owner = find_event((int)(intptr_t)arg);

		if (!owner || !owner->ring || owner->cpu != event->cpu ||
		    (event->cpu < 0 && owner->pid != event->pid))
			return fail(EINVAL);
	}
	return 0;
}

/* The next of STANDIN_READ's triples, round and round. */
static void next_reading(uint64_t reading[3])
{
	static char *next;

	if (!next || !*next)
		next = getenv("STANDIN_READ");
	for (int i = 0; next && i < 3; i++) {
		reading[i] = strtoull(next, &next, 0);
		next += !!*next;
	}
}

/* As if the CPU ran at STANDIN_GHZ, and the event for STANDIN_RUNNING percent of the time. */
static void clock_reading(const struct event *event, uint64_t reading[3])
{
	struct timespec used;
	clockid_t clock;

	if (!setting("STANDIN_GHZ", 0) || clock_getcpuclockid(event->pid, &clock) ||
	    clock_gettime(clock, &used))
		return;
	reading[1] = used.tv_sec * 1000000000ULL + used.tv_nsec;
	reading[2] = reading[1] * setting("STANDIN_RUNNING", 100) / 100;
	reading[0] = reading[2] * setting("STANDIN_GHZ", 0);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	struct event *event = find_event(fd);
	uint64_t words[MAX_READ_WORDS], reading[3] = { 0, 1, 1 };
	size_t size;

	if (!event)
		return REAL(read)(fd, buf, nbytes);
	reading[0] = event->count;
	next_reading(reading);
	clock_reading(event, reading);
	if (!kernel_always_schedules(event))
		reading[0] = reading[2] = 0;
	event->count = reading[0];
	event->lost = setting("STANDIN_LOST", 0) * (event->ring && event->cpu <= 0);
	size = format_counts(event, reading[1], reading[2], words) * sizeof(*words);
	if (size > nbytes)
		return fail(ENOSPC);
	memcpy(buf, words, size);
	return (ssize_t)size;
}

ssize_t __read_chk(int fd, void *buf, size_t size, size_t room)
{
	return read(fd, buf, size);
}

/* While the feed lasts nothing else is ready, so a recorder takes it all before its end. */
int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
	int ready = 0;

	for (nfds_t i = 0; i < nfds; i++) {
		struct event *event = find_event(fds[i].fd);

		fds[i].revents = event && feed_fill(event) ? POLLIN : 0;
		ready += !!fds[i].revents;
	}
	return ready ?: REAL(poll)(fds, nfds, timeout);
}

int __poll_chk(struct pollfd *fds, nfds_t nr, int timeout, size_t room)
{
	return poll(fds, nr, timeout);
}
