// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/machine/runtimes.h"

#include "util/base/text.h"

#define NODE "run node with --perf-prof (names, code and lines) or --perf-basic-prof (names)"
#define PYTHON "run Python with -X perf (3.12 on) or -X perf_jit (3.13 on)"

/* By the start of a mapped file's name. Python is last, as it is often the host of another. */
static const struct {
	const char *file, *advice;
} runtimes[] = {
	{ "libjvm.so", "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, "
		       "or run 'jcmd PID Compiler.perfmap' while it lives" },
	{ "libcoreclr.so", "run .NET with DOTNET_PerfMapEnabled=1" },
	{ "libnode.so", NODE },
	{ "node", NODE },
	{ "libpython3", PYTHON },
	{ "python3", PYTHON },
};

const char *runtime_naming_advice(const struct space *space)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		for (const struct space_piece *piece = space_next_piece(space, 0); piece;
		     piece = space_next_piece(space, piece->end))
			if (starts_with(piece->map->name, runtimes[i].file))
				return runtimes[i].advice;
	return "have its runtime write /tmp/perf-PID.map or a jitdump";
}
