// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/demangle.h"

/* libiberty declares a function of its own by this name. */
#define xmemdup libiberty_xmemdup
#include <libiberty/demangle.h>
#undef xmemdup
#include <setjmp.h>

#include "util/base/text.h"

/* Back-references let a short name stand for gigabytes. */
#define MAX_DEMANGLED_SIZE 65536

struct result {
	struct out text;
	jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref append, void *context);

static void append(const char *piece, size_t len, void *context)
{
	struct result *result = context;

	if (result->text.len + len > MAX_DEMANGLED_SIZE)
		longjmp(result->too_long, 1);
	out_bytes(&result->text, piece, len);
}

static bool try_demangler(demangler *run, const char *name, int options, struct result *result)
{
	result->text.len = 0;
	if (setjmp(result->too_long))
		return false;
	return run(name, options, append, result) && result->text.len;
}

static bool looks_mangled(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R") || starts_with(name, "_GLOBAL_");
}

char *demangle(const char *name, bool with_parameters)
{
	int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
	struct result result = { 0 };
	char *bare, *shown = NULL;

	if (!looks_mangled(name))
		return NULL;
	bare = xstrndup(name, strcspn(name, "@"));
	/* Rust's older names are valid C++ too, so it goes first. */
	if (try_demangler(rust_demangle_callback, bare, options, &result) ||
	    try_demangler(cplus_demangle_v3_callback, bare, options, &result))
		shown = xasprintf("%s%s", out_string(&result.text),
				  ends_with(name, "@plt") || ends_with(name, "@got") ?
					  strrchr(name, '@') :
					  "");
	out_free(&result.text);
	free(bare);
	return shown;
}
