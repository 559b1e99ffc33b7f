/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorded machine: its processes, threads and address spaces over time. */
#ifndef BRPERF_MACHINE_MACHINE_H
#define BRPERF_MACHINE_MACHINE_H

#include "util/data/record.h"
#include "util/machine/space.h"

struct binaries;
struct symbol;

/* The recorded processes, threads and maps, as the records unfold. */
struct machine;

/* It lives as long as the machine. A tid that is used again gets a new one. */
struct thread {
	u32 pid, tid;
	const char *comm; /* as of the latest record, or ":TID"; equal names are equal pointers */
	bool comm_known;
	struct process *process;
	/* Of its branch stacks that have no call chain, as of the latest sample_is_context(). */
	struct {
		u64_vec callers; /* outermost first */
		bool known, cut;
	} context;
};

/* Borrows both. */
struct machine *machine_new(const struct header *header, struct binaries *binaries);
void machine_free(struct machine *machine);

/* Takes in a side-band record, and ignores the others. */
void machine_process(struct machine *machine, const struct record *record);

/* Makes it if it is new. */
struct thread *machine_thread(struct machine *machine, u32 pid, u32 tid);
/* Before machine_enter(): maps the functions that the process has compiled by @sample's time. */
void machine_follow_jit(struct machine *machine, struct thread *thread,
			const struct sample *sample);
/* At the end: says what JIT code lacks names, and why. */
void machine_add_notes(struct machine *machine, u64 nr_samples, struct notes *notes);
/* The space in which the thread runs now, for a sample in @cpumode. */
const struct space *machine_enter(struct machine *machine, struct thread *thread, u8 cpumode);

/* Every map so far, in the order of the records. */
size_t machine_nr_maps(const struct machine *machine);
const struct map *machine_map(const struct machine *machine, size_t index);

/* What perf script prints in parentheses: the path, or "/tmp/perf-PID.map" for JIT code. */
const char *map_name(const struct map *map);

struct location {
	u64 address; /* at run time */
	const struct map *map; /* NULL: not mapped, and then all below is 0 */
	struct binary *binary;
	u64 offset; /* map_offset() */
	u64 elf_address; /* what util/sym takes; the offset, if the file is missing */
	const struct symbol *symbol; /* as in perf, one that has a name; or NULL */
};

/* @map is from space_find(), and may be NULL. Loads the binary's symbols when first needed. */
void map_resolve(const struct map *map, u64 address, struct location *location);

/*
 * Copies up to @size bytes of the code at @address, from the file, the facts or a jitdump, and
 * gives how many there were. @time picks the version of JIT code; UINT64_MAX is the last.
 */
size_t machine_read_code(const struct machine *machine, const struct space *space, u64 address,
			 u64 time, u8 *buf, size_t size);

#endif
