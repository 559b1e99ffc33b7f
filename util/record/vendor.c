// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/vendor.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <strings.h>

#include "util/base/text.h"

/* Loaded on demand: relocating its tables would slow the start of every subcommand. */
#define LIBRARY "libpfm.so.4"
#define FUNCTION(library, name) ((typeof(&name))dlsym(library, #name))
#define MAX_LIBRARY_PMUS 2048 /* the library may know more than its header did */
/* USR, OS, INT and EN. The kernel sets them itself, and takes no branch counter that has them. */
#define X86_CONTROL_BITS 0x530000

#define AMD_TAKEN 0xc4
#define INTEL_CORE_TAKEN 0x20c4
#define INTEL_ATOM_TAKEN 0xc0c4
#define CORE_MODELS \
	" sandybridge ivybridge haswell broadwell skylake icelake sapphire_rapids granite_rapids "
#define ATOM_MODELS " gracemont crestmont "
#define HYBRID_MODELS " alderlake_hybrid meteorlake_hybrid lunarlake_hybrid "

static bool names_taken_branches(const char *name)
{
	static const char *const names[] = {
		"br_inst_retired.near_taken",
		"br_inst_retired:near_taken",
		"br_inst_retired:taken",
		"retired_taken_branch_instructions",
		"ex_ret_brn_tkn",
		"branch-brs",
		TAKEN_BRANCHES,
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(name, names[i]))
			return true;
	return false;
}

bool vendor_event_is_taken_branches(const struct event_spec *spec)
{
	if (spec->kind == EVENT_PMU && spec->nr_terms == 1)
		return names_taken_branches(spec->terms->name);
	return !spec->nr_terms && names_taken_branches(spec->base);
}

/* Debian 12's libpfm4 knows no CPU after Sapphire Rapids. Gives 0 if we do not either. */
static u64 taken_branches_code(const struct pmu *pmu)
{
	if (pmu->is_amd)
		return AMD_TAKEN;
	if (pmu_is_one_of(pmu, HYBRID_MODELS))
		return strcmp(pmu->name, "cpu_atom") ? INTEL_CORE_TAKEN : INTEL_ATOM_TAKEN;
	if (pmu_is_one_of(pmu, ATOM_MODELS))
		return INTEL_ATOM_TAKEN;
	return pmu_is_one_of(pmu, CORE_MODELS) ? INTEL_CORE_TAKEN : 0;
}

static bool encode(void *library, const char *name, struct vendor_event *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t arg = { .attr = &attr, .size = sizeof(arg) };
	bool found = FUNCTION(library, pfm_get_os_event_encoding)(
			     name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &arg) == PFM_SUCCESS;

	*event = (struct vendor_event){ attr.type, attr.config, attr.config1, attr.config2 };
	return found;
}

static bool belongs_to(const struct vendor_event *event, const struct pmu *pmu)
{
	return event->type == pmu->type ||
	       (event->type == PERF_TYPE_RAW && !starts_with(pmu->name, "cpu_"));
}

/* Unless it is told a PMU, the library answers for the first that has the name. */
static bool encode_for(void *library, const char *name, const struct pmu *pmu,
		       struct vendor_event *event)
{
	bool found = encode(library, name, event) && belongs_to(event, pmu);

	for (int id = 0; !found && id < MAX_LIBRARY_PMUS; id++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };
		char *qualified;

		if (FUNCTION(library, pfm_get_pmu_info)(id, &info) != PFM_SUCCESS ||
		    !info.is_present || info.type != PFM_PMU_TYPE_CORE)
			continue;
		qualified = xasprintf("%s::%s", info.name, name);
		found = encode(library, qualified, event) && belongs_to(event, pmu);
		free(qualified);
	}
	if (starts_with(pmu->name, "cpu"))
		event->config &= ~X86_CONTROL_BITS;
	return found;
}

bool vendor_event_lookup(const char *name, const struct pmu *pmu, struct vendor_event *event)
{
	void *library;
	bool found;

	if (pmu && names_taken_branches(name) && taken_branches_code(pmu)) {
		*event = (struct vendor_event){ pmu->type, .config = taken_branches_code(pmu) };
		return true;
	}
	if (!strcmp(name, TAKEN_BRANCHES))
		name = "br_inst_retired.near_taken";
	library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
	if (!library)
		return false;
	found = FUNCTION(library, pfm_initialize)() == PFM_SUCCESS &&
		(pmu ? encode_for(library, name, pmu, event) : encode(library, name, event));
	dlclose(library);
	return found;
}
