// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/x86/blocking-calls.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define LONGEST_TRANSFER 0x7ffff000
#define URING_GET_EVENTS 1
#define URING_EXTENDED_ARGUMENT 8
#define URING_TIMEOUT_WORD 2
#define AIO_EVENT_SIZE 32
#define SPLICE_WITHOUT_WAIT_FOR_PIPE 2
#define MESSAGE_ENTRY_SIZE 64 /* a struct mmsghdr */

bool call_restarts_unnoticed(long number)
{
	static const u16 numbers[] = {
		CALL_FUTEX,   CALL_POLL,      CALL_PPOLL,	    CALL_SELECT,
		CALL_PSELECT, CALL_NANOSLEEP, CALL_CLOCK_NANOSLEEP, CALL_WAIT4,
		CALL_WAITID,  CALL_PAUSE,     CALL_RT_SIGSUSPEND,   CALL_RESTART_SYSCALL,
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (numbers[i] == number)
			return true;
	}
	return false;
}

enum call_kind call_kind(s64 number)
{
	switch (number) {
	case CALL_READ:
	case CALL_PREAD:
	case CALL_READV:
	case CALL_PREADV:
	case CALL_RECVFROM:
	case CALL_RECVMSG:
	case CALL_ACCEPT:
	case CALL_ACCEPT4:
		return CALL_READS;
	case CALL_EPOLL_WAIT:
	case CALL_EPOLL_PWAIT:
		return CALL_AWAITS_EVENTS;
	case CALL_WRITE:
	case CALL_PWRITE:
	case CALL_WRITEV:
	case CALL_PWRITEV:
	case CALL_SENDTO:
	case CALL_SENDMSG:
		return CALL_WRITES;
	case CALL_OPEN:
	case CALL_OPENAT:
	case CALL_CLOSE:
	case CALL_LSEEK:
	case CALL_STAT:
	case CALL_FSTAT:
	case CALL_LSTAT:
	case CALL_FSTATAT:
	case CALL_STATX:
	case CALL_ACCESS:
	case CALL_READLINK:
	case CALL_BRK:
	case CALL_MMAP:
	case CALL_MUNMAP:
	case CALL_MPROTECT:
	case CALL_MADVISE:
	case CALL_FUTEX:
	case CALL_POLL:
	case CALL_PPOLL:
	case CALL_SELECT:
	case CALL_PSELECT:
	case CALL_NANOSLEEP:
	case CALL_CLOCK_NANOSLEEP:
	case CALL_FCNTL:
	case CALL_GETDENTS:
	case CALL_SHUTDOWN:
	case CALL_GETSOCKNAME:
	case CALL_GETPEERNAME:
	case CALL_GETSOCKOPT:
	case CALL_SETSOCKOPT:
	case CALL_EPOLL_CTL:
	case CALL_SCHED_YIELD:
	case CALL_RT_SIGACTION:
	case CALL_RT_SIGPROCMASK:
	case CALL_GETPID:
	case CALL_GETPPID:
	case CALL_GETTID:
	case CALL_GETRUSAGE:
	case CALL_TIMES:
	case CALL_CLOCK_GETTIME:
		return CALL_IS_PLAIN;
	default:
		return CALL_IS_OTHER;
	}
}

static bool read_memory(struct memory_reader memory, u64 address, void *buf, size_t size)
{
	return memory.read(memory.context, address, buf, size);
}

static struct call_timeout after_ns(u64 ns, s64 result)
{
	return (struct call_timeout){ .ns = ns, .socket = -1, .result = result };
}

static struct call_timeout after_ms(u64 argument)
{
	return after_ns((s32)argument < 0 ? UINT64_MAX : (u32)argument * NSEC_PER_MSEC, 0);
}

static struct call_timeout after_timespec(struct memory_reader memory, u64 address, s64 result)
{
	u64 timespec[2];

