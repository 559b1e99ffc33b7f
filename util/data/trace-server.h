/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The child process in which libtraceevent prints tracepoints. */
#ifndef BRPERF_DATA_TRACE_SERVER_H
#define BRPERF_DATA_TRACE_SERVER_H

#include "util/data/header.h"
#include "util/data/record.h"

/*
 * A format is a small program, and libtraceevent runs it unchecked: it can divide by zero, follow
 * wild pointers and recurse without end. So the library lives in a child process, with limits on
 * its time and memory, and is asked through a socket.
 */

enum trace_message_kind {
	TRACE_ASK_TEXTS, /* of raw samples, each after a struct trace_question */
	TRACE_ASK_FIELDS, /* of the format @value: names, each with its NUL */
	TRACE_ASK_FUNCTION, /* the child's question: the name and start of the one at @value */
	TRACE_ANSWER, /* for texts, one of several: @value of them, each after its size as a u32 */
	TRACE_NO_ANSWER,
};

#define TRACE_NO_TEXT UINT32_MAX

struct trace_question {
	u32 format, cpu, size;
};

#define TRACE_MESSAGE_ROOM (RECORD_MAX_SIZE + sizeof(struct trace_question))

struct trace_message {
	u64 kind;
	u64 value;
	u64 size;
	char bytes[TRACE_MESSAGE_ROOM + 1]; /* on receipt, a NUL follows them */
};

/* Both are false once the other side has gone. */
bool trace_send(int socket, const struct trace_message *message);
bool trace_receive(int socket, struct trace_message *message);

/* Makes @message an answer of as much of @bytes as fits, or no answer if they are NULL. */
void trace_set_answer(struct trace_message *message, const char *bytes, size_t size);

/* For a new child: answers until the socket is closed. */
_Noreturn void trace_serve(int socket, const struct header *header);

#endif
