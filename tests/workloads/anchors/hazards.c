// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: hazards NAME. Each waits for an anchor, or sees that it gets none, and checks the outcome.
 */
#include <dlfcn.h>
#include <execinfo.h>

#include "anchors.h"

#define WITH_FDE(name, body) FUNCTION(name, ".cfi_startproc\n" body "\n.cfi_endproc")
#define DELAY "mov $200, %ecx\n9: dec %ecx\njnz 9b\n"
#define FAR_JUMP(label) ".byte 0xe9\n.long " label " - . - 4\n"

/* Each gives 42. The lea ties it to its address. */
long keeps_state(void), keeps_flags(void), can_be_copied(void);
WITH_FDE(keeps_state,
	 "lea main@GOTPCREL(%rip), %rax\n" DELAY "movq $30, -8(%rsp)\nmovq $6, -128(%rsp)\n"
	 "mov $5, %eax\nstc\n" FAR_JUMP("1f") "1: inc %ecx\nadc -8(%rsp), %rax\n"
					      "add -128(%rsp), %rax\nret\n.skip 256");
WITH_FDE(keeps_flags, "lea main@GOTPCREL(%rip), %rax\n" DELAY
		      "mov $42, %eax\n" FAR_JUMP("1f") "1: cmovnz %ecx, %eax\nret\n.skip 256");
WITH_FDE(can_be_copied, DELAY FAR_JUMP("1f") "1: xor %eax, %eax\nmov $42, %al\nret\n.skip 256");

static long (*volatile called)(void);

static void call_often(void)
{
	for (int i = 0; i < 1000; i++)
		CHECK(called() == 42);
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

static void state(void)
{
	struct watch watch = watch_code(called = keeps_state);

	work_until_anchored(&watch, call_often);
	work_for(50, call_often);
}

static void state_with_threads(void)
{
	start_thread(idle, NULL);
	state();
}

static void flags(void)
{
	struct watch watch = watch_code(called = keeps_flags);

	work_without_anchor(&watch, call_often);
}

static void copy(void)
{
	struct watch watch = watch_code(called = can_be_copied);
	void *elsewhere = map_pages(1, PROT_READ | PROT_WRITE, MAP_PRIVATE);

	work_without_anchor(&watch, call_often);
	memcpy(elsewhere, can_be_copied, WATCHED_BYTES);
	CHECK(!mprotect(elsewhere, PAGE, PROT_READ | PROT_EXEC));
	called = elsewhere;
	call_often();
}

static void none(void)
{
	struct watch watch = watch_code(thousand_steps);

	work_without_anchor(&watch, thousand_steps);
}

static unsigned long hash_of_steps(void)
{
	unsigned long hash = 0;

	for (int i = 0; i < WATCHED_BYTES; i++)
		hash = hash * 31 + ((volatile const unsigned char *)thousand_steps)[i % 16];
	return hash;
}

static void hash_and_step(void)
{
	for (int i = 0; i < 100; i++) {
		CHECK(hash_of_steps() == hash_of_steps());
		hash_of_steps();
		slow_step(i);
	}
}

/* It spends most of its time reading its text. */
static void hashing(void)
{
	struct watch watch = watch_code(hash_and_step);

	work_without_anchor(&watch, hash_and_step);
}

static void patching(void)
{
	struct watch watch = watch_code(thousand_steps);
	void *page = (void *)((uintptr_t)thousand_steps & -PAGE);

	work_until_anchored(&watch, thousand_steps);
	CHECK(!mprotect(page, 2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC));
	while (has_changed(&watch))
		thousand_steps();
	work_without_anchor(&watch, thousand_steps);
}

static void heap(void)
{
	/* Whether it gets one depends on where the kernel has put the heap. */
	work_for(200, thousand_steps);
	for (int i = 0; i < 48; i++) {
		char *more = sbrk(64 << 20);

		CHECK(more != (void *)-1);
		/* So that it counts against no limit. */
		CHECK(!mprotect((void *)(((uintptr_t)more + PAGE) & -PAGE), 63 << 20, PROT_NONE));
	}
}

static void unwind(int signal, siginfo_t *info, void *context)
{
	void *frames[16];

	CHECK(backtrace(frames, 16) >= 2);
}

static void unwinding(void)
{
	struct watch watch = watch_code(thousand_steps);

	backtrace(&(void *){ 0 }, 1);
	work_until_anchored(&watch, thousand_steps);
	handle(SIGALRM, unwind, SA_RESTART);
	tick_every(ITIMER_REAL, 200);
	work_for(100, thousand_steps);
}

static void unloading(void)
{
	for (int i = 0; i < 3; i++) {
		void *library = dlopen("./steps.so", RTLD_NOW);
		void (*steps)(void) = *(void (**)(void))dlsym(library, "exported_steps");
		struct watch watch = watch_code(steps);

		if (!i)
			work_until_anchored(&watch, steps);
		work_for(40, steps);
		CHECK(!dlclose(library));
	}
}

void (*exported_steps)(void) = thousand_steps;

/* Until the file "stop" appears. The file "anchored" is there while it has one. */
static void serving(void)
{
	struct watch watch = watch_code(thousand_steps);

	close(creat("ready", 0666));
	while (access("stop", F_OK)) {
		work_for(2, thousand_steps);
		if (has_changed(&watch))
			close(creat("anchored", 0666));
		else
			unlink("anchored");
	}
}

#ifdef NAMES_ITS_TEXT
extern const char etext[];
const char *volatile end_of_text = etext;
#endif

int main(int argc, char **argv)
{
#define HAZARD(name)        \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} hazards[] = { HAZARD(state),	   HAZARD(state_with_threads),
			HAZARD(flags),	   HAZARD(copy),
			HAZARD(none),	   HAZARD(hashing),
			HAZARD(patching),  HAZARD(heap),
			HAZARD(unwinding), HAZARD(unloading),
			HAZARD(serving) };

	for (size_t i = 0; i < sizeof(hazards) / sizeof(hazards[0]); i++) {
		if (!strcmp(argv[1], hazards[i].name)) {
			hazards[i].run();
			return passed();
		}
	}
	return 1;
}