	if (!read_memory(memory, address, timespec, sizeof(timespec)) || timespec[0] > UINT32_MAX)
		return after_ns(UINT64_MAX, result);
	return after_ns(timespec[0] * NSEC_PER_SEC + timespec[1], result);
}

static struct call_timeout by_socket(const struct registers *registers, int argument, int option)
{
	return (struct call_timeout){ UINT64_MAX, (int)call_argument(registers, argument), option,
				      registers->syscall == CALL_CONNECT ? -EINPROGRESS : -EAGAIN };
}

static struct call_timeout uring_timeout(const struct registers *registers,
					 struct memory_reader memory)
{
	u64 words[URING_TIMEOUT_WORD + 1] = { 0 };

	if (call_argument(registers, 3) & URING_EXTENDED_ARGUMENT)
		read_memory(memory, call_argument(registers, 4), words, sizeof(words));
	return after_timespec(memory, words[URING_TIMEOUT_WORD], -ETIME);
}

struct call_timeout call_timeout(const struct registers *registers, struct memory_reader memory)
{
	switch (registers->syscall) {
	case CALL_EPOLL_WAIT:
	case CALL_EPOLL_PWAIT:
		return after_ms(call_argument(registers, 3));
	case CALL_EPOLL_PWAIT2:
		return after_timespec(memory, call_argument(registers, 3), 0);
	case CALL_IO_GETEVENTS:
		return after_timespec(memory, call_argument(registers, 4), 0);
	case CALL_RT_SIGTIMEDWAIT:
		return after_timespec(memory, call_argument(registers, 2), -EAGAIN);
	case CALL_SEMTIMEDOP:
		return after_timespec(memory, call_argument(registers, 3), -EAGAIN);
	case CALL_IO_URING_ENTER:
		return uring_timeout(registers, memory);
	case CALL_READ:
	case CALL_READV:
	case CALL_RECVFROM:
	case CALL_RECVMSG:
	case CALL_RECVMMSG:
	case CALL_ACCEPT:
	case CALL_ACCEPT4:
	case CALL_SPLICE:
		return by_socket(registers, 0, SO_RCVTIMEO);
	default:
		return by_socket(registers, 0, SO_SNDTIMEO);
	}
}

enum memory_form { NO_MEMORY, BUFFER, VECTOR, MESSAGE };

#define NONE (-1)

/* The numbers are those of its arguments. The count follows the memory. */
static const struct transfer_call {
	u16 number;
	u8 completion, form;
	s8 fd, memory, offset, flags;
} transfer_calls[] = {
	{ CALL_READ, COMPLETES_ON_DEVICE, BUFFER, 0, 1, NONE, NONE },
	{ CALL_PREAD, COMPLETES_ON_DEVICE, BUFFER, 0, 1, 3, NONE },
	{ CALL_READV, COMPLETES_ON_DEVICE, VECTOR, 0, 1, NONE, NONE },
	{ CALL_PREADV, COMPLETES_ON_DEVICE, VECTOR, 0, 1, 3, NONE },
	{ CALL_PREADV2, COMPLETES_ON_DEVICE, VECTOR, 0, 1, 3, 5 },
	{ CALL_RECVFROM, COMPLETES_ON_STREAM_SOCKET, BUFFER, 0, 1, NONE, 3 },
	{ CALL_RECVMSG, COMPLETES_ON_STREAM_SOCKET, MESSAGE, 0, 1, NONE, 2 },
	{ CALL_WRITE, COMPLETES_UNLESS_FILE, BUFFER, 0, 1, NONE, NONE },
	{ CALL_PWRITE, COMPLETES_UNLESS_FILE, BUFFER, 0, 1, 3, NONE },
	{ CALL_WRITEV, COMPLETES_UNLESS_FILE, VECTOR, 0, 1, NONE, NONE },
	{ CALL_PWRITEV, COMPLETES_UNLESS_FILE, VECTOR, 0, 1, 3, NONE },
	{ CALL_PWRITEV2, COMPLETES_UNLESS_FILE, VECTOR, 0, 1, 3, 5 },
	{ CALL_SENDTO, COMPLETES_UNLESS_FILE, BUFFER, 0, 1, NONE, 3 },
	{ CALL_SENDMSG, COMPLETES_UNLESS_FILE, MESSAGE, 0, 1, NONE, 2 },
	{ CALL_GETRANDOM, COMPLETES_ALWAYS, BUFFER, NONE, 0, NONE, NONE },
	{ CALL_SENDFILE, COMPLETES_UNLESS_PIPE, NO_MEMORY, 0, 2, NONE, NONE },
	{ CALL_SPLICE, COMPLETES_TO_STREAM_SOCKET, NO_MEMORY, 2, 3, NONE, NONE },
	{ CALL_COPY_FILE_RANGE, COMPLETES_ALWAYS, NO_MEMORY, 2, 3, NONE, NONE },
};

