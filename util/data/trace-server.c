// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/trace-server.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <traceevent/event-parse.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/out.h"
#include "util/data/limits.h"
#include "util/data/trace-formats.h"

/* A field may point anywhere within 16 bits, with a length of as many. */
#define PADDED_SIZE (2 * 65536 + 16)
#define HEAD_SIZE offsetof(struct trace_message, bytes)
#define TRIES_BEFORE_SLEEP 32

#define MAX_KNOWN_FUNCTIONS 65536

struct function {
	u64 key; /* an address in it */
	u64 start;
	char *name; /* NULL if it has none */
};

struct server {
	int socket;
	struct tep_handle *tep;
	struct trace_seq text;
	struct trace_message request, answer, function;
	HASH(struct function) functions;
	u64 nr_samples;
	u8 padded[PADDED_SIZE];
};

bool trace_send(int socket, const struct trace_message *message)
{
	return TEMP_FAILURE_RETRY(send(socket, message, HEAD_SIZE + message->size, MSG_NOSIGNAL)) >
	       0;
}

/* The other side is quick as a rule, and to sleep and be woken takes several times as long. */
static ssize_t receive_soon(int socket, void *to, size_t room)
{
	for (int i = 0; i < TRIES_BEFORE_SLEEP; i++) {
		ssize_t got = recv(socket, to, room, MSG_DONTWAIT);

		if (got >= 0)
			return got;
		sched_yield();
	}
	return TEMP_FAILURE_RETRY(recv(socket, to, room, 0));
}

bool trace_receive(int socket, struct trace_message *message)
{
	ssize_t got = receive_soon(socket, message, HEAD_SIZE + TRACE_MESSAGE_ROOM);

	if (got < (ssize_t)HEAD_SIZE)
		return false;
	message->size = got - HEAD_SIZE;
	message->bytes[message->size] = '\0';
	return true;
}

void trace_set_answer(struct trace_message *message, const char *bytes, size_t size)
{
	message->kind = bytes ? TRACE_ANSWER : TRACE_NO_ANSWER;
	message->size = bytes ? MIN(size, RECORD_MAX_SIZE) : 0;
	if (bytes)
		memcpy(message->bytes, bytes, message->size);
}

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	struct server *server = context;
	struct trace_message *message = &server->function;
	struct function *known = hash_find(&server->functions, *address);
	char *name;

	*module = NULL;
	if (known) {
		*address = known->start;
		return known->name;
	}
	message->kind = TRACE_ASK_FUNCTION;
	message->value = *address;
	message->size = 0;
	if (!trace_send(server->socket, message) || !trace_receive(server->socket, message))
		return NULL;
	name = message->kind == TRACE_ANSWER ? message->bytes : NULL;
	if (server->functions.nr < MAX_KNOWN_FUNCTIONS) {
		known = hash_get(&server->functions, *address);
		known->start = message->value;
		known->name = name ? xstrdup(name) : NULL;
	}
	*address = message->value;
	return name;
}

/* The strings that some events only point to. */
static void load_printk_formats(struct tep_handle *tep, struct cursor *in)
{
	struct cursor text;
	char *copy;

	cursor_take(in, cursor_u32(in)); /* kallsyms */
	text = cursor_split(in, cursor_u32(in));
	if (!text.left)
		return;
	copy = xstrndup((const char *)text.at, text.left);
	tep_parse_printk_formats(tep, copy);
	free(copy);
}

static void load(struct server *server, const struct header *header)
{
	struct formats formats = formats_of(header);
	struct tep_handle *tep = server->tep = tep_alloc();
	struct cursor text;

	if (!tep)
		out_of_memory();
	tep_set_loglevel(TEP_LOG_NONE);
	tep_load_plugins(tep);
	tep_set_flag(tep, TEP_NSEC_OUTPUT);
	tep_set_file_bigendian(tep, formats.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, formats.long_size == 4 ? 4 : 8);
	tep_set_page_size(tep, (int)formats.page_size);
	tep_set_function_resolver(tep, resolve_function, server);
	while (next_format(&formats, &text))
		tep_parse_event(tep, (const char *)text.at, text.left, formats.system);
	load_printk_formats(tep, &formats.in);
	trace_seq_init(&server->text);
}

