// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/tracing.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/cursor.h"
#include "util/base/text.h"
#include "util/data/trace-server.h"

/* For a server that waits, and so never meets its limit on CPU time. */
#define PATIENCE_SECONDS 60
#define BATCH_SAMPLES 256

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

/* Gives 1 if the file has formats for @event. The server may have failed since. */
static int prepare(struct tracing *tracing, const struct header *header, const struct event *event,
		   struct error *err)
{
	if (event->attr.type != PERF_TYPE_TRACEPOINT ||
	    !header->features[FEATURE_TRACING_DATA].present)
		return 0;
	if (!tracing->message && start_server(tracing, header, err) < 0)
		return -1;
	return 1;
}

static void name_function(struct tracing *tracing, struct trace_message *message)
{
	const char *name = NULL;

	if (tracing->resolve)
		name = tracing->resolve(tracing->resolve_context, message->value, &message->value);
	trace_set_answer(message, name, name ? strlen(name) : 0);
}

static int give_up(struct tracing *tracing, struct error *err)
{
	stop_server(tracing);
	return error_set(err,
			 "has a damaged tracepoint format, and no fields were shown from there "
			 "on; copy or record it again");
}

/* Waits for the next message that is no question. */
static bool receive_answer(struct tracing *tracing)
{
	struct trace_message *message = tracing->message;

	while (trace_receive(tracing->socket, message)) {
		if (message->kind != TRACE_ASK_FUNCTION)
			return true;
		name_function(tracing, message);
		trace_send(tracing->socket, message);
	}
	return false;
}

int tracing_fields(struct tracing *tracing, struct header *header, const struct event *event,
		   string_vec *names, struct error *err)
{
	int ret = prepare(tracing, header, event, err);
	struct trace_message *message = tracing->message;

	if (ret <= 0 || !tracing->server)
		return MIN(ret, 0);
	message->kind = TRACE_ASK_FIELDS;
	message->value = event->attr.config;
	message->size = 0;
	if (!trace_send(tracing->socket, message) || !receive_answer(tracing))
		return give_up(tracing, err);
	for (size_t at = 0; at < message->size; at += strlen(message->bytes + at) + 1)
		vec_push(names, arena_strdup(&header->arena, message->bytes + at));
	return message->kind == TRACE_ANSWER;
}

static int collect_answers(struct tracing *tracing, struct error *err)
{
	const struct trace_message *message = tracing->message;

	if (!tracing->nr_answered)
		tracing->answers.len = tracing->answers_taken = 0;
	while (tracing->nr_sent) {
		if (!receive_answer(tracing) || !message->value ||
		    message->value > tracing->nr_sent)
			return give_up(tracing, err);
		out_bytes(&tracing->answers, message->bytes, message->size);
		tracing->nr_answered += message->value;
		tracing->nr_sent -= message->value;
	}
	return 0;
}

static size_t nr_unsent(const struct tracing *tracing)
{
	return tracing->nr_open - tracing->nr_sent - tracing->nr_answered;
}

/* One batch is with the server while the next is gathered. */
static int send_questions(struct tracing *tracing, struct error *err)
{
	struct trace_message *message = tracing->message;

	if (collect_answers(tracing, err) < 0)
		return -1;
	if (!tracing->questions.len)
		return 0;
	message->kind = TRACE_ASK_TEXTS;
	message->size = tracing->questions.len;
	memcpy(message->bytes, tracing->questions.buf, message->size);
	tracing->questions.len = 0;
	tracing->nr_sent = nr_unsent(tracing);
	return trace_send(tracing->socket, message) ? 0 : give_up(tracing, err);
}

int tracing_ask(struct tracing *tracing, const struct header *header, const struct sample *sample,
		struct error *err)
{
	int ret = sample->raw_size ? prepare(tracing, header, sample->event, err) : 0;
	const struct trace_question question = { sample->event->attr.config, sample->cpu,
						 MIN(sample->raw_size, RECORD_MAX_SIZE) };

	if (!ret)
		return 0;
	if (tracing->server &&
	    (nr_unsent(tracing) == BATCH_SAMPLES ||
	     tracing->questions.len + sizeof(question) + question.size > TRACE_MESSAGE_ROOM))
		ret = send_questions(tracing, err) ?: 1;
	tracing->nr_open++;
	if (tracing->server) {
		out_bytes(&tracing->questions, &question, sizeof(question));
		out_bytes(&tracing->questions, sample->raw, question.size);
	}
	return ret;
}

int tracing_take(struct tracing *tracing, struct out *out, struct error *err)
{
	struct cursor in, text;
	int ret = 1;
	u32 size;

	while (tracing->server && !tracing->nr_answered)
		ret = send_questions(tracing, err) ?: 1;
	tracing->nr_open--;
	if (!tracing->nr_answered)
		return ret;
	tracing->nr_answered--;
	in = cursor_of(tracing->answers.buf, tracing->answers.len, false);
	cursor_take(&in, tracing->answers_taken);
	size = cursor_u32(&in);
	text = cursor_split(&in, size == TRACE_NO_TEXT ? 0 : size);
	tracing->answers_taken = tracing->answers.len - in.left;
	out_text_n(out, (const char *)text.at, text.left);
	return ret < 0 ? ret : size != TRACE_NO_TEXT;
}

void tracing_free(struct tracing *tracing)
{
	stop_server(tracing);
	free(tracing->message);
	out_free(&tracing->questions);
	out_free(&tracing->answers);
}
