// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a script in a new SQLite database ROUNDS times, and prints a sum of its results. */
#include <stdio.h>
#include <stdlib.h>

#if __has_include(<sqlite3.h>)
#include <sqlite3.h>

static char script[1 << 16];

static int add_row(void *sum, int nr_values, char **values, char **names)
{
	for (int i = 0; i < nr_values; i++)
		for (const char *c = values[i]; c && *c; c++)
			*(unsigned long *)sum = *(unsigned long *)sum * 31 + (unsigned char)*c;
	return 0;
}

int main(int argc, char **argv)
{
	FILE *file = argc == 4 ? fopen(argv[1], "r") : NULL;
	unsigned long sum = 0;

	if (!file || !fread(script, 1, sizeof(script) - 1, file)) {
		fprintf(stderr, "Usage: %s SCRIPT SEED ROUNDS\n", argv[0]);
		return 2;
	}
	for (long round = 0; round < strtol(argv[3], NULL, 10); round++) {
		char *setup = sqlite3_mprintf("CREATE TABLE seed AS SELECT %ld AS seed",
					      strtol(argv[2], NULL, 10) + round);
		sqlite3 *database;

		if (sqlite3_open(":memory:", &database) ||
		    sqlite3_exec(database, setup, NULL, NULL, NULL) ||
		    sqlite3_exec(database, script, add_row, &sum, NULL)) {
			fprintf(stderr, "%s\n", sqlite3_errmsg(database));
			return 1;
		}
		sqlite3_free(setup);
		sqlite3_close(database);
	}
	printf("%lx\n", sum);
	return 0;
}
#endif
