/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells whether a command is waiting for input from a terminal. */
#ifndef BRPERF_RECORD_TERMINAL_READERS_H
#define BRPERF_RECORD_TERMINAL_READERS_H

#include "util/base/types.h"

/* Whether a thread sleeps in read() on @terminal, which must not block. */
bool terminal_is_being_read(int terminal);
/* Whether one of our descendants has @terminal as its descriptor 0, and waits for it to be ready.
 */
bool terminal_is_being_polled(int terminal);

#endif