static const struct transfer_call *find_transfer(long number)
{
	for (size_t i = 0; i < ARRAY_SIZE(transfer_calls); i++) {
		if (transfer_calls[i].number == number)
			return &transfer_calls[i];
	}
	return NULL;
}

bool call_is_transfer(long number)
{
	return find_transfer(number) || number == CALL_IO_URING_ENTER ||
	       number == CALL_IO_GETEVENTS || number == CALL_IO_PGETEVENTS ||
	       number == CALL_SENDMMSG || number == CALL_RECVMMSG;
}

u32 call_message_flags(s64 number, const struct registers *registers)
{
	const struct transfer_call *call = find_transfer(number);

	return call && call->flags != NONE && call->offset == NONE ?
		       call_argument(registers, call->flags) :
		       0;
}

static bool flags_let_it_block(const struct transfer_call *call, const struct registers *registers)
{
	u32 flags = call->flags == NONE ? 0 : call_argument(registers, call->flags);

	if (call->offset != NONE)
		return !(flags & RWF_NOWAIT);
	if (call->completion == COMPLETES_ON_STREAM_SOCKET && !(flags & MSG_WAITALL))
		return false;
	return !(flags & (MSG_DONTWAIT | MSG_PEEK));
}

static void add_to_argument(struct registers *registers, int index, s64 amount)
{
	call_set_argument(registers, index, call_argument(registers, index) + amount);
}

/* The words of a struct msghdr. */
enum {
	MESSAGE_PIECES = 2,
	MESSAGE_NR_PIECES,
	MESSAGE_CONTROL,
	MESSAGE_CONTROL_SIZE,
	MESSAGE_WORDS = 7
};

/* Copies @nr struct iovecs to the scratch words, without @done bytes. False if none are left. */
static bool keep_pieces(struct transfer_rest *rest, struct memory_reader memory, u64 address,
			u64 nr, u64 done)
{
	u64 *piece = rest->scratch + MESSAGE_WORDS, left = 0;

	if (nr > TRANSFER_MOST_PIECES || !read_memory(memory, address, piece, nr * 2 * sizeof(u64)))
		return false;
	rest->scratch_size = (MESSAGE_WORDS + 2 * nr) * sizeof(u64);
	for (; nr--; piece += 2) {
		u64 part = MIN(done, piece[1]);

		done -= part;
		piece[0] += part;
		piece[1] -= part;
		left |= piece[1];
	}
	return left;
}

static bool skip_done(struct transfer_rest *rest, const struct transfer_call *call,
		      struct memory_reader memory, u64 scratch_address, u64 done)
{
	struct registers *registers = &rest->registers;
	u64 address = call_argument(registers, call->memory);
	u64 count = call_argument(registers, call->memory + 1);
	u64 pieces = scratch_address + MESSAGE_WORDS * sizeof(u64), message[MESSAGE_WORDS];