/* Else the text would show other memory than the sample's. */
static bool fields_fit(const struct tep_format_field *field)
{
	for (; field; field = field->next) {
		if (field->offset < 0 || field->size < 0 || field->offset > RECORD_MAX_SIZE ||
		    field->size > RECORD_MAX_SIZE)
			return false;
	}
	return true;
}

static void renew_time(void)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = MAX_TRACING_SECONDS }, NULL);
}

static void answer_fields(struct server *server)
{
	const struct tep_event *format = tep_find_event(server->tep, (int)server->request.value);

	trace_seq_reset(&server->text);
	for (const struct tep_format_field *field = format ? format->format.fields : NULL; field;
	     field = field->next) {
		trace_seq_puts(&server->text, field->name);
		trace_seq_putc(&server->text, '\0');
	}
	trace_set_answer(&server->answer, format ? server->text.buffer : NULL, server->text.len);
}

static bool print_sample(struct server *server, struct cursor *in)
{
	struct trace_question question;
	const struct tep_event *format;
	struct tep_record record;
	bool matches;

	cursor_copy(in, &question, sizeof(question));
	cursor_copy(in, server->padded, question.size);
	record = (struct tep_record){ .cpu = (int)question.cpu,
				      .size = (int)question.size,
				      .data = server->padded };
	format = tep_find_event(server->tep, (int)question.format);
	trace_seq_reset(&server->text);
	/* It is by the type in the data that the library picks the format. */
	matches = format && fields_fit(format->format.common_fields) &&
		  fields_fit(format->format.fields) &&
		  tep_data_type(server->tep, &record) == format->id;
	if (matches)
		tep_print_event(server->tep, &server->text, &record, "%s", TEP_PRINT_INFO);
	memset(server->padded, 0, question.size);
	return matches;
}

static void answer_texts(struct server *server)
{
	struct cursor in = cursor_of(server->request.bytes, server->request.size, false);
	struct trace_message *answer = &server->answer;

	answer->kind = TRACE_ANSWER;
	answer->value = answer->size = 0;
	while (in.left) {
		bool known = print_sample(server, &in);
		u32 len = MIN(server->text.len, RECORD_MAX_SIZE),
		    size = known ? len : TRACE_NO_TEXT;

		if (answer->size + sizeof(size) + len > TRACE_MESSAGE_ROOM) {
			trace_send(server->socket, answer);
			answer->value = answer->size = 0;
		}
		memcpy(answer->bytes + answer->size, &size, sizeof(size));
		memcpy(answer->bytes + answer->size + sizeof(size), server->text.buffer, len);
		answer->size += sizeof(size) + len;
		answer->value++;
		if (++server->nr_samples % TRACING_SAMPLES_IN_TIME == 0)
			renew_time();
	}
}

/* On top of what the parent had mapped. */
static void limit_memory(void)
{
	char *sizes = file_read("/proc/self/statm", 4096, NULL, NULL);
	struct rlimit limit;

	if (sizes && !getrlimit(RLIMIT_AS, &limit)) {
		limit.rlim_cur = MIN(limit.rlim_cur, strtoull(sizes, NULL, 10) * getpagesize() +
							     MAX_TRACING_MEMORY);
		setrlimit(RLIMIT_AS, &limit);
	}
	free(sizes);
}

/* It dies quietly, and leaves no core. Gives the socket's new number. */
static int confine(int socket)
{
	int null = open("/dev/null", O_RDWR);
	sigset_t none;

	socket = fcntl(socket, F_DUPFD, STDERR_FILENO + 1);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	socket = dup2(socket, STDERR_FILENO + 1);
	closefrom(STDERR_FILENO + 2);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	limit_memory();
	prctl(PR_SET_DUMPABLE, 0);
	renew_time();
	return socket;
}

_Noreturn void trace_serve(int socket, const struct header *header)
{
	struct server *server = xcalloc(1, sizeof(*server));

	server->socket = confine(socket);
	load(server, header);
	while (trace_receive(server->socket, &server->request)) {
		(server->request.kind == TRACE_ASK_FIELDS ? answer_fields : answer_texts)(server);
		trace_send(server->socket, &server->answer);
	}
	_exit(0);
}
