// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/tracing.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/data/trace-server.h"

/* For a server that waits, and so never meets its limit on CPU time. */
#define PATIENCE_SECONDS 60

static int start_server(struct tracing *tracing, const struct header *header, struct error *err)
{
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	const char *problem = "has tracepoints, and the process that prints them cannot start";
	int ends[2];
	pid_t pid;

	tracing->message = xcalloc(1, sizeof(*tracing->message));
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "%s", problem);
	pid = fork();
	if (!pid)
		trace_serve(ends[1], header);
	if (pid < 0) {
		error_format_errno(err, "%s", problem);
		close(ends[0]);
	} else {
		tracing->server = pid;
		tracing->socket = ends[0];
		setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	}
	close(ends[1]);
	return pid < 0 ? -1 : 0;
}

static void stop_server(struct tracing *tracing)
{
	if (!tracing->server)
		return;
	/* With SIGCHLD ignored, one that has died is gone, and its pid may be another's. */
	if (!waitpid(tracing->server, NULL, WNOHANG)) {
		kill(tracing->server, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(tracing->server, NULL, 0));
	}
	close(tracing->socket);
	tracing->server = 0;
}

/* Gives 1 if there is a server to ask about @event. */
static int prepare(struct tracing *tracing, const struct header *header, const struct event *event,
		   struct error *err)
{
	if (event->attr.type != PERF_TYPE_TRACEPOINT ||
	    !header->features[FEATURE_TRACING_DATA].present)
		return 0;
	if (!tracing->message && start_server(tracing, header, err) < 0)
		return -1;
	tracing->message->value = event->attr.config;
	return tracing->server != 0;
}

static void name_function(struct tracing *tracing, struct trace_message *message)
{
	const char *name = NULL;

	if (tracing->resolve)
		name = tracing->resolve(tracing->resolve_context, message->value, &message->value);
	trace_set_answer(message, name, name ? strlen(name) : 0);
}

/* The answer replaces the question. */
static int ask(struct tracing *tracing, struct error *err)
{
	struct trace_message *message = tracing->message;

	while (trace_send(tracing->socket, message) && trace_receive(tracing->socket, message)) {
		if (message->kind != TRACE_ASK_FUNCTION)
			return message->kind == TRACE_ANSWER;
		name_function(tracing, message);
	}
	stop_server(tracing);
	return error_set(err,
			 "has a damaged tracepoint format, and no fields were shown from there "
			 "on; copy or record it again");
}

int tracing_fields(struct tracing *tracing, struct header *header, const struct event *event,
		   string_vec *names, struct error *err)
{
	int ret = prepare(tracing, header, event, err);
	struct trace_message *message = tracing->message;

	if (ret <= 0)
		return ret;
	message->kind = TRACE_ASK_FIELDS;
	message->size = 0;
	ret = ask(tracing, err);
	for (size_t at = 0; ret > 0 && at < message->size; at += strlen(message->bytes + at) + 1)
		vec_push(names, arena_strdup(&header->arena, message->bytes + at));
	return ret;
}

int tracing_print(struct tracing *tracing, const struct header *header, const struct sample *sample,
		  struct out *out, struct error *err)
{
	int ret = sample->raw_size ? prepare(tracing, header, sample->event, err) : 0;
	struct trace_message *message = tracing->message;

	if (ret <= 0)
		return ret;
	message->kind = TRACE_ASK_TEXT;
	message->cpu = sample->cpu;
	message->size = MIN(sample->raw_size, RECORD_MAX_SIZE);
	memcpy(message->bytes, sample->raw, message->size);
	ret = ask(tracing, err);
	if (ret > 0)
		out_text_n(out, message->bytes, message->size);
	return ret;
}

void tracing_free(struct tracing *tracing)
{
	stop_server(tracing);
	free(tracing->message);
}
