// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/demangle.h"

/* libiberty declares a function of its own by this name. */
#define xmemdup libiberty_xmemdup
#include <libiberty/demangle.h>
#undef xmemdup
#include <pthread.h>
#include <setjmp.h>

#include "util/base/text.h"

/* Back-references let a short name stand for gigabytes. */
#define MAX_DEMANGLED_SIZE (1 << 20)
/* libiberty keeps its tables on the stack, and so refuses longer names unless it is told not to. */
#define LONGEST_USUAL_NAME (DEMANGLE_RECURSION_LIMIT / 2)
#define MAX_STACK_SIZE ((u64)1 << 30)

struct demangling {
	const char *name;
	int options;
	struct out text;
	jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref append, void *context);

static void append(const char *piece, size_t len, void *context)
{
	struct demangling *job = context;

	if (job->text.len + len > MAX_DEMANGLED_SIZE)
		longjmp(job->too_long, 1);
	out_bytes(&job->text, piece, len);
}

/* Leaves the text empty if it fails. */
static void run_demangler(demangler *run, struct demangling *job)
{
	job->text.len = 0;
	if (setjmp(job->too_long) || !run(job->name, job->options, append, job))
		job->text.len = 0;
}

static void *demangle_without_limit(void *context)
{
	struct demangling *job = context;

	job->options |= DMGL_NO_RECURSE_LIMIT;
	run_demangler(cplus_demangle_v3_callback, job);
	return NULL;
}

/* An upper bound. One table has an entry for each pair of a template and a reference. */
static u64 stack_size_for(const char *name)
{
	u64 len = 0, templates = 0, references = 0;

	for (; name[len]; len++) {
		templates += name[len] == 'I';
		references += name[len] == 'R' || name[len] == 'O';
	}
	return (4 << 20) + 1024 * len + 64 * templates * references;
}

static void demangle_cplus(struct demangling *job)
{
	pthread_attr_t attributes;
	pthread_t thread;
	u64 stack_size;

	if (strlen(job->name) <= LONGEST_USUAL_NAME) {
		run_demangler(cplus_demangle_v3_callback, job);
		return;
	}
	job->text.len = 0;
	stack_size = stack_size_for(job->name);
	pthread_attr_init(&attributes);
	if (stack_size <= MAX_STACK_SIZE && !pthread_attr_setstacksize(&attributes, stack_size) &&
	    !pthread_create(&thread, &attributes, demangle_without_limit, job))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

/* ".isra.0.cold" is " [clone .isra.0] [clone .cold]", as libiberty has it after the parameters. */
static void append_clone_marks(struct out *text, const char *suffix)
{
	while (suffix && *suffix == '.') {
		size_t len = 1 + strcspn(suffix + 1, ".");

		while (suffix[len] == '.' && suffix[len + 1] >= '0' && suffix[len + 1] <= '9')
			len += 1 + strcspn(suffix + len + 1, ".");
		out_printf(text, CLONE_MARK "%.*s]", (int)len, suffix);
		suffix += len;
	}
}

/* Rust's older names have dots of their own, up to the "E" that follows the hash. */
static const char *rust_cold_suffix(const char *name)
{
	const char *suffix = strchr(name, '.');

	for (const char *at = name; starts_with(name, "_Z") && (at = strstr(at, "17h")); at++)
		suffix = strchr(at, '.');
	return suffix ? strstr(suffix, ".cold") : NULL;
}

static bool looks_mangled(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R") || starts_with(name, "_GLOBAL_");
}

char *demangle(const char *name, bool with_parameters)
{
	struct demangling job = { .options = with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0 };
	char *bare, *shown = NULL;
	const char *suffix;

	if (!looks_mangled(name))
		return NULL;
	job.name = bare = xstrndup(name, strcspn(name, "@"));
	/* Rust's older names are valid C++ too, so it goes first. */
	run_demangler(rust_demangle_callback, &job);
	if (job.text.len) {
		suffix = rust_cold_suffix(bare);
	} else {
		demangle_cplus(&job);
		suffix = with_parameters || !starts_with(bare, "_Z") ? NULL : strchr(bare, '.');
	}
	if (job.text.len) {
		append_clone_marks(&job.text, suffix);
		if (ends_with(name, "@plt") || ends_with(name, "@got"))
			out_str(&job.text, strrchr(name, '@'));
		shown = xstrdup(out_string(&job.text));
	}
	out_free(&job.text);
	free(bare);
	return shown;
}
