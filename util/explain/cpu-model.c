// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/cpu-model.h"

#include "util/base/text.h"

#define AMD_ZEN 0x17
#define INTEL_HASWELL 0x3c

double insn_latency(const struct insn_effects *effects)
{
	switch (effects->category) {
	case CATEGORY_MOVE:
	case CATEGORY_STACK:
	case CATEGORY_NOP:
		return 0;
	case CATEGORY_ADD:
	case CATEGORY_COMPARE:
		return effects->is_float ? 3 : 1;
	case CATEGORY_MULTIPLY:
		return effects->is_float || effects->vector_bits ? 4 : 3;
	case CATEGORY_FMA:
	case CATEGORY_CONVERT:
		return 4;
	case CATEGORY_CRYPTO:
		return 3;
	case CATEGORY_BITS:
	case CATEGORY_SHUFFLE:
		return 2;
	case CATEGORY_DIVIDE:
		return 15;
	case CATEGORY_ATOMIC:
		return 18;
	default:
		return 1;
	}
}

static bool intel_has_avx2(u64 family, u64 model)
{
	static const u8 small_cores_without[] = { 0x4a, 0x4c, 0x4d, 0x5a, 0x5c, 0x5d, 0x5f,
						  0x75, 0x7a, 0x86, 0x8a, 0x96, 0x9c };

	if (family != 6)
		return family > 0xf;
	/* The servers of the generation before Haswell come just after it. */
	return model >= INTEL_HASWELL && model != 0x3e &&
	       !memchr(small_cores_without, (u8)model, sizeof(small_cores_without));
}

/* The CPUID feature is "GenuineIntel,6,85,4", or "GenuineIntel-6-55-4" with a hexadecimal model. */
unsigned int cpu_vector_bits(const struct header *header)
{
	const char *cpuid = header->cpuid ?: "";
	char separator = cpuid[strcspn(cpuid, ",-")], *rest;
	u64 family, model;

	if (!separator)
		return 128;
	family = strtoull(strchr(cpuid, separator) + 1, &rest, 10);
	model = *rest ? strtoull(rest + 1, NULL, separator == '-' ? 16 : 10) : 0;
	if (starts_with(cpuid, "GenuineIntel"))
		return intel_has_avx2(family, model) ? 256 : 128;
	return starts_with(cpuid, "AuthenticAMD") && family >= AMD_ZEN ? 256 : 128;
}
