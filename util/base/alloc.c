// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/types.h"

#define HUGE_PAGE_SIZE ((size_t)2 << 20)

__attribute__((weak)) _Noreturn void out_of_memory(void)
{
	abort();
}

/* Left to itself glibc raises the threshold, and tables that grow then leave holes in the heap. */
void alloc_return_large_blocks(void)
{
	mallopt(M_MMAP_THRESHOLD, 128 * 1024);
}

void alloc_reuse_large_blocks(void)
{
	mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE_SIZE);
	mallopt(M_TRIM_THRESHOLD, 8 * HUGE_PAGE_SIZE);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

/* A large table costs more in page faults than in being filled. */
static void *with_huge_pages(void *memory, size_t size)
{
	size_t before;

	if (likely(size < HUGE_PAGE_SIZE))
		return memory;
	before = (uintptr_t)memory % getpagesize();
	madvise((char *)memory - before, before + malloc_usable_size(memory), MADV_HUGEPAGE);
	return memory;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ?: 1));
}

void *xcalloc(size_t nr, size_t size)
{
	return with_huge_pages(checked(calloc(nr ?: 1, size ?: 1)), nr * size);
}

void *xreallocarray(void *old, size_t nr, size_t size)
{
	return with_huge_pages(checked(reallocarray(old, nr ?: 1, size ?: 1)), nr * size);
}

void *xmemdup(const void *data, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, data, size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t len)
{
	return checked(strndup(text, len));
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	return checked(len < 0 ? NULL : text);
}
