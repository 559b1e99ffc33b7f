/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Includes cmocka, and runs a file's tests. */
#ifndef BRPERF_TESTS_UNIT_UNIT_H
#define BRPERF_TESTS_UNIT_UNIT_H

/* cmocka.h needs these before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define RUN_TESTS(...)                                                           \
	int main(void)                                                           \
	{                                                                        \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };               \
                                                                                 \
		return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL); \
	}

#define TEST(function) cmocka_unit_test(function)

#endif
