// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: phases MILLIONS [CTL ACK]
 * Runs before(), inside() and after(), each for so many rounds, and enables events for inside().
 * Prints when that began and ended, by the monotonic clock and by the time of day.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PHASE(name)                                             \
	static __attribute__((noinline)) void name(long rounds) \
	{                                                       \
		unsigned long value = 1;                        \
                                                                \
		for (long i = 0; i < rounds; i++) {             \
			value *= value + 3;                     \
			__asm__ volatile("" : "+r"(value));     \
		}                                               \
	}

PHASE(before)
PHASE(inside)
PHASE(after)

static int commands = -1, answers = -1;

static void command(const char *text)
{
	char answer[8];

	if (commands >= 0 &&
	    (write(commands, text, strlen(text)) < 0 ||
	     read(answers, answer, sizeof(answer)) != 5 || strcmp(answer, "ack\n") != 0))
		exit(3);
}

static void print_span(const struct timespec *from, const struct timespec *to)
{
	printf("%ld.%09ld,%ld.%09ld\n", from->tv_sec, from->tv_nsec, to->tv_sec, to->tv_nsec);
}

int main(int argc, char **argv)
{
	long rounds = strtol(argv[1], NULL, 10) * 1000000;
	struct timespec monotonic[2], real[2];

	if (argc > 3) {
		commands = open(argv[2], O_WRONLY);
		answers = open(argv[3], O_RDONLY);
	}
	before(rounds);
	clock_gettime(CLOCK_MONOTONIC, &monotonic[0]);
	clock_gettime(CLOCK_REALTIME, &real[0]);
	command("enable\n");
	inside(rounds);
	command("disable\n");
	clock_gettime(CLOCK_MONOTONIC, &monotonic[1]);
	clock_gettime(CLOCK_REALTIME, &real[1]);
	after(rounds);
	if (argc <= 3) {
		print_span(&monotonic[0], &monotonic[1]);
		print_span(&real[0], &real[1]);
	}
	return 0;
}
