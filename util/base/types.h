/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The integer types and small macros that all code uses. */
#ifndef BRPERF_BASE_TYPES_H
#define BRPERF_BASE_TYPES_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) ((u64)1 << (n))
#define ALIGN_UP(x, to) (((x) + (to)-1) / (to) * (to))
#define ALIGN_DOWN(x, to) ((x) / (to) * (to))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define PRINTF_LIKE(fmt, args) __attribute__((format(printf, fmt, args)))
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* These evaluate their arguments twice. */
#define KIB ((u64)1 << 10)
#define MIB ((u64)1 << 20)

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define CACHE_LINE 64

#define NSEC_PER_USEC ((u64)1000)
#define NSEC_PER_MSEC ((u64)1000000)
#define NSEC_PER_SEC ((u64)1000000000)

#endif
