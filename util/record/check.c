// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/check.h"

#include "util/base/text.h"
#include "util/record/hardware.h"
#include "util/record/pmu.h"
#include "util/record/proc.h"

#define LABEL_WIDTH 22

void check_line(struct out *out, const char *label, const char *fmt, ...)
{
	struct out text = { 0 };
	va_list args;

	out_printf(&text, "%s:%*s", label, MAX(LABEL_WIDTH - (int)strlen(label), 1), "");
	va_start(args, fmt);
	out_vprintf(&text, fmt, args);
	va_end(args);
	out_text(out, out_string(&text));
	out_char(out, '\n');
	out_free(&text);
}

static void check_pmu(const struct pmu *pmu, struct out *out)
{
	check_line(out, "PMU", "%s%s%s%s%s", pmu->name, *pmu->model ? ", " : "", pmu->model,
		   pmu->cpus ? ", CPUs " : "", pmu->cpus ?: "");
	if (pmu->branches)
		check_line(out, "  branch stack", "%u entries%s", pmu->branches,
			   pmu->has_brs		 ? " (BRS: no cycles, no filters)" :
			   pmu_lacks_cycles(pmu) ? " (no cycles)" :
						   "");
	else
		check_line(out, "  branch stack", "none");
	if (pmu->counter_nr)
		check_line(out, "  branch counters", "%u of %u bits", pmu->counter_nr,
			   pmu->counter_width);
	else
		check_line(out, "  branch counters", "none");
	check_line(out, "  highest precision", "%u", pmu->max_precise);
}

static void check_setting(struct out *out, const char *name)
{
	long value = proc_kernel_setting(name, INT32_MIN);

	if (value != INT32_MIN)
		check_line(out, path_basename(name), "%ld", value);
}

static bool check_request(const struct record_request *request, const char *label, struct out *out)
{
	struct out details = { 0 };
	struct error err;
	bool works = !hardware_try(request, &details, &err);

	check_line(out, label, "%s: %s", works ? "yes" : "no",
		   works ? out_string(&details) : err.text);
	out_free(&details);
	return works;
}

bool check_machine(const struct record_request *request, struct out *out)
{
	struct record_request plain = { .freq = request->freq, .period = request->period };
	struct pmus pmus;

	pmus_scan(&pmus);
	if (!pmus.nr_cores)
		check_line(out, "PMU", "none");
	for_each_core_pmu(pmu, &pmus) check_pmu(pmu, out);
	pmus_free(&pmus);
	check_setting(out, "perf_event_paranoid");
	check_setting(out, "perf_event_mlock_kb");
	check_setting(out, "yama/ptrace_scope");

	events_parse(&plain.events, "cpu-clock", NULL);
	check_request(&plain, "timer samples", out);
	events_free(&plain.events);
	return check_request(request, "hardware engine", out);
}
