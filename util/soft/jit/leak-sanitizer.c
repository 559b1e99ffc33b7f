// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/leak-sanitizer.h"

#include <stdio.h>

#include "util/sym/elf-file.h"

static bool table_names_it(const struct elf_file *program, const char *table)
{
	static const char address[] = "__asan_init", leak[] = "__lsan_init";
	const struct elf_section *section = elf_section_named(program, table);
	const u8 *names = elf_section_bytes(program, section);

	return names && (memmem(names, section->header.sh_size, address, sizeof(address)) ||
			 memmem(names, section->header.sh_size, leak, sizeof(leak)));
}

static bool has_runtime(const struct code_map *map)
{
	struct elf_file *program;
	char path[32];
	bool has;

	vec_for_each(region, &map->regions) {
		if (strstr(region->mapping.path, "/libasan.") ||
		    strstr(region->mapping.path, "/liblsan.") ||
		    strstr(region->mapping.path, "/libclang_rt.asan"))
			return true;
	}
	snprintf(path, sizeof(path), "/proc/%d/exe", map->reader);
	program = elf_file_open(path, NULL);
	if (!program)
		return false;
	has = table_names_it(program, ".dynstr") || table_names_it(program, ".strtab");
	elf_file_close(program);
	return has;
}

static bool is_turned_off(pid_t tid)
{
	char path[32], *variable = NULL;
	bool is_off = false;
	FILE *environment;
	size_t size = 0;

	snprintf(path, sizeof(path), "/proc/%d/environ", tid);
	environment = fopen(path, "re");
	if (!environment)
		return false;
	while (getdelim(&variable, &size, '\0', environment) > 0)
		is_off |= strstr(variable, "SAN_OPTIONS=") && strstr(variable, "detect_leaks=0");
	free(variable);
	fclose(environment);
	return is_off;
}

bool process_checks_leaks(const struct code_map *map)
{
	return has_runtime(map) && !is_turned_off(map->reader);
}
