// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/jit-map.h"

#include <elf.h>

#include "util/base/file.h"

#define MAX_STATUS_SIZE ((size_t)1 << 20)

u32 jit_map_own_pid(u32 pid)
{
	char *path = xasprintf("/proc/%u/status", pid);
	char *status = file_read(path, MAX_STATUS_SIZE, NULL, NULL);
	char *line = status ? strstr(status, "\nNSpid:\t") : NULL;

	/* One id for each namespace, and the innermost last. */
	if (line) {
		*strchrnul(line + 1, '\n') = '\0';
		pid = strtoul(strrchr(line, '\t'), NULL, 10);
	}
	free(status);
	free(path);
	return pid;
}

/* The name stays in @line. */
static bool parse_line(char *line, struct symbol_draft *draft)
{
	char *size, *name;

	*draft = (struct symbol_draft){ .binding = STB_GLOBAL, .is_code = true };
	draft->start = strtoull(line, &size, 16);
	draft->size = strtoull(size, &name, 16);
	if (size == line || name == size || (*name != ' ' && *name != '\t'))
		return false;
	name[strcspn(name, "\r")] = '\0';
	draft->name = name + strspn(name, " \t");
	return *draft->name;
}

/* Copies the line at *@at into @line, and moves on. */
static char *take_line(const char *text, size_t size, size_t *at, struct out *line)
{
	const char *start = text + *at, *end = memchr(start, '\n', size - *at) ?: text + size;

	*at += end - start + 1;
	line->len = 0;
	out_bytes(line, start, end - start);
	return (char *)out_string(line);
}

void jit_map_add_drafts(struct symtab *symtab, const char *text, size_t size)
{
	struct symbol_draft draft;
	struct out line = { 0 };

	for (size_t at = 0; at < size;) {
		if (!parse_line(take_line(text, size, &at, &line), &draft))
			continue;
		draft.name = arena_strdup(&symtab->names, draft.name);
		symtab_add(symtab, draft);
	}
	out_free(&line);
}

void jit_map_thin(const char *text, size_t size, const u64_vec *pages, struct out *out)
{
	struct symbol_draft draft;
	struct out line = { 0 };

	for (size_t at = 0; at < size;)
		if (parse_line(take_line(text, size, &at, &line), &draft) &&
		    jit_pages_touch(pages, draft.start, draft.size))
			out_printf(out, "%" PRIx64 " %" PRIx64 " %s\n", draft.start, draft.size,
				   draft.name);
	out_free(&line);
}
