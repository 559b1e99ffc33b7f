// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: jit private|memfd|shared|file none|map|dump
 * Runs a loop of imul that it has made, and prints its process id. With a jitdump it then puts a
 * loop of bswap in the same place, and later moves that.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define LOOP_OFFSET 5
#define SPIN_NS 150000000

/* mov $0x10000, %ecx; 1: imul %eax, %eax (or bswap %rax); dec %ecx; jnz 1b; ret */
static const uint8_t multiply[] = {
	0xb9, 0, 0, 1, 0, 0x0f, 0xaf, 0xc0, 0xff, 0xc9, 0x75, 0xf9, 0xc3
};
static const uint8_t reverse[] = {
	0xb9, 0, 0, 1, 0, 0x48, 0x0f, 0xc8, 0xff, 0xc9, 0x75, 0xf9, 0xc3
};

static uint8_t *writable, *runnable;
static FILE *dump;

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void spin(size_t offset)
{
	for (uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + SPIN_NS;
	     now(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 16; i++)
			((void (*)(void))(runnable + offset))();
}

static void put(uint64_t value, size_t size)
{
	fwrite(&value, size, 1, dump);
}

static void put_record_header(uint32_t type, size_t body_size)
{
	put(type, 4);
	put(16 + body_size, 4);
	put(now(CLOCK_MONOTONIC), 8);
}

static void open_dump(void)
{
	char name[32];

	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	dump = fopen(name, "w+");
	put(0x4a695444, 4);
	put(1, 4);
	put(40, 4);
	put(62, 8);
	put(getpid(), 4);
	put(now(CLOCK_MONOTONIC), 8);
	put(0, 8);
	(void)mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
}

/* The first instruction is of @line, and the rest of the next. Lines are biased, as V8's are. */
static void log_load(const char *name, const uint8_t *code, uint32_t line)
{
	uint64_t address = (uintptr_t)runnable;

	put_record_header(2, 16 + 2 * 16 + sizeof("script.js") + sizeof("\xff"));
	put(address, 8);
	put(2, 8);
	put(address + 64, 8);
	put(line, 8);
	fwrite("script.js", sizeof("script.js"), 1, dump);
	put(address + 64 + LOOP_OFFSET, 8);
	put(line + 1, 8);
	fwrite("\xff", sizeof("\xff"), 1, dump);

	put_record_header(0, 40 + strlen(name) + 1 + sizeof(multiply));
	put(getpid(), 4);
	put(getpid(), 4);
	put(address, 8);
	put(address, 8);
	put(sizeof(multiply), 8);
	put(line, 8);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, sizeof(multiply), 1, dump);
}

static void log_move(uint32_t line, size_t offset)
{
	put_record_header(1, 48);
	put(getpid(), 4);
	put(getpid(), 4);
	put((uintptr_t)runnable + offset, 8);
	put((uintptr_t)runnable, 8);
	put((uintptr_t)runnable + offset, 8);
	put(sizeof(multiply), 8);
	put(line, 8);
}

static void run_with_dump(void)
{
	open_dump();
	log_load("multiply", multiply, 10);
	/* The kernel reports the memory once more. */
	spin(0);
	mprotect(runnable, PAGE, PROT_READ | PROT_EXEC);
	spin(0);
	mprotect(runnable, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
	memcpy(writable, reverse, sizeof(reverse));
	log_load("reverse", reverse, 20);
	spin(0);
	memcpy(writable + 64, reverse, sizeof(reverse));
	log_move(20, 64);
	spin(64);
	fclose(dump);
}

static void write_map(void)
{
	char name[32];
	FILE *map;

	snprintf(name, sizeof(name), "/tmp/perf-%d.map", getpid());
	map = fopen(name, "w");
	fprintf(map, "%lx %zx multiply\n1000 10 never_ran\n", (long)runnable, sizeof(multiply));
	fclose(map);
}

static void map_memory(const char *kind)
{
	int fd = !strcmp(kind, "memfd") ? memfd_create("code", 0) :
		 !strcmp(kind, "file")	? open("code", O_RDWR | O_CREAT, 0600) :
					  -1;
	int sharing = !strcmp(kind, "private") ? MAP_PRIVATE : MAP_SHARED;

	if (fd >= 0 && !ftruncate(fd, PAGE)) {
		writable = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, sharing, fd, 0);
		runnable = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, sharing, fd, 0);
	} else {
		writable = runnable = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
					   sharing | MAP_ANONYMOUS, -1, 0);
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	map_memory(argv[1]);
	memcpy(writable, multiply, sizeof(multiply));
	if (!strcmp(argv[2], "map"))
		write_map();
	if (!strcmp(argv[2], "dump"))
		run_with_dump();
	else
		spin(0);
	printf("%d\n", getpid());
	return 0;
}