	memset(rest->scratch, 0, MESSAGE_WORDS * sizeof(u64));
	if (call->form == VECTOR) {
		call_set_argument(registers, call->memory, pieces);
		return keep_pieces(rest, memory, address, count, done);
	}
	if (call->form == MESSAGE) {
		if (!read_memory(memory, address, message, sizeof(message)))
			return false;
		/* Ancillary data ends a reception by itself, and has gone with the first part. */
		if (call->completion == COMPLETES_ON_STREAM_SOCKET && message[MESSAGE_CONTROL_SIZE])
			return false;
		rest->scratch[MESSAGE_PIECES] = pieces;
		rest->scratch[MESSAGE_NR_PIECES] = message[MESSAGE_NR_PIECES];
		call_set_argument(registers, call->memory, scratch_address);
		return keep_pieces(rest, memory, message[MESSAGE_PIECES],
				   message[MESSAGE_NR_PIECES], done);
	}
	if (call->form == BUFFER)
		add_to_argument(registers, call->memory, (s64)done);
	call_set_argument(registers, call->memory + 1, count - done);
	return count > done;
}

/* These wait for events, and give how many they have submitted or have got so far. */
static bool rest_of_wait(struct registers *registers, s64 done)
{
	if (registers->syscall == CALL_IO_URING_ENTER) {
		call_set_argument(registers, 1, 0);
		return (u32)call_argument(registers, 2) &&
		       (call_argument(registers, 3) & URING_GET_EVENTS);
	}
	add_to_argument(registers, 1, -done);
	add_to_argument(registers, 2, -done);
	add_to_argument(registers, 3, done * AIO_EVENT_SIZE);
	return (s64)call_argument(registers, 1) > 0;
}

/* A call for several messages may give fewer, but on a stream the last must be whole. */
static bool turn_to_last_message(struct transfer_rest *rest, struct memory_reader memory)
{
	struct registers *registers = &rest->registers;
	u64 message = call_argument(registers, 1) + (rest->so_far.moved - 1) * MESSAGE_ENTRY_SIZE;
	u32 length = 0;

	registers->syscall = registers->syscall == CALL_SENDMMSG ? CALL_SENDMSG : CALL_RECVMSG;
	call_set_argument(registers, 1, message);
	call_set_argument(registers, 2, call_argument(registers, 3) & ~MSG_WAITFORONE);
	rest->so_far.length_at = message + MESSAGE_WORDS * sizeof(u64);
	read_memory(memory, rest->so_far.length_at, &length, sizeof(length));
	rest->so_far.moved = length;
	return length;
}

bool transfer_rest(struct transfer_rest *rest, const struct registers *registers,
		   struct memory_reader memory, u64 scratch_address)
{
	const struct transfer_call *call;
	s64 done = call_result(registers);

	if (!call_is_transfer(registers->syscall) || !registers->is_64_bit || done <= 0 ||
	    done >= LONGEST_TRANSFER)
		return false;
	rest->registers = *registers;
	rest->so_far = (struct transfer_so_far){ .moved = done };
	rest->scratch_size = 0;
	if ((registers->syscall == CALL_SENDMMSG || registers->syscall == CALL_RECVMMSG) &&
	    !turn_to_last_message(rest, memory))
		return false;
	call = find_transfer(rest->registers.syscall);
	rest->completion = call ? call->completion : COMPLETES_ALWAYS;
	rest->fd = call && call->fd != NONE ? (int)call_argument(registers, call->fd) : -1;
	if (!call)
		return rest_of_wait(&rest->registers, done);
	if (call->offset != NONE && (s64)call_argument(registers, call->offset) >= 0)
		add_to_argument(&rest->registers, call->offset, done);
	if (call->number == CALL_SPLICE)
		call_set_argument(&rest->registers, 5,
				  call_argument(registers, 5) | SPLICE_WITHOUT_WAIT_FOR_PIPE);
	return flags_let_it_block(call, &rest->registers) &&
	       skip_done(rest, call, memory, scratch_address, rest->so_far.moved);
}
